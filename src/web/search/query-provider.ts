import { setTimeout as delay } from 'node:timers/promises';
import * as z from 'zod';
import { truncateText } from '../../text/truncate.ts';
import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';
import { readLimitedBody } from '../request-limits.ts';
import type { SearchProvider, SearchQuery, RawSearchHit } from './search-provider.ts';

const defaultRetryDelayMs = 250;
const maxRetryDelayMs = 3000;
const commonStatusMessages: Record<number, string> = {
  401: 'the API key was rejected',
  429: 'the rate limit is reached',
};

const errorBodySchema = z.union([
  z.object({ error: z.string() }).transform(({ error }) => error),
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ detail: z.object({ error: z.string() }) }).transform(({ detail }) => detail.error),
]);

export interface SearchHit {
  url: string;
  title: string;
  /** In the format YYYY-MM-DD, or empty. */
  date: string;
  excerpt: string;
}

/** Sends `query` to `provider`. Retries once on HTTP 429 or 5xx if the retry delay is at most `maxRetryDelayMs`. */
export async function queryProvider(
  provider: SearchProvider,
  query: SearchQuery,
  apiKey: string,
  signal: AbortSignal,
): Promise<SearchHit[]> {
  let response = await postQuery(provider, query, apiKey, signal);
  if ((response.status === 429 || response.status >= 500) && response.retryDelayMs <= maxRetryDelayMs) {
    await delay(response.retryDelayMs, undefined, { signal });
    response = await postQuery(provider, query, apiKey, signal);
  }
  const { status, body, retryDelayMs } = response;
  if (status >= 300) {
    const statusMessage = provider.statusMessages[status] ?? commonStatusMessages[status];
    const retryHint = retryDelayMs > maxRetryDelayMs && `retry in ${Math.ceil(retryDelayMs / 60_000)} min`;
    throw new LanyardError(
      'PROVIDER_FAILED',
      [`HTTP ${status}`, statusMessage, retryHint, parseErrorDetail(body)].filter(Boolean).join(', '),
    );
  }
  try {
    return provider.parseResponse(body).slice(0, query.maxResults).map(normalizeHit);
  } catch (error) {
    throw error instanceof LanyardError
      ? error
      : new LanyardError('PROVIDER_FAILED', 'its response could not be parsed');
  }
}

async function postQuery(provider: SearchProvider, query: SearchQuery, apiKey: string, signal: AbortSignal) {
  const { headers, body, params = {} } = provider.buildRequest(query, apiKey);
  const url = new URL(provider.endpoint);
  for (const [name, value] of Object.entries(params)) url.searchParams.set(name, value);
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
      // Following a redirect would send `apiKey` to the new location.
      redirect: 'manual',
      signal,
    });
    const text = response.body ? new TextDecoder().decode(await readLimitedBody(response.body)) : '';
    return { status: response.status, body: text, retryDelayMs: parseRetryAfter(response.headers.get('retry-after')) };
  } catch (error) {
    if (error instanceof LanyardError) throw error;
    const cause = error instanceof Error && error.cause ? error.cause : error;
    throw new LanyardError('PROVIDER_FAILED', `the request failed (${getErrorMessage(cause) || 'no connection'})`);
  }
}

function parseRetryAfter(retryAfter: string | null): number {
  if (!retryAfter) return defaultRetryDelayMs;
  const retryDelayMs = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(retryDelayMs) ? defaultRetryDelayMs : Math.max(0, retryDelayMs);
}

function parseErrorDetail(body: string): string | undefined {
  try {
    return JSON.stringify(truncateText(errorBodySchema.parse(JSON.parse(body)), 200));
  } catch {
    return undefined;
  }
}

function normalizeHit({ url, title, date, excerpt }: RawSearchHit): SearchHit {
  const collapseWhitespace = (text?: string | null) => text?.replace(/\s+/g, ' ').trim() ?? '';
  const isoDate = /^\d{4}-\d\d-\d\d/.exec(date ?? '')?.[0] ?? new Date(date ?? '').toJSON()?.slice(0, 10) ?? '';
  return {
    url: collapseWhitespace(url),
    title: collapseWhitespace(title),
    date: isoDate,
    excerpt: collapseWhitespace(excerpt),
  };
}
