import * as z from 'zod';
import { createNotSetUpError } from '../browser/launch/browser-selector.ts';
import type { ListedTab } from '../browser/tabs/tab-finder.ts';
import { requestEmbeddedPageConsent, requestLeaveConsent } from '../browser/actions/consent/leave-page-consent.ts';
import { truncateToLine } from '../browser/actions/report/format-events.ts';
import { takeSnapshot } from '../browser/reading/snapshot/take-snapshot.ts';
import type { Tab } from '../browser/tabs/tab.ts';
import { truncateText } from '../text/truncate.ts';
import { LanyardError, hasErrorCode, formatErrorForAgent } from '../protocol/rpc/errors.ts';
import { assertOperationAllowed } from '../protocol/rules/lease.ts';
import type { ToolOutput } from '../results/tool-output.ts';
import type { ToolCall } from './pipeline/tool-call.ts';
import { runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

function formatOwnerLabel({ tab, info }: ListedTab, { agent }: ToolCall): string | undefined {
  if (tab.agent === agent) return agent.currentTab === tab ? 'current' : 'yours';
  if (tab.agent) return `held by ${tab.agent.name}`;
  return info.ownerWindowName && `held by ${info.ownerWindowName}`;
}

function formatTabLine(listedTab: ListedTab, call: ToolCall): string {
  const { tab, info } = listedTab;
  const labels = [
    tab.profile.isIsolated ? 'isolated' : info.active && 'active',
    formatOwnerLabel(listedTab, call),
    info.discarded && 'discarded',
  ].filter(Boolean);
  const title = JSON.stringify(truncateToLine(info.title, 100));
  const url = truncateToLine(call.redactor.redact(truncateText(info.url, 2000)), 150);
  const labelSuffix = labels.length ? ` (${labels.join(', ')})` : '';
  return `${tab.id} ${title} ${url}${labelSuffix}`;
}

async function listTabs(call: ToolCall): Promise<ToolOutput> {
  const { browser, agent, signal, lease } = call;
  const tabs = await browser.finder.listTabs(agent, signal);
  const isSignedInUnavailable = (await browser.getDefaultBrowserKind()) === 'isolated' && !lease.grant?.isolatedOnly;
  const setupNote = isSignedInUnavailable ? ` ${formatErrorForAgent(createNotSetUpError())}` : '';
  const header = `${tabs.length} ${tabs.length === 1 ? 'tab' : 'tabs'}.${setupNote}`;
  return { header, body: tabs.map((entry) => formatTabLine(entry, call)).join('\n') };
}

async function findTabToClaim(tabQuery: string | undefined, { browser, agent, signal, lease }: ToolCall): Promise<Tab> {
  const isSignedInUnavailable =
    (await browser.getDefaultBrowserKind()) === 'isolated' && !browser.tabs.getAssignedTabs(agent).length;
  if (isSignedInUnavailable)
    throw lease.grant?.isolatedOnly
      ? new LanyardError('NOT_ALLOWED', "This lease covers only the isolated browser, not the user's tabs.")
      : createNotSetUpError();
  if (tabQuery) return browser.finder.findTab(agent, tabQuery, signal);
  const visibleEntry = (await browser.finder.listTabs(agent, signal)).find(
    ({ tab, info }) => info.visible && !tab.profile.isIsolated,
  );
  if (!visibleEntry)
    throw new LanyardError('NOT_FOUND', "The user's active tab cannot be used.", {
      remedy: 'List the tabs, and claim one by its id.',
    });
  return visibleEntry.tab;
}

async function closeTab(tab: Tab, call: ToolCall): Promise<ToolOutput> {
  const { browser, agent, lease } = call;
  assertOperationAllowed(lease.grant, 'leavePage', tab);
  const closePromise = browser.runInTab(tab, agent, call.action, async (context) => {
    if (tab.isEmbedded) await requestEmbeddedPageConsent(context, 'close');
    else if (!tab.isOpenedByAgent)
      await context.requireConsent(
        { level: 'confirmation', actionDescription: 'close your tab' },
        { actionDetail: `close ${JSON.stringify(truncateToLine(tab.title, 100))}` },
      );
    else if (!tab.dialog) {
      await requestLeaveConsent(context).catch((error: unknown) => {
        if (!hasErrorCode(error, 'TIMEOUT')) throw error;
      });
    }
    await browser.closeTab(tab);
  });
  await closePromise.catch((error: unknown) => {
    // The debugger cannot attach to an unresponsive page, so closing the tab is the only way to recover.
    if (!tab.isOpenedByAgent || tab.isEmbedded || tab.isAttached || !hasErrorCode(error, 'TIMEOUT')) throw error;
    return browser.closeTab(tab, true);
  });
  return { header: `Closed ${tab.id}.${agent.currentTab ? ` The current tab is ${agent.currentTab.id}.` : ''}` };
}

const progressLabels = {
  list: 'Listing Chrome tabs',
  claim: 'Taking',
  release: 'Releasing',
  close: 'Closing',
  activate: 'Showing',
};

export const chromeTabTool = defineTool({
  name: 'chrome_tab',
  title: 'Chrome Tabs',
  description:
    "List the tabs of the user's signed-in Chrome, claim one to use it (without tab: the one they see), release, close or activate (show) it. In all chrome_ tools, tab is an id (t3) or part of a URL or title; default: your current tab.",
  input: z.strictObject({ action: z.enum(['list', 'claim', 'release', 'close', 'activate']), tab: tabInputSchema }),
  access: 'read',
  formatProgress({ action, tab }) {
    if (action === 'list') return progressLabels.list;
    const defaultTabLabel = action === 'claim' ? 'the visible tab' : 'the tab';
    return `${progressLabels[action]} ${tab ? `the tab ${tab}` : defaultTabLabel}`;
  },
  async run({ action, tab: tabQuery }, call) {
    const { browser, agent, signal } = call;
    if (action === 'list') return listTabs(call);
    if (action === 'claim') {
      const tab = await findTabToClaim(tabQuery, call);
      await browser.claimTab(agent, tab, signal);
      return runOnTab(call, tab, async (context) => ({
        body: await takeSnapshot(context),
        slot: tab.id,
        view: 'start',
      }));
    }
    const tab = await browser.resolveTab(agent, tabQuery, signal);
    if (action === 'close') return closeTab(tab, call);
    if (action === 'release') await tab.queue.run(() => browser.releaseTab(tab), signal);
    else await tab.profile.call('activateTab', { tabId: tab.chromeTabId, shouldFocusWindow: true }, { signal });
    return { header: action === 'release' ? `Released ${tab.id}. It stays open.` : `${tab.id} is now in front.` };
  },
});
