import type { Profile } from '../../bridge/profile-registry.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { LanyardError, hasErrorCode } from '../../protocol/rpc/errors.ts';
import type { IdCounters } from '../../protocol/messages/mcp.ts';
import { RefRegistry } from '../reading/targets/ref-registry.ts';
import { Tab, type TabAssignmentState } from './tab.ts';
import type { TabOwner } from './tab-owner.ts';

/** When an assigned tab becomes its agent's current tab. `ifNone` keeps an existing current tab. */
export type MakeCurrentMode = 'always' | 'ifNone' | 'never';

/**
 * Holds every tab that has an id, and is the only module that assigns tabs: it alone writes a tab's
 * `TabAssignmentState` and an agent's current tab.
 */
export class TabRegistry {
  readonly changes = new TypedEmitter();
  /** Emits a tab when it is assigned to a different agent. */
  readonly tabAssigned = new TypedEmitter<Tab>();
  private readonly tabsByKey = new Map<string, Tab>();
  private readonly assignments = new WeakMap<Tab, TabAssignmentState>();
  private readonly currentTabs = new WeakMap<TabOwner, Tab | undefined>();
  private readonly refCounter = { lastRefNumber: 0 };
  /** For each agent, the note that its current tab closed and the opener replaced it. */
  private readonly fallbackNotes = new WeakMap<TabOwner, string>();
  private lastTabNumber = 0;

  getAll(): Tab[] {
    return [...this.tabsByKey.values()];
  }

  findById(id: string): Tab | undefined {
    return this.getAll().find((tab) => tab.id === id);
  }

  findByChromeTabId(profile: Profile, chromeTabId: number): Tab | undefined {
    return this.tabsByKey.get(formatTabKey(profile, chromeTabId));
  }

  getProfileTabs(profile: Profile): Tab[] {
    return this.getAll().filter((tab) => tab.profile === profile);
  }

  wasIdIssued(id: string): boolean {
    return Number(id.slice(1)) <= this.lastTabNumber;
  }

  getIdCounters(): IdCounters {
    return { tab: this.lastTabNumber, ref: this.refCounter.lastRefNumber };
  }

  /** Makes every new tab id and ref greater than those in `counters`. */
  advanceIdCounters(counters: IdCounters): void {
    this.lastTabNumber = Math.max(this.lastTabNumber, counters.tab);
    this.refCounter.lastRefNumber = Math.max(this.refCounter.lastRefNumber, counters.ref);
  }

  getOrCreateTab(profile: Profile, chromeTabId: number): Tab {
    const existingTab = this.findByChromeTabId(profile, chromeTabId);
    if (existingTab?.isChromeTabIdVerified) return existingTab;
    if (existingTab) this.removeTab(existingTab);
    const assignment = { isOpenedByAgent: false, isEmbedded: false, isReleasedByUser: false };
    const tab = new Tab(`t${++this.lastTabNumber}`, profile, chromeTabId, new RefRegistry(this.refCounter), assignment);
    this.assignments.set(tab, assignment);
    this.tabsByKey.set(formatTabKey(profile, chromeTabId), tab);
    return tab;
  }

  replaceChromeTabId(tab: Tab, chromeTabId: number): void {
    this.tabsByKey.delete(formatTabKey(tab.profile, tab.chromeTabId));
    this.tabsByKey.set(formatTabKey(tab.profile, chromeTabId), tab);
    tab.replaceChromeTabId(chromeTabId);
  }

  removeTab(tab: Tab): void {
    tab.markClosed();
    this.unassignTab(tab);
    if (this.findByChromeTabId(tab.profile, tab.chromeTabId) === tab)
      this.tabsByKey.delete(formatTabKey(tab.profile, tab.chromeTabId));
    tab.markDetached();
  }

  /** Removes a `tab` that the user or its page closed, and notifies its agent. */
  removeClosedTab(tab: Tab): void {
    const { agent } = tab;
    if (!agent) return this.removeTab(tab);
    const wasCurrent = this.getCurrentTab(agent) === tab;
    this.removeTab(tab);
    const opener = wasCurrent ? this.getCurrentTab(agent) : undefined;
    const note = opener
      ? `${tab.id} has closed, which returned you to its opener ${opener.id}.`
      : `${tab.id} has closed.`;
    agent.pendingNotes.push(note);
    if (opener) this.fallbackNotes.set(agent, note);
  }

