import type { StepBatchResult } from '../../browser/actions/report/batch-report.ts';
import { takeFormattedEvents } from '../../browser/actions/report/format-events.ts';
import { runSteps } from '../../browser/actions/run-steps.ts';
import { SettleTracker } from '../../browser/actions/settling/settle-tracker.ts';
import { takeSnapshot } from '../../browser/reading/snapshot/take-snapshot.ts';
import type { ActionStep } from '../../browser/actions/steps/index.ts';
import type { Tab } from '../../browser/tabs/tab.ts';
import { hasErrorCode } from '../../protocol/rpc/errors.ts';
import type { ToolOutput } from '../../results/tool-output.ts';
import type { ToolCall } from './tool-call.ts';
import { runOnTab } from './run-on-tab.ts';
import { createErrorOutput, splitErrorText } from '../../results/error-output.ts';

const popupDownloadTimeoutMs = 1000;

function formatStepRange(firstStep: number, lastStep: number): string {
  return firstStep === lastStep ? `Step ${firstStep}` : `Steps ${firstStep}-${lastStep}`;
}

function formatStepsOutput(
  { completedStepCount, failure, hasPartialInput, nearestMatches, pageLines, remarks }: StepBatchResult,
  steps: ActionStep[],
  stepOffset: number,
): ToolOutput {
  const nearestLines = nearestMatches.length ? ['Nearest:', ...nearestMatches] : [];
  const { summary, detailLines = [] } = failure ? splitErrorText(failure) : {};
  const body = [...detailLines, ...nearestLines, ...pageLines].filter(Boolean).join('\n');
  const completedCount = stepOffset + completedStepCount;
  const totalCount = stepOffset + steps.length;
  if (!failure)
    return { header: [totalCount > 1 ? `All ${totalCount} steps done.` : 'Done.', ...remarks].join(' '), body };
  const stepPrefix =
    completedStepCount < steps.length && totalCount > 1
      ? `step ${completedCount + 1} (${steps[completedStepCount]?.action}): `
      : '';
  const progressNotes = [
    completedCount > 0 && `${formatStepRange(1, completedCount)} ran.`,
    hasPartialInput && `Step ${completedCount + 1} sent its input.`,
    completedCount + 1 < totalCount && `${formatStepRange(completedCount + 2, totalCount)} did not run.`,
  ];
  return {
    error: failure,
    header: [`error ${failure.code}: ${stepPrefix}${summary}`, ...progressNotes, ...remarks].filter(Boolean).join(' '),
    body,
  };
}

/** Waits for `tab`, the agent's new current tab, to settle, and returns its snapshot. */
function snapshotCurrentTab(call: ToolCall, tab: Tab): Promise<ToolOutput> {
  return runOnTab(call, tab, async (context) => {
    const settleTracker = new SettleTracker(context);
    const { navigation } = tab;
    // A popup may not have committed its navigation from the initial about:blank yet.
    const isInitialDocument = !navigation.commitCount && /^(about:blank)?$/.test(navigation.url);
    if (tab.opener && isInitialDocument && tab.popupUrl !== 'about:blank') navigation.expectNavigation(5000);
    await settleTracker.waitForSettle().finally(() => settleTracker.dispose());
    return { header: 'This is now the current tab.', body: await takeSnapshot(context) };
  });
}

/**
 * Chrome closes a popup whose navigation becomes a download, and the companion reports that download for `opener`.
 * Waits for it to finish, and adds the opener's new events to `output`.
 */
async function addDownloadEvents(
  output: ToolOutput,
  call: ToolCall,
  opener: Tab,
  initialDownloadCount: number,
): Promise<ToolOutput> {
  if (opener.isClosed) return output;
  const hasDownloadEnded = (): boolean =>
    call.agent.downloads.slice(initialDownloadCount).some(({ state }) => state === 'done' || state === 'failed');
  const laterOutput = await runOnTab(call, opener, async (context) => {
    await context.waitUntil(hasDownloadEnded, popupDownloadTimeoutMs);
    return { body: await takeFormattedEvents(context) };
  }).catch(createErrorOutput);
  const lines = laterOutput.error ? [output.body] : [output.body, laterOutput.events, laterOutput.body];
  const footer = [output.footer, laterOutput.footer].filter(Boolean).join('\n');
  return { ...output, body: lines.filter(Boolean).join('\n'), footer };
}

