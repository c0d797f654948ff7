import { truncateText } from '../../../src/text/truncate.ts';
import type { PageChanges, OutlineNode, RemovedNode } from '../../../src/protocol/messages/outline.ts';
import {
  findClosest,
  findClosestBySelector,
  isElement,
  isText,
  getFlatTreeParent,
  collapseWhitespace,
} from '../dom/flat-tree.ts';
import { findClosestControl, formatElementWithTag, isControl, toOutlineElement } from '../aria/outline-element.ts';
import type { ElementMutations } from './mutation-recorder.ts';
import { getRole } from '../aria/roles.ts';
import type { DomStateSnapshot } from './dom-state-snapshot.ts';
import { controlSelector, isElementVisible } from '../dom/visibility.ts';
import type { OutlineWalker } from '../reading/outline-walker.ts';

const significantAttributePattern =
  /^(aria-(?!hidden|describedby|controls|owns|activedescendant|live)|(disabled|readonly|open|title|alt|placeholder|type|src|value)$)/;
const maxElementCount = 1500;
const maxChangedElementCount = 300;
const maxSelfUpdatingCount = 20;
/** The maximum text length of a changed block that is reported in full. */
const maxSmallBlockLength = 300;

type DetectedChanges = Pick<
  PageChanges,
  'added' | 'modified' | 'removed' | 'transient' | 'restyled' | 'selfUpdating' | 'needsFullSnapshot'
>;

export function createEmptyChanges(): DetectedChanges {
  return {
    added: [],
    modified: [],
    removed: [],
    transient: [],
    restyled: [],
    selfUpdating: [],
    needsFullSnapshot: false,
  };
}

function hasNewContent({ added, texts }: ElementMutations): boolean {
  return added.length > 0 || texts.size > 0;
}

function joinNodeText(nodes: Node[]): string {
  return collapseWhitespace(nodes.map((node) => node.textContent).join(' '));
}

/** Describes a removed or hidden `node` from its markup, since it no longer has a layout. */
function describeRemovedNode(node: Node, previouslyHidden: Set<Element>): RemovedNode {
  if (!isElement(node)) return { role: '', text: isText(node) ? truncateText(collapseWhitespace(node.data), 80) : '' };
  const isIgnored = (element: Element): boolean =>
    previouslyHidden.has(element) || element.matches('script, style, template, link, meta, textarea');
  if (isIgnored(node)) return { role: '', text: '' };
  const textSegments: string[] = [];
  const filterNode = (descendant: Node): number =>
    isElement(descendant) && isIgnored(descendant) ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT;
  const walker = document.createTreeWalker(node, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT, filterNode);
  while (textSegments.length < 30 && walker.nextNode())
    if (walker.currentNode.nodeValue?.trim() && isText(walker.currentNode)) textSegments.push(walker.currentNode.data);
  const text = truncateText(node.getAttribute('aria-label') ?? collapseWhitespace(textSegments.join(' ')), 80);
  const role = getRole(node).replace(/^(paragraph|listitem|list|group|rowgroup)$/, '');
  return { role: text || isControl(node) || role === 'iframe' ? role : '', text };
}

function hasRoleOrText({ role, text }: RemovedNode): boolean {
  return !!(role || text);
}

/** Returns the control, row or line that provides the context for a text change in `element`. */
function findEnclosingLine(element: Element): Element {
  const control = findClosestControl(element);
  const row = findClosestBySelector(element, 'tr, [role="row"]');
  const block = findClosest(element, (candidate) => !/^(inline|contents)/.test(getComputedStyle(candidate).display));
  const isSmall = (candidate: Element | null): boolean =>
    !!candidate &&
    candidate !== document.body &&
    candidate.textContent.length <= maxSmallBlockLength &&
    candidate.querySelectorAll(controlSelector).length <= 4;
  const isLine = block && !block.querySelector('div, p, li, table, form, input, button, select');
  return control ?? [row, isLine ? block : null].find(isSmall) ?? element;
}

