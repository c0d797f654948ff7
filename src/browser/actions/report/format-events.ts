import { truncateText, truncateUrl } from '../../../text/truncate.ts';
import type { ConsoleEntry } from '../../logs/console-log.ts';
import type { NetworkLogEntry } from '../../logs/network-log.ts';
import type { AgentDownload, UnreportedEvent } from '../../tabs/unreported-event-queue.ts';
import { findFirstUserFrame, formatPositionNote } from '../../logs/sources/source-resolver.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { findWithheldEntries, type FrameLogEntry, withheldEntryReason } from '../../logs/withheld-entries.ts';

/** After this timeout, a report gives the position in the script instead of the source-mapped position. */
const sourceMapTimeoutMs = 1500;

/** Collapses the whitespace in `text`, and truncates the result to `maxLength` characters. */
export function truncateToLine(text: string, maxLength: number): string {
  return truncateText(
    truncateText(text, maxLength * 4)
      .replace(/\s+/g, ' ')
      .trim(),
    maxLength,
  );
}

/** Truncates `url`, and omits its origin if that equals the origin of `pageUrl`. */
export function formatRelativeUrl(url: string, pageUrl: string): string {
  const origin = /^\w+:\/\/[^/]+(?=\/)/.exec(pageUrl)?.[0];
  return truncateUrl(origin && url.startsWith(`${origin}/`) ? url.slice(origin.length) : url);
}

/** Drains the tab's unreported events and formats them under `heading`. Returns the empty string if there are none. */
export async function takeFormattedEvents(context: TabCallContext, heading?: string): Promise<string> {
  const { events, omittedCount } = context.tab.unreportedEvents.takeEvents();
  if (!events.length) return '';
  const logEntries = events.flatMap((event) => findLogEntry(event) ?? []);
  const withheldEntries = await findWithheldEntries(context, logEntries);
  const reportableEvents = events.filter((event) => !withheldEntries.has(findLogEntry(event) ?? {}));
  const lines = await Promise.all(reportableEvents.map((event) => formatEvent(context, event)));
  if (withheldEntries.size) lines.push(`${withheldEntries.size} more errors: withheld, since ${withheldEntryReason}`);
  return [heading, ...lines, omittedCount > 0 && `${omittedCount} more errors: see chrome_inspect`]
    .filter(Boolean)
    .join('\n');
}

function findLogEntry(event: UnreportedEvent): FrameLogEntry | undefined {
  if (event.kind === 'error') return event.entry;
  return event.kind === 'request' ? event.request : undefined;
}

async function formatEvent(context: TabCallContext, event: UnreportedEvent): Promise<string> {
  if (event.kind === 'note') return event.text;
  if (event.kind === 'download') return formatDownload(event.download);
  const repeatSuffix = event.count > 1 ? ` (${event.count} times)` : '';
  if (event.kind === 'error') return (await formatConsoleError(context, event.entry)) + repeatSuffix;
  return (await formatFailedRequest(context, event.request)) + repeatSuffix;
}

async function formatConsoleError(
  { tab, sourceResolver }: TabCallContext,
  { text, stack }: ConsoleEntry,
): Promise<string> {
  const userFrame = findFirstUserFrame(await sourceResolver.resolveStack(tab, stack, sourceMapTimeoutMs));
  const location = userFrame
    ? ` at ${formatRelativeUrl(userFrame.url, tab.url)}:${userFrame.line}${formatPositionNote(userFrame)}`
    : '';
  return `console error: ${truncateToLine(text, 300)}${location}`;
}

async function formatFailedRequest(
  context: TabCallContext,
  { id, cdpRequestId, sessionId, type, method, url, response, error }: NetworkLogEntry,
): Promise<string> {
  const hasReadableBody = response && (type === 'Fetch' || type === 'XHR');
  const reply =
    hasReadableBody &&
    (await context
      .sendPageCommand('Network.getResponseBody', { requestId: cdpRequestId }, { sessionId }, 500)
      .catch(() => undefined));
  const body = reply ? Buffer.from(reply.body.slice(0, 4000), reply.base64Encoded ? 'base64' : 'utf8').toString() : '';
  const bodyPreview = body.slice(0, 200).includes('\ufffd') ? '' : truncateToLine(body, 200);
  const failureReason = error === 'net::ERR_BLOCKED_BY_CLIENT' ? 'blocked by the URL rules or an ad blocker' : error;
  return `request failed: ${id} ${method} ${formatRelativeUrl(url, context.tab.url)} ${response?.status ?? failureReason}${bodyPreview && ` ${bodyPreview}`}`;
}

function formatDownload({ id, state, path, error }: AgentDownload): string {
  if (state === 'done') return `download ${id} saved: ${path}`;
  if (state === 'failed') return `download ${id} failed: ${error}`;
  return state === 'asking'
    ? `download ${id}: Chrome is asking the user about it`
    : `download ${id} is still running: ${path}`;
}
