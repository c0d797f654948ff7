import { Agent } from '../../browser/agent.ts';
import type { UserTabRunner } from '../../browser/cdp/live-view.ts';
import { assertNavigationSucceeded, parseDestination, startNavigation } from '../../browser/navigation/navigate.ts';
import type { Tab } from '../../browser/tabs/tab.ts';
import type { Lanyard } from '../../lanyard.ts';
import { ignoreError, SerialQueue } from '../../async/promises.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { assertOperationAllowed } from '../../protocol/rules/lease.ts';
import { getSite } from '../../protocol/rules/urls.ts';
import { ActionContext } from '../../browser/actions/action-context.ts';

/** The user's tab operations in the dashboard: assigning tabs to agents, releasing them, and the embedded tab. */
export class TabAssignment {
  readonly humanAgent: Agent;
  /** Owns assigned tabs until the next `chrome_` call, because a new chat has no identity before its first call. */
  readonly nextCallingAgent: Agent;
  embeddedTab?: Tab;
  private readonly embeddedTabQueue = new SerialQueue();

  constructor(private readonly lanyard: Lanyard) {
    const { activity, browser } = lanyard;
    this.humanAgent = new Agent('user', 'You', browser.tabs);
    this.nextCallingAgent = new Agent('next', 'Next agent', browser.tabs);
    activity.changes.on((callRecord) => {
      const agent = callRecord && browser.agents.get(callRecord.agentId);
      if (!agent || callRecord.durationMs !== undefined || !callRecord.tool.startsWith('chrome_')) return;
      // The tab does not become current for `chrome_navigate`: the agent has not seen it, and would navigate it away.
      for (const tab of browser.tabs.getAssignedTabs(this.nextCallingAgent))
        this.transferTab(tab, agent, callRecord.tool !== 'chrome_navigate' || tab === this.embeddedTab);
    });
  }

  /**
   * Runs `callback` as `tab.agent` and bypasses `tab.queue`. Ownership, queued calls and unreported events are
   * unchanged.
   */
  readonly runOutsideQueue: UserTabRunner = async (tab, callback) => {
    const { lease, browser } = this.lanyard;
    lease.signal.throwIfAborted();
    if (!tab.agent)
      throw new LanyardError('NOT_ALLOWED', 'No agent holds this tab.', { remedy: 'Give it to the agent first.' });
    const runAsUser: typeof callback = (context) => {
      context.initiator = 'user';
      return callback(context);
    };
    return browser.runInTab(tab, tab.agent, new ActionContext(lease.signal), runAsUser, true);
  };

  getTab(tabId: string): Tab {
    this.lanyard.lease.signal.throwIfAborted();
    const tab = this.lanyard.browser.tabs.findById(tabId);
    if (!tab) throw new LanyardError('TAB_GONE', 'The tab has closed.');
    return tab;
  }

  async assignTab(tab: Tab, agent: Agent): Promise<void> {
    this.lanyard.browser.tabs.allowClaim(tab);
    await this.lanyard.browser.claimTab(this.nextCallingAgent, tab, this.lanyard.lease.signal);
    if (agent !== this.nextCallingAgent) this.transferTab(tab, agent, true);
  }

  async releaseTab(tab: Tab): Promise<void> {
    const { browser } = this.lanyard;
    tab.agent?.pendingNotes.push(`The user released ${tab.id}.`);
    if (tab === this.embeddedTab) return browser.tabs.assignTab(tab, this.humanAgent);
    browser.tabs.markReleasedByUser(tab);
    await browser.releaseTab(tab);
  }

  async closeTab(tab: Tab): Promise<void> {
    const { browser, lease, prompts } = this.lanyard;
    assertOperationAllowed(lease.grant, 'leavePage', tab);
    if (!tab.isOpenedByAgent) {
      const detail = `Anything unsaved on ${getSite(tab.url)} is lost.`;
      const answer = await prompts.showModal('Close this tab in Chrome?', detail, ['Close Tab'], lease.signal);
      if (!answer) return;
    }
    const { agent } = tab;
    await browser.closeTab(tab);
    agent?.pendingNotes.push(`The user closed ${tab.id}.`);
  }

  navigateTab(tab: Tab, rawUrl: string): Promise<void> {
    return this.runOutsideQueue(tab, async (context) => {
      await startNavigation(context, parseDestination(rawUrl, tab.url, 'Address'));
      await assertNavigationSucceeded(context);
    });
  }

  openEmbeddedTab(): Promise<Tab> {
    const { browser, lease } = this.lanyard;
    return this.embeddedTabQueue.run(async () => {
      if (this.embeddedTab && !this.embeddedTab.isClosed) return this.embeddedTab;
      const tab = (this.embeddedTab = await browser.openTab(this.humanAgent, 'isolated', lease.signal));
      browser.tabs.markEmbedded(tab);
      tab.released.on(() =>
        queueMicrotask(() => void this.embeddedTabQueue.run(() => this.reclaimEmbeddedTab(tab)).catch(ignoreError)),
      );
      return tab;
    }, lease.signal);
  }

  /**
   * Assigns the embedded tab back to `humanAgent` after an agent releases it. If the tab has closed, removes
   * `humanAgent`, which closes its isolated browser.
   */
  private async reclaimEmbeddedTab(tab: Tab): Promise<void> {
    const { browser } = this.lanyard;
    if (tab.agent || tab !== this.embeddedTab) return;
    // The companion responds to `detachTab` only after any release or close in progress has finished.
    await tab.profile.call('detachTab', { tabId: tab.chromeTabId }).catch(ignoreError);
    tab.markDetached();
    await browser.claimTab(this.humanAgent, tab).then(
      () => browser.tabs.markOpenedByAgent(tab),
      async () => {
        this.embeddedTab = undefined;
        await browser.removeAgent(this.humanAgent);
      },
    );
  }

  /** Assigns `tab` to `agent`. An existing `agent.currentTab` is kept, so that its next steps run on the same page. */
  private transferTab(tab: Tab, agent: Agent, canBecomeCurrent: boolean): void {
    this.lanyard.browser.tabs.assignTab(tab, agent, canBecomeCurrent ? 'ifNone' : 'never');
    const usageHint = agent.currentTab === tab ? 'It is your current tab' : `Pass tab: '${tab.id}' to use it`;
    agent.pendingNotes.push(`The user assigned you ${tab.id} (${getSite(tab.url) || 'blank'}). ${usageHint}.`);
  }
}
