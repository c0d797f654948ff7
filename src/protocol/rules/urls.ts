import { truncateUrl } from '../../text/truncate.ts';
import { LanyardError } from '../rpc/errors.ts';

export interface UrlRules {
  /** The setting `sites.blocked`, normalized by `parseSites`. */
  blockedSites: string[];
  /** The ports on which Lanyard's bridges listen. */
  ports: number[];
  /** The hosts that serve the editor, if it runs in a browser. */
  editorHosts: string[];
}

/**
 * Link-local and cloud-metadata hosts, as normalized by the URL parser. They are also used in Chrome's request rules,
 * which limit the size of each pattern.
 */
export const metadataHostPatterns = [
  String.raw`169\.254\.\d+\.\d+`,
  String.raw`100\.100\.100\.200|168\.63\.129\.16|192\.0\.0\.192`,
  String.raw`\[fe[89ab][0-9a-f]:[0-9a-f:]*\]|\[fd00:ec2:[0-9a-f:]*\]`,
  String.raw`\[(::ffff|:|64:ff9b:):(a9fe:[0-9a-f]+|6464:64c8|a83f:8110|c000:c0)\]`,
  String.raw`metadata(\.google\.internal|\.goog)?\.?|instance-data(\.ec2\.internal)?\.?`,
];
export const loopbackHostPattern = String.raw`([^/@]*\.)?localhost\.?|127\.[0-9.]+|0\.0\.0\.0|\[::1?\]|\[::ffff:7f[0-9a-f:]+\]`;
export const extensionStorePrefixes = [
  'chromewebstore.google.com/',
  'chrome.google.com/webstore',
  'microsoftedge.microsoft.com/addons',
];

export const metadataHostRegex = new RegExp(`^(${metadataHostPatterns.join('|')})$`);
const loopbackHostRegex = new RegExp(`^(${loopbackHostPattern})$`);

export function parseUrl(text: string): URL | undefined {
  return URL.parse(text) ?? undefined;
}

/** Whether the user-typed address `text` starts with a scheme. `localhost:3000` has none. */
export function hasScheme(text: string): boolean {
  return /^[a-z][a-z\d+.-]*:(?!\d+(?:[/?#]|$))/i.test(text);
}

/** Whether `url` contains `pattern`, in which `*` is a wildcard. Case-insensitive. */
export function matchesUrlPattern(url: string, pattern: string): boolean {
  const lowercaseUrl = url.toLowerCase();
  let searchIndex = 0;
  for (const segment of pattern.trim().toLowerCase().split('*')) {
    const segmentIndex = lowercaseUrl.indexOf(segment, searchIndex);
    if (segmentIndex < 0) return false;
    searchIndex = segmentIndex + segment.length;
  }
  return true;
}

export function isLoopback(url: string): boolean {
  return loopbackHostRegex.test(parseUrl(url)?.hostname ?? '');
}

/** Whether `url` is a document that a page generates, which inherits the access decision of its creator. */
export function isPageGeneratedUrl(url: string): boolean {
  return url === '' || /^(about:(blank|srcdoc)\b|data:)/.test(url);
}

/** Parses `url`. A `blob:` URL is parsed as the URL of the origin that created it. */
function parseUnwrappedUrl(url: string): URL | undefined {
  return parseUrl(url.replace(/^blob:/, ''));
}

function getEffectivePort(url: URL): string {
  return url.port || (url.protocol === 'https:' ? '443' : '80');
}

/** Returns the site that prompts display and approvals cover: the host without `www.`, including any port. */
export function getSite(url: string): string {
  const host = parseUnwrappedUrl(url)?.host ?? '';
  return host.replace(/^www\.(?=[^.]+\.[^.:])/, '').replace(/\.(?=:|$)/, '');
}

export function splitSite(site: string): { host: string; port?: string } {
  const [, host = '', port] = /^(.*?)(?::(\d+))?$/.exec(site) ?? [];
  return { host, port };
}

/** Returns the first of `sites` that matches `url`. A site matches its subdomains, and any port if it has none. */
export function findMatchingSite(url: string, sites: string[]): string | undefined {
  const parsedUrl = parseUnwrappedUrl(url);
  if (!parsedUrl) return undefined;
  const hostname = parsedUrl.hostname.replace(/\.$/, '');
  return sites.find((site) => {
    const { host, port } = splitSite(site);
    return (hostname === host || hostname.endsWith(`.${host}`)) && (!port || port === getEffectivePort(parsedUrl));
  });
}

/** Returns the reason why `rules` block `url` for all agents, or undefined if it is allowed. */
export function getUrlBlockReason(url: string, rules: UrlRules): string | undefined {
  if (isPageGeneratedUrl(url) || url.startsWith('blob:null/')) return undefined;
  const parsedUrl = parseUnwrappedUrl(url);
  if (!parsedUrl || !/^https?:$/.test(parsedUrl.protocol)) return 'only http and https pages can be used';
  const { hostname, pathname } = parsedUrl;
  if (metadataHostRegex.test(hostname)) return 'it is a link-local or cloud-metadata address';
  const hostAndPath = hostname.replace(/\.$/, '') + pathname;
  if (extensionStorePrefixes.some((prefix) => hostAndPath.startsWith(prefix))) return 'extension stores are off limits';
  const isLoopbackHost = loopbackHostRegex.test(hostname);
  if (isLoopbackHost && rules.ports.includes(Number(getEffectivePort(parsedUrl)))) return "it is Lanyard's own port";
  const isEditorHost = (site: string): boolean =>
    site === parsedUrl.host.replace(/\.(?=:|$)/, '') ||
    (isLoopbackHost && isLoopback(`http://${site}`) && splitSite(site).port === getEffectivePort(parsedUrl));
  if (rules.editorHosts.some(isEditorHost)) return 'it is the editor itself';
  const site = findMatchingSite(url, rules.blockedSites);
  return site && `${site} is in the setting lanyard.sites.blocked. The user can remove it there and authorize again`;
}

export function createBlockedUrlError(url: string, reason: string): LanyardError {
  // A URL without a host, such as mailto:, can contain any text. Quoting keeps that text inside `<untrusted>` tags.
  const displayUrl = /^[\w-]+:\/\/\S*$/.test(url) ? truncateUrl(url) : JSON.stringify(truncateUrl(url));
  return new LanyardError('BLOCKED_URL', `${displayUrl} is refused: ${reason}.`);
}

/** Throws `BLOCKED_URL` unless the agent-supplied `url` is `about:blank` or an HTTP(S) URL that `rules` allow. */
export function assertDestinationAllowed(url: string, rules: UrlRules): void {
  const reason = /^(https?:|about:blank$)/i.test(url)
    ? getUrlBlockReason(url, rules)
    : 'only http and https pages can be used';
  if (reason) throw createBlockedUrlError(url, reason);
}
