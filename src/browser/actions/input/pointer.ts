import type { Protocol } from 'devtools-protocol';
import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { ObservedInput } from '../../../protocol/messages/page.ts';
import type { StepContext } from '../step-context.ts';
import type { PreparedTarget } from '../checks/actionability.ts';
import { type InputIntent, requestPasteConsent } from '../consent/input-consent.ts';
import { getPrimaryModifier } from './key-definitions.ts';
import type { ElementHandle } from '../../reading/targets/ref-registry.ts';

export interface ClickOptions {
  button?: 'left' | 'right' | 'middle';
  count?: number;
  modifiers?: number;
}

export const clickIntent: InputIntent = { kind: 'activate', verb: 'click' };
const buttonBits = { left: 1, right: 2, middle: 4 };

/** Runs `sendInput`, and throws unless the page observed an `expectedEventType` event on `preparedTarget`. */
export async function dispatchPointerInput(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  expectedEventType: string,
  sendInput: () => Promise<unknown>,
): Promise<ObservedInput | undefined> {
  const { context } = stepContext;
  await Promise.all([
    stepContext.dispatcher.ensureInterception(preparedTarget.doc, true),
    stepContext.interceptFileChooser(preparedTarget.doc),
  ]);
  const observedInput = await stepContext.dispatcher.dispatchInput(preparedTarget.doc, sendInput);
  if (observedInput?.interceptedBy) {
    throw new LanyardError(
      'COVERED',
      `${observedInput.interceptedBy} intercepted the pointer above ${preparedTarget.label}, and was not pressed.`,
    );
  }
  if (observedInput && !observedInput.eventCounts[expectedEventType])
    throw new LanyardError('UNCONFIRMED', `${preparedTarget.label} did not receive the pointer event.`, {
      remedy:
        "Check the page before you try again. If this repeats, a dialog of Chrome's blocks the tab: ask the user.",
    });
  stepContext.hasTargetedCanvas ||= !!preparedTarget.isOverCanvas;
  context.tab.refs.markInputReceived(preparedTarget);
  return observedInput;
}

export async function dispatchClick(
  stepContext: StepContext,
  preparedTarget: PreparedTarget,
  { button = 'left', count = 1, modifiers = 0 }: ClickOptions = {},
): Promise<void> {
  const { doc, point } = preparedTarget.dispatchLocation;
  // A plain click on a link that opens a new tab would raise Chrome's window. With this modifier the tab opens in the
  // background.
  const backgroundTabModifier =
    preparedTarget.opensNewTab && button === 'left' && !stepContext.context.tab.profile.isIsolated
      ? getPrimaryModifier(stepContext.isMac)
      : 0;
  const commonParams = { ...point, modifiers: modifiers || backgroundTabModifier };
  const events: Protocol.Input.DispatchMouseEventRequest[] = [{ type: 'mouseMoved', ...commonParams }];
  for (let clickCount = 1; clickCount <= count; clickCount++) {
    events.push(
      { type: 'mousePressed', ...commonParams, button, buttons: buttonBits[button], clickCount },
      { type: 'mouseReleased', ...commonParams, button, clickCount },
    );
  }
  // Awaiting each event would cost one frame per event. Concurrent commands keep their order.
  const observedInput = await dispatchPointerInput(stepContext, preparedTarget, 'pointerdown', () =>
    Promise.all(events.map((event) => stepContext.context.sendPageCommand('Input.dispatchMouseEvent', event, doc))),
  );
  if (observedInput && !observedInput.eventCounts.pointerup && button === 'left')
    stepContext.notes.push(`${preparedTarget.label} was pressed, but did not see the release.`);
}

/** Locates `target`, checks its actionability, requires consent for `intent` and dispatches the click. */
export function clickTarget(
  stepContext: StepContext,
  target: string | ElementHandle,
  options: ClickOptions = {},
  intent = clickIntent,
): Promise<PreparedTarget> {
  return stepContext.retryUntilActionable(async () => {
    const preparedTarget = await stepContext.prepareTarget(
      target,
      'point',
      options.button === 'right' ? undefined : intent,
      options.button === 'middle' ? undefined : 'pointer',
    );
    // On Linux the middle button pastes the primary selection, which can come from any program.
    if (options.button === 'middle' && /^(text|rich)$/.test(preparedTarget.inputKind))
      await requestPasteConsent(stepContext.context, preparedTarget.descriptor.url, preparedTarget.label);
    await dispatchClick(stepContext, preparedTarget, options);
    return preparedTarget;
  });
}
