import { intersectBoxes } from '../../../src/protocol/rules/boxes.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { Point } from '../../../src/protocol/messages/outline.ts';
import type {
  ActionabilityResult,
  InteractionKind,
  PageElementReference,
} from '../../../src/protocol/messages/page.ts';
import { getElementBox, getViewportBox } from '../dom/viewport.ts';
import {
  findClosest,
  findClosestBySelector,
  isInclusiveAncestor,
  findElementAtPoint,
  getFlatTreeParent,
} from '../dom/flat-tree.ts';
import { getInputKind } from './control-values.ts';
import { computeControlDescriptor, computeTextInputDescriptor } from '../risk/control-descriptor.ts';
import { isFrame } from '../dom/frames.ts';
import {
  getCheckedState,
  findClosestControl,
  formatElement,
  isControl,
  isDisabled,
  toOutlineElement,
  resolveElement,
} from '../aria/outline-element.ts';
import { getLabels } from '../aria/labels.ts';
import { getRole } from '../aria/roles.ts';
import { queryAll } from '../dom/shadow-roots.ts';
import { isAnimating, waitForNextFrame } from './waits.ts';
import { isElementVisible } from '../dom/visibility.ts';

/** Hit test points as fractions of the element's width and height, starting with the center. */
const hitTestOffsets = [
  [0.5, 0.5],
  [0.25, 0.5],
  [0.75, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.06, 0.5],
  [0.94, 0.5],
  [0.1, 0.1],
  [0.9, 0.9],
] as const;

/** Returns the element to click: the label of a hidden or tiny checkbox, radio or file input, otherwise `element`. */
export function getPointerTarget(element: Element): Element {
  if (!element.matches('input[type="checkbox"], input[type="radio"], input[type="file"]')) return element;
  const { x, width, height } = element.getBoundingClientRect();
  const isUsable =
    width > 3 &&
    height > 3 &&
    x + scrollX > -width &&
    isElementVisible(element) &&
    getComputedStyle(element).pointerEvents !== 'none';
  return isUsable ? element : (getLabels(element).find(isElementVisible) ?? element);
}

const interactionPredicates: Partial<Record<InteractionKind, (element: Element) => boolean>> = {
  edit: (element) => !/^(none|file)$/.test(getInputKind(element)),
  focus: (element) =>
    getInputKind(element) !== 'none' || element.matches('a[href], button, input, summary, [tabindex]'),
  toggle: (element) => getCheckedState(element) !== undefined,
  choose: (element) =>
    /^(combobox|listbox|radiogroup)$/.test(getRole(element)) ||
    element.matches('[aria-haspopup], fieldset:has(input[type="radio"])'),
};

/**
 * Resolves `element` to the control for `interaction`: a label's field, or the control in a wrapper or web component.
 */
function resolveControl(element: Element, interaction: InteractionKind): Element {
  const supportsInteraction = interactionPredicates[interaction];
  if (!supportsInteraction) return element;
  if (getInputKind(element) === 'rich') {
    const isEditingHost = (candidate: Element): boolean =>
      !(getFlatTreeParent(candidate) as HTMLElement | null)?.isContentEditable;
    return findClosest(element, isEditingHost) ?? element;
  }
  if (supportsInteraction(element)) return element;
  const labelledControl = element.closest('label')?.control ?? element.closest('legend')?.parentElement;
  if (labelledControl && supportsInteraction(labelledControl)) return labelledControl;
  const innerControls = queryAll('input, textarea, select, [contenteditable], [role], [aria-haspopup]', element).filter(
    (candidate) => supportsInteraction(candidate) && isElementVisible(getPointerTarget(candidate)),
  );
  const innerControlSet = new Set(innerControls);
  const outermost = innerControls.filter(
    (candidate) => !findClosest(getFlatTreeParent(candidate), (ancestor) => innerControlSet.has(ancestor)),
  );
  return (outermost.length === 1 ? outermost[0] : findClosestControl(element)) ?? element;
}

/** Whether a click on `hitElement` activates `element`. */
export function isHitOnTarget(hitElement: Element | null, element: Element): boolean {
  const isTargetLabel = (candidate: Element): boolean =>
    candidate.localName === 'label' && (candidate as HTMLLabelElement).control === element;
  return isInclusiveAncestor(element, hitElement) || !!findClosest(hitElement, isTargetLabel);
}

/** Whether `hitElement` is a placeholder or a selected value that a widget renders over its own `field`. */
function isDecoration(hitElement: Element, field: Element): boolean {
  const widget = getFlatTreeParent(getFlatTreeParent(field) ?? field);
  const { backgroundColor, position } = getComputedStyle(hitElement);
  return (
    !!widget &&
    widget !== document.documentElement &&
    widget.clientHeight < 200 &&
    isInclusiveAncestor(widget, hitElement) &&
    position !== 'fixed' &&
    backgroundColor === 'rgba(0, 0, 0, 0)'
  );
}

interface HitTestResult {
  point: Point;
  hitElement: Element;
}

