import type { ConsoleEntry, ConsoleStackFrame } from '../../logs/console-log.ts';
import { formatRelativeUrl } from '../../actions/report/format-events.ts';
import { formatPositionNote } from '../../logs/sources/source-resolver.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import type { InspectionHandler } from './inspection-handler.ts';
import { listLogEntries } from './list-log-entries.ts';

const maxFrameCountsByLevel: Record<ConsoleEntry['level'], number> = { error: Infinity, warning: 1, log: 0, debug: 0 };

/** Returns one line for each frame of `stack`, at its source-mapped position. */
async function formatStackFrames(
  { tab, sourceResolver }: TabCallContext,
  stack: ConsoleStackFrame[],
): Promise<string[]> {
  return (await sourceResolver.resolveStack(tab, stack)).map((frame) => {
    const { name, url, line, column } = frame;
    const location = `${formatRelativeUrl(url, tab.url)}:${line}:${column}`;
    return `at ${name ? `${name} (${location})` : location}${formatPositionNote(frame)}`;
  });
}

async function formatConsoleEntry(
  context: TabCallContext,
  { level, text, stack, count }: ConsoleEntry,
): Promise<string> {
  const frames = await formatStackFrames(context, stack.slice(0, maxFrameCountsByLevel[level]));
  return [`${level}${count > 1 ? ` (${count} times)` : ''}: ${text}`, ...frames].join('\n').replaceAll('\n', '\n  ');
}

export const inspectConsole: InspectionHandler = (context, options) =>
  listLogEntries<ConsoleEntry>(
    context,
    {
      log: context.tab.consoleLog,
      entryNoun: 'console message',
      isError: (entry) => context.tab.consoleLog.isError(entry),
      getSearchText: ({ level, text, stack }) => `${level}: ${text} ${stack[0]?.url ?? ''}`,
      renderEntry: (entry) => formatConsoleEntry(context, entry),
    },
    options,
  );
