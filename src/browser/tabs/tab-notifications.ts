import { ignoreError } from '../../async/promises.ts';
import type { CompanionNotification, Profile } from '../../bridge/profile-registry.ts';
import { truncateUrl } from '../../text/truncate.ts';
import type { Tab } from './tab.ts';
import type { TabRegistry } from './tab-registry.ts';

/** Updates `tabs` from a `notification` of the companion in `profile`. */
export function handleTabNotification(tabs: TabRegistry, profile: Profile, notification: CompanionNotification): void {
  if (notification.kind === 'onTabsChanged') return tabs.changes.emit();
  if (notification.kind === 'onStopRequested' || notification.kind === 'onRelayedEvent') return;
  if (notification.kind === 'lost') {
    for (const tab of tabs.getProfileTabs(profile)) handleDetach(tab, !!tab.emulation);
    return;
  }
  const chromeTabId = notification.kind === 'onPopupOpened' ? notification.params.openerId : notification.params.tabId;
  const tab = tabs.findByChromeTabId(profile, chromeTabId);
  if (!tab) return;
  switch (notification.kind) {
    case 'onCdpEvent':
      return tab.handleEvent(notification.params.event);
    case 'onDebuggerDetached':
      // Reattaches immediately, so that logging continues and a dialog can still be handled.
      return handleDetach(tab, !!tab.agent);
    case 'onTabClosed':
      return tabs.removeClosedTab(tab);
    case 'onTabReplaced':
      return tabs.replaceChromeTabId(tab, notification.params.replacementTabId);
    case 'onUrlBlocked':
      return tab.recordPopup(
        `A new tab for ${truncateUrl(notification.params.url)} was refused (BLOCKED_URL): ${notification.params.reason}.`,
      );
    case 'onPopupOpened':
      return adoptPopup(tabs, tabs.getOrCreateTab(profile, notification.params.tabId), tab, notification.params.url);
    case 'onDownloadChanged':
      return tab.recordDownload(notification.params.download);
  }
}

function handleDetach(tab: Tab, shouldReattach: boolean): void {
  if (tab.emulation?.mocks?.length || tab.emulation?.network)
    tab.unreportedEvents.addNote(
      'The debugger was briefly detached. A request may have bypassed the mocks or network emulation.',
    );
  tab.markDetached();
  if (shouldReattach) tab.ensureAttached().catch(ignoreError);
}

/** Assigns `popup` to the agent of `opener`. */
function adoptPopup(tabs: TabRegistry, popup: Tab, opener: Tab, url: string): void {
  const { agent } = opener;
  if (!agent) return;
  popup.initializeAsPopup(opener, url);
  tabs.markOpenedByAgent(popup);
  // Only a `chrome_act` result makes a popup the current tab, so that no call targets a page the agent has not seen.
  tabs.assignTab(popup, agent, 'never');
  if (!opener.queue.isBusy)
    agent.pendingNotes.push(`${opener.id} opened a new tab, ${popup.id}. Pass tab: '${popup.id}' to use it.`);
  if (popup.emulation) popup.ensureAttached().catch(ignoreError);
  opener.recordPopup(`New tab ${popup.id} opened: ${truncateUrl(url)}`, popup);
}
