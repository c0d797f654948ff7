import * as z from 'zod';
import { truncateText } from '../text/truncate.ts';
import { LanyardError } from '../protocol/rpc/errors.ts';
import { parseUrl } from '../protocol/rules/urls.ts';
import { takePrefixBytes, measureEscapedBytes } from '../results/untrusted-text.ts';
import { getOrderedProviders } from '../web/search/provider-list.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const maxExcerptBytes = 600;

export const webSearchTool = defineTool({
  name: 'lanyard_web_search',
  title: 'Search the Web',
  description: 'Search the web. Gives titles, URLs, dates and excerpts.',
  input: z.strictObject({
    query: z.string().trim().min(1),
    maxResults: z.int().min(1).max(20).optional().describe('Default 5'),
    domains: z.array(z.string()).optional().describe('Only these sites'),
  }),
  access: 'open',
  formatProgress: ({ query }) => `Searching the web for "${query}"`,
  formatApproval({ query, domains = [] }, { readSetting }) {
    const hosts = new Set(getOrderedProviders(readSetting).map(({ endpoint }) => new URL(endpoint).host));
    const domainClause = domains.length > 0 ? ` within ${domains.join(', ')}` : '';
    return `Send the search "${query}"${domainClause} to the first of these that is configured and responds: ${[...hosts].join(', ')}.`;
  },
  async run({ query, maxResults = 5, domains = [] }, { web, redactor, budgetBytes, signal }) {
    const { provider, hits, failures } = await web.search(
      { query, maxResults, domains: parseDomains(domains) },
      signal,
    );
    const footer = failures.length > 0 ? `Tried first: ${failures.join('. ')}.` : undefined;
    if (hits.length === 0) return { header: `No results from ${provider}. Try other words.`, footer };

    const headings = hits.map(
      ({ title, url, date }, index) => `${index + 1}. ${title || 'Untitled'}${date && ` (${date})`}\n${url}`,
    );
    const remainingBytes = budgetBytes - measureEscapedBytes(headings.join('') + (footer ?? '')) - 300;
    const excerptBudget = Math.max(80, Math.min(maxExcerptBytes, Math.floor(remainingBytes / hits.length) - 8));
    const entries = hits.map(({ excerpt }, index) => {
      const fullExcerpt = redactor.redact(truncateText(excerpt, 20 * maxExcerptBytes));
      const truncatedExcerpt = takePrefixBytes(fullExcerpt, excerptBudget);
      return `${headings[index]}\n${truncatedExcerpt}${truncatedExcerpt === fullExcerpt ? '' : '…'}`.trimEnd();
    });
    const header = `${hits.length} ${hits.length === 1 ? 'result' : 'results'} from ${provider}`;
    return { header, body: entries.join('\n\n'), footer, view: 'start' };
  },
});

function parseDomains(domains: string[]): string[] {
  const entries = domains.flatMap((entry) => entry.split(/[\s,]+/)).filter(Boolean);
  return entries.map((entry) => {
    const host = parseUrl(`https://${entry.replace(/^(site:)?(https?:\/\/)?(\*\.)?/i, '')}`)?.hostname;
    if (!host)
      throw new LanyardError('INVALID_INPUT', `"${entry}" is not a domain.`, { remedy: 'Write it like example.com.' });
    return host;
  });
}
