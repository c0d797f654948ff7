import { isElement, getFlatTreeParent } from './flat-tree.ts';

/** `descendants-only`: the element itself is invisible, but has visible descendants. */
export type ElementVisibility = 'visible' | 'descendants-only' | 'hidden';

export const controlSelector =
  'a[href], button, input, select, textarea, summary, [contenteditable], [role]:not([role="presentation"], [role="none"], [role="img"])';

const strictVisibilityOptions = { visibilityProperty: true, opacityProperty: true };
const collapsibleTags = new Set(['div', 'ul', 'ol', 'section', 'nav', 'aside', 'form', 'dd', 'p']);

/** Computes the visibility of `element` alone, assuming that its ancestors are visible. */
export function computeVisibility(element: Element): ElementVisibility {
  if (element.checkVisibility(strictVisibilityOptions)) return isCollapsed(element) ? 'hidden' : 'visible';
  const style = getComputedStyle(element);
  if (style.display === 'contents') return style.visibility === 'visible' ? 'visible' : 'descendants-only';
  if (!element.checkVisibility()) return 'hidden';
  if (style.visibility !== 'visible') {
    const hasVisibleDescendant = [...element.querySelectorAll('*')].some((descendant) =>
      descendant.checkVisibility(strictVisibilityOptions),
    );
    return hasVisibleDescendant ? 'descendants-only' : 'hidden';
  }
  return style.opacity === '0' && isFadedOut(element, style) ? 'hidden' : 'visible';
}

/** Whether `element` has zero height and clips its content, like a closed accordion panel. */
function isCollapsed(element: Element): boolean {
  if (!collapsibleTags.has(element.localName) || element.clientHeight > 0 || !element.firstChild) return false;
  const { overflowY, display } = getComputedStyle(element);
  if (overflowY === 'visible' || display === 'inline') return false;
  // Children with `position: fixed` are not clipped.
  return ![...element.childNodes].some((child) => isElement(child) && getComputedStyle(child).position === 'fixed');
}

/**
 * Whether an element with `opacity: 0` counts as hidden. Transparent controls still receive input (styled checkboxes,
 * buttons revealed on hover), and text outside the viewport may fade in on scroll.
 */
function isFadedOut(element: Element, style: CSSStyleDeclaration): boolean {
  if (element.localName === 'input') return false;
  if (style.pointerEvents === 'none') return true;
  const interactiveSelector = 'a[href], button, input, select, textarea, [role="button"]';
  if (element.matches(interactiveSelector) || element.querySelector(interactiveSelector)) return false;
  const { top, bottom } = element.getBoundingClientRect();
  return (
    style.position === 'fixed' ||
    style.position === 'absolute' ||
    style.transform === 'none' ||
    (bottom > 0 && top < innerHeight)
  );
}

export function isElementVisible(element: Element): boolean {
  if (!element.isConnected || computeVisibility(element) !== 'visible') return false;
  for (let ancestor = getFlatTreeParent(element); ancestor; ancestor = getFlatTreeParent(ancestor))
    if (computeVisibility(ancestor) === 'hidden') return false;
  return true;
}

/** Returns the visible modal dialog that blocks the rest of the document, if any. */
export function findModalDialog(): Element | undefined {
  const openDialogs = [...document.querySelectorAll(':modal, [aria-modal="true"]')].filter(isElementVisible);
  return openDialogs.findLast((dialog) => dialog.contains(document.activeElement)) ?? openDialogs.at(-1);
}
