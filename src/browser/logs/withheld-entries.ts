import type { TabCallContext } from '../tabs/tab-call-context.ts';

export interface FrameLogEntry {
  sessionId?: string;
}

export const withheldEntryReason = 'their frame is too busy to be checked for secrets';

/** Returns the `entries` that cannot be redacted, because their frames did not respond to the scan for secrets. */
export async function findWithheldEntries<Entry extends FrameLogEntry>(
  { tab, signal }: TabCallContext,
  entries: Entry[],
): Promise<Set<Entry>> {
  // The page cannot be queried. The tool layer decides whether the registered secrets suffice for redaction.
  if (!entries.length || !tab.isAttached || tab.isClosed || tab.isCrashed) return new Set();
  const sessionIds = await tab.profile
    .call('findUnscannedSessions', { tabId: tab.chromeTabId }, { signal })
    .catch(() => undefined);
  return new Set(entries.filter(({ sessionId = '' }) => sessionIds?.includes(sessionId) ?? true));
}
