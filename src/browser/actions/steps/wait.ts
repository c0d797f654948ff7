import { truncateText } from '../../../text/truncate.ts';
import { LanyardError, hasErrorCode } from '../../../protocol/rpc/errors.ts';
import { matchesUrlPattern } from '../../../protocol/rules/urls.ts';
import { isUnreadableDocumentError } from '../settling/settle-tracker.ts';
import type { StepContext } from '../step-context.ts';
import { isTargetVisible } from '../../reading/targets/locate-target.ts';
import { flattenFrameResults } from '../../tabs/tab-call-context.ts';
import { defineStep } from '../step-definition.ts';
import { isConditionalWait, type StepInput } from '../step-input.ts';

const defaultWaitTimeoutMs = 10_000;
/** The condition is also polled, because frames and CSS can change without a mutation of the main document. */
const pollIntervalMs = 200;

async function isWaitConditionMet(
  { target, text, url, gone = false }: StepInput,
  { context }: StepContext,
): Promise<boolean> {
  if (await context.tab.isDebuggerBlocked(context.signal)) return false;
  if (url) {
    const matchesUrl = matchesUrlPattern(context.tab.url, url) || matchesUrlPattern(context.tab.url, encodeURI(url));
    if (matchesUrl === gone) return false;
  }
  if (context.tab.navigation.isAwaitingCommit) return false;
  try {
    if (text) {
      const frameResults = flattenFrameResults(await context.callPageScriptInVisibleFrames('hasText', { text }));
      const isTextPresent = frameResults.some(({ value }) => value.found);
      if (isTextPresent === gone) return false;
    }
    return !target || (await isTargetVisible(context, target)) !== gone;
  } catch (error) {
    if (gone && hasErrorCode(error, 'STALE_REF')) return true;
    if (hasErrorCode(error, 'STALE_REF') || !isUnreadableDocumentError(error)) throw error;
    return false;
  }
}

/** Returns false if the condition of `step` does not hold by the action's deadline. */
async function pollWaitCondition(step: StepInput, stepContext: StepContext): Promise<boolean> {
  const { context, settleTracker } = stepContext;
  while (!(await isWaitConditionMet(step, stepContext))) {
    const intervalMs = Math.min(context.action.remainingMs, pollIntervalMs);
    if (!intervalMs) return false;
    const previousUrl = context.tab.url;
    if (step.target || step.text) await settleTracker.waitForPageActivity(intervalMs);
    else await context.waitUntil(() => context.tab.url !== previousUrl, intervalMs);
  }
  return true;
}

export const waitStep = defineStep({
  requiredFields: [],
  requiresOneOf: ['target', 'text', 'url', 'timeoutMs'],
  isReadOnly: true,
  validate(step, stepPath) {
    if (!isConditionalWait(step) && step.timeoutMs === undefined)
      throw new LanyardError('INVALID_INPUT', `${stepPath}.text: must not be empty.`);
  },
  async run(step, stepContext) {
    const { context } = stepContext;
    if (!isConditionalWait(step)) {
      await context.waitUntil(() => false, step.timeoutMs ?? 0);
      return;
    }
    const timeoutMs = step.timeoutMs || defaultWaitTimeoutMs;
    if (await context.action.runWithDeadline('poll', timeoutMs, () => pollWaitCondition(step, stepContext))) return;
    const conditionText = [step.target, step.text, step.url]
      .flatMap((condition) => (condition ? JSON.stringify(truncateText(condition, 80)) : []))
      .join(' and ');
    throw new LanyardError(
      'TIMEOUT',
      `${conditionText} ${step.gone ? 'was still present' : 'did not appear'} after ${timeoutMs / 1000} s.`,
      { remedy: 'Check the page, or increase timeoutMs.' },
    );
  },
});
