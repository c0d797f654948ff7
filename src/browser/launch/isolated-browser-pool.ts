import type { Profile } from '../../bridge/profile-registry.ts';
import { type IsolatedBrowser, launchIsolatedBrowser, type IsolatedLaunchDependencies } from './isolated-browser.ts';
import type { TabOwner } from '../tabs/tab-owner.ts';
import type { TabRegistry } from '../tabs/tab-registry.ts';

const idleTimeoutMinutes = 30;
const idleCheckIntervalMs = 10_000;
/**
 * The id of the agent whose browser hosts the dashboard's embedded page, even while that page is assigned to another
 * agent.
 */
const embeddedPageAgentId = 'user';

/** The window's isolated browsers, launched on demand, one per agent. */
export class IsolatedBrowserPool {
  private readonly browsersByAgent = new Map<TabOwner, Promise<IsolatedBrowser>>();

  constructor(
    private readonly dependencies: IsolatedLaunchDependencies,
    private readonly tabs: TabRegistry,
  ) {}

  async findBrowser(agent: TabOwner): Promise<IsolatedBrowser | undefined> {
    return this.browsersByAgent.get(agent)?.catch(() => undefined);
  }

  ensureBrowser(agent: TabOwner): Promise<IsolatedBrowser> {
    const existingBrowser = this.browsersByAgent.get(agent);
    if (existingBrowser) return existingBrowser;
    const pendingBrowser = launchIsolatedBrowser(this.dependencies);
    const removeEntry = (): void => {
      if (this.browsersByAgent.get(agent) === pendingBrowser) this.browsersByAgent.delete(agent);
    };
    this.browsersByAgent.set(agent, pendingBrowser);
    void pendingBrowser.then(async ({ profile, closed }) => {
      const idleTimer = this.startIdleTimer(agent, profile);
      await closed;
      clearInterval(idleTimer);
      removeEntry();
      this.removeTabs(profile);
    }, removeEntry);
    return pendingBrowser;
  }

  async closeBrowser(agent: TabOwner): Promise<void> {
    const pendingBrowser = this.findBrowser(agent);
    this.browsersByAgent.delete(agent);
    await (await pendingBrowser)?.close();
  }

  async closeAllBrowsers(): Promise<void> {
    await Promise.all([...this.browsersByAgent.keys()].map((agent) => this.closeBrowser(agent)));
  }

  /** Starts closing every browser except that of the embedded page. The agents' notes state `reason`. */
  closeAgentBrowsers(reason: string): void {
    for (const agent of this.browsersByAgent.keys()) void this.closeUnattended(agent, reason);
  }

  /** Closes the browser of `agent`, unless it hosts the embedded page, which can contain the user's unsaved work. */
  private async closeUnattended(agent: TabOwner, reason: string): Promise<void> {
    if (agent.id === embeddedPageAgentId) return;
    const pendingBrowser = this.findBrowser(agent);
    const pendingClose = this.closeBrowser(agent);
    const profile = (await pendingBrowser)?.profile;
    if (profile) this.removeTabs(profile, reason);
    await pendingClose;
  }

  private startIdleTimer(agent: TabOwner, profile: Profile): NodeJS.Timeout {
    let lastActiveAt = Date.now();
    const timer = setInterval(() => {
      const activityTimes = this.tabs
        .getProfileTabs(profile)
        .map((tab) => (tab.queue.isBusy || tab.hasDebuggerConsumers ? Date.now() : tab.lastUsedAt));
      lastActiveAt = Math.max(lastActiveAt, ...activityTimes);
      if (Date.now() - lastActiveAt < idleTimeoutMinutes * 60_000) return;
      clearInterval(timer);
      void this.closeUnattended(agent, `it was idle for ${idleTimeoutMinutes} minutes`);
    }, idleCheckIntervalMs);
    return timer.unref();
  }

  private removeTabs(profile: Profile, reason?: string): void {
    for (const tab of this.tabs.getProfileTabs(profile)) {
      tab.agent?.pendingNotes.push(`${tab.id} has closed with its isolated browser${reason ? `: ${reason}` : ''}.`);
      this.tabs.removeTab(tab);
    }
  }
}
