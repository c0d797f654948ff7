import { forEachChild, isElement, isText } from '../dom/flat-tree.ts';
import { getCheckedState, getControlValue } from '../aria/outline-element.ts';
import { detectSecretKind } from '../risk/secret-fields.ts';
import { type ElementVisibility, computeVisibility } from '../dom/visibility.ts';

const skippedTags = new Set('script style template noscript datalist video audio'.split(' '));

/** Calls `onText` or `onElement` for each visible flat-tree child of `parent`. */
export function visitVisibleChildren(
  parent: Element,
  visibility: ElementVisibility,
  onText: (text: string) => void,
  onElement: (element: Element, visibility: ElementVisibility) => void,
): void {
  const isTextHidden =
    visibility === 'descendants-only' || (parent.localName === 'details' && !parent.hasAttribute('open'));
  forEachChild(parent, (child) => {
    if (isText(child) && !isTextHidden) return onText(child.data);
    if (!isElement(child) || skippedTags.has(child.localName)) return;
    // MathML keeps a formula's source in elements that are not rendered.
    const childVisibility = parent instanceof MathMLElement ? 'visible' : computeVisibility(child);
    if (childVisibility !== 'hidden') onElement(child, childVisibility);
  });
}

export function isToggle(element: Element): boolean {
  return element.localName === 'input' && getCheckedState(element) !== undefined;
}

/** Returns the displayed text of a form field, or undefined for any other element. */
export function getFieldText(element: Element): string | undefined {
  const isField = /^(input|textarea|select)$/.test(element.localName);
  if (!isField && !element.hasAttribute('contenteditable')) return undefined;
  if (detectSecretKind(element)) return getControlValue(element) && '[redacted]';
  if (isToggle(element)) return getCheckedState(element) ? '[x]' : '[ ]';
  return isField ? getControlValue(element) : undefined;
}

/** Returns the whitespace that separates an element with this `display` from the adjacent text. */
export function getTextSeparator({ display }: CSSStyleDeclaration): '' | ' ' | '\t' | '\n' {
  if (display === 'inline' || display === 'contents' || /^(ruby|math)/.test(display)) return '';
  if (display === 'table-cell') return '\t';
  return display.startsWith('inline') ? ' ' : '\n';
}

export function isWhitespacePreserved(style: CSSStyleDeclaration): boolean {
  return style.getPropertyValue('white-space-collapse') !== 'collapse';
}
