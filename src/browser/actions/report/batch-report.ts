import { formatErrorForAgent, hasErrorCode, type LanyardError } from '../../../protocol/rpc/errors.ts';
import { searchElements } from '../../reading/targets/locate-target.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import type { StepContext } from '../step-context.ts';
import { type ActionStep, stepDefinitions } from '../steps/index.ts';
import { buildChangeReport, type ChangeReport } from './change-report.ts';
import { takeFormattedEvents } from './format-events.ts';

/** How far a batch of steps ran. */
export interface BatchProgress {
  completedStepCount: number;
  /** The error of the step at index `completedStepCount`. If all steps completed, the error while the page settled. */
  failure?: LanyardError;
  /** Whether the failed step had already dispatched input. */
  hasPartialInput: boolean;
  /** Lanyard's comments on the effect of the steps. */
  remarks: string[];
}

export interface StepBatchResult extends BatchProgress {
  /** Text that can contain page content: the steps' notes, the change report and the unreported events. */
  pageLines: string[];
  /** The outline lines of the elements that are most similar to a target with no match. */
  nearestMatches: string[];
}

function isTabResponsive({ signal, tab }: TabCallContext): boolean {
  return !signal.aborted && !tab.isClosed && !tab.dialog && !tab.isCrashed && !tab.chromeDialogs.isPrinting;
}

/** Whether `failure` implies that a page call would fail or time out. */
function isPageUnavailable({ tab }: TabCallContext, failure?: LanyardError, failedStep?: ActionStep): boolean {
  if (failure?.code === 'HAND_OFF') return !!tab.navigation.failure;
  if (failure?.code === 'TIMEOUT') return failedStep?.action !== 'wait';
  return hasErrorCode(failure, 'NOT_CONNECTED', 'BLOCKED_URL', 'NAVIGATION_FAILED');
}

async function findNearestMatches(context: TabCallContext, target: string): Promise<string[]> {
  const { lines } = await searchElements(context, target, 3).catch(() => ({ lines: [] }));
  return lines;
}

function readChanges(
  { context, settleTracker, recorder }: StepContext,
  completedSteps: ActionStep[],
  hasPartialInput: boolean,
): Promise<ChangeReport> {
  const { tab } = context;
  const completedActions = completedSteps.map(({ action }) => action);
  const options = {
    includeViewport: completedActions.at(-1) === 'scroll',
    includeFocus: completedActions.includes('press'),
    includeSelfUpdating: completedActions.includes('wait'),
  };
  return buildChangeReport(context, settleTracker, options, hasPartialInput ? undefined : recorder).catch(
    (error: unknown) => ({
      text: '',
      remark: tab.dialog || tab.isClosed ? undefined : `The page cannot be read now: ${formatErrorForAgent(error)}`,
    }),
  );
}

function formatNoEffectRemark(hasUrlChanged: boolean, completedSteps: ActionStep[]): string {
  if (hasUrlChanged) return 'Only the URL changed.';
  const hasOnlyEnteredValues =
    completedSteps.length > 0 && completedSteps.every(({ action }) => stepDefinitions[action].isValueEntry);
  return hasOnlyEnteredValues ? 'Nothing else changed.' : 'Nothing changed.';
}

/** Reports the effect of `steps`, which started at `initialUrl` and ran as far as `progress` states. */
export async function buildBatchReport(
  stepContext: StepContext,
  steps: ActionStep[],
  progress: BatchProgress,
  initialUrl: string,
): Promise<StepBatchResult> {
  const { context, settleTracker, notes, hasTargetedCanvas } = stepContext;
  const { tab } = context;
  const { completedStepCount, failure, hasPartialInput } = progress;
  const completedSteps = steps.slice(0, completedStepCount);
  const failedStep = steps[completedStepCount];
  const unmatchedTarget = failure?.reason === 'noMatch' && isTabResponsive(context) && failedStep?.target;
  const nearestMatches = unmatchedTarget ? await findNearestMatches(context, unmatchedTarget) : [];

  const isPageAvailable = !isPageUnavailable(context, failure, failedStep);
  const canReadPage = (): boolean => isPageAvailable && isTabResponsive(context);
  const changes = canReadPage() ? await readChanges(stepContext, completedSteps, hasPartialInput) : { text: '' };
  const eventText = context.signal.aborted ? '' : await takeFormattedEvents(context);
  const pageLines = [...notes, changes.text, eventText];

  const hasEffect =
    pageLines.some(Boolean) ||
    nearestMatches.length > 0 ||
    !!changes.remark ||
    tab.chromeDialogs.unreported.length > 0 ||
    hasTargetedCanvas;
  const hasRunAnyStep = completedStepCount > 0 || hasPartialInput;
  const remarks = [...progress.remarks];
  if (changes.remark) remarks.push(changes.remark);
  if (hasRunAnyStep && !hasEffect && canReadPage())
    remarks.push(formatNoEffectRemark(tab.url !== initialUrl, completedSteps));
  if (hasTargetedCanvas) remarks.push('The target is a canvas, which hides the effect: take a screenshot.');
  if (settleTracker.pendingWorkDescription && isTabResponsive(context))
    remarks.push(`The page was still busy at the limit, waiting for ${settleTracker.pendingWorkDescription}.`);
  return { ...progress, pageLines, nearestMatches, remarks };
}