  /** Attaches the debugger to `tab`. Removes the tab and throws `TAB_GONE` if it no longer exists. */
  async attachOrRemoveTab(tab: Tab, signal?: AbortSignal): Promise<void> {
    try {
      await tab.ensureAttached(signal);
    } catch (error) {
      if (!hasErrorCode(error, 'TAB_GONE')) throw error;
      this.removeTab(tab);
      throw tab.createTabGoneError();
    }
  }

  getAssignedTabs(agent: TabOwner): Tab[] {
    return this.getAll().filter((tab) => tab.agent === agent);
  }

  getCurrentTab(agent: TabOwner): Tab | undefined {
    return this.currentTabs.get(agent);
  }

  setCurrentTab(agent: TabOwner, tab: Tab): void {
    this.currentTabs.set(agent, tab);
  }

  assignTab(tab: Tab, agent: TabOwner, makeCurrent: MakeCurrentMode = 'always'): void {
    const isNewAssignment = tab.agent !== agent;
    if (isNewAssignment) this.unassignTab(tab);
    this.updateAssignment(tab, { agent });
    tab.markUsed();
    if (makeCurrent === 'always' || (makeCurrent === 'ifNone' && !this.getCurrentTab(agent)))
      this.setCurrentTab(agent, tab);
    if (isNewAssignment) this.tabAssigned.emit(tab);
    this.changes.emit();
  }

  /** Unassigns `tab`. If it was the agent's current tab, its opener becomes current if assigned to the same agent. */
  unassignTab(tab: Tab): void {
    const { agent, opener } = tab;
    if (!agent) return;
    if (this.getCurrentTab(agent) === tab) this.currentTabs.set(agent, opener?.agent === agent ? opener : undefined);
    this.updateAssignment(tab, { agent: undefined });
    tab.released.emit();
    this.changes.emit();
  }

  /** Unassigns `tab`, which from now on counts as opened by the user. */
  returnTabToUser(tab: Tab): void {
    this.unassignTab(tab);
    this.updateAssignment(tab, { isOpenedByAgent: false });
  }

  markOpenedByAgent(tab: Tab): void {
    this.updateAssignment(tab, { isOpenedByAgent: true });
  }

  markEmbedded(tab: Tab): void {
    this.updateAssignment(tab, { isEmbedded: true });
  }

  /** Makes the next claim of `tab` require the user's consent. */
  markReleasedByUser(tab: Tab): void {
    this.updateAssignment(tab, { isReleasedByUser: true });
  }

  /** Reverts `markReleasedByUser`, after the user has consented to a claim or shared the tab. */
  allowClaim(tab: Tab): void {
    this.updateAssignment(tab, { isReleasedByUser: false });
  }

  assertTabAssigned(tab: Tab, agent: TabOwner): void {
    if (tab.isClosed) throw tab.createTabGoneError();
    if (tab.agent === agent) return;
    if (tab.agent)
      throw new LanyardError('TAB_BUSY', `${tab.id} is held by ${tab.agent.name}.`, {
        remedy: 'Claim it with chrome_tab, or use another tab.',
      });
    throw new LanyardError('NOT_ALLOWED', `${tab.id} is not assigned to you.`, {
      remedy: 'Claim it first with chrome_tab.',
    });
  }

  /**
   * Throws if `agent` has not been notified that its current tab closed, so that input for a popup is not sent to its
   * opener.
   */
  assertCurrentTabKnown(agent: TabOwner): void {
    if (agent.pendingNotes.includes(this.fallbackNotes.get(agent) ?? ''))
      throw new LanyardError('TAB_GONE', 'The current tab has closed, so nothing ran.', {
        remedy: 'Repeat the call if it is meant for the opener.',
      });
  }

  private updateAssignment(tab: Tab, fields: Partial<TabAssignmentState>): void {
    Object.assign(this.assignments.get(tab)!, fields);
  }
}

function formatTabKey(profile: Profile, chromeTabId: number): string {
  return `${profile.id} ${chromeTabId}`;
}
