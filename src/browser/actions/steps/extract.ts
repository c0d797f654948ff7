import { readContent } from '../../reading/extract/read-content.ts';
import { escapePageLines } from '../../reading/snapshot/escape-page-text.ts';
import { locateTargetForReading } from '../../reading/targets/locate-target.ts';
import { defineStep } from '../step-definition.ts';

export const extractStep = defineStep({
  requiredFields: [],
  isReadOnly: true,
  async run({ target }, stepContext) {
    const element = target
      ? await stepContext.retryUntilActionable(() => locateTargetForReading(stepContext.context, target))
      : undefined;
    const { text } = await readContent(stepContext.context, 'text', element, !element);
    stepContext.notes.push(escapePageLines(text) || 'It is hidden or empty.');
  },
});
