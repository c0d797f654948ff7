import { dispatchPointerInput } from '../input/pointer.ts';
import { defineStep } from '../step-definition.ts';

export const hoverStep = defineStep({
  requiredFields: ['target'],
  run: ({ target }, stepContext) =>
    stepContext.retryUntilActionable(async () => {
      const preparedTarget = await stepContext.prepareTarget(target, 'hover', undefined, 'pointer');
      const { doc, point } = preparedTarget.dispatchLocation;
      // Dispatches two moves, because some pages react only to a change of the pointer's position.
      const moveMouse = (x: number): Promise<void> =>
        stepContext.context.sendPageCommand('Input.dispatchMouseEvent', { type: 'mouseMoved', x, y: point.y }, doc);
      await dispatchPointerInput(stepContext, preparedTarget, 'pointermove', () =>
        moveMouse(point.x - 1).then(() => moveMouse(point.x)),
      );
    }),
});
