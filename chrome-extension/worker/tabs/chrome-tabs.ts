import type { TabInfo } from '../../../src/protocol/messages/companion.ts';
import { ignoreError, waitWithTimeout } from '../../../src/async/promises.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { getLeaseViolation, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import { encodeBlobAsBase64 } from '../capture/base64.ts';
import type { WindowConnection } from '../connection/window-connection.ts';

const reloadTimeoutMs = 10_000;

interface TabOwnerLookup {
  get(tabId: number): { owner?: string } | undefined;
  findOwnerConnection(tabId: number): WindowConnection | undefined;
}

export function createTabGoneError(): LanyardError {
  return new LanyardError('TAB_GONE', 'The tab is gone.', { remedy: 'List the tabs, or navigate to open a new one.' });
}

export function getTabUrl(tab: chrome.tabs.Tab): string {
  return tab.url || tab.pendingUrl || '';
}

/** Whether `grant` lets an agent list and claim an unowned `tab`. A blank tab is excluded: its creator is unknown. */
export function isTabClaimable(tab: chrome.tabs.Tab, grant: LeaseGrant): boolean {
  const url = getTabUrl(tab);
  return /^(blob:)?https?:/.test(url) && !getLeaseViolation(url, grant);
}

/** Reads Chrome's favicon cache, so no request is sent to the site. */
async function fetchFavicon(url: string): Promise<string> {
  const response = await fetch(`/_favicon/?size=32&pageUrl=${encodeURIComponent(url)}`);
  return `data:image/png;base64,${await encodeBlobAsBase64(await response.blob())}`;
}

export async function listTabs(
  connection: WindowConnection,
  ownerships: TabOwnerLookup,
  shouldIncludeIcons: boolean,
): Promise<TabInfo[]> {
  const grant = connection.requireGrant();
  const [tabs, focusedWindow] = await Promise.all([
    chrome.tabs.query({}),
    chrome.windows.getLastFocused().catch(ignoreError),
  ]);
  const visibleTabs = tabs.filter(
    (tab) => isTabClaimable(tab, grant) || ownerships.get(tab.id ?? -1)?.owner === connection.state.id,
  );
  return Promise.all(
    visibleTabs.map(async (tab) => {
      const { id: tabId = -1, windowId, active, discarded, title = '' } = tab;
      const url = getTabUrl(tab);
      const ownerConnection = ownerships.findOwnerConnection(tabId);
      // An owned tab that has navigated outside the lease exposes only its origin.
      const isOutsideLease = !!getLeaseViolation(url, grant);
      return {
        tabId,
        windowId,
        url: isOutsideLease ? url.replace(/(?<=\/\/[^/]*\/).*/, '') : url,
        title: isOutsideLease ? '' : title,
        icon: shouldIncludeIcons && tab.favIconUrl ? await fetchFavicon(url).catch(() => undefined) : undefined,
        active,
        visible: active && windowId === focusedWindow?.id,
        discarded,
        ownerWindowName: ownerConnection && ownerConnection !== connection ? ownerConnection.state.name : undefined,
      };
    }),
  );
}

export async function activateTab(tabId: number, shouldFocusWindow: boolean): Promise<void> {
  const tab = await chrome.tabs.update(tabId, { active: true });
  if (shouldFocusWindow && tab) await chrome.windows.update(tab.windowId, { focused: true });
}

export async function openTab(): Promise<number> {
  const windows = await chrome.windows.getAll({ windowTypes: ['normal'] });
  const focusedWindow = await chrome.windows.getLastFocused({ windowTypes: ['normal'] }).catch(ignoreError);
  const windowId = [focusedWindow, ...windows].find((window) => window && !window.incognito)?.id;
  const url = 'about:blank';
  // On macOS, Chrome keeps running with no window open.
  const tab =
    windowId === undefined
      ? (await chrome.windows.create({ url, focused: false }))?.tabs?.[0]
      : await chrome.tabs.create({ url, windowId, active: false });
  await chrome.tabs.update(tab?.id ?? -1, { autoDiscardable: false });
  return tab?.id ?? -1;
}

function waitForDomContentLoaded(tabId: number): Promise<void> {
  return waitWithTimeout((onDone) => {
    const onLoaded = (details: { tabId: number; frameId: number }): void => {
      if (details.tabId === tabId && !details.frameId) onDone();
    };
    chrome.webNavigation.onDOMContentLoaded.addListener(onLoaded);
    return () => chrome.webNavigation.onDOMContentLoaded.removeListener(onLoaded);
  }, reloadTimeoutMs);
}

/** Resolves when the tab `tabId` is not loading or is closed, or after `timeoutMs`. */
export function waitForTabLoad(tabId: number, timeoutMs: number): Promise<void> {
  return waitWithTimeout((onDone) => {
    const checkTab = ({ id, status, url = '' }: chrome.tabs.Tab): void => {
      // A new tab's initial empty document is complete before its navigation starts.
      if (id === tabId && status === 'complete' && url.startsWith('http')) onDone();
    };
    const onUpdated = (_tabId: number, _change: unknown, tab: chrome.tabs.Tab): void => checkTab(tab);
    chrome.tabs.onUpdated.addListener(onUpdated);
    chrome.tabs.get(tabId).then(checkTab, onDone);
    return () => chrome.tabs.onUpdated.removeListener(onUpdated);
  }, timeoutMs);
}

/**
 * Reloads a discarded tab, which the debugger cannot do. Chrome renders such a tab only after it has been active: until
 * then it has no size, animation frames or screenshots. The tab is therefore activated momentarily.
 */
export async function restoreDiscardedTab({ id: tabId = -1, windowId, discarded }: chrome.tabs.Tab): Promise<void> {
  const loadPromise = discarded ? waitForDomContentLoaded(tabId) : undefined;
  if (discarded) await chrome.tabs.reload(tabId);
  const [activeTab] = await chrome.tabs.query({ windowId, active: true });
  await Promise.all([activateTab(tabId, false), activateTab(activeTab?.id ?? tabId, false)]);
  await loadPromise;
}
