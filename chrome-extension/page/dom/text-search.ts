import { escapeRegex } from '../../../src/text/regex.ts';
import { getShadowRoot } from './flat-tree.ts';
import { getAllRoots } from './shadow-roots.ts';
import { isElementVisible } from './visibility.ts';

const skippedTagPattern = /^(script|style|noscript|template|head|textarea|option)$/;

/** Returns a pattern that matches `text`, ignoring case and whitespace. */
export function createTextPattern(text: string): RegExp {
  const tokens = text
    .normalize()
    .trim()
    .split(/\s+/)
    .map((token) => escapeRegex(token).replace(/['’]/g, "['’]"));
  return new RegExp(tokens.join('\\s*'), 'iu');
}

/** Returns the innermost elements whose text matches `pattern`. */
export function findElementsWithText(pattern: RegExp): Element[] {
  const elements: Element[] = [];
  const hasMatchingText = (element: Element): boolean => pattern.test(element.textContent);
  const stack = getAllRoots().flatMap<Element | ShadowRoot>((root) =>
    root instanceof Document ? (root.body ?? []) : root,
  );
  for (let parent = stack.pop(); parent; parent = stack.pop()) {
    let hasChildMatch = false;
    for (let child = parent.lastElementChild; child; child = child.previousElementSibling) {
      if (!hasMatchingText(child)) continue;
      hasChildMatch = true;
      if (!skippedTagPattern.test(child.localName)) stack.push(child);
    }
    const hasTextNodeMatch = (): boolean =>
      [...parent.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && pattern.test(node.nodeValue ?? ''));
    if (hasChildMatch ? hasTextNodeMatch() : pattern.test(parent.textContent))
      elements.push(parent instanceof ShadowRoot ? parent.host : parent);
  }
  return elements;
}

/** Whether `pattern` matches the visible text of `element`, rather than only a hidden descendant. */
export function hasVisibleText(element: Element, pattern: RegExp): boolean {
  if (!isElementVisible(element)) return false;
  if (element.localName === 'details' && !element.hasAttribute('open')) return false;
  return (
    !(element instanceof HTMLElement) ||
    !!getShadowRoot(element) ||
    !element.firstElementChild ||
    pattern.test(element.innerText)
  );
}