/** Merges the outputs of two tabs. The header starts with that of `targetTab`, unless `earlierOutput` is an error. */
function mergeTabOutputs(
  earlierOutput: ToolOutput,
  laterOutput: ToolOutput,
  sourceTab: Tab,
  targetTab: Tab,
): ToolOutput {
  const [primaryOutput, secondaryOutput] = earlierOutput.error
    ? [earlierOutput, laterOutput]
    : [laterOutput, earlierOutput];
  const earlierText = [earlierOutput.events, earlierOutput.body].filter(Boolean).join('\n');
  return {
    ...primaryOutput,
    header: `${primaryOutput.header}\n${primaryOutput === laterOutput ? 'Before that: ' : ''}${secondaryOutput.header?.replaceAll('\n', ' ')}`,
    events: laterOutput.events,
    body: earlierText
      ? `In ${sourceTab.id}:\n${earlierText}\nIn ${targetTab.id}:\n${laterOutput.body ?? ''}`
      : laterOutput.body,
  };
}

/** Runs `steps` in `tab`, and continues in a popup that they open or in the opener of one that they close. */
export async function runStepsAcrossTabs(
  steps: ActionStep[],
  tab: Tab,
  call: ToolCall,
  stepOffset = 0,
): Promise<ToolOutput> {
  const { agent, captures, files } = call;
  const initialTab = agent.currentTab;
  let batchResult: StepBatchResult | undefined;
  let remainingSteps: ActionStep[] = [];
  const initialPopup = tab.latestPopup;
  const findNextTab = (): Tab | undefined => {
    const popup = tab.latestPopup;
    if (popup && popup !== initialPopup && popup.agent === agent) return popup;
    return tab.isClosed && agent.currentTab !== initialTab ? agent.currentTab : undefined;
  };
  const initialDownloadCount = agent.downloads.length;
  const hasPopupClosed = (): boolean => tab.latestPopup !== initialPopup && !!tab.latestPopup?.isClosed;
  const output = await runOnTab(
    call,
    tab,
    async (context) => {
      captures.invalidate(tab.id);
      batchResult = await runSteps(context, steps, files);
      const { completedStepCount, failure, hasPartialInput } = batchResult;
      // Steps whose target is not found here continue in a newly opened popup, or in the opener of a closed popup.
      const hasStarted = completedStepCount > 0 || steps[0]?.action === 'wait';
      const isResumable = !hasPartialInput && (!failure || hasErrorCode(failure, 'NOT_FOUND', 'TAB_GONE'));
      if (findNextTab() && hasStarted && isResumable) remainingSteps = steps.slice(completedStepCount);
      if (!remainingSteps.length) return formatStepsOutput(batchResult, steps, stepOffset);
      const header = completedStepCount
        ? `${formatStepRange(stepOffset + 1, stepOffset + completedStepCount)} ran.`
        : '';
      return { header, body: batchResult.pageLines.join('\n').trim() };
    },
    steps[0]?.action === 'dialog' && !!tab.dialog,
  );
  const nextTab = findNextTab();
  if (call.signal.aborted) return output;
  if (!nextTab) return hasPopupClosed() ? addDownloadEvents(output, call, tab, initialDownloadCount) : output;
  call.browser.tabs.setCurrentTab(agent, nextTab);
  const nextStepOffset = stepOffset + (batchResult?.completedStepCount ?? 0);
  const laterOutputPromise = remainingSteps.length
    ? runStepsAcrossTabs(remainingSteps, nextTab, call, nextStepOffset)
    : snapshotCurrentTab(call, nextTab);
  const laterOutput = await laterOutputPromise.catch(createErrorOutput);
  if (remainingSteps.length || !laterOutput.error) return mergeTabOutputs(output, laterOutput, tab, nextTab);
  if (hasPopupClosed()) return addDownloadEvents(output, call, tab, initialDownloadCount);
  const snapshotErrorText = `${nextTab.id} cannot be read (${laterOutput.error.code}): ${splitErrorText(laterOutput.error).summary}`;
  return { ...output, footer: [output.footer, snapshotErrorText].filter(Boolean).join('\n') };
}
