import { readFile } from 'node:fs/promises';
import * as vscode from 'vscode';
import type { Agent } from '../../browser/agent.ts';
import { dispatchUserInput } from '../../browser/cdp/live-view.ts';
import type { DashboardHostApi } from '../../protocol/messages/dashboard.ts';
import type { RpcHandlers } from '../../protocol/rpc/rpc-connection.ts';
import { runCommand } from '../commands.ts';
import { keepOpenOptions } from '../quick-pick.ts';
import { escapeIcons } from '../text-escaping.ts';
import type { StartElementPicker } from '../chat/chat-attachments.ts';
import { getElementHighlight } from '../chat/picked-element.ts';
import type { DashboardDependencies } from './dashboard-dependencies.ts';

/** Creates the RPC handlers for the user's actions in the dashboard. */
export function createRequestHandlers(
  { lanyard, tabAssignment, captureDocuments, chatAttachments }: DashboardDependencies,
  startElementPicker: StartElementPicker,
): Omit<RpcHandlers<DashboardHostApi>, 'notifyReady' | 'watchTab'> {
  const { consentPolicy, browser, activity, redactor } = lanyard;
  const { runOutsideQueue } = tabAssignment;

  async function chooseAgent(): Promise<Agent | undefined> {
    const agents = [...browser.agents.values()].sort((a, b) => b.lastCallAt - a.lastCallAt);
    if (agents.length < 2) return tabAssignment.nextCallingAgent;
    const items = agents.map((agent) => ({
      label: escapeIcons(agent.name),
      description: `last call at ${new Date(agent.lastCallAt).toLocaleTimeString()}`,
      agent,
    }));
    const nextAgentItem = {
      label: 'The next agent that calls',
      description: 'such as a new chat',
      agent: tabAssignment.nextCallingAgent,
    };
    const options = { ...keepOpenOptions, title: 'Give the tab to' };
    const selectedItem = await vscode.window.showQuickPick([nextAgentItem, ...items], options);
    return selectedItem?.agent;
  }

  return {
    runCommand: (command) => runCommand(command),
    withdrawApproval: (approvalId) =>
      consentPolicy
        .listApprovals()
        .find((approval) => approval.id === approvalId)
        ?.revoke(),

    async assignTab({ tabId }) {
      const agent = await chooseAgent();
      if (agent) await tabAssignment.assignTab(tabAssignment.getTab(tabId), agent);
    },
    releaseTab: ({ tabId }) => tabAssignment.releaseTab(tabAssignment.getTab(tabId)),
    closeTab: ({ tabId }) => tabAssignment.closeTab(tabAssignment.getTab(tabId)),
    showTab({ tabId }) {
      const { profile, chromeTabId } = tabAssignment.getTab(tabId);
      return profile.call('activateTab', { tabId: chromeTabId, shouldFocusWindow: true });
    },
    async openEmbeddedTab({ url }) {
      const tab = await tabAssignment.openEmbeddedTab();
      if (url) await tabAssignment.navigateTab(tab, url);
      return tab.id;
    },

    navigateTab: ({ tabId, url }) => tabAssignment.navigateTab(tabAssignment.getTab(tabId), url),
    dispatchInput: ({ tabId, events }) =>
      runOutsideQueue(tabAssignment.getTab(tabId), async (context) => {
        // The signed-in browser receives only wheel events, so that the user can scroll to an element to pick it.
        const allowedEvents = events.filter(({ kind }) => context.tab.profile.isIsolated || kind === 'wheel');
        await Promise.all(allowedEvents.map((event) => dispatchUserInput(context, event)));
      }),
    answerDialog: ({ tabId, accept, text }) =>
      runOutsideQueue(tabAssignment.getTab(tabId), (context) =>
        context.sendBrowserCommand('Page.handleJavaScriptDialog', { accept, promptText: text }),
      ),

    async getElementHighlight({ tabId, point }) {
      const { label, box } = await runOutsideQueue(tabAssignment.getTab(tabId), (context) =>
        getElementHighlight(context, point),
      );
      return { label: redactor.redact(label), box };
    },
    addPickedElement: ({ tabId, pointOrTarget, purpose }) =>
      chatAttachments.addPickedElement(tabAssignment.getTab(tabId), pointOrTarget, purpose),
    addScreenshot: ({ tabId }) => chatAttachments.addScreenshot(tabAssignment.getTab(tabId), startElementPicker),
    addConsole: ({ tabId }) => chatAttachments.addConsole(tabAssignment.getTab(tabId)),

    readCallDetails(id) {
      const { input = '', text = '' } = activity.records.find((record) => record.id === id) ?? {};
      return { input, text };
    },
    readScreenshot: (id) => readFile(chatAttachments.getScreenshotPath(id), 'base64'),
    async saveScreenshot(id) {
      const bytes = await readFile(chatAttachments.getScreenshotPath(id));
      const workspaceFolder = vscode.workspace.workspaceFolders?.[0]?.uri;
      const defaultUri = workspaceFolder && vscode.Uri.joinPath(workspaceFolder, `${id}.png`);
      const targetUri = await vscode.window.showSaveDialog({ defaultUri, filters: { 'PNG image': ['png'] } });
      if (targetUri) await vscode.workspace.fs.writeFile(targetUri, bytes);
    },
    attachScreenshot: (id) => chatAttachments.attachScreenshot(id),
    openCapture: (id) => captureDocuments.openDocument(id),
  };
}
