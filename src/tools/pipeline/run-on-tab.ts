import * as z from 'zod';
import { formatChromeDialog } from '../../browser/dialogs/chrome-dialog-text.ts';
import { takeFormattedEvents } from '../../browser/actions/report/format-events.ts';
import type { Tab } from '../../browser/tabs/tab.ts';
import type { TabCallContext } from '../../browser/tabs/tab-call-context.ts';
import { truncateText } from '../../text/truncate.ts';
import { LanyardError, hasErrorCode } from '../../protocol/rpc/errors.ts';
import { getLeaseViolation } from '../../protocol/rules/lease.ts';
import type { ToolOutput } from '../../results/tool-output.ts';
import type { ToolCall } from './tool-call.ts';
import { createErrorOutput } from '../../results/error-output.ts';

/** The `tab` input of every page tool. It is documented once, in the description of `chrome_tab`. */
export const tabInputSchema = z.string().optional();

/** Registers the cookies, storage entries and secret field values of `tab` with `redactor`. Updates `tab.title`. */
export async function registerPageSecrets(
  tab: Tab,
  { redactor }: Pick<ToolCall, 'redactor'>,
  signal?: AbortSignal,
): Promise<void> {
  const { secrets, title } = await tab.profile.call(
    'collectSecrets',
    { tabId: tab.chromeTabId },
    { signal, timeoutMs: 5000 },
  );
  redactor.registerSecrets(secrets);
  if (title !== undefined) tab.setTitle(title);
}

/** Returns the agent's current tab, and opens one if it has none. */
export function ensureCurrentTab({ browser, agent, signal }: ToolCall): Promise<Tab> {
  const getOrOpenTab = async (): Promise<Tab> =>
    agent.currentTab ?? browser.openTab(agent, await browser.getDefaultBrowserKind(), signal);
  return agent.openTabQueue.run(getOrOpenTab, signal);
}

function formatTabHeader(tab: Tab, call: ToolCall): string {
  const { grant } = call.lease;
  const url =
    grant && getLeaseViolation(tab.url, grant)
      ? tab.url.replace(/(?<=\/\/[^/]*\/).*/, '')
      : call.redactor.redact(truncateText(tab.url, 4000));
  const displayUrl = url.length > 300 ? `${url.slice(0, 300)}…` : url;
  const browserSuffix = tab.profile.isIsolated ? ' (isolated browser, signed in to nothing)' : '';
  return `${tab.id} ${displayUrl}${browserSuffix}`;
}

/** Omits the page text of `output`. The header still states that the call ran, so the agent does not repeat it. */
function createWithheldOutput(output: ToolOutput, error: unknown): ToolOutput {
  if (output.error) return { ...output, body: '' };
  const errorOutput = createErrorOutput(error);
  return {
    ...errorOutput,
    header: `${errorOutput.header} The call itself ran, but its result cannot be shown. ${output.header ?? ''}`.trim(),
  };
}

/**
 * Runs a page tool: resolves `tabOrQuery`, waits in the tab's queue unless `shouldSkipQueue`, and runs `callback`. Adds
 * the tab's id, URL and unreported events to the output, and registers the page's secrets before it returns.
 */
export async function runOnTab(
  call: ToolCall,
  tabOrQuery: Tab | string | undefined,
  callback: (context: TabCallContext) => Promise<ToolOutput>,
  shouldSkipQueue = false,
): Promise<ToolOutput> {
  const { browser, agent, action, signal } = call;
  const tab = typeof tabOrQuery === 'object' ? tabOrQuery : await browser.resolveTab(agent, tabOrQuery, signal);
  const unsubscribe = tab.released.on(() => {
    if (!tab.isClosed)
      action.abort(new LanyardError('CANCELLED', `${tab.id} was unassigned from you during the call.`));
  });
  const runAndReport = async (context: TabCallContext): Promise<ToolOutput> => {
    const earlierEvents = await takeFormattedEvents(context, 'Since the last result:');
    const earlierDialogs = tab.chromeDialogs.takeUnreported();
    const output = await callback(context).catch(createErrorOutput);
    const dialogNotice =
      tab.dialog &&
      `The page shows a ${tab.dialog.type} dialog: ${JSON.stringify(truncateText(tab.dialog.message, 1000))}`;
    const events = [earlierEvents, output.events, dialogNotice].filter(Boolean).join('\n');
    const dialogHint = tab.dialog && output.error?.code !== 'DIALOG_OPEN' && 'Answer the dialog with a dialog step.';
    try {
      await action
        .runPhase('collectSecrets', () => registerPageSecrets(tab, call, signal))
        .catch(async (error: unknown) => {
          if (!hasErrorCode(error, 'TAB_GONE', 'PAGE_CHANGED')) throw error;
          // A reloaded companion has no record of the tab until the debugger is attached again.
          await tab.ensureAttached(signal);
          await registerPageSecrets(tab, call, signal);
        });
    } catch (error) {
      // The output may contain unregistered secrets, so withhold it. A closed tab can no longer be scanned.
      if (!tab.isClosed && !hasErrorCode(error, 'TAB_GONE')) return createWithheldOutput(output, error);
    }
    if (context.grant.sites.length && getLeaseViolation(tab.url, context.grant))
      call.consentPolicy.offerSite(tab.url, tab.prepareHandOff());
    const chromeDialogs = [...earlierDialogs, ...tab.chromeDialogs.takeUnreported()];
    const headerLines = output.error
      ? [output.header, formatTabHeader(tab, call)]
      : [formatTabHeader(tab, call), output.header];
    return {
      ...output,
      header: headerLines.filter(Boolean).join('\n'),
      events,
      footer: [output.footer, ...new Set(chromeDialogs.map(formatChromeDialog)), dialogHint].filter(Boolean).join('\n'),
    };
  };
  return browser.runInTab(tab, agent, action, runAndReport, shouldSkipQueue).finally(unsubscribe);
}
