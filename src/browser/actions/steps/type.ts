import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { KeyboardInputKind } from '../../../protocol/messages/page.ts';
import type { FocusedElement, StepContext } from '../step-context.ts';
import { focusTarget, insertTextAtFocus, pressChord, typeIntent } from '../input/keyboard.ts';
import { getCharacterChord, parseChord } from '../input/key-definitions.ts';
import { clickTarget } from '../input/pointer.ts';
import { defineStep } from '../step-definition.ts';

/** A longer `text` is inserted in one event, because individual key presses would take minutes. */
const maxKeyPressCount = 2000;

/**
 * Presses Shift+Enter. A plain Enter can send a chat message, so it is only the fallback for an editor that ignores
 * Shift+Enter.
 */
async function insertLineBreak(stepContext: StepContext, focus: FocusedElement): Promise<void> {
  await pressChord(stepContext, parseChord('Shift+Enter', stepContext.isMac), focus);
  const wasIgnored =
    focus.contentLength !== undefined && (await stepContext.getFocusedElement()).contentLength === focus.contentLength;
  if (wasIgnored) await pressChord(stepContext, parseChord('Enter', stepContext.isMac));
}

function splitGraphemes(text: string): string[] {
  return Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

function getKeyboardInputKind(grapheme: string | undefined): KeyboardInputKind | undefined {
  if (grapheme === undefined) return undefined;
  return grapheme === '\n' ? 'key' : 'text';
}

export const typeStep = defineStep({
  requiredFields: ['text'],
  async run({ target, text }, stepContext) {
    if (target) {
      const preparedTarget = await stepContext.retryUntilActionable(() =>
        stepContext.prepareTarget(target, 'focus', typeIntent),
      );
      // A canvas, or an editor with a hidden input element, receives the focus only from a click.
      if (preparedTarget.inputKind === 'none' && !preparedTarget.item.role.match(/^(button|link|combobox|listbox)$/))
        await clickTarget(stepContext, { doc: preparedTarget.doc, id: preparedTarget.id });
      else await focusTarget(stepContext, preparedTarget, 'end');
    }
    const isInserted = text.length > maxKeyPressCount;
    const graphemes = isInserted ? [text] : splitGraphemes(text.replace(/\r\n?/g, '\n'));
    let focus = await stepContext.getFocusedElement(getKeyboardInputKind(graphemes[0]));
    const initialState = { focus, value: focus.item?.value };
    if (!focus.item && !target) stepContext.notes.push('No field has the focus, so the keys went to the page.');
    if (isInserted) return insertTextAtFocus(stepContext, text, focus);
    for (const [index, grapheme] of graphemes.entries()) {
      if (/[\n\t]/.test(grapheme) && !focus.isMultiline)
        await pressChord(stepContext, parseChord(grapheme === '\t' ? 'Tab' : 'Enter', stepContext.isMac), focus);
      else if (grapheme === '\n') await insertLineBreak(stepContext, focus);
      else if (grapheme.length > 1 || grapheme === '\t') await insertTextAtFocus(stepContext, grapheme, focus);
      else await pressChord(stepContext, getCharacterChord(grapheme), focus);
      if (stepContext.context.tab.dialog || stepContext.context.tab.navigation.isLoading) {
        if (index === graphemes.length - 1) return;
        throw new LanyardError(
          'PAGE_CHANGED',
          `The page navigated or opened a dialog after ${index + 1} of the characters.`,
          { reason: 'inputInterrupted' },
        );
      }
      // The page can move the focus after each key, as between the fields of a one-time code.
      focus = await stepContext.getFocusedElement(getKeyboardInputKind(graphemes[index + 1]));
    }
    const isValueUnchanged =
      initialState.focus.isEditable &&
      /\S/.test(text) &&
      focus.item?.id === initialState.focus.item?.id &&
      focus.item?.value === initialState.value;
    if (isValueUnchanged && !focus.isMultiline && !focus.descriptor.secret && !text.includes('\n'))
      stepContext.notes.push('The keys arrived, but the field holds what it held before.');
  },
});
