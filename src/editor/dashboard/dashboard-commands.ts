import * as vscode from 'vscode';
import type { Tab } from '../../browser/tabs/tab.ts';
import type { Lanyard } from '../../lanyard.ts';
import { truncateText } from '../../text/truncate.ts';
import { showNotification, registerCommands } from '../commands.ts';
import { keepOpenOptions } from '../quick-pick.ts';
import { escapeIcons } from '../text-escaping.ts';
import { CaptureDocumentProvider } from './capture-document-provider.ts';
import { ChatAttachments, type StartElementPicker } from '../chat/chat-attachments.ts';
import { DashboardPanel } from './dashboard-panel.ts';
import { TabAssignment } from './tab-assignment.ts';

export function registerDashboard(lanyard: Lanyard, extension: vscode.Extension<unknown>): vscode.Disposable {
  const { lease, browser, redactor } = lanyard;
  const tabAssignment = new TabAssignment(lanyard);
  const captureDocuments = new CaptureDocumentProvider(lanyard);
  const chatAttachments = new ChatAttachments(
    lanyard,
    tabAssignment,
    extension.extensionKind === vscode.ExtensionKind.Workspace,
  );
  let panel: DashboardPanel | undefined;

  function openPanel(): DashboardPanel {
    panel?.webviewPanel.reveal();
    if (panel) return panel;
    panel = new DashboardPanel({ lanyard, tabAssignment, captureDocuments, chatAttachments }, extension.extensionUri);
    panel.webviewPanel.onDidDispose(() => (panel = undefined));
    return panel;
  }
  const startElementPicker: StartElementPicker = (tab, purpose) => openPanel().startElementPicker(tab, purpose);

  async function chooseTab(assignedTabs: Tab[]): Promise<Tab | undefined> {
    const watchedTab = assignedTabs.find(
      ({ id }) => panel?.webviewPanel.visible && id === panel.liveViewController.watchRequest?.tabId,
    );
    if (watchedTab) return watchedTab;
    if (assignedTabs.length === 1) return assignedTabs[0];
    const toDisplayText = (text: string): string => escapeIcons(redactor.redact(truncateText(text, 300)));
    const items = assignedTabs.map((tab) => ({
      label: toDisplayText(tab.title || tab.id),
      description: toDisplayText(tab.url),
      tab,
    }));
    const options = { ...keepOpenOptions, title: 'From which tab?', matchOnDescription: true };
    const selectedItem = await vscode.window.showQuickPick(items, options);
    return selectedItem?.tab;
  }

  /** Offers only assigned tabs, because an agent can run these commands and accept a quick pick. */
  const withChosenTab = (callback: (tab: Tab) => Promise<void>) => async () => {
    if (!lease.grant) return showNotification('Chrome is locked.', { Authorize: 'authorize' });
    const assignedTabs = browser.tabs.getAll().filter(({ agent }) => agent);
    const advice = 'No agent has a tab. Give it one in the dashboard, or open your dev server there.';
    if (!assignedTabs.length) return showNotification(advice, { 'Open Dashboard': 'dashboard' });
    const tab = await chooseTab(assignedTabs);
    if (tab) await callback(tab);
  };

  return vscode.Disposable.from(
    captureDocuments.register(),
    registerCommands({
      dashboard: openPanel,
      addElement: withChosenTab((tab) => startElementPicker(tab, 'element')),
      addScreenshot: withChosenTab((tab) => chatAttachments.addScreenshot(tab, startElementPicker)),
      addConsole: withChosenTab((tab) => chatAttachments.addConsole(tab)),
    }),
    new vscode.Disposable(() => panel?.webviewPanel.dispose()),
  );
}
