import { ignoreError, SerialQueue } from '../../async/promises.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { getLeaseViolation } from '../../protocol/rules/lease.ts';
import { isLoopback, findMatchingSite, getSite } from '../../protocol/rules/urls.ts';
import type { Lease } from '../lease/lease.ts';
import type { LeaseScope } from '../lease/lease-scope.ts';
import type { WorkspaceState } from './workspace-state.ts';
import type { PromptQueue } from './prompt-queue.ts';
import { findGrantableSite } from '../lease/site-list.ts';
import type { ConsentExemption, PreApprovalKind, RiskAssessment } from '../risk/risk-assessment.ts';

const preApprovalLabels: Record<PreApprovalKind, string> = {
  script: 'run script',
  mock: 'mock requests',
  upload: 'upload files',
  credentials: 'fill stored credentials',
  send: 'send or post in your name',
  account: 'create accounts',
};

export interface ConsentContext {
  url: string;
  /** The action and its target, such as `click button "Delete"`. */
  actionDetail?: string;
  isIsolated: boolean;
  /** `user` if the user started the action in the dashboard. */
  initiator?: 'agent' | 'user';
  signal: AbortSignal;
  /** Excludes the tab from lease cleanup, and returns a function that activates the tab. */
  prepareHandOff?(): () => Promise<void>;
}

interface PreApproval {
  site: string;
  kind: PreApprovalKind;
}

export interface ActiveApproval {
  /** Identifies the approval independently of `label`, which is only for display. */
  id: string;
  label: string;
  revoke(): void;
}

const trustButtonLabel = 'Trust This Dev Server';
const trustedOriginsKey = 'trustedDevServers';
const maxPromptTextLength = 600;

/** Enforces the level of a `RiskAssessment`: prompts the user, and tracks pre-approvals and trusted dev servers. */
export class ConsentPolicy {
  readonly changes = new TypedEmitter();
  /** Keyed by `formatPreApprovalId`. */
  private readonly preApprovals = new Map<string, PreApproval>();
  private readonly offeredSites = new Set<string>();
  private readonly promptQueue = new SerialQueue();

  constructor(
    private readonly lease: Lease,
    leaseScope: LeaseScope,
    private readonly prompts: PromptQueue,
    private readonly workspaceState: WorkspaceState,
  ) {
    leaseScope.addStore(this.preApprovals);
    leaseScope.addStore(this.offeredSites);
  }

  /**
   * Resolves when the action is allowed: to true if it waited for a prompt, after which the caller must check the page
   * again. Throws `DECLINED` or `HAND_OFF` otherwise.
   */
  async requireConsent(assessment: RiskAssessment, context: ConsentContext): Promise<boolean> {
    if (assessment.level === 'none' || this.isExempt(assessment, context)) return false;
    if (assessment.level === 'hand-off') {
      const { url } = context;
      throw this.handOffToUser(assessment.actionDescription, url, context.prepareHandOff?.(), isLoopback(url));
    }
    if (context.initiator === 'user') return this.confirmUserAction(assessment.actionDescription, context);
    // Check the exemption again in the queue: the answer to an earlier prompt may cover this action too.
    await this.promptQueue.run(
      async () => this.isExempt(assessment, context) || this.promptForConsent(assessment, context),
      context.signal,
    );
    return true;
  }

  /** Offers to add the site of `url` to the lease, at most once per site and lease. */
  offerSite(url: string, showTab?: () => Promise<void>): void {
    const site = findGrantableSite(url);
    const { grant } = this.lease;
    if (!site || !grant || getLeaseViolation(url, grant)?.code !== 'NOT_ALLOWED' || this.offeredSites.has(site)) return;
    this.offeredSites.add(site);
    const notifyUser = async (): Promise<void> => {
      const answer = await this.prompts.showNotification(
        `The agent has navigated to ${site}, which is outside its lease.`,
        [...(showTab ? ['Show Tab'] : []), 'Add Site'],
      );
      if (answer === 'Show Tab') await showTab?.();
      if (answer === 'Add Site') await this.lease.requestSite(site);
    };
    notifyUser().catch(ignoreError);
  }

  listApprovals(): ActiveApproval[] {
    const createApproval = (id: string, label: string, revoke: () => unknown): ActiveApproval => ({
      id,
      label,
      revoke: () => {
        revoke();
        this.changes.emit();
      },
    });
    return [
      ...[...this.preApprovals].map(([id, { site, kind }]) =>
        createApproval(id, `${site}: ${preApprovalLabels[kind]}`, () => this.preApprovals.delete(id)),
      ),
      ...this.lease.preApprovedSites.map((site) =>
        createApproval(`setting ${site}`, `${site}: pre-approved in settings`, () =>
          this.lease.revokePreApproval(site),
        ),
      ),
      ...this.getTrustedOrigins().map((origin) =>
        createApproval(`trusted-server ${origin}`, `${origin}: trusted dev server`, () =>
          this.workspaceState.update(
            trustedOriginsKey,
            this.getTrustedOrigins().filter((otherOrigin) => otherOrigin !== origin),
          ),
        ),
      ),
    ];
  }

