import type { Protocol } from 'devtools-protocol';
import type { Agent } from '../browser/agent.ts';
import type { BrowserManager } from '../browser/browser-manager.ts';
import type { Tab } from '../browser/tabs/tab.ts';
import { ignoreError } from '../async/promises.ts';
import { TypedEmitter } from '../async/emitter.ts';
import type { CdpCommand, RelayedEvent } from '../protocol/messages/relay.ts';
import type { SettingReader } from '../protocol/rules/settings.ts';
import { assertDestinationAllowed } from '../protocol/rules/urls.ts';
import type { Lease } from '../safety/lease/lease.ts';

export interface RelayEndpointDependencies {
  browser: BrowserManager;
  lease: Lease;
  readSetting: SettingReader;
}

/** The state behind one token: one agent, whose tabs are shared by all connections that use the token. */
export class RelayEndpoint {
  readonly onTabAdded = new TypedEmitter<Tab>();
  readonly onTabNavigated = new TypedEmitter<Tab>();
  readonly onTabRemoved = new TypedEmitter<Tab>();
  readonly events = new TypedEmitter<RelayedEvent>();
  readonly onClosed = new TypedEmitter();
  connectionCount = 0;
  private readonly agent: Agent;
  /** The exposed tabs, each with the function that removes its listeners. */
  private readonly tabs = new Map<Tab, () => void>();
  private readonly unsubscribeFromPopups: () => void;

  constructor(
    private readonly dependencies: RelayEndpointDependencies,
    endpointNumber: number,
    private readonly signal: AbortSignal,
  ) {
    this.agent = dependencies.browser.getOrCreateAgent(`cdp-${endpointNumber}`, `CDP client ${endpointNumber}`);
    this.unsubscribeFromPopups = dependencies.browser.tabs.tabAssigned.on((tab) => {
      if (tab.opener && this.tabs.has(tab.opener)) this.addTab(tab).catch(ignoreError);
    });
  }

  getTabs(): Tab[] {
    return [...this.tabs.keys()];
  }

  /** Exposes a `tab` that the user selected. If another agent owns it, that agent keeps it and shares it. */
  async addUserTab(tab: Tab): Promise<void> {
    this.dependencies.browser.tabs.allowClaim(tab);
    if (!tab.agent) await this.dependencies.browser.claimTab(this.agent, tab, this.signal);
    await this.addTab(tab);
  }

  async openTab(url: string): Promise<Tab> {
    const { browser, lease } = this.dependencies;
    assertDestinationAllowed(url, lease.requireGrant().rules);
    const tab = await browser.openTab(this.agent, await browser.getDefaultBrowserKind(), this.signal);
    await this.addTab(tab);
    if (url !== 'about:blank')
      tab.profile
        .call('sendCdpCommand', { tabId: tab.chromeTabId, method: 'Page.navigate', params: { url } })
        .catch(ignoreError);
    return tab;
  }

  /**
   * A tab that this endpoint did not open is only reported as closed: after an error, Playwright would wait forever.
   */
  async closeTab(tab: Tab): Promise<void> {
    const { browser } = this.dependencies;
    if (tab.isOpenedByAgent && tab.agent === this.agent) return browser.closeTab(tab);
    this.removeTab(tab);
    if (tab.agent === this.agent) await browser.releaseTab(tab);
  }

  /** Implements `Browser.close`: closes the tabs that this endpoint opened, if the caller is its only connection. */
  async closeOpenedTabs(): Promise<void> {
    const openedTabs = this.getTabs().filter(({ isOpenedByAgent, agent }) => isOpenedByAgent && agent === this.agent);
    if (this.connectionCount === 1) await Promise.all(openedTabs.map((tab) => this.dependencies.browser.closeTab(tab)));
  }

  /** Automation also works in a background tab, so the tab is activated only if the `background` setting is off. */
  async activateTab({ profile, chromeTabId: tabId }: Tab): Promise<void> {
    if (!this.dependencies.readSetting('background'))
      await profile.call('activateTab', { tabId, shouldFocusWindow: false });
  }

  /** Has no timeout, because CDP clients enforce their own. */
  sendCommand(tab: Tab, clientSessionId: string, command: CdpCommand): Promise<unknown> {
    this.dependencies.lease.requireGrant();
    tab.markUsed();
    this.agent.lastCallAt = Date.now();
    return tab.profile.call(
      'relayCommand',
      { tabId: tab.chromeTabId, clientSessionId, ...command },
      { timeoutMs: Infinity },
    );
  }

  async getVersion(): Promise<Protocol.Browser.GetVersionResponse> {
    const { browser } = this.dependencies;
    const profile = await browser.selector.resolveProfile(
      this.agent,
      await browser.getDefaultBrowserKind(),
      this.signal,
    );
    const userAgent = await profile.call('getUserAgent', null);
    const product = /Chrome\/[\d.]+/.exec(userAgent)?.[0] ?? 'Chrome';
    return { protocolVersion: '1.3', product, revision: '', userAgent, jsVersion: '' };
  }

  async refreshTitles(): Promise<void> {
    for (const profile of new Set(this.getTabs().map((tab) => tab.profile)))
      await this.dependencies.browser.listProfileTabs(profile);
  }

  close(): void {
    this.unsubscribeFromPopups();
    this.onClosed.emit();
    for (const tab of this.getTabs()) this.removeTab(tab);
    this.dependencies.browser.removeAgent(this.agent).catch(ignoreError);
  }

  private async addTab(tab: Tab): Promise<void> {
    await tab.ensureAttached(this.signal);
    await tab.profile.call('shareTab', { tabId: tab.chromeTabId }, { signal: this.signal });
    if (tab.isClosed) throw tab.createTabGoneError();
    if (this.tabs.has(tab)) return;
    let { url } = tab;
    const unsubscribers = [
      tab.changes.on(() => {
        // `tab.agent` is briefly undefined while another agent claims the tab, but the debugger stays attached.
        if (tab.isClosed || (!tab.agent && !tab.isAttached)) return this.removeTab(tab);
        if (url !== tab.url) this.onTabNavigated.emit(tab);
        url = tab.url;
      }),
      tab.profile.notifications.on((notification) => {
        if (notification.kind === 'onRelayedEvent' && notification.params.tabId === tab.chromeTabId)
          this.events.emit(notification.params.event);
        // The companion discards its virtual sessions when the connection is lost.
        if (notification.kind === 'lost') this.removeTab(tab);
      }),
    ];
    this.tabs.set(tab, () => unsubscribers.forEach((unsubscribe) => unsubscribe()));
    this.onTabAdded.emit(tab);
  }

  private removeTab(tab: Tab): void {
    this.tabs.get(tab)?.();
    if (this.tabs.delete(tab)) this.onTabRemoved.emit(tab);
  }
}
