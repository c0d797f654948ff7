import type { CdpEvent } from '../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../src/async/promises.ts';
import { formatErrorForUser } from '../../src/protocol/rpc/errors.ts';
import { type CompanionBuildInfo, companionOrigin } from '../../src/protocol/rpc/handshake.ts';
import type { PopupRequest } from '../../src/protocol/messages/popup.ts';
import { observeAuthenticationDialogs } from './tabs/authentication-dialogs.ts';
import { createCompanionHandlers, type WorkerDependencies } from './connection/companion-handlers.ts';
import { CredentialManager } from './credentials/credential-manager.ts';
import { DownloadTracker } from './capture/download-tracker.ts';
import { shouldForwardEvent, redactDialogOutsideLease } from './cdp/event-filter.ts';
import { TabGroupManager } from './tabs/tab-group-manager.ts';
import { TabOwnershipRegistry } from './tabs/tab-ownership-registry.ts';
import { convertHookSignal } from './tabs/hook-signals.ts';
import { ensureProfileIdentity, getCompanionInfo } from './connection/profile-identity.ts';
import { CompanionLeaseManager } from './connection/companion-lease-manager.ts';
import { WindowConnection } from './connection/window-connection.ts';
import { WindowConnector, readExtensionJson } from './connection/window-connector.ts';
import { injectPageScript } from './cdp/page-script-client.ts';
import { handlePopupRequest } from './connection/popup-request-handler.ts';
import { PopupTabTracker } from './tabs/popup-tab-tracker.ts';
import { CdpRouter } from './cdp/cdp-router.ts';

/** The value of `hash` in `build.json` when this worker was built. Injected by `scripts/build.js`. */
declare const BUILD_HASH: string;

const maintenanceIntervalMs = 1000;

const credentials = new CredentialManager();
const connector: WindowConnector = new WindowConnector(
  (channel, isIsolated) =>
    new WindowConnection(
      channel,
      isIsolated,
      (message) => credentials.serializeMessage(message),
      (connection) => createCompanionHandlers(connection, dependencies),
    ),
);
const groups = new TabGroupManager();
const ownerships = new TabOwnershipRegistry(connector, groups);
const leases = new CompanionLeaseManager(connector, ownerships);
const downloads = new DownloadTracker(ownerships);
const cdpRouter = new CdpRouter(ownerships, connector);
const popups = new PopupTabTracker(ownerships, downloads, credentials, cdpRouter);
const dependencies: WorkerDependencies = {
  ownerships,
  leases,
  credentials,
  cdpRouter,
  getBridgePorts: () => connector.ports,
};
const restorePromise = Promise.all([
  ensureProfileIdentity(),
  ownerships.restoreState(),
  credentials.restoreState(),
  popups.restoreState(),
]);

connector.onConnectionOpened.on(
  (connection) =>
    void getCompanionInfo().then((companionInfo) => connection.sendNotification('registerCompanion', companionInfo)),
);
connector.onConnectionClosed.on((connection) => void leases.onConnectionClosed(connection));

function handleCdpEvent(tabId: number, rawEvent: CdpEvent): void {
  const attachment = ownerships.get(tabId)?.attachment;
  const connection = ownerships.findOwnerConnection(tabId);
  const grant = connection?.state.grant;
  const event = attachment && grant ? redactDialogOutsideLease(rawEvent, attachment, grant) : rawEvent;
  attachment?.onEvent(event);
  if (!attachment || !connection || !grant) return;
  if (event.method === 'Page.downloadWillBegin') void downloads.expectDownload(tabId, event.params.url);
  if (event.method === 'Page.frameNavigated') ownerships.syncRequestRules().catch(ignoreError);
  if (shouldForwardEvent(event, attachment, grant)) connection.sendNotification('onCdpEvent', { tabId, event });
  else if (event.method === 'Page.screencastFrame') attachment.ackScreencastFrame(event.params.sessionId);
  if (event.method === 'Runtime.executionContextCreated' || event.method === 'Page.domContentEventFired')
    attachment
      .findMissedNavigation()
      .then((missedEvent) => missedEvent && handleCdpEvent(tabId, missedEvent), ignoreError);
}

chrome.debugger.onEvent.addListener(({ tabId = -1, sessionId }, method, params) => {
  const event = { method, params, sessionId } as CdpEvent;
  const attachment = ownerships.get(tabId)?.attachment;
  const frameEvent = attachment?.workers.filterEvent(event);
  if (attachment && frameEvent) handleCdpEvent(tabId, convertHookSignal(frameEvent, attachment.frames));
});

observeAuthenticationDialogs(
  (tabId) => !!ownerships.get(tabId)?.attachment,
  (tabId, signal) => handleCdpEvent(tabId, { method: 'Lanyard.pageSignal', params: { signal } }),
);

