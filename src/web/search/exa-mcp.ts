import { createParser } from 'eventsource-parser';
import * as z from 'zod';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { exaProvider } from './exa.ts';
import type { SearchProvider, RawSearchHit } from './search-provider.ts';

const responseSchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }),
  z.object({
    result: z.object({ content: z.array(z.object({ text: z.string().optional() })), isError: z.boolean().optional() }),
  }),
]);

/** Exa's hosted MCP server is stateless, so a search is one request with no `initialize` handshake. */
export const exaMcpProvider: SearchProvider = {
  id: 'exa-mcp',
  label: 'Exa (keyless)',
  endpoint: 'https://mcp.exa.ai/mcp',
  statusMessages: { 429: 'the free rate limit is reached' },
  buildRequest({ query, maxResults, domains }) {
    const hasDomainFilter = domains.length > 0;
    const toolName = hasDomainFilter ? 'web_search_advanced_exa' : 'web_search_exa';
    const input = { query, numResults: maxResults, ...(hasDomainFilter && { includeDomains: domains }) };
    return {
      headers: { accept: 'application/json, text/event-stream' },
      body: { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: toolName, arguments: input } },
      params: hasDomainFilter ? { tools: toolName } : undefined,
    };
  },
  parseResponse(body) {
    const message = responseSchema.parse(parseMessages(body).find(({ id }) => id !== undefined));
    if ('error' in message) throw new LanyardError('PROVIDER_FAILED', JSON.stringify(message.error.message));
    const text = message.result.content.map((part) => part.text ?? '').join('\n\n---\n\n');
    if (message.result.isError) throw new LanyardError('PROVIDER_FAILED', text);
    if (text.startsWith('{')) return exaProvider.parseResponse(text);
    const hits = text.split(/\n---\n+(?=Title: )/).flatMap(parseResultBlock);
    if (hits.length === 0 && !/^no\b.{0,20}results/i.test(text)) throw new LanyardError('PROVIDER_FAILED', text);
    return hits;
  },
};

/** Parses `body` as one JSON-RPC message, or as server-sent events with one message each. */
function parseMessages(body: string): { id?: unknown }[] {
  if (body.trimStart().startsWith('{')) return [JSON.parse(body)];
  const messages: { id?: unknown }[] = [];
  const parser = createParser({
    onEvent({ data }) {
      if (data.trim()) messages.push(JSON.parse(data));
    },
  });
  // The parser dispatches an event only at a blank line, which may be missing after the last event of `body`.
  parser.feed(`${body}\n\n`);
  return messages;
}

function parseResultBlock(block: string): RawSearchHit[] {
  const [, fields = block, excerpt] = /^(.*?)^(?:Highlights|Text):(.*)/ms.exec(block) ?? [];
  const normalizeFieldValue = (value?: string) => (value?.trim() === 'N/A' ? undefined : value?.trim());
  const getField = (name: string) => normalizeFieldValue(new RegExp(`^${name}: (.*)`, 'm').exec(fields)?.[1]);
  const url = getField('URL');
  return url
    ? [{ url, title: getField('Title'), date: getField('Published'), excerpt: normalizeFieldValue(excerpt) }]
    : [];
}
