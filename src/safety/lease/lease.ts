import { setMaxListeners } from 'node:events';
import { TypedEmitter } from '../../async/emitter.ts';
import { LanyardError, requestUserAction, formatErrorForUser } from '../../protocol/rpc/errors.ts';
import {
  isGrantActive,
  createLockedError,
  type LeaseScopeLimits,
  type LeaseGrant,
} from '../../protocol/rules/lease.ts';
import type { SettingReader } from '../../protocol/rules/settings.ts';
import type { UrlRules } from '../../protocol/rules/urls.ts';
import type { PromptQueue } from '../consent/prompt-queue.ts';
import { parseBlockedSites, parseSites } from './site-list.ts';

export type LeaseEndReason = 'expired' | 'replaced' | 'revoked';

/** A button of the lease modal. An undefined `durationMs` grants nothing, and null lasts until the window closes. */
export interface LeaseChoice {
  label: string;
  durationMs?: number | null;
}

export const fullScope: LeaseScopeLimits = { readOnly: false, sites: [], isolatedOnly: false };
export const defaultLeaseChoices: LeaseChoice[] = [
  { label: '15 minutes', durationMs: 15 * 60_000 },
  { label: '1 hour', durationMs: 60 * 60_000 },
];

export function describeScope({ readOnly, sites, isolatedOnly }: LeaseScopeLimits): string {
  const browserLabel = isolatedOnly ? 'the isolated browser only' : 'your signed-in browser';
  return `${readOnly ? 'read' : 'read and act on'} ${sites.length ? sites.join(', ') : 'any site'} in ${browserLabel}`;
}

/** The window's lease. Only methods of this class grant or widen it, and each of them shows a modal first. */
export class Lease {
  readonly changes = new TypedEmitter();
  readonly ended = new TypedEmitter<LeaseEndReason>();
  /** Emitted when a call is rejected because no lease is active. */
  readonly onCallRejected = new TypedEmitter();
  /** The value of the setting `sites.preApproved` that was shown in the modal. */
  preApprovedSites: string[] = [];
  lastUsedAt = 0;
  private currentGrant: LeaseGrant | null = null;
  private controller = new AbortController();
  private expiryTimer?: NodeJS.Timeout;

  constructor(
    private readonly prompts: PromptQueue,
    private readonly readSetting: SettingReader,
    private readonly getReservedAddresses: () => Promise<Omit<UrlRules, 'blockedSites'>>,
  ) {}

  get grant(): LeaseGrant | null {
    if (this.currentGrant && !isGrantActive(this.currentGrant)) this.endLease('expired');
    return this.currentGrant;
  }

  /** 0 when locked, and Infinity if the lease has no expiry. */
  get remainingMs(): number {
    const { grant } = this;
    return grant ? (grant.endsAt ?? Infinity) - Date.now() : 0;
  }

  /** Aborts when this lease ends. */
  get signal(): AbortSignal {
    return this.grant ? this.controller.signal : AbortSignal.abort(createLockedError());
  }

  /** Returns the active grant and updates `lastUsedAt`. Throws `LOCKED` if there is none. */
  requireGrant(): LeaseGrant {
    const { grant } = this;
    if (!grant) {
      this.onCallRejected.emit();
      throw createLockedError();
    }
    this.lastUsedAt = Date.now();
    return grant;
  }

  /** Prompts for a lease that replaces the current one, and returns the label of the pressed button. */
  async requestGrant(choices: LeaseChoice[], scope: LeaseScopeLimits = fullScope): Promise<string | undefined> {
    const blockedSites = this.readSiteSetting('sites.blocked');
    const preApprovedSites = this.readSiteSetting('sites.preApproved');
    const detail = [
      `Agents in this window may ${describeScope(scope)}.`,
      !scope.readOnly && !scope.isolatedOnly && 'You are still asked before they send, buy or delete.',
      preApprovedSites.length > 0 &&
        `Pre-approved for scripts, uploads, stored credentials and sending: ${preApprovedSites.join(', ')}.`,
      'Revoke at any time from the status bar.',
    ];
    const choice = await this.promptForChoice('Lend Chrome to agents?', detail.filter(Boolean).join('\n\n'), choices);
    if (choice?.durationMs === undefined) return choice?.label;

    const rules = { ...(await this.getReservedAddresses()), blockedSites };
    this.endLease('replaced');
    this.controller = new AbortController();
    setMaxListeners(0, this.controller.signal);
    this.preApprovedSites = preApprovedSites;
    // Timers pause while the machine sleeps, so poll the `grant` getter, which compares against the wall clock.
    this.expiryTimer = setInterval(() => this.grant, 250).unref();
    this.setGrant({ ...scope, endsAt: choice.durationMs === null ? null : Date.now() + choice.durationMs, rules });
    return choice.label;
  }

  /** Prompts to extend the current lease, which keeps its approvals. */
  async requestExtension(choices = defaultLeaseChoices): Promise<void> {
    const { grant, signal } = this;
    if (!grant) {
      await this.requestGrant(choices);
      return;
    }
    const choice = await this.promptForChoice(
      'Extend the Chrome lease?',
      `Agents may continue to ${describeScope(grant)}.`,
      choices,
    );
    const latestGrant = this.grant;
    if (signal.aborted || !latestGrant?.endsAt || choice?.durationMs === undefined) return;
    this.setGrant({
      ...latestGrant,
      endsAt: choice.durationMs === null ? null : latestGrant.endsAt + choice.durationMs,
    });
  }

  async requestSite(site: string): Promise<void> {
    const { signal } = this;
    const answer = await this.prompts.showModal(
      `Add ${site} to the Chrome lease?`,
      'Agents may then use that site too.',
      ['Deny', 'Allow'],
      signal,
    );
    const { grant } = this;
    if (answer === 'Allow' && grant?.sites.length) this.setGrant({ ...grant, sites: [...grant.sites, site] });
  }

  revokePreApproval(site: string): void {
    this.preApprovedSites = this.preApprovedSites.filter((otherSite) => otherSite !== site);
    this.changes.emit();
  }

  /** Emits `ended` even without an active lease, so that the tabs that agents opened are also closed after expiry. */
  revoke(): void {
    if (this.grant) this.endLease('revoked');
    else this.ended.emit('revoked');
  }

  private async promptForChoice(
    message: string,
    detail: string,
    choices: LeaseChoice[],
  ): Promise<LeaseChoice | undefined> {
    const answer = await this.prompts.showModal(
      message,
      detail,
      choices.map(({ label }) => label),
    );
    return choices.find(({ label }) => label === answer);
  }

  private readSiteSetting(key: 'sites.blocked' | 'sites.preApproved'): string[] {
    try {
      const parseList = key === 'sites.blocked' ? parseBlockedSites : parseSites;
      return parseList(this.readSetting(key));
    } catch (error) {
      throw new LanyardError('INVALID_INPUT', `In the setting lanyard.${key}, ${formatErrorForUser(error)}`, {
        cause: error,
      });
    }
  }

  private setGrant(grant: LeaseGrant): void {
    this.currentGrant = grant;
    this.changes.emit();
  }

  private endLease(reason: LeaseEndReason): void {
    if (!this.currentGrant) return;
    this.currentGrant = null;
    this.preApprovedSites = [];
    clearInterval(this.expiryTimer);
    this.controller.abort(
      new LanyardError(
        'LOCKED',
        `The lease ${reason === 'expired' ? 'expired' : `was ${reason}`} during the call.`,
        requestUserAction("run 'Chrome: Authorize'"),
      ),
    );
    this.ended.emit(reason);
    this.changes.emit();
  }
}