chrome.debugger.onDetach.addListener(({ tabId = -1 }, reason) => {
  ownerships.get(tabId)?.attachment?.markEnded();
  ownerships.syncRequestRules().catch(ignoreError);
  if (reason === 'canceled_by_user') void leases.revokeAllLeases();
  else ownerships.findOwnerConnection(tabId)?.sendNotification('onDebuggerDetached', { tabId });
});

chrome.webNavigation.onCommitted.addListener(({ tabId, frameId }) => {
  if (ownerships.get(tabId)?.attachment) injectPageScript(tabId, frameId).catch(ignoreError);
  else if (!frameId) ownerships.syncRequestRules(true).catch(ignoreError);
});
chrome.webNavigation.onCreatedNavigationTarget.addListener(({ tabId, sourceTabId, url }) => {
  popups.onPopupOpened(tabId, sourceTabId, url).catch(ignoreError);
});

function notifyTabsChanged(): void {
  for (const connection of connector.getAll())
    if (connection.hasActiveLease) connection.sendNotification('onTabsChanged', null);
}

chrome.tabs.onCreated.addListener(({ groupId }) => {
  if (groupId !== -1) void groups.reconcileGroups();
  notifyTabsChanged();
});
chrome.tabs.onUpdated.addListener((_tabId, change) => {
  if (change.groupId !== undefined) void groups.reconcileGroups();
  else notifyTabsChanged();
});
chrome.tabs.onActivated.addListener(({ tabId, windowId }) => {
  popups.onTabActivated(tabId, windowId);
  void restorePromise.then(() => ownerships.setKeepOpen(tabId));
  notifyTabsChanged();
});
chrome.tabs.onRemoved.addListener((tabId) => {
  connector.findByWindowId(ownerships.get(tabId)?.owner ?? '-')?.sendNotification('onTabClosed', { tabId });
  ownerships.removeTab(tabId);
  credentials.removeTab(tabId);
  notifyTabsChanged();
});
// Chrome assigns a new id to a discarded tab.
chrome.tabs.onReplaced.addListener((replacementTabId, tabId) => {
  const ownership = ownerships.get(tabId);
  const connection = connector.findByWindowId(ownership?.owner ?? '-');
  ownerships.removeTab(tabId);
  if (ownership && connection) {
    ownerships.acquireTab(connection, replacementTabId, ownership.opened);
    ownerships.setKeepOpen(replacementTabId, ownership.keep);
  }
  for (const windowConnection of connector.getAll())
    windowConnection.sendNotification('onTabReplaced', { tabId, replacementTabId });
});
chrome.windows.onFocusChanged.addListener((windowId) => popups.onWindowFocused(windowId));
chrome.downloads.onCreated.addListener(({ id }) => void downloads.onDownloadChanged(id));
chrome.downloads.onChanged.addListener(({ id }) => void downloads.onDownloadChanged(id));

chrome.runtime.onMessage.addListener((request: PopupRequest, sender, sendResponse) => {
  // Only the companion's own pages may send requests. The page script runs in web pages and is not trusted.
  if (sender.origin !== companionOrigin) return false;
  void restorePromise
    .then(() => handlePopupRequest(request, connector, dependencies))
    .then(sendResponse, (error: unknown) => sendResponse({ error: formatErrorForUser(error) }));
  return true;
});

// These listeners make Chrome restart the service worker after stopping it.
chrome.runtime.onStartup.addListener(ignoreError);
chrome.alarms.onAlarm.addListener(ignoreError);
chrome.runtime.onConnect.addListener(ignoreError);
void chrome.alarms.create({ periodInMinutes: 0.5 });
connector.onConnectionOpened.on(({ isIsolated }) => {
  const justification = 'Starts the service worker again when it has been stopped.';
  // Chrome allows one offscreen document, so the call fails if it already exists.
  if (!isIsolated)
    chrome.offscreen.createDocument({ url: 'offscreen.html', reasons: ['WORKERS'], justification }).catch(ignoreError);
});

let tickCount = 0;
async function runMaintenance(): Promise<void> {
  await leases.expireLeases();
  if (tickCount++ % 5) return;
  // Chrome stops a service worker that neither sends a message nor calls an extension API for 30 s.
  for (const connection of connector.getAll()) connection.sendNotification('ping', null);
  await chrome.runtime.getPlatformInfo();
  const build = await readExtensionJson<CompanionBuildInfo>('build.json');
  if (build?.hash && build.hash !== BUILD_HASH && !leases.hasActiveLease) chrome.runtime.reload();
}

void restorePromise.then(() => {
  void connector.runConnectLoop();
  setInterval(() => void runMaintenance().catch(ignoreError), maintenanceIntervalMs);
  return runMaintenance();
});
