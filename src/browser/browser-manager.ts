import type { Profile } from '../bridge/profile-registry.ts';
import { ignoreError } from '../async/promises.ts';
import { LanyardError } from '../protocol/rpc/errors.ts';
import type { ConsentPolicy } from '../safety/consent/consent-policy.ts';
import type { ActionContext } from './actions/action-context.ts';
import { truncateToLine } from './actions/report/format-events.ts';
import { Agent } from './agent.ts';
import { type BrowserKind, BrowserSelector, type BrowserSelectorDependencies } from './launch/browser-selector.ts';
import { IsolatedBrowserPool } from './launch/isolated-browser-pool.ts';
import type { IsolatedLaunchDependencies } from './launch/isolated-browser.ts';
import type { SourceResolver } from './logs/sources/source-resolver.ts';
import type { RecordingStore } from './recording/recording-store.ts';
import { tearDownTabs } from './tabs/lease-teardown.ts';
import type { Tab } from './tabs/tab.ts';
import { TabCallContext } from './tabs/tab-call-context.ts';
import { type ListedTab, TabFinder, type TabListingOptions } from './tabs/tab-finder.ts';
import { handleTabNotification } from './tabs/tab-notifications.ts';
import type { TabOwner } from './tabs/tab-owner.ts';
import { TabRegistry } from './tabs/tab-registry.ts';

const idleDetachTimeoutMs = 5 * 60_000;
const maxIsolatedPageCount = 8;

export interface BrowserManagerDependencies extends IsolatedLaunchDependencies, BrowserSelectorDependencies {
  consentPolicy: ConsentPolicy;
  sourceResolver: SourceResolver;
  recordings: RecordingStore;
}

/** Owns the window's agents, and opens, claims, releases and closes tabs for them. */
export class BrowserManager {
  readonly tabs = new TabRegistry();
  readonly agents = new Map<string, Agent>();
  readonly selector: BrowserSelector;
  readonly finder: TabFinder;
  private readonly isolatedPool: IsolatedBrowserPool;
  private readonly idleTimer = setInterval(() => this.detachIdleTabs(), 10_000).unref();

  constructor(private readonly dependencies: BrowserManagerDependencies) {
    const { profiles, leaseScope } = dependencies;
    const { tabs, agents } = this;
    const isolatedPool = new IsolatedBrowserPool(dependencies, tabs);
    this.isolatedPool = isolatedPool;
    this.selector = new BrowserSelector(dependencies, isolatedPool);
    this.finder = new TabFinder(tabs, this.selector, leaseScope);
    profiles.onProfileAdded.on((profile) =>
      profile.notifications.on((notification) => handleTabNotification(tabs, profile, notification)),
    );

    // Notes are erased only once, so that those that the teardown adds reach the agent.
    leaseScope.addStore({ clear: () => agents.forEach((agent) => agent.pendingNotes.splice(0)) });
    leaseScope.addCompanionEventStore({ clear: () => agents.forEach((agent) => agent.eraseLeaseData()) });
    leaseScope.addCompanionEventStore({ clear: () => tabs.getAll().forEach((tab) => tab.eraseLeaseData()) });
    leaseScope.addTeardown((endReason) => tearDownTabs({ tabs, profiles, isolatedPool }, endReason));
  }

  getOrCreateAgent(id: string, name: string): Agent {
    const agent = this.agents.get(id) ?? new Agent(id, name, this.tabs);
    this.agents.set(id, agent);
    return agent;
  }

  /** Removes a permanently disconnected agent. The signed-in tabs that it opened stay open until lease cleanup. */
  async removeAgent(agent: Agent): Promise<void> {
    this.agents.delete(agent.id);
    for (const tab of this.tabs.getAssignedTabs(agent)) {
      if (!tab.isOpenedByAgent) await this.releaseTab(tab).catch(ignoreError);
      else this.unassignAndDetach(tab);
    }
    await this.isolatedPool.closeBrowser(agent);
  }

  getDefaultBrowserKind(): Promise<BrowserKind> {
    return this.selector.getDefaultBrowserKind();
  }

  listProfileTabs(profile: Profile, options?: TabListingOptions): Promise<ListedTab[]> {
    return this.finder.listProfileTabs(profile, options);
  }

  resolveTab(agent: Agent, tabQuery: string | undefined, signal: AbortSignal): Promise<Tab> {
    return this.finder.resolveTab(agent, tabQuery, signal);
  }

  async openTab(agent: Agent, kind: BrowserKind, signal: AbortSignal): Promise<Tab> {
    const profile = await this.selector.resolveProfile(agent, kind, signal);
    const tab = this.tabs.getOrCreateTab(profile, (await profile.call('openTab', null, { signal })).tabId);
    this.tabs.markOpenedByAgent(tab);
    this.tabs.assignTab(tab, agent);
    if (kind === 'isolated') await this.limitIsolatedPages(tab);
    return tab;
  }

