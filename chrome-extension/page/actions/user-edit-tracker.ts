import {
  findAriaControls,
  findPreviouslyEditedControls,
  findSliderThumbs,
  inferStateBeforeInput,
  isNativeToggle,
  nativeControlSelector,
  serializeControlState,
} from './edit-detection.ts';
import { getActiveElement, isInclusiveAncestor, findElementAtPoint, getShadowRoot } from '../dom/flat-tree.ts';

const maxTrackedControls = 1000;
/** How long after a click by the user a toggled checkbox or radio button is attributed to that click. */
const clickAttributionTimeoutMs = 1000;
/** How long after the user's input an `execCommand` edit is attributed to it, as a rich text editor's edits must be. */
const commandAttributionTimeoutMs = 1000;
const commandTriggerEventTypes = new Set(['keydown', 'pointerdown', 'click', 'beforeinput', 'cut', 'paste', 'drop']);

/** Tracks whether a document contains edits by the user that a navigation would discard. */
export class UserEditTracker {
  /** The state of each control before the user's first input. With null, the control is edited in any state. */
  private readonly initialStates = new Map<Element, string | null>();
  private lastUserClickAt = -Infinity;
  private lastUserInputAt = -Infinity;
  /** The user's last `beforeinput` event, until the next `input` event. */
  private pendingBeforeInput?: Event;
  private isIgnoringInput = false;

  constructor() {
    for (const control of findPreviouslyEditedControls()) {
      const isText = !isNativeToggle(control) && control.matches(':read-write');
      this.initialStates.set(control, isText ? '' : null);
    }
    addEventListener(
      'submit',
      ({ target }) => this.untrackControls((control) => isInclusiveAncestor(target as Element, control)),
      true,
    );
    // `InputInterceptor` does not listen to `paste`.
    addEventListener('paste', (event) => event.isTrusted && this.recordEvent(event, false), true);
  }

  /** Processes a trusted `event` in its capture phase, before the page's listeners change any control. */
  recordEvent(event: Event, isAgentInput: boolean): void {
    if (isAgentInput || this.isIgnoringInput) {
      // A control that the user only focused must not count as edited once the agent changes it.
      this.untrackControls((control) => !this.isEdited(control));
      return;
    }
    if (event.type === 'click') this.lastUserClickAt = performance.now();
    if (commandTriggerEventTypes.has(event.type)) this.lastUserInputAt = performance.now();
    if (event.type === 'beforeinput') this.pendingBeforeInput = event;
    if (event.type === 'input') {
      if (!this.isScriptEdit(event)) this.recordInput(event);
      this.pendingBeforeInput = undefined;
    }
    if (event.type === 'drop' && (event as DragEvent).dataTransfer?.files.length)
      this.trackControl(event.target as Element, null);
    if (event.type === 'keydown') this.trackAriaControls(findAriaControls(getActiveElement()));
    if (event.type === 'pointerdown') {
      const { clientX, clientY } = event as PointerEvent;
      const target = findElementAtPoint(clientX, clientY);
      // A click on an option changes the combobox that has the focus.
      const focusedControls = findAriaControls(getActiveElement());
      this.trackAriaControls([...findAriaControls(target), ...findSliderThumbs(target), ...focusedControls]);
    }
  }

  /** Runs the synchronous `callback` without attributing its trusted `input` events to the user. */
  ignoreInputDuring<Value>(callback: () => Value): Value {
    this.isIgnoringInput = true;
    try {
      return callback();
    } finally {
      this.isIgnoringInput = false;
    }
  }

  checkUserEdits(): { byUser: boolean } {
    return { byUser: [...this.initialStates.keys()].some((control) => this.isEdited(control)) };
  }

  /** `execCommand` dispatches a trusted `input` event, but no `beforeinput`. Autofill's event has no `inputType`. */
  private isScriptEdit(event: Event): boolean {
    if (!(event instanceof InputEvent) || !event.inputType) return false;
    if (this.pendingBeforeInput && !this.pendingBeforeInput.defaultPrevented) return false;
    return performance.now() - this.lastUserInputAt > commandAttributionTimeoutMs;
  }

  private recordInput(event: Event): void {
    const target = event.composedPath()[0] as Element;
    // A closed shadow root retargets the event for outside listeners. `listener` runs later in the same dispatch.
    const listener = (innerEvent: Event): unknown => innerEvent === event && this.recordInput(event);
    const shadowRoot = event.currentTarget === getShadowRoot(target) ? null : getShadowRoot(target);
    shadowRoot?.addEventListener('input', listener, { capture: true, once: true });

    if (!target.matches(nativeControlSelector)) return;
    // Chrome also dispatches a trusted `input` event when a script calls `click()` on a checkbox.
    if (isNativeToggle(target) && performance.now() - this.lastUserClickAt > clickAttributionTimeoutMs) return;
    this.trackControl(target, inferStateBeforeInput(target));
  }

  private trackAriaControls(controls: Element[]): void {
    for (const control of controls) this.trackControl(control, serializeControlState(control));
  }

  private trackControl(control: Element, initialState: string | null): void {
    if (this.initialStates.size > maxTrackedControls) this.untrackControls((tracked) => !tracked.isConnected);
    if (!this.initialStates.has(control)) this.initialStates.set(control, initialState);
  }

  private isEdited(control: Element): boolean {
    return control.isConnected && serializeControlState(control) !== this.initialStates.get(control);
  }

  private untrackControls(predicate: (control: Element) => boolean): void {
    for (const control of this.initialStates.keys()) if (predicate(control)) this.initialStates.delete(control);
  }
}
