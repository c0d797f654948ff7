import type * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import { formatDuration } from '../../safety/lease/duration.ts';
import { leaseWarningThresholdMs } from '../../tools/pipeline/tool-pipeline.ts';
import { toDisposable, runCommand } from '../commands.ts';

/** A lease counts as recently used for this period after a tool call. */
const recentUsePeriodMs = 5 * 60_000;

/** Notifies the user when a call is rejected for lack of a lease, and when a recently used lease is about to expire. */
export function registerLeaseReminders({ lease, prompts }: Lanyard): vscode.Disposable {
  let isPromptOpen = false;
  let remindedEndsAt: number | undefined;
  let timer: NodeJS.Timeout | undefined;
  let lastEndedAt = 0;

  async function offerAuthorization(): Promise<void> {
    if (isPromptOpen) return;
    isPromptOpen = true;
    const answer = await prompts.showNotification('An agent wants to use Chrome, which is locked.', ['Authorize']);
    isPromptOpen = false;
    if (answer) await runCommand('authorize');
  }

  async function offerExtension(): Promise<void> {
    const endsAt = lease.grant?.endsAt;
    const isRecentlyUsed = lease.lastUsedAt > Math.max(lastEndedAt, Date.now() - recentUsePeriodMs);
    if (!endsAt || endsAt === remindedEndsAt || !isRecentlyUsed || lease.remainingMs > leaseWarningThresholdMs) return;
    remindedEndsAt = endsAt;
    if (await prompts.showNotification(`The Chrome lease ends in ${formatDuration(lease.remainingMs)}.`, ['Extend']))
      await runCommand('extend');
  }

  function restartExpiryTimer(): void {
    clearInterval(timer);
    if (!lease.grant) return;
    // An unanswered notification must not suppress the next one.
    isPromptOpen = false;
    timer = setInterval(() => void offerExtension(), 1000);
  }

  return toDisposable(
    lease.onCallRejected.on(() => void offerAuthorization()),
    lease.changes.on(restartExpiryTimer),
    lease.ended.on(() => (lastEndedAt = Date.now())),
    () => clearInterval(timer),
  );
}
