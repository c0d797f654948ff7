import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { ControlState } from '../../../protocol/messages/page.ts';
import type { PreparedTarget } from '../checks/actionability.ts';
import type { StepContext } from '../step-context.ts';
import { focusTarget, pressChord, dispatchChord, typeIntent } from '../input/keyboard.ts';
import { parseChord } from '../input/key-definitions.ts';
import { truncateToLine } from '../report/format-events.ts';
import { selectOptions } from './select.ts';
import { defineStep } from '../step-definition.ts';

const maxSliderKeyPressCount = 1000;

async function replaceText(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  text: string,
): Promise<ControlState | undefined> {
  const { context } = stepContext;
  if (!stepContext.dispatcher.isIntercepting) await focusTarget(stepContext, preparedTarget, 'all');
  const observedInput = await stepContext.dispatcher.dispatchInput(preparedTarget.doc, async () => {
    if (preparedTarget.inputKind === 'rich') {
      // A rich-text editor has its own selection model. It handles the shortcut, and receives DOM selection changes
      // asynchronously.
      await dispatchChord(stepContext, parseChord('Control+A', stepContext.isMac));
      await context.callPageScript(preparedTarget.doc, 'waitForSettle', { includeDeferredWork: false, timeoutMs: 0 });
    }
    // In a single-line field, Chrome treats text that consists only of line breaks as Enter, and submits the form.
    const shouldClear = !text || (preparedTarget.descriptor.field?.type !== 'multiline' && /^[\r\n]+$/.test(text));
    await (shouldClear
      ? dispatchChord(stepContext, parseChord('Backspace', stepContext.isMac))
      : context.sendPageCommand('Input.insertText', { text }));
  });
  if (!observedInput?.interceptedBy) return observedInput?.controlState;
  throw new LanyardError(
    'NOT_ACTIONABLE',
    `The page moved the focus from ${preparedTarget.label} to ${observedInput.interceptedBy}, so nothing was entered.`,
  );
}

/** Sets an ARIA slider to the number in `text` with key presses, because it has no settable value. */
async function setSliderValue(stepContext: StepContext, preparedTarget: PreparedTarget, text: string): Promise<void> {
  const expectedValue = Number(text.trim().replace(',', '.') || NaN);
  if (Number.isNaN(expectedValue))
    throw new LanyardError('INVALID_INPUT', `text: ${preparedTarget.label} expects a number.`);
  await focusTarget(stepContext, preparedTarget, 'keep');
  const readSliderValue = async (): Promise<number> =>
    Number((await stepContext.readControlState(preparedTarget)).value);
  let currentValue = await readSliderValue();
  for (const [incrementKey, decrementKey] of [
    ['PageUp', 'PageDown'],
    ['ArrowRight', 'ArrowLeft'],
    ['ArrowUp', 'ArrowDown'],
  ] as const) {
    const isIncreasing = expectedValue > currentValue;
    for (
      let keyPressCount = 0, previousValue = NaN;
      currentValue !== previousValue &&
      currentValue !== expectedValue &&
      expectedValue > currentValue === isIncreasing &&
      keyPressCount < maxSliderKeyPressCount;
      keyPressCount++
    ) {
      await pressChord(stepContext, parseChord(isIncreasing ? incrementKey : decrementKey, stepContext.isMac));
      [previousValue, currentValue] = [currentValue, await readSliderValue()];
    }
  }
  if (currentValue !== expectedValue)
    throw new LanyardError(
      'NOT_ACTIONABLE',
      `${preparedTarget.label} does not stop at ${expectedValue}. It is now at ${currentValue}.`,
    );
}

/** Keeps only letters, digits and emoji, because input masks and editors change spacing, punctuation and case. */
function normalizeForComparison(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{Extended_Pictographic}]/gu, '');
}

