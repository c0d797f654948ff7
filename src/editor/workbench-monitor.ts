import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { listLiveWindows } from '../bridge/window-registry.ts';
import type { Lanyard } from '../lanyard.ts';
import { ignoreError } from '../async/promises.ts';
import { getErrorMessage } from '../protocol/rpc/errors.ts';
import { showNotification } from './commands.ts';
import { workspaceAdapter } from './workspace-adapter.ts';

const tickIntervalMs = 1000;
const focusedTimeoutMs = 30_000;
/** The workbench sends its responses from a timer, and Chrome runs a hidden tab's timers as rarely as every 60 s. */
const unfocusedTimeoutMs = 90_000;
/** Applies once a window with the same workspace has started while the ping is pending. */
const reopenedTimeoutMs = 5000;

interface PendingPing {
  sentAt: number;
  /** Counted in ticks, not by the clock, which excludes the time that this machine sleeps. */
  elapsedMs: number;
}

/**
 * Suspends Lanyard while the workbench does not respond. A remote extension host outlives a crashed or disconnected
 * workbench by up to 3 hours, and VS Code has no event for that. A local one ends with its window.
 */
export function monitorWorkbench(
  lanyard: Lanyard,
  extension: vscode.Extension<unknown>,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  if (extension.extensionKind !== vscode.ExtensionKind.Workspace) return vscode.Disposable.from();
  let pendingPing: PendingPing | undefined;
  let suspension: { hadLease: boolean; completion: Promise<void> } | undefined;
  const logError = (error: unknown): void => log.error(`Workbench monitor failed: ${getErrorMessage(error)}`);

  async function pingWorkbench(): Promise<void> {
    pendingPing = { sentAt: Date.now(), elapsedMs: 0 };
    // An error is also a response.
    await vscode.commands.executeCommand('noop').then(ignoreError, ignoreError);
    pendingPing = undefined;
    if (!suspension) return;
    const { hadLease, completion } = suspension;
    suspension = undefined;
    if (hadLease)
      showNotification('The Chrome lease was revoked because this window stopped responding.', {
        Authorize: 'authorize',
      });
    await completion;
    await lanyard.resume();
  }

  async function handleTick(): Promise<void> {
    const ping = pendingPing;
    if (!ping) return pingWorkbench();
    if (suspension) return;
    ping.elapsedMs += tickIntervalMs;
    const isTimedOut = await hasTimedOut(lanyard, ping);
    if (!isTimedOut || ping !== pendingPing || suspension) return;
    log.warn(`The workbench did not respond for ${ping.elapsedMs} ms. Lanyard is suspended until it responds.`);
    const hadLease = lanyard.lease.grant !== null;
    suspension = { hadLease, completion: lanyard.suspend().catch(logError) };
  }

  const timer = setInterval(() => void handleTick().catch(logError), tickIntervalMs);
  return new vscode.Disposable(() => clearInterval(timer));
}

async function hasTimedOut({ home }: Lanyard, { sentAt, elapsedMs }: PendingPing): Promise<boolean> {
  if (elapsedMs < reopenedTimeoutMs) return false;
  if (elapsedMs >= (vscode.window.state.focused ? focusedTimeoutMs : unfocusedTimeoutMs)) return true;
  const newWindows = (await listLiveWindows(home)).filter(({ startedAt = 0 }) => startedAt > sentAt);
  return newWindows.some(({ folders }) => isDeepStrictEqual(folders, workspaceAdapter.getWorkspaceFolders()));
}
