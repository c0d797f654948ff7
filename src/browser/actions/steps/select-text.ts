import { typeIntent } from '../input/keyboard.ts';
import { defineStep } from '../step-definition.ts';

export const selectTextStep = defineStep({
  requiredFields: ['target', 'text'],
  run: ({ target, text }, stepContext) =>
    stepContext.retryUntilActionable(async () => {
      // Requires consent as for typing, because success or failure would reveal the value of a secret field.
      const { doc, id, label } = await stepContext.prepareTarget(target, 'hover', typeIntent);
      await stepContext.context.callPageScript(doc, 'selectText', { id, text });
      stepContext.notes.push(`selected the text in ${label}`);
    }),
});
