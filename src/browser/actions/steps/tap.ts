import { dispatchPointerInput } from '../input/pointer.ts';
import { defineStep } from '../step-definition.ts';

export const tapStep = defineStep({
  requiredFields: ['target'],
  run: ({ target }, stepContext) =>
    stepContext.retryUntilActionable(async () => {
      const preparedTarget = await stepContext.prepareTarget(
        target,
        'point',
        { kind: 'activate', verb: 'tap' },
        'pointer',
      );
      const { doc, point } = preparedTarget.dispatchLocation;
      await dispatchPointerInput(stepContext, preparedTarget, 'pointerdown', async () => {
        await stepContext.context.sendPageCommand(
          'Input.dispatchTouchEvent',
          { type: 'touchStart', touchPoints: [point] },
          doc,
        );
        await stepContext.context.sendPageCommand(
          'Input.dispatchTouchEvent',
          { type: 'touchEnd', touchPoints: [] },
          doc,
        );
      });
    }),
});
