import { truncateUrl } from '../../text/truncate.ts';
import { ignoreError } from '../../async/promises.ts';
import { LanyardError, hasErrorCode, snapshotRemedy } from '../../protocol/rpc/errors.ts';
import { assertNavigationAllowed, assertOperationAllowed } from '../../protocol/rules/lease.ts';
import {
  createBlockedUrlError,
  hasScheme,
  isLoopback,
  parseUrl,
  getUrlBlockReason,
} from '../../protocol/rules/urls.ts';
import { requestLeaveConsent } from '../actions/consent/leave-page-consent.ts';
import { requestResubmissionConsent, formatPostWarning } from '../actions/consent/resubmission-consent.ts';
import { pageTimeoutMs, type TabCallContext } from '../tabs/tab-call-context.ts';

const unsentRequestErrors =
  /CONNECTION_REFUSED|NAME_NOT_RESOLVED|DISCONNECTED|UNREACHABLE|BLOCKED_BY_CLIENT|SSL_|CERT_/;
const historyCommands = ['back', 'forward', 'reload'];

export function isHistoryCommand(destination: string): boolean {
  return historyCommands.includes(destination);
}

/** Parses a URL without a scheme. A local host defaults to HTTP, and any other host to HTTPS. */
function parseSchemelessUrl(text: string): URL | undefined {
  const httpUrl = parseUrl(`http://${text.replace(/^\/\//, '')}`);
  if (!httpUrl || httpUrl.hostname.includes('%') || /^\s*$/.test(text)) return undefined;
  const hasCustomPort = httpUrl.port !== '' && httpUrl.port !== '443';
  const isIpOrLocalDomain = /^[\d.]+$|^\[|\.(test|local|internal|lan)$/.test(httpUrl.hostname);
  if (isLoopback(httpUrl.href) || hasCustomPort || isIpOrLocalDomain) return httpUrl;
  return httpUrl.hostname.includes('.') ? parseUrl(httpUrl.href.replace(/^http/, 'https')) : undefined;
}

function resolveUrl(text: string, baseUrl: string | undefined): URL | undefined {
  if (hasScheme(text)) return parseUrl(text);
  const isRelative = /^(\/(?!\/)|\.\.?\/|[?#])/.test(text);
  if (!isRelative) return parseSchemelessUrl(text);
  return baseUrl?.startsWith('http') && URL.canParse(text, baseUrl) ? new URL(text, baseUrl) : undefined;
}

/**
 * Returns `back`, `forward`, `reload` or an absolute URL. `rawDestination` may omit the scheme, or be relative to
 * `baseUrl`.
 */
export function parseDestination(rawDestination: string, baseUrl?: string, fieldName = 'url'): string {
  const text = rawDestination.trim().replace(/^["'<](.*)["'>]$/, '$1');
  const keyword = text.toLowerCase().replace('refresh', 'reload');
  if (isHistoryCommand(keyword)) return keyword;
  const url = resolveUrl(text, baseUrl);
  if (!url || url.hostname.includes('%'))
    throw new LanyardError(
      'INVALID_INPUT',
      `${fieldName}: ${JSON.stringify(rawDestination.slice(0, 80))} is not a URL.`,
      { remedy: 'Pass one such as example.com/docs or localhost:3000, or back, forward or reload.' },
    );
  return url.href;
}

/**
 * Starts a navigation to `destination`. Call `SettleTracker.waitForSettle` and then `assertNavigationSucceeded` for its
 * outcome.
 */
export async function startNavigation(context: TabCallContext, destination: string): Promise<void> {
  const { tab, grant } = context;
  assertOperationAllowed(grant, 'leavePage', tab);
  if (!isHistoryCommand(destination)) assertNavigationAllowed(destination, grant);
  await requestLeaveConsent(context);
  const { navigation } = tab;
  const { commitCount } = navigation;
  if (destination === 'reload') await requestResubmissionConsent(context);
  if (destination === 'reload' && navigation.commitCount !== commitCount)
    throw new LanyardError('PAGE_CHANGED', 'The tab navigated before the reload, so it was not reloaded.', {
      reason: 'externalNavigation',
      remedy: snapshotRemedy,
    });
  navigation.clearFailure();
  navigation.expectNavigation(2000);
  navigation.initiatorTracker.setLanyardNavigationPending(true);
  if (destination === 'reload') return context.sendPageCommand('Page.reload');
  if (isHistoryCommand(destination)) {
    const { entries, currentIndex } = await context.sendPageCommand('Page.getNavigationHistory');
    const entry = entries[currentIndex + (destination === 'back' ? -1 : 1)];
    const blockReason = entry && getUrlBlockReason(entry.url, grant.rules);
    if (!entry || blockReason || entry.url === 'about:blank') navigation.reset();
    if (!entry || entry.url === 'about:blank')
      throw new LanyardError('NAVIGATION_FAILED', `There is no page to go ${destination} to.`);
    if (blockReason) throw createBlockedUrlError(entry.url, blockReason);
    return context.sendPageCommand('Page.navigateToHistoryEntry', { entryId: entry.id });
  }
  try {
    const { errorText, isDownload } = await context.sendPageCommand('Page.navigate', { url: destination });
    if (isDownload) navigation.clearFailure();
    else if (errorText) navigation.recordFailure({ url: destination, error: errorText });
    if (errorText === 'net::ERR_ABORTED' && navigation.commitCount === commitCount) navigation.reset();
  } catch (error) {
    // Chrome detaches the debugger from a tab that shows a certificate warning.
    if (hasErrorCode(error, 'PAGE_CHANGED')) return;
    if (!hasErrorCode(error, 'DIALOG_OPEN')) navigation.reset();
    if (!hasErrorCode(error, 'TIMEOUT')) throw error;
    await context.sendBrowserCommand('Page.stopLoading').catch(ignoreError);
    throw new LanyardError(
      'TIMEOUT',
      `${truncateUrl(destination)} did not respond within ${pageTimeoutMs / 1000} s, and the navigation was stopped.`,
    );
  }
}

/** Throws if the last navigation ended on Chrome's error page. */
export async function assertNavigationSucceeded(context: TabCallContext): Promise<void> {
  const { failure } = context.tab.navigation;
  if (!failure || failure.error === 'net::ERR_ABORTED') return;
  const { url, error, method } = failure;
  const blockReason = getUrlBlockReason(url, context.grant.rules);
  if (blockReason) throw createBlockedUrlError(url, blockReason);
  if (/ERR_CERT_|ERR_SSL_PINNED|ERR_BLOCKED_BY_SAFE/.test(error))
    await context.requireConsent(
      { level: 'hand-off', actionDescription: `pass Chrome's security warning (${error})` },
      { url },
    );
  // Chrome commits an empty error page, and shows its authentication dialog over it.
  if (error === 'net::ERR_INVALID_AUTH_CREDENTIALS') throw context.handOffDialog({ type: 'pageAuthentication' });
  if (error === 'net::ERR_CACHE_MISS' && method === 'POST')
    throw new LanyardError(
      'NAVIGATION_FAILED',
      'That page is the result of a form submission, and is not cached. Nothing was sent.',
    );
  const wasSent = !unsentRequestErrors.test(error);
  const status = error === 'net::ERR_HTTP_RESPONSE_CODE_FAILURE' && context.tab.navigation.httpStatus;
  throw new LanyardError(
    'NAVIGATION_FAILED',
    `${truncateUrl(url)} did not load (${status ? `HTTP ${status}, empty` : error}).${wasSent ? formatPostWarning(method) : ''}`,
    { remedy: 'Check the URL, and that its server runs.' },
  );
}
