import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { FocusedElement, StepContext } from '../step-context.ts';
import type { PreparedTarget } from '../checks/actionability.ts';
import {
  assertControlUnchanged,
  type InputIntent,
  isLinkNavigation,
  requestPasteConsent,
  requireInputConsent,
} from '../consent/input-consent.ts';
import { formatElementLabel } from '../report/element-label.ts';
import { type KeyChord, buildKeyEvents, ModifierBit } from './key-definitions.ts';
import { requestLeaveConsent } from '../consent/leave-page-consent.ts';

/** For this duration after an agent's copy, the clipboard is assumed to contain the agent's data. */
const clipboardOwnershipTimeoutMs = 2 * 60_000;

export const typeIntent: InputIntent = { kind: 'type', verb: 'type in' };

export function dispatchChord(stepContext: StepContext, chord: KeyChord): Promise<unknown> {
  return Promise.all(
    buildKeyEvents(chord).map((event) => stepContext.context.sendPageCommand('Input.dispatchKeyEvent', event)),
  );
}

function isShortcut({ key, modifiers }: KeyChord, letters: string): boolean {
  return (
    !!(modifiers & (ModifierBit.Control | ModifierBit.Meta)) && key.length === 1 && letters.includes(key.toLowerCase())
  );
}

function isPasteChord(chord: KeyChord): boolean {
  return isShortcut(chord, 'v') || (chord.key === 'Insert' && chord.modifiers === ModifierBit.Shift);
}

/** Classifies the effect of `chord` on the focused element, which determines its confirmation level. */
function getChordIntent(
  chord: KeyChord,
  { isEditable, descriptor, item, isMultiline }: FocusedElement,
): InputIntent | undefined {
  const { key, text, modifiers } = chord;
  const verb = `press ${key === ' ' ? 'Space' : key} on`;
  const isDeleteKey = key === 'Delete' || key === 'Backspace';
  if (key === 'Enter' && isMultiline && modifiers === ModifierBit.Shift) return typeIntent;
  if (key === 'Enter') return item && { kind: descriptor.field ? 'enter' : 'activate', verb };
  if (isEditable) {
    const isEditingChord = !!text || isDeleteKey || isPasteChord(chord) || isShortcut(chord, 'xc');
    return isEditingChord ? typeIntent : undefined;
  }
  if (key === ' ') return item && { kind: 'activate', verb };
  return isDeleteKey ? { kind: 'delete-key', verb } : undefined;
}

/** Requires consent for input at `focus`. After a prompt, throws `STALE_REF` if the focused element has changed. */
async function requireConsentAtFocus(
  stepContext: StepContext,
  focus: FocusedElement,
  intent: InputIntent | undefined,
  isPaste = false,
): Promise<void> {
  const { context, dispatcher } = stepContext;
  const { descriptor } = focus;
  const label = formatElementLabel(focus.item ?? { role: 'the page' });
  const leavesPage = !!intent && isLinkNavigation(intent, descriptor);
  const pastesUserData = isPaste && context.tab.msSinceAgentCopy > clipboardOwnershipTimeoutMs;
  if (leavesPage || pastesUserData) await dispatcher.stopInterception();
  let wasPrompted = !!intent && (await requireInputConsent(context, dispatcher, intent, descriptor, label));
  if (leavesPage) wasPrompted = (await requestLeaveConsent(context)) || wasPrompted;
  if (pastesUserData) wasPrompted = (await requestPasteConsent(context, descriptor.url, label)) || wasPrompted;
  if (!wasPrompted) return;
  const currentFocus = await stepContext.getFocusedElement();
  const isSameElement =
    currentFocus.doc.documentId === focus.doc.documentId && currentFocus.item?.id === focus.item?.id;
  assertControlUnchanged(focus.descriptor, isSameElement ? currentFocus.descriptor : undefined);
}

export async function pressChord(
  stepContext: StepContext,
  chord: KeyChord,
  knownFocus?: FocusedElement,
): Promise<void> {
  const { context } = stepContext;
  const focus = knownFocus ?? (await stepContext.getFocusedElement('key'));
  await requireConsentAtFocus(stepContext, focus, getChordIntent(chord, focus), isPasteChord(chord));
  await Promise.all([
    stepContext.dispatcher.ensureInterception(focus.doc, false),
    stepContext.interceptFileChooser(focus.doc),
  ]);
  const observedInput = await stepContext.dispatcher.dispatchInput(focus.doc, () => dispatchChord(stepContext, chord));
  if (observedInput && !observedInput.eventCounts.keydown)
    throw new LanyardError('UNCONFIRMED', `The page did not receive the key ${chord.key}.`, {
      remedy: 'Check the page before you try again.',
    });
  // Copying an empty selection leaves the user's data on the clipboard.
  if (focus.hasSelection && (observedInput?.eventCounts.copy || (focus.isEditable && observedInput?.eventCounts.cut)))
    context.tab.recordAgentCopy();
  if (focus.item?.id) context.tab.refs.markInputReceived({ doc: focus.doc, id: focus.item.id });
}

/** Inserts `text` in one event, as an input method does. A line break in `text` never submits a message. */
export async function insertTextAtFocus(stepContext: StepContext, text: string, focus: FocusedElement): Promise<void> {
  await requireConsentAtFocus(stepContext, focus, typeIntent);
  await stepContext.dispatcher.ensureInterception(focus.doc, false);
  const observedInput = await stepContext.dispatcher.dispatchInput(focus.doc, () =>
    stepContext.context.sendPageCommand('Input.insertText', { text }),
  );
  if (
    observedInput &&
    !observedInput.eventCounts.beforeinput &&
    !observedInput.eventCounts.input &&
    !focus.isEditable
  ) {
    throw new LanyardError('NOT_ACTIONABLE', 'No editable element has the focus.', { remedy: 'Pass a target.' });
  }
}

export function focusTarget(
  stepContext: StepContext,
  { doc, id }: PreparedTarget,
  caret: 'all' | 'end' | 'keep',
): Promise<void> {
  return stepContext.context.callPageScript(doc, 'focusElement', { id, caret });
}
