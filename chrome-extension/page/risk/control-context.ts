/** Reads the context of a control. Every traversal is bounded, so its cost is independent of the page size. */
import type { ContextDescriptor } from '../../../src/protocol/messages/control-descriptor.ts';
import { forEachChild, isElement, isText, getFlatTreeParent, collapseWhitespace } from '../dom/flat-tree.ts';
import { tokenizeIdentifier } from '../dom/identifiers.ts';
import { computeAuthorName, computeVisibleText } from '../aria/accessible-name.ts';

const maxNearbyCount = 150;
const maxTextLength = 800;
const leafTags = new Set(['select', 'svg', 'textarea', 'button', 'script', 'style']);
const headingSelector = 'h1, h2, h3, h4, h5, h6, legend, [role="heading"]';
const skippedSelector = 'button, select, textarea, script, style, nav, [role="button"], [contenteditable], [hidden]';
const inlineTags = new Set(['a', 'b', 'code', 'em', 'i', 'span', 'strong']);

/** Returns `element` and up to `maxDepth` ancestors, nearest first. */
export function getAncestorChain(element: Element, maxDepth: number): Element[] {
  const ancestors = [element];
  let parent = getFlatTreeParent(element);
  while (parent && parent.localName !== 'html' && ancestors.length <= maxDepth) {
    ancestors.push(parent);
    parent = getFlatTreeParent(parent);
  }
  return ancestors;
}

/** Returns the first `maxNearbyCount` descendants of `scope`, in document order. */
export function collectDescendants(scope: Element): Element[] {
  const descendants: Element[] = [];
  const visitNode = (node: Node) => {
    if (descendants.length >= maxNearbyCount || !isElement(node)) return;
    descendants.push(node);
    if (!leafTags.has(node.localName) && !node.hasAttribute('contenteditable')) forEachChild(node, visitNode);
  };
  forEachChild(scope, visitNode);
  return descendants;
}

/**
 * Returns the elements that satisfy `predicate` in the nearest ancestor that contains any. The search stops at an
 * ancestor with `maxNearbyCount` descendants, which is too large to indicate a relation.
 */
export function findNearestMatches(element: Element, predicate: (candidate: Element) => boolean): Element[] {
  for (const ancestor of getAncestorChain(element, 6).slice(1)) {
    const descendants = collectDescendants(ancestor);
    if (descendants.length >= maxNearbyCount) break;
    const matches = descendants.filter((candidate) => candidate !== element && predicate(candidate));
    if (matches.length > 0 || ancestor.matches('form, dialog, tr, [role$="dialog"], [role="row"]')) return matches;
  }
  return [];
}

export function findEnclosingDialog(element: Element): Element | undefined {
  const ancestors = getAncestorChain(element, 20).filter((ancestor) => ancestor.localName !== 'body');
  return (
    ancestors.find((ancestor) => ancestor.matches('dialog, [role$="dialog"], [aria-modal="true"]')) ??
    ancestors
      .slice(1, 7)
      .findLast((ancestor) => /modal|dialog|popconfirm|popup|message-?box/i.test(getIdentifiers(ancestor)))
  );
}

function getIdentifiers(element: Element): string {
  const attributes = ['class', 'id', 'name', 'data-testid', 'aria-label'].map(
    (name) => element.getAttribute(name) ?? '',
  );
  return `${element.localName} ${attributes.join(' ').slice(0, 300)}`;
}

export function getAncestorIdentifiers(element: Element): string {
  const ancestors = getAncestorChain(element, 3).filter((ancestor) => ancestor.localName !== 'body');
  return tokenizeIdentifier(ancestors.map(getIdentifiers).join(' '));
}

export function getSiblingItemNames(control: Element): string[] | undefined {
  const container = getAncestorChain(control, 4).find((ancestor) =>
    ancestor.matches('menu, [role="menu"], [role="toolbar"]'),
  );
  if (!container) return undefined;
  const items = collectDescendants(container).filter(
    (item) => item !== control && item.matches('button, [role^="menuitem"]'),
  );
  return items.slice(0, 20).map((item) => computeAuthorName(item) || computeVisibleText(item));
}

export function computeContextDescriptor(control: Element, dialog: Element | undefined): ContextDescriptor {
  if (dialog) {
    const heading = collectDescendants(dialog).find((element) =>
      element.matches(`${headingSelector}, [class*="title" i]`),
    );
    return {
      isDialog: true,
      title: heading ? computeVisibleText(heading) : computeAuthorName(dialog),
      text: extractText([dialog]),
    };
  }
  const precedingElements = collectPrecedingElements(control);
  const title = precedingElements[0]?.matches(headingSelector) ? computeVisibleText(precedingElements[0]) : '';
  return { isDialog: false, title, text: extractText(precedingElements) };
}

/** Returns the elements before `control`, back to its heading or to a container with its own controls. */
function collectPrecedingElements(control: Element): Element[] {
  const precedingElements: Element[] = [];
  for (const ancestor of getAncestorChain(control, 5)) {
    for (let element = ancestor.previousElementSibling; element; element = element.previousElementSibling) {
      const heading = [element, element.firstElementChild].find((candidate) => candidate?.matches(headingSelector));
      if (precedingElements.length >= 12 || element.matches('section, article, form, tr, li, nav'))
        return precedingElements;
      if (heading)
        return heading === element ? [heading, ...precedingElements] : [heading, element, ...precedingElements];
      precedingElements.unshift(element);
    }
  }
  return precedingElements;
}

function extractText(elements: Element[]): string {
  let text = '';
  let remainingCount = maxNearbyCount;
  const visitNode = (node: Node) => {
    if (remainingCount <= 0 || text.length >= maxTextLength) return;
    if (isText(node)) text += node.data.slice(0, maxTextLength).replace(/\s+/g, ' ');
    if (!isElement(node) || node.matches(skippedSelector)) return;
    remainingCount--;
    const separator = inlineTags.has(node.localName) ? '' : '\n';
    text += separator;
    forEachChild(node, visitNode);
    text += separator;
  };
  elements.forEach(visitNode);
  return text.split('\n').map(collapseWhitespace).filter(Boolean).join('\n');
}
