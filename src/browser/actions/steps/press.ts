import { focusTarget, pressChord } from '../input/keyboard.ts';
import { parseChord } from '../input/key-definitions.ts';
import { defineStep } from '../step-definition.ts';

export const pressStep = defineStep({
  requiredFields: ['key'],
  validate: ({ key }, stepPath) => void parseChord(key, false, `${stepPath}.key`),
  async run({ target, key, count = 1 }, stepContext) {
    if (target)
      await stepContext.retryUntilActionable(async () =>
        focusTarget(stepContext, await stepContext.prepareTarget(target, 'focus'), 'end'),
      );
    for (let pressCount = 0; pressCount < count; pressCount++)
      await pressChord(stepContext, parseChord(key, stepContext.isMac));
  },
});
