import { ignoreError } from '../../../src/async/promises.ts';
import { type EmulationSettings, findMock } from '../../../src/protocol/messages/emulation.ts';
import { getUrlBlockReason, findMatchingSite } from '../../../src/protocol/rules/urls.ts';
import type { CdpRouter } from '../cdp/cdp-router.ts';
import type { WindowConnection } from '../connection/window-connection.ts';
import type { CredentialManager } from '../credentials/credential-manager.ts';
import type { DownloadTracker } from '../capture/download-tracker.ts';
import type { TabOwnership, TabOwnershipRegistry } from './tab-ownership-registry.ts';
import { waitForTabLoad } from './chrome-tabs.ts';

const errorPageTimeoutMs = 2000;
/** A tab opened within this time after an agent's input is attributed to the agent, even if its opener is active. */
const inputAttributionPeriodMs = 3000;

function isAnsweredByEmulation(url: string, { network, mocks = [], mockSites = [] }: EmulationSettings): boolean {
  const isMocked = !!findMock(mocks, url) && !!findMatchingSite(url, mockSites);
  return isMocked || (network === 'offline' && url.startsWith('http'));
}

/** Acquires the tabs that owned tabs open, and reactivates the tab that the user was viewing. */
export class PopupTabTracker {
  /** The last two active tabs of each Chrome window, and the last two focused windows, newest first. */
  private readonly recentTabIdsByWindow = new Map<number, number[]>();
  private recentWindowIds: number[] = [];

  constructor(
    private readonly ownerships: TabOwnershipRegistry,
    private readonly downloads: DownloadTracker,
    private readonly credentials: CredentialManager,
    private readonly cdpRouter: CdpRouter,
  ) {}

  async restoreState(): Promise<void> {
    for (const { id = -1, windowId } of await chrome.tabs.query({ active: true })) this.onTabActivated(id, windowId);
    const focusedWindow = await chrome.windows.getLastFocused().catch(ignoreError);
    if (focusedWindow?.id !== undefined) this.onWindowFocused(focusedWindow.id);
  }

  onTabActivated(tabId: number, windowId: number): void {
    this.recentTabIdsByWindow.set(windowId, [tabId, ...(this.recentTabIdsByWindow.get(windowId) ?? []).slice(0, 1)]);
  }

  onWindowFocused(windowId: number): void {
    if (windowId !== chrome.windows.WINDOW_ID_NONE)
      this.recentWindowIds = [...new Set([windowId, ...this.recentWindowIds])].slice(0, 2);
  }

  async onPopupOpened(tabId: number, openerId: number, url: string): Promise<void> {
    this.credentials.inheritOpenerTaint(tabId, openerId);
    const connection = this.ownerships.findOwnerConnection(openerId);
    const opener = this.ownerships.get(openerId);
    if (!connection || !opener?.attachment) return;
    const isOpenerInForeground = [...this.recentTabIdsByWindow.values()].some(
      ([currentTabId, previousTabId]) =>
        currentTabId === openerId || (currentTabId === tabId && previousTabId === openerId),
    );
    if (isOpenerInForeground && Date.now() - opener.lastInputAt > inputAttributionPeriodMs) return;

    const blockReason = getUrlBlockReason(url, connection.requireGrant().rules);
    if (blockReason) {
      connection.sendNotification('onUrlBlocked', { tabId: openerId, url, reason: blockReason });
      await this.restoreUserFocus(tabId);
      return chrome.tabs.remove(tabId);
    }
    const ownership = this.ownerships.acquireTab(connection, tabId, true);
    ownership.emulation = opener.emulation;
    ownership.popupSetup = this.attachPopup(connection, ownership, url).catch(ignoreError);
    connection.sendNotification('onPopupOpened', { tabId, openerId, url });
    // A tab whose navigation becomes a download closes before the debugger can report the download.
    void this.downloads.expectDownload(openerId, url);
    await Promise.all([ownership.popupSetup, this.restoreUserFocus(tabId)]);
    this.ownerships.setKeepOpen(tabId, false);
  }

  private async attachPopup(connection: WindowConnection, ownership: TabOwnership, url: string): Promise<void> {
    const { emulation } = ownership;
    const isBlockedByRules = !!emulation && isAnsweredByEmulation(url, emulation);
    // Attaching exempts the tab from the emulation rules, so they must have blocked its first request by then.
    // Navigating while the error page loads can also crash the renderer.
    if (isBlockedByRules) await waitForTabLoad(ownership.tabId, errorPageTimeoutMs);
    const attachment = await this.ownerships.ensureAttached(connection, ownership);
    attachment.agentActivity.markAllSessions();
    if (!isBlockedByRules) return;
    // The second request does not reach the server either, whatever its method.
    await this.cdpRouter.applyEmulation(attachment, emulation);
    await attachment.send('Page.navigate', { url });
  }

  private async restoreUserFocus(tabId: number): Promise<void> {
    const { active, windowId } = await chrome.tabs.get(tabId);
    if (!active) return;
    const previousTabId = this.recentTabIdsByWindow.get(windowId)?.find((candidateId) => candidateId !== tabId);
    const previousWindowId = this.recentWindowIds.find((candidateId) => candidateId !== windowId);
    if (previousTabId !== undefined) await chrome.tabs.update(previousTabId, { active: true });
    else if (previousWindowId !== undefined) await chrome.windows.update(previousWindowId, { focused: true });
  }
}
