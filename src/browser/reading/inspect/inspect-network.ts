import type { Protocol } from 'devtools-protocol';
import { truncateText } from '../../../text/truncate.ts';
import { LanyardError, hasErrorCode } from '../../../protocol/rpc/errors.ts';
import type { ToolOutput } from '../../../results/tool-output.ts';
import { hasRequestFailed, type NetworkLogEntry } from '../../logs/network-log.ts';
import { formatRelativeUrl } from '../../actions/report/format-events.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { findWithheldEntries } from '../../logs/withheld-entries.ts';
import type { InspectionHandler } from './inspection-handler.ts';
import { listLogEntries } from './list-log-entries.ts';

const textMimeTypePattern = /^text\/|json|xml|javascript|urlencoded/;

function formatRequestSummary(request: NetworkLogEntry, formatUrl = (url: string): string => url): string {
  const { id, method, url, type, response, error, redirectedTo, byteCount, startedAt, endedAt, messages } = request;
  const unfinishedState = response ? 'open' : 'pending';
  return [
    `${id} ${method} ${formatUrl(url)}`,
    response?.status,
    error && (hasRequestFailed(request) ? `failed: ${error}` : 'cancelled'),
    redirectedTo && `-> ${formatUrl(redirectedTo)}`,
    type.toLowerCase(),
    byteCount && (byteCount < 1024 ? `${byteCount} B` : `${Math.round(byteCount / 1024)} KB`),
    messages && `${messages.length} messages`,
    endedAt ? `${endedAt - startedAt} ms` : unfinishedState,
  ]
    .filter(Boolean)
    .join(' ');
}

function formatSection(title: string, text?: string): string[] {
  return text ? [`\n${title}:`, text] : [];
}

function formatHeaders(headers: Protocol.Network.Headers = {}): string {
  // Chrome joins the values of a repeated header with line breaks.
  return Object.entries(headers)
    .flatMap(([name, values]) => values.split('\n').map((value) => `${name}: ${value}`))
    .join('\n');
}

function describeMissingBody(error: unknown): string {
  if (!hasErrorCode(error, 'BROWSER_ERROR', 'PAGE_CHANGED')) throw error;
  return '(Chrome does not have it: it drops bodies over 25 MB, unread ones, and those of pages that were left.)';
}

async function readRequestBody(
  context: TabCallContext,
  { cdpRequestId, sessionId, postData, hasPostData }: NetworkLogEntry,
): Promise<string> {
  if (postData || !hasPostData) return postData ?? '';
  return context
    .sendPageCommand('Network.getRequestPostData', { requestId: cdpRequestId }, { sessionId })
    .then((reply) => reply.postData, describeMissingBody);
}

async function readResponseBody(context: TabCallContext, request: NetworkLogEntry): Promise<string> {
  const { cdpRequestId, sessionId, response, redirectedTo, type } = request;
  if (!response || redirectedTo || type === 'WebSocket' || type === 'EventSource') return '';
  return context.sendPageCommand('Network.getResponseBody', { requestId: cdpRequestId }, { sessionId }).then(
    ({ body, base64Encoded }) => {
      if (!base64Encoded) return body;
      const bytes = Buffer.from(body, 'base64');
      return textMimeTypePattern.test(response.mimeType)
        ? bytes.toString()
        : `(${bytes.length} bytes of ${response.mimeType})`;
    },
    (error: unknown) =>
      request.endedAt ? describeMissingBody(error) : '(It has not ended, or the page has not read it.)',
  );
}

async function inspectRequest(context: TabCallContext, rawId: string, budgetBytes: number): Promise<ToolOutput> {
  const requestId = `r${/^\W*r?(\d+)\W*$/i.exec(rawId)?.[1]}`;
  const request = context.tab.networkLog.entries.find(({ id }) => id === requestId);
  if (!request)
    throw new LanyardError('NOT_FOUND', `This tab's log has no request ${JSON.stringify(truncateText(rawId, 40))}.`, {
      remedy: 'Omit id to list the requests.',
    });
  if ((await findWithheldEntries(context, [request])).size)
    throw new LanyardError(
      'TIMEOUT',
      `Request ${request.id} is withheld: its frame is too busy to be checked for secrets.`,
      { remedy: 'Try again.' },
    );
  const [requestBody, body] = await Promise.all([
    readRequestBody(context, request),
    readResponseBody(context, request),
  ]);
  const messages = request.messages?.map(({ isOutgoing, text }) => `${isOutgoing ? 'sent' : 'received'}: ${text}`);
  const metadataText = [
    formatRequestSummary(request),
    ...formatSection('Request headers', formatHeaders(request.headers)),
    ...formatSection('Request body', requestBody),
    ...formatSection('Response headers', formatHeaders(request.response?.headers)),
    ...formatSection('Newest messages', messages?.join('\n')),
  ].join('\n');
  // A large JSON body is captured without the metadata, so that JSONPath queries work on it.
  if (
    body.length > budgetBytes &&
    request.response?.mimeType.includes('json') &&
    Buffer.byteLength(metadataText) < budgetBytes / 5
  )
    return { events: metadataText, body, format: 'json', view: 'start' };
  return { body: [metadataText, ...formatSection('Response body', body)].join('\n'), view: 'start' };
}

export const inspectNetwork: InspectionHandler = (context, options) =>
  options.id
    ? inspectRequest(context, options.id, options.budgetBytes)
    : listLogEntries<NetworkLogEntry>(
        context,
        {
          log: context.tab.networkLog,
          entryNoun: 'request',
          isError: hasRequestFailed,
          getSearchText: (request) => formatRequestSummary(request),
          renderEntry: (request) => formatRequestSummary(request, (url) => formatRelativeUrl(url, context.tab.url)),
        },
        options,
      );
