import { hasErrorCode, toLanyardError } from '../../protocol/rpc/errors.ts';
import { chromeDialogTypes } from '../../protocol/messages/page-signals.ts';
import type { FileAccess } from '../../safety/files/file-access.ts';
import type { ChromeDialog } from '../dialogs/chrome-dialog-tracker.ts';
import { assertNavigationSucceeded, parseDestination } from '../navigation/navigate.ts';
import type { TabCallContext } from '../tabs/tab-call-context.ts';
import { NavigationGuard } from './checks/navigation-guard.ts';
import { type BatchProgress, buildBatchReport, type StepBatchResult } from './report/batch-report.ts';
import { SettleTracker } from './settling/settle-tracker.ts';
import { StepContext } from './step-context.ts';
import { isConditionalWait, type StepInput } from './step-input.ts';
import { type ActionStep, stepDefinitions } from './steps/index.ts';

/** Awaits `operation` and ignores `DIALOG_OPEN`: a dialog that the page opens is an effect, not a failure. */
async function waitUnlessDialogOpens(operation: Promise<unknown>): Promise<void> {
  await operation.catch((error: unknown) => {
    if (!hasErrorCode(error, 'DIALOG_OPEN')) throw error;
  });
}

/** Stops the batch if the step opened one of Chrome's native dialogs, unless `nextStep` handles it. */
function handOffOpenedDialog(
  { context, settleTracker }: StepContext,
  nextStep: ActionStep | undefined,
  hasNavigated: boolean,
): void {
  const { chromeDialogs } = context.tab;
  // A suppressed print dialog needs no user action, and many sites request a permission on load.
  const needsUser = ({ type, isSuppressed, heldDownloadCount }: ChromeDialog): boolean =>
    type === 'print' ? !isSuppressed : !hasNavigated || chromeDialogTypes[type].isModal || !!heldDownloadCount;
  const dialog: ChromeDialog | undefined = settleTracker.activityTracker.hasDownloadPrompt
    ? { type: 'downloadWarning' }
    : chromeDialogs.unreported.find(needsUser);
  if (!dialog || nextStep?.action === 'dialog') return;
  const failure = context.handOffDialog(dialog);
  if (nextStep?.action !== 'wait' || dialog.isSuppressed) throw failure;
}

/** A dialog interrupts a conditional wait without satisfying it, so it is an error unless `nextStep` handles it. */
function allowsDialog(step: ActionStep, nextStep: ActionStep | undefined): boolean {
  return isConditionalWait(step) ? nextStep?.action === 'dialog' : step.action === 'navigate' || step.action === 'wait';
}

function canSkipSettle(step: ActionStep, nextStep: ActionStep | undefined): boolean {
  if (!nextStep) return false;
  // A wait step polls by itself, and would miss content that appears and disappears during the settle wait.
  if (nextStep.action === 'wait') return !nextStep.gone;
  const { isValueEntry, alwaysSettles } = stepDefinitions[step.action];
  return !!isValueEntry && !alwaysSettles && !!stepDefinitions[nextStep.action].isValueEntry;
}

async function runStep(stepContext: StepContext, step: ActionStep, nextStep: ActionStep | undefined): Promise<void> {
  const { context, recorder } = stepContext;
  const definition = stepDefinitions[step.action];
  if (step.action !== 'dialog') context.throwIfUnavailable();
  const { modalDialog } = context.tab.chromeDialogs;
  if (modalDialog && !definition.isReadOnly) throw context.handOffDialog(modalDialog);
  const initialUrl = context.tab.url;
  const pendingRun = definition.run(step as Required<StepInput>, stepContext);
  await (allowsDialog(step, nextStep) ? waitUnlessDialogOpens(pendingRun) : pendingRun);
  recorder.recordStep(
    step.action === 'navigate' ? { ...step, url: parseDestination(step.url ?? '', initialUrl) } : step,
  );
  // File System Access pickers have no input element, so an upload step cannot use them.
  if (stepContext.takeFileChooser()?.backendNodeId)
    stepContext.notes.push('A file chooser would have opened. Use an upload step on that target.');
}

/** Updates `progress` after each step, so that it is current when a step throws. */
async function runStepLoop(
  stepContext: StepContext,
  steps: ActionStep[],
  progress: BatchProgress,
  guard: NavigationGuard,
): Promise<void> {
  const { context, settleTracker } = stepContext;
  const { tab, action } = context;
  await settleTracker.beginAction();
  for (const [index, step] of steps.entries()) {
    const nextStep = steps[index + 1];
    const { commitCount } = tab.navigation;
    action.signal.throwIfAborted();
    guard.beginStep(step);
    await action.runStep(`step ${index + 1} (${step.action})`, () => runStep(stepContext, step, nextStep));
    guard.endStep();
    progress.completedStepCount++;
    if (tab.isClosed && nextStep) throw tab.createTabGoneError();
    if (tab.isClosed) return;
    if (!canSkipSettle(step, nextStep) || tab.navigation.isLoading)
      await waitUnlessDialogOpens(settleTracker.waitForSettle());
    if (guard.hasExternalNavigation && !nextStep && !stepDefinitions[step.action].isReadOnly)
      progress.remarks.push(`Someone else navigated the tab during step ${index + 1}, whose input may be lost.`);
    if (settleTracker.hasNavigated && !tab.dialog) await assertNavigationSucceeded(context);
    stepContext.recorder.recordUrlChange();
    if (step.action !== 'extract')
      handOffOpenedDialog(stepContext, nextStep, tab.navigation.commitCount !== commitCount);
  }
}

async function runUntilFailure(stepContext: StepContext, steps: ActionStep[]): Promise<BatchProgress> {
  const { tab, action } = stepContext.context;
  const progress: BatchProgress = { completedStepCount: 0, hasPartialInput: false, remarks: [] };
  const guard = new NavigationGuard(stepContext);
  try {
    await runStepLoop(stepContext, steps, progress, guard);
    return progress;
  } catch (error) {
    const hasClosedPopup = tab.isClosed && !!tab.opener && progress.completedStepCount === steps.length;
    if (hasClosedPopup) return progress;
    return { ...progress, failure: toLanyardError(error), hasPartialInput: action.inputState !== 'notDispatched' };
  } finally {
    guard.dispose();
  }
}

/** Runs `steps` in order until one fails, and reports their effect on the page. */
export async function runSteps(
  context: TabCallContext,
  steps: ActionStep[],
  files: FileAccess,
): Promise<StepBatchResult> {
  const settleTracker = new SettleTracker(context);
  const stepContext = new StepContext(context, settleTracker, files);
  const initialUrl = context.tab.url;
  try {
    const progress = await runUntilFailure(stepContext, steps);
    return await context.action.runPhase('report', () => buildBatchReport(stepContext, steps, progress, initialUrl));
  } finally {
    stepContext.dispose();
    settleTracker.dispose();
  }
}
