import type { ToolOutput } from '../../../results/tool-output.ts';
import { formatCount } from '../extract/extraction.ts';
import type { BoundedLog } from '../../logs/bounded-log.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { findWithheldEntries, type FrameLogEntry, withheldEntryReason } from '../../logs/withheld-entries.ts';
import type { InspectOptions } from './inspection-handler.ts';

export interface LogListingDefinition<Entry extends object> {
  log: BoundedLog<Entry>;
  entryNoun: string;
  isError(entry: Entry): boolean;
  /** Returns the text that `filter` is matched against. */
  getSearchText(entry: Entry): string;
  renderEntry(entry: Entry): string | Promise<string>;
}

/** Lists the log entries that match `filter`, oldest first, with a header that states the log's coverage. */
export async function listLogEntries<Entry extends FrameLogEntry>(
  context: TabCallContext,
  definition: LogListingDefinition<Entry>,
  { filter, clear }: InspectOptions,
): Promise<ToolOutput> {
  const { tab } = context;
  const { log, entryNoun } = definition;
  const withheldEntries = await findWithheldEntries(context, log.entries);
  const normalizedFilter = filter?.trim().toLowerCase() ?? '';
  const entryCount = log.entries.length;
  const matchingEntries = log.entries
    .filter((entry) => !withheldEntries.has(entry))
    .filter((entry) =>
      normalizedFilter === 'errors'
        ? definition.isError(entry)
        : definition.getSearchText(entry).toLowerCase().includes(normalizedFilter),
    );
  const headerSentences = [
    `${normalizedFilter && `${matchingEntries.length} of `}${entryCount} ${entryNoun}${entryCount === 1 ? '' : 's'}.`,
    log.droppedCount > 0 &&
      `${log.droppedCount} older ones were dropped, including ${formatCount(log.droppedErrorCount, 'error')}.`,
    withheldEntries.size > 0 && `${withheldEntries.size} are withheld: ${withheldEntryReason}.`,
    tab.loggingStartedAt
      ? `Recording began ${Math.round((Date.now() - tab.loggingStartedAt) / 1000)} s ago, with the page already open: reload to record its load.`
      : 'Recording began when the tab opened.',
    clear && 'The log is now cleared.',
  ];
  if (clear) log.clear();
  const lines = await Promise.all(matchingEntries.map(async (entry) => definition.renderEntry(entry)));
  return { header: headerSentences.filter(Boolean).join(' '), body: lines.join('\n') };
}