function sortInDocumentOrder(elements: Iterable<Element>): Element[] {
  return [...elements].sort((a, b) => (a.compareDocumentPosition(b) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
}

function hasAncestorInSet(element: Element, ancestors: Set<Element>): boolean {
  return !!findClosest(getFlatTreeParent(element), (ancestor) => ancestors.has(ancestor));
}

/** Computes the visible changes of an action from its mutations and the snapshots before and after it. */
export class ChangeDetector {
  private readonly added = new Set<Element>();
  /** Elements whose entire subtree is reported. */
  private readonly rewritten = new Set<Element>();
  /** Elements in which only the state or the direct text changed. The value is the new text, if any. */
  private readonly modified = new Map<Element, string | undefined>();
  private readonly selfUpdating = new Set<Element>();
  private readonly changes = createEmptyChanges();

  constructor(
    private readonly before: DomStateSnapshot,
    private readonly after: DomStateSnapshot,
    private readonly walker: OutlineWalker,
  ) {}

  detectChanges(
    mutationsByElement: Map<Element, ElementMutations>,
    isSelfUpdating: (element: Element) => boolean,
  ): DetectedChanges {
    const { before, after, changes } = this;
    const isNoise = (element: Element): boolean =>
      isSelfUpdating(element) && !mutationsByElement.get(element)?.isCausedByInput;
    const insertedElements = new Set([...mutationsByElement.values()].flatMap(({ added }) => added).filter(isElement));
    const relevantMutations = [...mutationsByElement].filter(
      ([element]) => element.isConnected && !element.closest('head, script, style'),
    );
    const contentChanges = relevantMutations.filter(
      ([element, mutations]) => !isNoise(element) && hasNewContent(mutations),
    );
    if (contentChanges.length > maxChangedElementCount) return { ...changes, needsFullSnapshot: true };

    for (const [element, mutations] of relevantMutations) {
      if (!isNoise(element)) this.processMutations(element, mutations);
      else if (mutations.hasUnknownCause && this.selfUpdating.size < maxSelfUpdatingCount && hasNewContent(mutations))
        this.selfUpdating.add(element);
    }
    const isNoiseOrChildOfNoise = (element: Element): boolean =>
      isNoise(element) || isNoise(getFlatTreeParent(element) ?? element);
    const revealedElements = new Set(
      [...before.hidden].filter((element) => !after.hidden.has(element) && !isNoiseOrChildOfNoise(element)),
    );
    for (const element of revealedElements) this.added.add(element);
    for (const element of after.hidden) {
      if (
        before.hidden.has(element) ||
        insertedElements.has(element) ||
        isNoiseOrChildOfNoise(element) ||
        hasAncestorInSet(element, insertedElements) ||
        hasAncestorInSet(element, revealedElements)
      )
        continue;
      changes.removed.push(describeRemovedNode(element, before.hidden));
    }
    for (const [field, state] of after.fields)
      if (before.fields.has(field) && before.fields.get(field) !== state) this.modified.set(field, undefined);
    return this.buildChanges();
  }

  private processMutations(element: Element, { added, removed, attributes, texts }: ElementMutations): void {
    const { changes, before } = this;
    for (const [name, previous] of attributes) {
      if (element.getAttribute(name) === previous) continue;
      const stateOwner = name === 'open' ? element.querySelector(':scope > summary') : element;
      // Fields are compared by their `value` property, which frameworks mirror into the `value` attribute.
      const isFieldValue = name === 'value' && before.fields.has(element);
      if (stateOwner && significantAttributePattern.test(name) && getRole(stateOwner) && !isFieldValue)
        this.modified.set(stateOwner, undefined);
      if ((name === 'class' || name === 'style') && changes.restyled.length < 3 && isElementVisible(element))
        changes.restyled.push(formatStyleChange(element, name, previous));
    }
    if (!added.length && !removed.length && !texts.size) return;

    const [addedNodes, removedNodes] = [new Set(added), new Set(removed)];
    const attachedNodes = [...addedNodes].filter((node) => node.isConnected);
    const detachedNodes = [...removedNodes].filter((node) => !node.isConnected && !addedNodes.has(node));
    const transientNodes = [...addedNodes].filter(
      (node) =>
        !node.isConnected &&
        isElement(node) &&
        (node.matches('[role="alert"], [role="status"]') || element.closest('[aria-live]')),
    );
    changes.transient.push(...transientNodes.map((node) => describeRemovedNode(node, before.hidden)));
    if (!isElementVisible(element)) return;

    const [newText, oldText] = [joinNodeText(attachedNodes.filter(isText)), joinNodeText(detachedNodes.filter(isText))];
    const editedTextNodes = [...texts].filter(([node, previous]) => node.nodeValue !== previous);
    const hasTextChanged = newText !== oldText || editedTextNodes.length > 0;
    const currentText = joinNodeText([...attachedNodes.filter(isText), ...editedTextNodes.map(([node]) => node)]);
    if (hasTextChanged && currentText) this.recordTextChange(element, currentText);
    else if (hasTextChanged) {
      const removedText = oldText || collapseWhitespace(editedTextNodes.map(([, previous]) => previous).join(' '));
      changes.removed.push({ role: '', text: truncateText(removedText, 80) });
    }

    const hasMovedNodes = attachedNodes.some((node) => removedNodes.has(node));
    if (hasMovedNodes && element.textContent.length <= maxSmallBlockLength * 3) this.rewritten.add(element);
    // An identical re-rendered subtree is not reported, unless it contains controls, whose refs are now stale.
    const unmatchedNodes = detachedNodes.length <= 200 ? [...detachedNodes] : [];
    const rerenderedNodes = new Set<Node>();
    for (const node of attachedNodes.filter(isElement)) {
      const equalIndex = unmatchedNodes.findIndex((previous) => previous.isEqualNode(node));
      const [equalNode] = equalIndex < 0 ? [] : unmatchedNodes.splice(equalIndex, 1);
      if (equalNode) rerenderedNodes.add(equalNode);
      if (equalNode && !node.matches(controlSelector) && !node.querySelector(controlSelector)) continue;
      if (findClosestControl(element)) this.recordTextChange(element, '');
      else this.added.add(node);
    }
    if (!findClosestControl(element))
      for (const node of detachedNodes)
        if (isElement(node) && !rerenderedNodes.has(node))
          changes.removed.push(describeRemovedNode(node, before.hidden));
  }

  private recordTextChange(element: Element, text: string): void {
    const line = findEnclosingLine(element);
    if (line !== element || isControl(line) || line.querySelectorAll('*').length <= 20) this.rewritten.add(line);
    else this.modified.set(element, text);
  }

  private buildChanges(): DetectedChanges {
    const { changes, walker } = this;
    const subtreeRoots = new Set([...this.added, ...this.rewritten]);
    const filterOutermost = (elements: Iterable<Element>): Element[] =>
      [...elements].filter((element) => !hasAncestorInSet(element, subtreeRoots) && isElementVisible(element));
    const elementCount = [...subtreeRoots].reduce(
      (sum, element) => sum + 1 + (sum > maxElementCount ? 0 : element.getElementsByTagName('*').length),
      0,
    );
    if (elementCount > maxElementCount || this.modified.size > maxChangedElementCount)
      return { ...changes, needsFullSnapshot: true };

    const readSingleNode = (element: Element): OutlineNode => this.modified.get(element) ?? toOutlineElement(element);
    const modifiedElements = [...this.modified.keys()].filter(
      (element) =>
        !subtreeRoots.has(element) &&
        !hasAncestorInSet(element, subtreeRoots) &&
        (isElementVisible(element) || element.matches('[type="checkbox"], [type="radio"]')),
    );
    const rewritten = filterOutermost(this.rewritten).filter((element) => !this.added.has(element));
    return {
      ...changes,
      added: sortInDocumentOrder(filterOutermost(this.added)).flatMap((element) => walker.readElement(element)),
      modified: sortInDocumentOrder([...rewritten, ...modifiedElements]).flatMap((element) =>
        subtreeRoots.has(element) ? walker.readElement(element) : readSingleNode(element),
      ),
      removed: changes.removed.filter(hasRoleOrText),
      transient: changes.transient.filter(hasRoleOrText),
      selfUpdating: filterOutermost(this.selfUpdating).flatMap((element) =>
        element.textContent.length <= maxSmallBlockLength * 5 ? walker.readElement(element) : [],
      ),
    };
  }
}

function formatStyleChange(element: Element, name: string, previous: string | null): string {
  const splitTokens = (value: string | null): string[] =>
    (value ?? '').split(name === 'class' ? /\s+/ : /;\s*/).filter(Boolean);
  const [oldTokens, newTokens] = [splitTokens(previous), splitTokens(element.getAttribute(name))];
  const difference = [
    ...newTokens.filter((token) => !oldTokens.includes(token)).map((token) => `+${token}`),
    ...oldTokens.filter((token) => !newTokens.includes(token)).map((token) => `-${token}`),
  ];
  return `${formatElementWithTag(element)} ${name} ${truncateText(collapseWhitespace(difference.join(' ')), 80)}`;
}
