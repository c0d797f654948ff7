import * as vscode from 'vscode';
import { formatErrorForUser } from '../protocol/rpc/errors.ts';
import { escapeLinks } from './text-escaping.ts';

/** Registers each handler as the command `lanyard.NAME`. Agents can run commands too, so none takes arguments. */
export function registerCommands(handlers: Record<string, () => unknown>): vscode.Disposable {
  return vscode.Disposable.from(
    ...Object.entries(handlers).map(([name, handler]) =>
      vscode.commands.registerCommand(`lanyard.${name}`, async () => {
        try {
          await handler();
        } catch (error) {
          showError(error);
        }
      }),
    ),
  );
}

export async function runCommand(name: string): Promise<void> {
  await vscode.commands.executeCommand(`lanyard.${name}`);
}

export function showError(error: unknown): void {
  void vscode.window.showErrorMessage(escapeLinks(formatErrorForUser(error)));
}

/** Shows a notification whose buttons run commands. It is not awaited, because the user may never close it. */
export function showNotification(message: string, commandsByLabel: Record<string, string> = {}): void {
  void vscode.window.showInformationMessage(escapeLinks(message), ...Object.keys(commandsByLabel)).then((label) => {
    const commandName = commandsByLabel[label ?? ''];
    if (commandName) void runCommand(commandName);
  });
}

/** Combines the unsubscribe functions that `TypedEmitter.on` returns into one disposable. */
export function toDisposable(...unsubscribers: (() => void)[]): vscode.Disposable {
  return new vscode.Disposable(() => unsubscribers.forEach((unsubscribe) => unsubscribe()));
}
