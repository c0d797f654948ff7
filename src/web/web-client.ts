import dns from 'node:dns/promises';
import { LanyardError, getErrorMessage } from '../protocol/rpc/errors.ts';
import type { SettingReader } from '../protocol/rules/settings.ts';
import type { JobRunner } from '../jobs/job-runner.ts';
import { isPublicHost } from './fetch/address-policy.ts';
import type { Redactor } from '../safety/redaction/redactor.ts';
import { convertBodyToText, type DocumentText } from './conversion-jobs.ts';
import { downloadUrl, type NetworkOptions, parseFetchUrl } from './fetch/download.ts';
import { withDeadline } from './request-limits.ts';
import { queryProvider, type SearchHit } from './search/query-provider.ts';
import type { SearchProvider, SearchQuery } from './search/search-provider.ts';
import { getOrderedProviders } from './search/provider-list.ts';

export interface WebClientOptions extends Partial<Pick<NetworkOptions, 'addressPolicy' | 'resolveHost'>> {
  readSetting: SettingReader;
  jobs: JobRunner;
  redactor: Redactor;
  /** Returns the API key that the user stored for `providerId`. */
  getApiKey(providerId: string): PromiseLike<string | undefined>;
  /** The user's `sites.blocked`, parsed. */
  getBlockedSites(): string[];
  env?: NodeJS.ProcessEnv;
  /** The timeout for one URL or one search provider. */
  timeoutMs?: number;
}

export interface SearchResponse {
  provider: string;
  hits: SearchHit[];
  /** The error of each provider that was tried before `provider`. */
  failures: string[];
}

export interface FetchedPage extends DocumentText {
  /** The final URL, after redirects. */
  url: string;
}

/** Searches and fetches the public web without a browser. */
export class WebClient {
  constructor(private readonly options: WebClientOptions) {}

  async search(query: SearchQuery, signal: AbortSignal): Promise<SearchResponse> {
    const { readSetting, redactor, timeoutMs = 15_000 } = this.options;
    const failures: string[] = [];
    const missingKeyNotes: string[] = [];
    for (const provider of getOrderedProviders(readSetting)) {
      const apiKey = await this.resolveApiKey(provider);
      if (provider.apiKeyEnvVariable && !apiKey) {
        missingKeyNotes.push(`${provider.label}: no key`);
        continue;
      }
      try {
        const hits = await withDeadline(timeoutMs, signal, (deadlineSignal) =>
          queryProvider(provider, query, apiKey, deadlineSignal),
        );
        return { provider: provider.label, hits, failures };
      } catch (error) {
        signal.throwIfAborted();
        // Redacts before truncating, because the redactor would not match a truncated API key.
        const reason = redactor.redactRegistered(getErrorMessage(error)).slice(0, 300).replace(/\s+/g, ' ');
        failures.push(`${provider.label}: ${reason.replace(/\.$/, '')}`);
      }
    }
    throw new LanyardError(
      'PROVIDER_FAILED',
      `No search provider responded. ${[...failures, ...missingKeyNotes].join('. ')}.`,
      { remedy: "Search with chrome_navigate, or ask the user to set keys with 'Chrome: Configure'." },
    );
  }

  async fetch(rawUrl: string, signal: AbortSignal): Promise<FetchedPage> {
    const { jobs, timeoutMs = 30_000 } = this.options;
    const { addressPolicy = isPublicHost, resolveHost = (name) => dns.lookup(name, { all: true }) } = this.options;
    const networkOptions = { addressPolicy, resolveHost, blockedSites: this.options.getBlockedSites() };
    const url = parseFetchUrl(rawUrl);
    const body = await withDeadline(timeoutMs, signal, (deadlineSignal) =>
      downloadUrl(url, networkOptions, deadlineSignal),
    ).catch((error) => {
      signal.throwIfAborted();
      if (error instanceof LanyardError) throw error;
      const reason = getErrorMessage(error) || 'no connection';
      throw new LanyardError('NAVIGATION_FAILED', `The download failed (${reason}).`, {
        remedy: 'Check the URL, or use chrome_navigate.',
      });
    });
    return { url: body.url, ...(await convertBodyToText(jobs, body, signal)) };
  }

  private async resolveApiKey({ id, apiKeyEnvVariable }: SearchProvider): Promise<string> {
    if (!apiKeyEnvVariable) return '';
    const { options } = this;
    const apiKey =
      (await options.getApiKey(id))?.trim() || (options.env ?? process.env)[apiKeyEnvVariable]?.trim() || '';
    if (apiKey) options.redactor.registerSecrets([{ name: apiKeyEnvVariable, value: apiKey, kind: 'key' }]);
    return apiKey;
  }
}
