import { LanyardError } from '../../protocol/rpc/errors.ts';
import { parseUrl, getSite, splitSite } from '../../protocol/rules/urls.ts';
// oxlint-disable-next-line import/default -- The rule does not recognise `export =`.
import isPublicSuffix from './public-suffixes.cts';

type SiteListKind = 'allowed' | 'blocked';

const separatorPattern = /[,;，、；]+/;
const surroundingQuotesPattern = /^["'<(“‘]+|["'>)”’]+$/g;
const schemePattern = /^(?:[a-z*]+:)?\/\//i;
/** Matches an address, as opposed to a bare word: `localhost`, a dotted name, an IP address or a host with a port. */
const addressPattern = /^(?:localhost|[^/?#@=&]+\.\p{L}{2,}\.?|(?:\d+\.){3}\d+|\[.+\]|[\w.-]+:\d+)(?:[:/?#]|$)/iu;

/**
 * Parses a list of allowed sites. Entries may be URLs, start with `www.` or `*.`, be in uppercase or quoted, and be
 * separated by commas or whitespace. Throws `INVALID_INPUT` for a public suffix, because a site covers its subdomains.
 */
export function parseSites(rawSites: string | readonly string[]): string[] {
  const sites = splitEntries(rawSites, 'allowed').map((entry) => {
    const site = findGrantableSite(parseEntryUrl(entry));
    if (site) return site;
    throw createEntryError(
      entry,
      'is a public suffix, which covers unrelated sites. Name one site, such as github.com.',
    );
  });
  return [...new Set(sites)];
}

/** Parses `sites.blocked` like `parseSites`, except that a public suffix is valid and blocks every site below it. */
export function parseBlockedSites(rawSites: string | readonly string[]): string[] {
  const urls = splitEntries(rawSites, 'blocked').map(parseEntryUrl);
  return [...new Set(urls.map(getSite))];
}

/** Returns the site that a lease needs for `url`, or undefined if the host of `url` is a public suffix. */
export function findGrantableSite(url: string): string | undefined {
  const site = getSite(url);
  if (!isPublicSuffix(splitSite(site).host)) return site;
  // `getSite` removes `www.`, but www.gov.uk is a site and gov.uk is not.
  const wwwHost = `www.${splitSite(site).host}`;
  const hostname = parseUrl(url)?.hostname.replace(/\.$/, '');
  return hostname === wwwHost && !isPublicSuffix(wwwHost) ? `www.${site}` : undefined;
}

function splitEntries(rawSites: string | readonly string[], listKind: SiteListKind): string[] {
  const tokens = [rawSites].flat().flatMap((text) => text.split(/\s+/));
  return tokens.flatMap((token) => splitToken(token, listKind));
}

/** Splits text without whitespace at its commas and semicolons, except those that belong to a URL's path or query. */
function splitToken(token: string, listKind: SiteListKind): string[] {
  const entries: string[] = [];
  for (const rawSegment of token.split(separatorPattern)) {
    const segment = rawSegment.replace(surroundingQuotesPattern, '');
    if (!segment) continue;
    const previousEntry = entries.at(-1)?.replace(schemePattern, '') ?? '';
    const followsPath = /[/?#]./.test(previousEntry);
    const followsQuery = /[?=][^#]*$/.test(previousEntry);
    const isQuoted = !rawSegment.startsWith(segment);
    const isAddress = isQuoted || schemePattern.test(segment) || addressPattern.test(segment);
    const continuesUrl = followsPath && !isAddress;
    // Reject ambiguous input: a wrong guess could allow a site named in a query string, or omit a blocked site.
    const isAmbiguous = listKind === 'allowed' ? followsQuery && isAddress : continuesUrl;
    if (isAmbiguous)
      throw createEntryError(
        segment,
        'may be a site or part of the URL before it. Remove the path and query of that URL.',
      );
    if (continuesUrl) break;
    entries.push(segment);
  }
  return entries;
}

function parseEntryUrl(entry: string): string {
  const address = entry.replace(schemePattern, '').replace(/^\*?\./, '');
  const url = parseUrl(`${/^https:/i.test(entry) ? 'https' : 'http'}://${address}`);
  // The URL parser would read a port such as 3000 as the IPv4 address 0.0.11.184.
  const isPort = /^\d{1,5}(?:[./?#]?$|[/?#])/.test(address.normalize('NFKC'));
  if (url && !isPort && /^([\w-]+(\.[\w-]+)*\.?|\[.*\])$/.test(url.hostname)) return url.href;
  throw createEntryError(entry, 'is not a site. Write it like github.com or localhost:3000.');
}

function createEntryError(entry: string, reason: string): LanyardError {
  return new LanyardError('INVALID_INPUT', `"${entry.slice(0, 80)}" ${reason}`);
}