/** Whether `value` is `text` in the field's format: with other punctuation, a `+` prefix, or trailing zero decimals. */
function isReformatted(value: string, text: string): boolean {
  const amount = /^-?\d+(\.\d+)?$/.test(text.trim()) ? Number(text) : undefined;
  const numericCandidates = [value.replace(/[^\d.-]/g, ''), value.replace(/[^\d,-]/g, '').replace(',', '.')];
  if (amount !== undefined && numericCandidates.some((candidate) => candidate && Number(candidate) === amount))
    return true;
  // If a sign or a decimal separator was added or removed, the same digits denote a different number.
  if (amount !== undefined && (/[.-]/.test(text) || /^\D*[\d,. ]+[.,]\d\d\D*$/.test(value))) return false;
  if (!value) return false;
  const normalizedValue = normalizeForComparison(value);
  const normalizedText = normalizeForComparison(text);
  const hasAddedPrefix = value.startsWith('+') && !!normalizedText && normalizedValue.endsWith(normalizedText);
  return normalizedValue === normalizedText || hasAddedPrefix;
}

async function verifyFilledValue(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  text: string,
  controlState?: ControlState,
): Promise<void> {
  const normalizeWhitespace = (rawText: string): string =>
    preparedTarget.inputKind === 'rich'
      ? rawText.replace(/[\s\u200b\ufeff]+/g, ' ').trim()
      : rawText.replace(/\r\n?/g, '\n');
  let { value, isDetached } = controlState ?? (await stepContext.readControlState(preparedTarget));
  if (!isDetached && normalizeForComparison(value) !== normalizeForComparison(text)) {
    await stepContext.settleTracker.waitForSettle();
    ({ value, isDetached } = await stepContext.readControlState(preparedTarget));
  }
  if (isDetached || normalizeWhitespace(value) === normalizeWhitespace(text)) return;
  const displayValue = preparedTarget.descriptor.secret ? 'something else' : JSON.stringify(truncateToLine(value, 200));
  // A code editor renders only the lines around the caret, which is at the end of `text`.
  const isPartiallyRendered =
    preparedTarget.inputKind === 'rich' &&
    value.length > 200 &&
    normalizeForComparison(text).endsWith(normalizeForComparison(value).slice(-100));
  if (isPartiallyRendered) return;
  if (isReformatted(value, text)) stepContext.notes.push(`${preparedTarget.label} now reads ${displayValue}`);
  else
    throw new LanyardError(
      'NOT_ACTIONABLE',
      `${preparedTarget.label} did not keep the text: its value is ${displayValue}.`,
    );
}

/** Returns the name of the step to use on a target that accepts no text. */
function getSuggestedAction({ inputKind, checked }: PreparedTarget): string {
  if (inputKind === 'file') return 'upload';
  return checked === undefined ? 'click or select' : 'check';
}

export const fillStep = defineStep({
  requiredFields: ['target', 'text'],
  isValueEntry: true,
  async run({ target, text }, stepContext) {
    let expectedValue = text;
    let controlState: ControlState | undefined;
    const preparedTarget = await stepContext.retryUntilActionable(async () => {
      const candidate = await stepContext.prepareTarget(target, 'edit', typeIntent, 'text');
      if (candidate.inputKind === 'none' || candidate.inputKind === 'file') {
        const suggestedAction = getSuggestedAction(candidate);
        throw new LanyardError('NOT_ACTIONABLE', `${candidate.label} does not accept text.`, {
          remedy: `Use ${suggestedAction}.`,
        });
      }
      if (candidate.inputKind === 'text' || candidate.inputKind === 'rich')
        controlState = await replaceText(stepContext, candidate, text);
      return candidate;
    });
    if (preparedTarget.isInexactMatch) stepContext.notes.push(`filled ${preparedTarget.label}`);
    if (preparedTarget.inputKind === 'select') return selectOptions(stepContext, preparedTarget, [text]);
    if (preparedTarget.inputKind === 'slider') return setSliderValue(stepContext, preparedTarget, text);
    if (preparedTarget.inputKind === 'picker')
      expectedValue =
        (await stepContext.dispatcher.dispatchScriptedInput(() =>
          stepContext.context.callPageScript(preparedTarget.doc, 'setValue', { id: preparedTarget.id, text }),
        )) ?? text;
    await verifyFilledValue(stepContext, preparedTarget, expectedValue, controlState);
  },
});
