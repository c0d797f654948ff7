/** Traversal of the flat tree: the DOM as rendered, through shadow roots and slots. */

const shadowHostTags = new Set(
  'article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span'.split(' '),
);

export function isElement(node: Node): node is Element {
  return node.nodeType === Node.ELEMENT_NODE;
}

export function isText(node: Node): node is Text {
  return node.nodeType === Node.TEXT_NODE;
}

export function getShadowRoot(element: Element): ShadowRoot | null {
  const tag = element.localName;
  if (!shadowHostTags.has(tag) && !tag.includes('-')) return null;
  return element instanceof HTMLElement ? chrome.dom.openOrClosedShadowRoot(element) : null;
}

export function forEachChild(element: Element, callback: (child: Node) => void): void {
  const assignedNodes = element.localName === 'slot' ? (element as HTMLSlotElement).assignedNodes?.() : undefined;
  if (assignedNodes?.length) return assignedNodes.forEach((child) => callback(child));
  for (let child = (getShadowRoot(element) ?? element).firstChild; child; child = child.nextSibling) callback(child);
}

export function getFlatTreeParent(node: Node): Element | null {
  const parent = node.parentNode;
  if (!parent || !isElement(parent)) return parent instanceof ShadowRoot ? parent.host : null;
  const root = getShadowRoot(parent);
  if (!root) return parent;
  // `assignedSlot` is null when the slot is in a closed root.
  const slot = root.mode === 'open' ? (node as Element).assignedSlot : findAssignedSlot(root, node);
  return slot ?? parent;
}

function findAssignedSlot(root: ShadowRoot, node: Node): HTMLSlotElement | undefined {
  return [...root.querySelectorAll('slot')].find((slot) => slot.assignedNodes().includes(node));
}

export function findClosest(start: Element | null, predicate: (element: Element) => boolean): Element | null {
  let element = start;
  while (element && !predicate(element)) element = getFlatTreeParent(element);
  return element;
}

export function isInclusiveAncestor(ancestor: Element, element: Element | null): boolean {
  return findClosest(element, (candidate) => candidate === ancestor) !== null;
}

export function collapseWhitespace(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Like `Element.closest`, but crosses shadow hosts. Much faster than `findClosest`, but ignores slots. */
export function findClosestBySelector(element: Element, selector: string): Element | null {
  const match = element.closest(selector);
  const root = match ? undefined : element.getRootNode();
  return root instanceof ShadowRoot ? findClosestBySelector(root.host, selector) : match;
}

export function findElementAtPoint(x: number, y: number): Element | null {
  let element = document.elementFromPoint(x, y);
  for (;;) {
    const innerElement = element && getShadowRoot(element)?.elementFromPoint(x, y);
    if (!innerElement || innerElement === element || innerElement.getRootNode() === element?.getRootNode()) break;
    element = innerElement;
  }
  return element && (findSlotAtPoint(element, x, y) ?? element);
}

/** For slotted text, `elementFromPoint` returns the host, although the text is rendered in the shadow root. */
function findSlotAtPoint(host: Element, x: number, y: number): Element | undefined {
  const root = getShadowRoot(host);
  return root?.elementsFromPoint(x, y).find((element) => element.getRootNode() === root);
}

export function getActiveElement(): Element | null {
  let element = document.activeElement;
  for (let innerElement = element; innerElement; innerElement = getShadowRoot(innerElement)?.activeElement ?? null)
    element = innerElement;
  return element;
}

export function getRootElement(): Element {
  return document.body ?? document.documentElement ?? document.createElement('body');
}
