import type { ObservedInput } from '../../../src/protocol/messages/page.ts';
import { isHitOnTarget } from './actionability.ts';
import { getActiveElement, isInclusiveAncestor, findElementAtPoint } from '../dom/flat-tree.ts';
import { findClosestControl, formatElement } from '../aria/outline-element.ts';

const inputEventTypes =
  'pointermove pointerdown mousedown pointerup mouseup click auxclick dblclick contextmenu touchstart touchend keydown beforeinput input copy cut wheel drop'.split(
    ' ',
  );
/** Ends an interception whose call was abandoned, so that it does not block the user's input. */
const interceptionTimeoutMs = 10_000;

interface ExpectedInputTarget {
  /** The expected target of a pointer press, and the control that was at the point during the risk assessment. */
  pointerTarget?: { element: Element; control: Element | null };
  /** The only element that may receive text input. */
  field?: Element;
}

/** Counts the trusted input events that the page receives, and blocks those with an unexpected target. */
export class InputInterceptor {
  private interception?: ExpectedInputTarget & ObservedInput & { expiresAt: number };

  /** `onTrustedEvent` receives every trusted input event, and whether an agent's step dispatched it. */
  constructor(private readonly onTrustedEvent: (event: Event, isAgentInput: boolean) => void) {
    this.addListeners();
  }

  startInputInterception(expectedTarget: ExpectedInputTarget): void {
    // `document.open()` removes all listeners.
    this.addListeners();
    this.interception = { ...expectedTarget, eventCounts: {}, expiresAt: performance.now() + interceptionTimeoutMs };
  }

  /** The only element that may receive text input during the current interception. */
  get expectedField(): Element | undefined {
    return this.interception?.field;
  }

  /** Returns the input that was observed since `startInputInterception`. */
  stopInputInterception(): ObservedInput {
    const { eventCounts = {}, interceptedBy } = this.interception ?? {};
    this.interception = undefined;
    return { eventCounts, interceptedBy };
  }

  private addListeners(): void {
    for (const type of inputEventTypes)
      addEventListener(type, this, { capture: true, passive: type === 'wheel' || type.startsWith('touch') });
  }

  handleEvent(event: Event): void {
    if (!event.isTrusted) return;
    const interception =
      this.interception && performance.now() < this.interception.expiresAt ? this.interception : undefined;
    this.onTrustedEvent(event, !!interception);
    if (!interception) return;
    interception.interceptedBy ??= this.describeUnexpectedTarget(event, interception);
    if (!interception.interceptedBy) {
      interception.eventCounts[event.type] = (interception.eventCounts[event.type] ?? 0) + 1;
      return;
    }
    if (!event.type.startsWith('touch')) event.preventDefault();
    event.stopImmediatePropagation();
  }

  private describeUnexpectedTarget(
    event: Event,
    { pointerTarget, field, eventCounts }: ExpectedInputTarget & ObservedInput,
  ): string | undefined {
    if (field && event.type === 'beforeinput' && !eventCounts.beforeinput) {
      const activeElement = getActiveElement();
      return isInclusiveAncestor(field, activeElement) ? undefined : formatElement(activeElement ?? document.body);
    }
    if (!pointerTarget || event.type !== 'pointerdown' || eventCounts.pointerdown) return undefined;
    const hitElement = findElementAtPoint((event as PointerEvent).clientX, (event as PointerEvent).clientY);
    const isExpectedTarget =
      isHitOnTarget(hitElement, pointerTarget.element) && findClosestControl(hitElement) === pointerTarget.control;
    return isExpectedTarget ? undefined : formatElement(hitElement ?? document.body);
  }
}
