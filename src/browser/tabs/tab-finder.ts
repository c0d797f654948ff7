import { ignoreError } from '../../async/promises.ts';
import type { Profile } from '../../bridge/profile-registry.ts';
import type { TabInfo } from '../../protocol/messages/companion.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { LeaseScope } from '../../safety/lease/lease-scope.ts';
import type { Agent } from '../agent.ts';
import type { BrowserSelector } from '../launch/browser-selector.ts';
import { matchTab } from './match-tab.ts';
import type { Tab } from './tab.ts';
import type { TabRegistry } from './tab-registry.ts';

export interface ListedTab {
  tab: Tab;
  info: TabInfo;
}

export interface TabListingOptions {
  icons?: boolean;
  signal?: AbortSignal;
}

/** Lists the open tabs through the companions, and resolves a tool's `tab` input. */
export class TabFinder {
  constructor(
    private readonly tabs: TabRegistry,
    private readonly browserSelector: BrowserSelector,
    private readonly leaseScope: LeaseScope,
  ) {}

  /** Lists the tabs that are visible to `agent`: those of the signed-in profile and of its isolated browser. */
  async listTabs(agent: Agent, signal: AbortSignal): Promise<ListedTab[]> {
    const visibleProfiles = await this.browserSelector.getVisibleProfiles(agent, signal);
    const tabLists = await Promise.all(visibleProfiles.map((profile) => this.listProfileTabs(profile, { signal })));
    // The user can assign the agent a tab of another browser, such as the dashboard's embedded page.
    const assignedProfiles = new Set(this.tabs.getAssignedTabs(agent).map(({ profile }) => profile));
    const otherProfiles = [...assignedProfiles].filter(
      (profile) => profile.connection && !visibleProfiles.includes(profile),
    );
    const otherTabLists = await Promise.all(otherProfiles.map((profile) => this.listProfileTabs(profile, { signal })));
    return [...tabLists.flat(), ...otherTabLists.flat().filter(({ tab }) => tab.agent === agent)];
  }

  async listProfileTabs(profile: Profile, { icons = false, signal }: TabListingOptions = {}): Promise<ListedTab[]> {
    await this.leaseScope.waitForDisposal();
    await profile.waitForConnection(signal);
    const knownTabs = this.tabs.getProfileTabs(profile);
    // After a companion restart, only attaching verifies that an assigned tab id still identifies the same tab.
    await Promise.all(
      knownTabs
        .filter((tab) => tab.agent && !tab.isChromeTabIdVerified)
        .map((tab) => this.tabs.attachOrRemoveTab(tab, signal).catch(ignoreError)),
    );
    const tabInfos = await profile.call('listTabs', { shouldIncludeIcons: icons }, { signal });
    const listedTabs = tabInfos.map((info) => ({ tab: this.tabs.getOrCreateTab(profile, info.tabId), info }));
    const openTabs = new Set(listedTabs.map(({ tab }) => tab));
    for (const tab of knownTabs)
      if (!tab.agent && !tab.isReleasedByUser && !openTabs.has(tab)) this.tabs.removeTab(tab);
    for (const { tab, info } of listedTabs) tab.updateFromListing(info);
    return listedTabs;
  }

  /** Returns the tab that matches `tabQuery`, or else the current tab. Throws unless it is assigned to `agent`. */
  async resolveTab(agent: Agent, tabQuery: string | undefined, signal: AbortSignal): Promise<Tab> {
    const tab = tabQuery ? await this.findTab(agent, tabQuery, signal, true) : agent.currentTab;
    if (!tab) {
      const assignedTabIds = this.tabs.getAssignedTabs(agent).map(({ id }) => id);
      const remedy = assignedTabIds.length
        ? `Pass tab (your tabs: ${assignedTabIds.join(', ')})`
        : 'Open one with chrome_navigate, or claim one with chrome_tab';
      throw new LanyardError('NOT_FOUND', 'You have no current tab.', { remedy: `${remedy}.` });
    }
    this.tabs.assertTabAssigned(tab, agent);
    return tab;
  }

  /**
   * Finds a listed tab by id, or by a substring of its URL or title. With `preferAssigned`, the tabs assigned to
   * `agent` are searched first.
   */
  async findTab(agent: Agent, tabQuery: string, signal: AbortSignal, preferAssigned = false): Promise<Tab> {
    const findAssignedTab = (): Tab | undefined =>
      preferAssigned ? matchTab(this.tabs.getAssignedTabs(agent), tabQuery) : undefined;
    // Listing refreshes the titles and URLs, which are erased at the end of a lease.
    const isOutdated = this.tabs.getAssignedTabs(agent).some((assignedTab) => assignedTab.isListingErased);
    const cachedTab = isOutdated ? undefined : findAssignedTab();
    if (cachedTab) return cachedTab;
    const listedTabs = (await this.listTabs(agent, signal)).map((listedTab) => listedTab.tab);
    const tab = findAssignedTab() ?? matchTab(listedTabs, tabQuery);
    if (tab) return tab;
    if (/^t\d+$/.test(tabQuery) && this.tabs.wasIdIssued(tabQuery))
      throw new LanyardError('TAB_GONE', `${tabQuery} is gone.`, { remedy: 'List the tabs with chrome_tab.' });
    throw new LanyardError('NOT_FOUND', `No tab matches ${JSON.stringify(tabQuery)}.`, {
      remedy: 'List the tabs with chrome_tab.',
    });
  }
}