/** Returns a point that hits `element`, otherwise the element that covers it, or undefined if no point is testable. */
function runHitTest(
  element: Element,
  pointerTarget: Element,
  interaction: InteractionKind,
): HitTestResult | Element | undefined {
  const rects = [...pointerTarget.getClientRects()];
  if (!rects.some(({ width, height }) => width && height)) {
    const contentRange = new Range();
    contentRange.selectNodeContents(pointerTarget);
    rects.push(...contentRange.getClientRects());
  }
  const isAcceptedDecoration = (hitElement: Element): boolean =>
    interaction !== 'point' &&
    interaction !== 'toggle' &&
    getInputKind(element) !== 'none' &&
    isDecoration(hitElement, element);
  let coveringElement: Element | undefined;
  let innerControlHit: HitTestResult | undefined;
  for (const { x, y, width, height } of rects.slice(0, 4).map((rect) => intersectBoxes(rect, getViewportBox()))) {
    for (const [xFraction, yFraction] of width > 0 && height > 0 ? hitTestOffsets : []) {
      const point = { x: x + width * xFraction, y: y + height * yFraction };
      const hitElement = findElementAtPoint(point.x, point.y);
      if (!hitElement) continue;
      if (!isHitOnTarget(hitElement, element) && !isAcceptedDecoration(hitElement)) {
        coveringElement ??= hitElement;
        continue;
      }
      // Avoids nested controls: the center of a row may be its Delete button, and that of a label a link.
      const control = findClosestControl(hitElement);
      if (!control || control === element || !isInclusiveAncestor(pointerTarget, control)) return { point, hitElement };
      innerControlHit ??= { point, hitElement };
    }
  }
  return innerControlHit ?? coveringElement;
}

async function findClickPoint(element: Element, interaction: InteractionKind): Promise<HitTestResult> {
  const pointerTarget = getPointerTarget(element);
  let result = runHitTest(element, pointerTarget, interaction);
  // Tries each alignment, since a sticky header or banner covers at most one edge of the viewport.
  for (const block of ['center', 'end', 'start'] as const) {
    if (result && 'point' in result && !(result instanceof Element)) return result;
    const boxBeforeScroll = getElementBox(pointerTarget);
    pointerTarget.scrollIntoView({ block, inline: 'nearest', behavior: 'instant' });
    // Chrome routes input to frames by the last rendered frame, and virtualized lists add rows when it renders.
    if (getElementBox(pointerTarget).y !== boxBeforeScroll.y || window !== top) await waitForNextFrame();
    result = runHitTest(element, pointerTarget, interaction);
  }
  if (!result)
    throw new LanyardError('NOT_ACTIONABLE', `${formatElement(element)} has no size, or cannot be scrolled into view.`);
  if (!(result instanceof Element)) return result;
  if (isInclusiveAncestor(result, pointerTarget))
    throw new LanyardError(
      'NOT_ACTIONABLE',
      `${formatElement(element)} does not receive pointer events, or is clipped.`,
    );
  const isOverlay = (candidate: Element): boolean =>
    /fixed|sticky|absolute/.test(getComputedStyle(candidate).position) &&
    !isInclusiveAncestor(candidate, pointerTarget);
  const overlay = findClosest(result, isOverlay) ?? result;
  throw new LanyardError('COVERED', `${formatElement(element)} is covered by ${formatElement(overlay)}.`, {
    remedy: 'Dismiss that element first.',
  });
}

function isNewTabLink(hitElement: Element): boolean {
  const link = findClosestBySelector(hitElement, 'a[href]') as HTMLAnchorElement | null;
  const target = link?.getAttribute('target') ?? document.querySelector('base')?.target;
  return (
    !!link &&
    target === '_blank' &&
    /^https?:/.test(link.href) &&
    !link.relList.contains('opener') &&
    !link.hasAttribute('download')
  );
}

export async function checkActionability({
  interaction,
  point,
  ...reference
}: PageElementReference & { interaction: InteractionKind; point?: Point }): Promise<{
  actionability: ActionabilityResult;
  element: Element;
  hitElement: Element;
}> {
  const element = point ? resolveElement(reference) : resolveControl(resolveElement(reference), interaction);
  if (!isElementVisible(getPointerTarget(element)))
    throw new LanyardError('NOT_ACTIONABLE', `${formatElement(element)} is hidden.`, { remedy: 'Reveal it first.' });
  if (interaction !== 'hover' && isDisabled(findClosestControl(element) ?? element)) {
    const inertAncestor = findClosestBySelector(element, '[inert]');
    throw new LanyardError(
      inertAncestor ? 'COVERED' : 'NOT_ACTIONABLE',
      `${formatElement(element)} is ${inertAncestor ? 'inert, as behind a dialog' : 'disabled'}.`,
    );
  }
  if (isAnimating(element))
    throw new LanyardError('NOT_ACTIONABLE', `${formatElement(element)} is still animating.`, { reason: 'unstable' });
  const hitTest = point
    ? { point, hitElement: findElementAtPoint(point.x, point.y) ?? element }
    : await findClickPoint(element, interaction);
  // Checks the fingerprint again, because scrolling may have recycled the row of a virtualized list.
  resolveElement(reference);
  const isPointerInteraction = interaction === 'point' || interaction === 'hover';
  const eventTarget =
    isPointerInteraction && isInclusiveAncestor(element, hitTest.hitElement) ? hitTest.hitElement : element;
  if (interaction === 'edit' && element.matches('input[readonly], textarea[readonly], [aria-readonly="true"]')) {
    throw new LanyardError('NOT_ACTIONABLE', `${formatElement(element)} is read-only.`, {
      remedy: 'If it opens a picker, click it.',
    });
  }
  return {
    element,
    hitElement: hitTest.hitElement,
    actionability: {
      item: toOutlineElement(element),
      descriptor:
        interaction === 'edit' ? computeTextInputDescriptor(eventTarget) : computeControlDescriptor(eventTarget),
      inputKind: getInputKind(element),
      point: hitTest.point,
      checked: isControl(element) ? getCheckedState(element) : undefined,
      opensNewTab: isNewTabLink(hitTest.hitElement),
      isOverCanvas: hitTest.hitElement.localName === 'canvas',
      isOverFrame: isFrame(hitTest.hitElement),
    },
  };
}
