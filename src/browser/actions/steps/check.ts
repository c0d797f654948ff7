import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { InputIntent } from '../consent/input-consent.ts';
import { dispatchClick } from '../input/pointer.ts';
import { type StepDefinition, defineStep } from '../step-definition.ts';
import type { StepField } from '../step-input.ts';

function createToggleStep(expectedChecked: boolean): StepDefinition<StepField> {
  const verb = expectedChecked ? 'check' : 'uncheck';
  const intent: InputIntent = { kind: 'activate', verb };
  return defineStep({
    requiredFields: ['target'],
    isValueEntry: true,
    async run({ target }, stepContext) {
      const preparedTarget = await stepContext.retryUntilActionable(async () => {
        const candidate = await stepContext.prepareTarget(target, 'toggle', undefined, 'pointer');
        if (candidate.checked === undefined)
          throw new LanyardError('NOT_ACTIONABLE', `${candidate.label} cannot be checked.`, {
            remedy: 'Click it instead.',
          });
        if (candidate.checked === expectedChecked)
          return void stepContext.notes.push(`${candidate.label} was already ${verb}ed`);
        if (!expectedChecked && candidate.item.role === 'radio')
          throw new LanyardError('NOT_ACTIONABLE', `${candidate.label} cannot be unchecked.`, {
            remedy: 'Check another radio button of its group.',
          });
        const approvedTarget = await stepContext.approveTarget(candidate, 'toggle', intent);
        await dispatchClick(stepContext, approvedTarget);
        return approvedTarget;
      });
      if (!preparedTarget) return;
      const hasExpectedState = async (): Promise<boolean> => {
        const { checked, isDetached } = await stepContext.readControlState(preparedTarget);
        return isDetached || checked === expectedChecked;
      };
      if (await hasExpectedState()) return;
      // Some pages render the new state only after a server response.
      await stepContext.settleTracker.waitForSettle();
      if (await hasExpectedState()) return;
      if (preparedTarget.checked === 'mixed')
        await dispatchClick(
          stepContext,
          await stepContext.prepareTarget({ doc: preparedTarget.doc, id: preparedTarget.id }, 'toggle', intent),
        );
      if (!(await hasExpectedState()))
        throw new LanyardError(
          'NOT_ACTIONABLE',
          `${preparedTarget.label} was clicked, but is not ${verb}ed: the page rejected or reverted the change.`,
        );
    },
  });
}

export const checkStep = createToggleStep(true);
export const uncheckStep = createToggleStep(false);