  async claimTab(agent: Agent, tab: Tab, signal?: AbortSignal): Promise<void> {
    await this.dependencies.leaseScope.waitForDisposal();
    if (tab.isReleasedByUser) await this.confirmReclaim(tab, signal);
    const previousAgent = tab.agent !== agent ? tab.agent : undefined;
    if (previousAgent && tab.queue.isBusy)
      throw new LanyardError('TAB_BUSY', `${previousAgent.name} is running a call in ${tab.id}.`, {
        remedy: 'Try again in a moment, or use another tab.',
      });
    await this.tabs.attachOrRemoveTab(tab, signal);
    if (tab.isReleasedByUser) throw new LanyardError('CANCELLED', `The user released ${tab.id} during the claim.`);
    previousAgent?.pendingNotes.push(`${tab.id} was claimed by ${agent.name} and is no longer yours.`);
    this.tabs.assignTab(tab, agent);
  }

  /** Unassigns and detaches `tab`. It stays open, and lease cleanup does not close it. */
  async releaseTab(tab: Tab): Promise<void> {
    this.tabs.returnTabToUser(tab);
    await tab.releaseInCompanion();
  }

  /** If `isDebuggerBlocked` is true, closes `tab` without attempting to attach. */
  async closeTab(tab: Tab, isDebuggerBlocked = false): Promise<void> {
    if (!isDebuggerBlocked) await this.tabs.attachOrRemoveTab(tab).catch(ignoreError);
    const { agent } = tab;
    if (tab.isClosed) return;
    // Unassigned first, so that the agent is not notified of the closure as an external event.
    this.tabs.unassignTab(tab);
    await tab.profile.call('closeTab', { tabId: tab.chromeTabId, isUnresponsive: isDebuggerBlocked });
    this.tabs.removeTab(tab);
    if (agent && !this.tabs.getAssignedTabs(agent).some(({ profile }) => profile.isIsolated))
      await this.isolatedPool.closeBrowser(agent);
  }

  /** Runs `callback` with the debugger attached to `tab`, after the calls in `tab.queue` unless `skipQueue` is true. */
  runInTab<Value>(
    tab: Tab,
    agent: TabOwner,
    action: ActionContext,
    callback: (context: TabCallContext) => Promise<Value>,
    skipQueue = false,
  ): Promise<Value> {
    const { signal } = action;
    const runCallback = async (): Promise<Value> => {
      await this.dependencies.leaseScope.waitForDisposal();
      this.tabs.assertTabAssigned(tab, agent);
      await action.runPhase('attach', () => this.tabs.attachOrRemoveTab(tab, signal));
      if (!this.dependencies.readSetting('background'))
        await tab.profile.call('activateTab', { tabId: tab.chromeTabId, shouldFocusWindow: false }, { signal });
      try {
        const { consentPolicy, lease, sourceResolver, recordings } = this.dependencies;
        return await callback(
          new TabCallContext(tab, action, consentPolicy, lease.requireGrant(), sourceResolver, recordings),
        );
      } finally {
        tab.markUsed();
      }
    };
    return skipQueue ? runCallback() : tab.queue.run(runCallback, signal);
  }

  async dispose(): Promise<void> {
    clearInterval(this.idleTimer);
    await this.dependencies.leaseScope.waitForDisposal();
  }

  private async confirmReclaim(tab: Tab, signal = this.dependencies.lease.signal): Promise<void> {
    const actionDetail = `claim ${JSON.stringify(truncateToLine(tab.title, 100))}`;
    await this.dependencies.consentPolicy.requireConsent(
      { level: 'confirmation', actionDescription: 'claim a tab that you released', exemptions: [] },
      { url: tab.url, actionDetail, isIsolated: tab.profile.isIsolated, signal },
    );
    this.tabs.allowClaim(tab);
  }

  private unassignAndDetach(tab: Tab): void {
    this.tabs.unassignTab(tab);
    tab.detachDebugger();
  }

  private detachIdleTabs(): void {
    const isIdle = (tab: Tab): boolean =>
      !tab.queue.isBusy && !tab.needsDebugger && Date.now() - tab.lastUsedAt > idleDetachTimeoutMs;
    // Isolated tabs stay attached, because no user could handle a dialog that opens while they are detached.
    for (const tab of this.tabs.getAll())
      if (tab.isAttached && !tab.profile.isIsolated && isIdle(tab)) tab.detachDebugger();
  }

  private async limitIsolatedPages(newestTab: Tab): Promise<void> {
    const isolatedTabs = this.tabs.getAll().filter(({ profile, agent }) => profile.isIsolated && agent);
    const [leastRecentTab] = isolatedTabs
      .filter((tab) => tab !== newestTab && !tab.isEmbedded)
      .sort((a, b) => Number(a.queue.isBusy) - Number(b.queue.isBusy) || a.lastUsedAt - b.lastUsedAt);
    if (isolatedTabs.length <= maxIsolatedPageCount || !leastRecentTab) return;
    leastRecentTab.agent?.pendingNotes.push(
      `${leastRecentTab.id} was closed: a window has at most ${maxIsolatedPageCount} isolated pages, and it was the least recently used.`,
    );
    await this.closeTab(leastRecentTab);
  }
}