  private getTrustedOrigins(): string[] {
    return this.workspaceState.get<string[]>(trustedOriginsKey) ?? [];
  }

  private isExempt(assessment: RiskAssessment, { url, isIsolated }: ConsentContext): boolean {
    if (isIsolated && isExemptionAllowed(assessment, 'isolated-browser')) return true;
    const isTrusted = isLoopback(url) && this.getTrustedOrigins().includes(new URL(url).origin);
    if (isTrusted && isExemptionAllowed(assessment, 'trusted-server')) return true;
    if (assessment.level !== 'pre-approval') return false;
    return (
      this.preApprovals.has(formatPreApprovalId({ site: getSite(url), kind: assessment.kind })) ||
      !!findMatchingSite(url, this.lease.preApprovedSites)
    );
  }

  private async promptForConsent(
    assessment: Extract<RiskAssessment, { level: 'pre-approval' | 'confirmation' }>,
    { url, actionDetail, signal }: ConsentContext,
  ): Promise<void> {
    const site = getSite(url) || 'a blank page';
    const { text = '' } = assessment;
    const textPreview =
      text.length > maxPromptTextLength ? `${text.slice(0, maxPromptTextLength)}… (${text.length} characters)` : text;
    const detailParagraphs = [
      actionDetail && `It is about to ${actionDetail}.`,
      textPreview,
      assessment.level === 'pre-approval'
        ? `Allow lets agents ${preApprovalLabels[assessment.kind]} on ${site} until the lease ends.`
        : 'Allow covers this one action.',
    ];
    const shouldOfferTrust = isLoopback(url) && isExemptionAllowed(assessment, 'trusted-server');
    const buttons = ['Deny', 'Allow', ...(shouldOfferTrust ? [trustButtonLabel] : [])];
    const answer = await this.prompts.showModal(
      `Let the agent ${assessment.actionDescription} on ${site}?`,
      detailParagraphs.filter(Boolean).join('\n\n'),
      buttons,
      signal,
    );
    if (answer === trustButtonLabel) await this.trustOrigin(url);
    else if (answer !== 'Allow')
      throw new LanyardError('DECLINED', `The user did not allow you to ${assessment.actionDescription} on ${site}.`, {
        remedy: 'Do not try another way; ask them.',
      });
    else if (assessment.level === 'pre-approval') this.addPreApproval({ site: getSite(url), kind: assessment.kind });
    this.changes.emit();
  }

  private addPreApproval(preApproval: PreApproval): void {
    this.preApprovals.set(formatPreApprovalId(preApproval), preApproval);
  }

  private async confirmUserAction(
    actionDescription: string,
    { url, actionDetail, signal }: ConsentContext,
  ): Promise<boolean> {
    const detail = actionDetail ? `You are about to ${actionDetail}.` : '';
    const answer = await this.prompts.showModal(
      `Do you want to ${actionDescription} on ${getSite(url)}?`,
      detail,
      ['Continue'],
      signal,
    );
    if (!answer) throw new LanyardError('DECLINED', 'Cancelled. The page is unchanged.');
    return true;
  }

  private async trustOrigin(url: string): Promise<void> {
    await this.workspaceState.update(trustedOriginsKey, [
      ...new Set([...this.getTrustedOrigins(), new URL(url).origin]),
    ]);
  }

  /**
   * Notifies the user, and returns the `HAND_OFF` error for the agent. Set `shouldOfferTrust` if trusting the origin of
   * `url` would allow the action.
   */
  handOffToUser(
    actionDescription: string,
    url: string,
    showTab?: () => Promise<void>,
    shouldOfferTrust = false,
  ): LanyardError {
    const notifyUser = async (): Promise<void> => {
      const answer = await this.prompts.showNotification(
        `The agent needs you to ${actionDescription} on ${getSite(url)}.`,
        ['Show Tab', ...(shouldOfferTrust ? [trustButtonLabel] : [])],
      );
      if (answer === 'Show Tab') return showTab?.();
      if (answer !== trustButtonLabel) return;
      // Agents can press a notification's button with a command, so only a modal can grant trust.
      const detail = 'Agents in this workspace may then do anything there without asking, and type passwords.';
      if ((await this.prompts.showModal(`Trust ${new URL(url).origin}?`, detail, ['Deny', 'Allow'])) === 'Allow')
        await this.trustOrigin(url);
      this.changes.emit();
    };
    notifyUser().catch(ignoreError);
    return new LanyardError('HAND_OFF', `Only the user may ${actionDescription}.`, {
      remedy:
        'They have a button that shows this tab. Tell them what to do, then use a wait step (url or text, timeoutMs up to 120000) for the outcome.',
    });
  }
}

/** Every exemption applies unless `assessment.exemptions` restricts them. */
function isExemptionAllowed(assessment: RiskAssessment, exemption: ConsentExemption): boolean {
  return assessment.level !== 'confirmation' || !assessment.exemptions || assessment.exemptions.includes(exemption);
}

function formatPreApprovalId({ site, kind }: PreApproval): string {
  return `${kind} ${site}`;
}
