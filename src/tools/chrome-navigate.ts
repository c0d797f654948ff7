import * as z from 'zod';
import { SettleTracker } from '../browser/actions/settling/settle-tracker.ts';
import {
  assertNavigationSucceeded,
  isHistoryCommand,
  parseDestination,
  startNavigation,
} from '../browser/navigation/navigate.ts';
import { takeFormattedEvents } from '../browser/actions/report/format-events.ts';
import { takeSnapshot } from '../browser/reading/snapshot/take-snapshot.ts';
import type { Tab } from '../browser/tabs/tab.ts';
import type { TabCallContext } from '../browser/tabs/tab-call-context.ts';
import { LanyardError, hasErrorCode } from '../protocol/rpc/errors.ts';
import { assertNavigationAllowed, isOperationAllowed } from '../protocol/rules/lease.ts';
import type { ToolOutput } from '../results/tool-output.ts';
import type { ToolCall } from './pipeline/tool-call.ts';
import { runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const inputSchema = z.strictObject({
  url: z.string(),
  newTab: z.boolean().optional(),
  browser: z.enum(['signed-in', 'isolated']).optional(),
  tab: tabInputSchema,
});

async function resolveTabAndDestination(
  { url, newTab, browser: browserKind, tab: tabQuery }: z.infer<typeof inputSchema>,
  call: ToolCall,
): Promise<[Tab, string]> {
  const { browser, agent, signal, lease, consentPolicy } = call;
  const requestedTab = tabQuery ? await browser.resolveTab(agent, tabQuery, signal) : undefined;
  const destination = parseDestination(url, (requestedTab ?? agent.currentTab)?.url);
  if (isHistoryCommand(destination)) {
    if (!requestedTab) browser.tabs.assertCurrentTabKnown(agent);
    return [requestedTab ?? (await browser.resolveTab(agent, undefined, signal)), destination];
  }
  consentPolicy.offerSite(destination);
  assertNavigationAllowed(destination, lease.requireGrant());
  const isInRequestedBrowser = (tab: Tab): boolean =>
    !browserKind || tab.profile.isIsolated === (browserKind === 'isolated');
  if (requestedTab && !isInRequestedBrowser(requestedTab))
    throw new LanyardError('INVALID_INPUT', `browser: ${requestedTab.id} is not in the ${browserKind} browser.`, {
      remedy: 'Omit tab or browser.',
    });
  if (requestedTab && !newTab) return [requestedTab, destination];
  return agent.openTabQueue.run(async () => {
    const { currentTab } = agent;
    // A read-only lease may not navigate a tab that the user opened, so the agent gets a new tab.
    const canReuseTab =
      currentTab &&
      !newTab &&
      isInRequestedBrowser(currentTab) &&
      isOperationAllowed(lease.requireGrant(), 'leavePage', currentTab) &&
      (currentTab.profile.isIsolated || browser.selector.isProfileInUse(currentTab.profile)) &&
      !(await currentTab.isDebuggerBlocked(signal));
    const fallbackKind = currentTab?.profile.isIsolated ? 'isolated' : await browser.getDefaultBrowserKind();
    return [canReuseTab ? currentTab : await browser.openTab(agent, browserKind ?? fallbackKind, signal), destination];
  }, signal);
}

async function navigateAndSnapshot(context: TabCallContext, destination: string): Promise<ToolOutput> {
  const { tab } = context;
  const settleTracker = new SettleTracker(context);
  try {
    if (!tab.isCrashed) context.throwIfUnavailable();
    const previousUrl = tab.url;
    await startNavigation(context, destination);
    await settleTracker.waitForSettle();
    await assertNavigationSucceeded(context);
    const { modalDialog } = tab.chromeDialogs;
    if (modalDialog) throw context.handOffDialog(modalDialog);
    context.recordings.addEvent(
      tab,
      { step: { action: 'navigate', url: destination }, locatorPaths: new Map() },
      previousUrl,
    );
    const { httpStatus, failure } = tab.navigation;
    const isSamePage =
      !settleTracker.hasNavigated &&
      tab.url === previousUrl &&
      (failure || settleTracker.activityTracker.hasCausedRequest);
    const headerNotes = [
      isSamePage ? 'No new page was loaded.' : settleTracker.hasNavigated && httpStatus && `HTTP ${httpStatus}`,
      settleTracker.pendingWorkDescription && `Still waiting for ${settleTracker.pendingWorkDescription}.`,
    ];
    const body = isSamePage ? '' : await takeSnapshot(context);
    return {
      header: headerNotes.filter(Boolean).join(' '),
      body,
      events: await takeFormattedEvents(context),
      slot: tab.id,
      view: 'start',
    };
  } catch (error) {
    // A dialog that this navigation opened is not an error: `runOnTab` reports it.
    if (hasErrorCode(error, 'DIALOG_OPEN') && (tab.navigation.isLoading || settleTracker.hasNavigated)) return {};
    tab.unreportedEvents.takeEvents();
    throw error;
  } finally {
    settleTracker.dispose();
  }
}

export const chromeNavigateTool = defineTool({
  name: 'chrome_navigate',
  title: 'Navigate in Chrome',
  description:
    'Go to a URL (or back, forward, reload) and get its snapshot. Opens a background tab if you have none. The isolated browser is signed in to nothing.',
  input: inputSchema,
  access: 'read',
  formatProgress({ url }) {
    if (!isHistoryCommand(url)) return `Opening ${url.trim()}`;
    return url === 'reload' ? 'Reloading the page' : `Going ${url}`;
  },
  async run(input, call) {
    const [tab, destination] = await resolveTabAndDestination(input, call);
    call.browser.tabs.setCurrentTab(call.agent, tab);
    return runOnTab(call, tab, (context) => navigateAndSnapshot(context, destination));
  },
});
