import { parseModifiers } from '../input/key-definitions.ts';
import { clickTarget } from '../input/pointer.ts';
import { defineStep } from '../step-definition.ts';

export const clickStep = defineStep({
  requiredFields: ['target'],
  async run({ target, button, count, modifiers }, stepContext) {
    const { label, isInexactMatch } = await clickTarget(stepContext, target, {
      button,
      count,
      modifiers: parseModifiers(modifiers, stepContext.isMac),
    });
    if (isInexactMatch) stepContext.notes.push(`clicked ${label}`);
  },
});
