import * as vscode from 'vscode';
import type { Lanyard } from '../lanyard.ts';
import { formatErrorForUser } from '../protocol/rpc/errors.ts';
import { showNotification } from './commands.ts';

/** Reports a startup error without throwing it, so that Doctor and the tools that need no browser still work. */
export async function startLanyard(lanyard: Lanyard, log: vscode.LogOutputChannel): Promise<void> {
  const startTime = performance.now();
  try {
    await lanyard.start();
    log.info(`Started on port ${lanyard.bridge.port} in ${Math.round(performance.now() - startTime)} ms.`);
  } catch (error) {
    const message = `Lanyard could not start in ${lanyard.home.directory}: ${formatErrorForUser(error)}`;
    log.error(message);
    showNotification(message, { Doctor: 'doctor' });
  }
}

/** Updates the registry entry on focus and workspace changes, and notifies the companions of setting changes. */
export function watchWindowChanges(lanyard: Lanyard, log: vscode.LogOutputChannel): vscode.Disposable {
  const registerWindow = (): void =>
    void lanyard
      .writeRegistryEntry()
      .catch((error) => log.error(`Could not register this window: ${formatErrorForUser(error)}`));
  return vscode.Disposable.from(
    vscode.window.onDidChangeWindowState(({ focused }) => focused && registerWindow()),
    vscode.workspace.onDidChangeWorkspaceFolders(registerWindow),
    vscode.workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration('lanyard') && lanyard.profiles.broadcastWindowState(),
    ),
  );
}
