import { LanyardError, requestUserAction } from '../rpc/errors.ts';
import {
  createBlockedUrlError,
  assertDestinationAllowed,
  isPageGeneratedUrl,
  findMatchingSite,
  getUrlBlockReason,
  getSite,
  type UrlRules,
} from './urls.ts';

export interface LeaseScopeLimits {
  readOnly: boolean;
  /** The sites that agents may read or control. An empty array allows all sites. */
  sites: string[];
  isolatedOnly: boolean;
}

/** The permissions that the user granted. The host and the companion each store and enforce a copy. */
export interface LeaseGrant extends LeaseScopeLimits {
  /** The expiry in epoch milliseconds, or null if the lease lasts until the window closes. */
  endsAt: number | null;
  rules: UrlRules;
}

export function isGrantActive(grant: LeaseGrant | null | undefined): grant is LeaseGrant {
  return !!grant && (grant.endsAt === null || Date.now() < grant.endsAt);
}

export function createLockedError(): LanyardError {
  return new LanyardError('LOCKED', 'Chrome is locked.', requestUserAction("run 'Chrome: Authorize', then try again"));
}

function createReadOnlyError(): LanyardError {
  return new LanyardError(
    'NOT_ALLOWED',
    'This lease is read-only.',
    requestUserAction("run 'Chrome: Authorize' without that limit"),
  );
}

/**
 * `act` is anything that can change a page or the browser's data. `leavePage` navigates or closes a tab, which can lose
 * the user's work unless an agent opened that tab.
 */
export type LeaseOperation = 'read' | 'act' | 'leavePage';

/** The read-only rule. It does not check that a lease is active, so a null `grant` allows every `operation`. */
export function isOperationAllowed(
  grant: LeaseGrant | null | undefined,
  operation: LeaseOperation,
  tab?: { isOpenedByAgent: boolean },
): boolean {
  return !grant?.readOnly || operation === 'read' || (operation === 'leavePage' && !!tab?.isOpenedByAgent);
}

/** Throws `NOT_ALLOWED` unless `isOperationAllowed` returns true. */
export function assertOperationAllowed(
  grant: LeaseGrant | null | undefined,
  operation: LeaseOperation,
  tab?: { isOpenedByAgent: boolean },
): void {
  if (!isOperationAllowed(grant, operation, tab)) throw createReadOnlyError();
}

/** Returns an error if `grant` does not allow reading or controlling the document at `url`. */
export function getLeaseViolation(url: string, grant: LeaseGrant): LanyardError | undefined {
  const blockReason = getUrlBlockReason(url, grant.rules);
  if (blockReason) return createBlockedUrlError(url, blockReason);
  if (!grant.sites.length || isPageGeneratedUrl(url) || findMatchingSite(url, grant.sites)) return undefined;
  return new LanyardError('NOT_ALLOWED', `${getSite(url)} is outside this lease (${grant.sites.join(', ')}).`, {
    remedy: 'The user is offered to add it. To let them sign in there, wait for a url.',
    userRemedy: '',
  });
}

/** Throws if an agent may not navigate to `url`. Only a redirect may leave `grant.sites`. */
export function assertNavigationAllowed(url: string, grant: LeaseGrant): void {
  assertDestinationAllowed(url, grant.rules);
  const violation = getLeaseViolation(url, grant);
  if (violation) throw violation;
}
