import type { PageInspectionApi, LocatorDescriptor } from '../../../src/protocol/messages/page-inspection.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { findClosestBySelector, collapseWhitespace } from '../dom/flat-tree.ts';
import { requireElement } from '../dom/element-ids.ts';
import { findClosestControl } from '../aria/outline-element.ts';
import { getLabels } from '../aria/labels.ts';
import { getRowTextSegments } from '../aria/fingerprint.ts';
import { computeAccessibleName } from '../aria/accessible-name.ts';
import { getRole } from '../aria/roles.ts';
import { getAllRoots, type TreeRoot } from '../dom/shadow-roots.ts';

const maxNameLength = 100;
const maxScannedRowCount = 300;
const fieldSelector = 'input, textarea, select';
const tagsByRole: Record<string, string> = { button: 'button, input', link: 'a, area', option: 'option', img: 'img' };
/** Elements to which Playwright assigns no role, or a different role than `getRole`. */
const roleMismatchSelector = `summary, [contenteditable]:not([role]), input:is([type="password"], [type="file"], [type="color"],
  [type^="date"], [type="time"], [type="month"], [type="week"])`;
const rowSelector =
  'tr, li, article, fieldset, dialog, form, section, [role="row"], [role="listitem"], [role="dialog"]';

/** Returns the roots that Playwright searches, plus the closed roots that the exported test opens for `element`. */
function getSearchRoots(element?: Element): TreeRoot[] {
  const ancestorRoots = new Set<Node>();
  for (let root = element?.getRootNode(); root instanceof ShadowRoot; root = root.host.getRootNode())
    ancestorRoots.add(root);
  const isSearched = (root: Node): boolean =>
    !(root instanceof ShadowRoot) ||
    ((root.mode === 'open' || ancestorRoots.has(root)) && isSearched(root.host.getRootNode()));
  return getAllRoots().filter(isSearched);
}

function isInClosedRoot(element: Element): boolean {
  const root = element.getRootNode();
  return root instanceof ShadowRoot && (root.mode === 'closed' || isInClosedRoot(root.host));
}

function getNormalizedText(node: Node): string {
  return collapseWhitespace(node.textContent ?? '');
}

/** Computes the accessible name only if the text content is inconclusive, since a page may have thousands of links. */
function hasRoleAndName(candidate: Element, role: string, name: string): boolean {
  const text = getNormalizedText(candidate);
  if (text && candidate.matches('a, button') && !candidate.matches('[aria-label], [aria-labelledby], [role]')) {
    if (!candidate.firstElementChild) return text === name && getRole(candidate) === role;
    if (!name.includes(text.slice(0, 1))) return false;
  }
  return getRole(candidate) === role && computeAccessibleName(candidate, role) === name;
}

function getLabelText(element: Element): string {
  const [label] = element.matches(fieldSelector) ? getLabels(element) : [];
  return element.getAttribute('aria-label') ?? (label ? getNormalizedText(label) : '');
}

function computeCssSelector(element: Element): string {
  const id = element.getAttribute('id');
  // Excludes numbered ids, which frameworks regenerate on every page load.
  if (id && /^[a-z][a-z_-]*\d?$/i.test(id)) return `#${id}`;
  const tag = CSS.escape(element.localName);
  const attributeName = ['name', 'title', 'placeholder', 'type'].find((name) => element.getAttribute(name));
  if (attributeName)
    return `${tag}[${attributeName}="${element.getAttribute(attributeName)?.replace(/["\\\n]/g, CSS.escape)}"]`;
  const className = [...element.classList].find((name) => /^[a-z][a-z_-]*$/i.test(name));
  return className ? `${tag}.${className}` : tag;
}

interface LocatorStrategy {
  by: LocatorDescriptor['by'];
  /** Selects a superset of the locator's matches, which `isMatch` then filters. */
  selector: string;
  isMatch(candidate: Element): boolean;
}

/** Returns the most readable locator strategy that applies to `element`. */
function chooseStrategy(element: Element): LocatorStrategy {
  const isUsable = (text: string): boolean => !!text && text.length <= maxNameLength;
  const role = element.matches(`iframe, frame, ${roleMismatchSelector}`) ? '' : getRole(element);
  const name = role && computeAccessibleName(element, role);
  if (isUsable(name)) {
    const tags = tagsByRole[role] ?? (element.matches(fieldSelector) ? fieldSelector : CSS.escape(element.localName));
    const isMatch = (candidate: Element): boolean =>
      hasRoleAndName(candidate, role, name) &&
      candidate.checkVisibility({ visibilityProperty: true }) &&
      !candidate.closest('[aria-hidden="true"]');
    return { by: { role, name }, selector: `${tags}, [role]`, isMatch };
  }
  const label = element.matches('iframe, frame') ? '' : getLabelText(element);
  if (isUsable(label))
    return {
      by: { label },
      selector: `${fieldSelector}, [aria-label]`,
      isMatch: (candidate) => getLabelText(candidate) === label,
    };
  const testId = element.getAttribute('data-testid');
  if (testId) return { by: { testId }, selector: `[data-testid="${CSS.escape(testId)}"]`, isMatch: () => true };
  const isLeaf = !element.firstElementChild && !element.matches(`${fieldSelector}, iframe, [contenteditable]`);
  const text = isLeaf ? getNormalizedText(element) : '';
  if (isUsable(text))
    return {
      by: { text },
      selector: '*',
      isMatch: (candidate) => !candidate.firstElementChild && getNormalizedText(candidate) === text,
    };
  const css = computeCssSelector(element);
  return { by: { css }, selector: css, isMatch: () => true };
}

/** Returns the row of `element` with a text that no other row has, unless the row contains a duplicate match. */
function findUniqueRow(
  element: Element,
  roots: TreeRoot[],
  hasDuplicateInRow: (row: Element) => boolean,
): LocatorDescriptor['within'] {
  const row = findClosestBySelector(element, rowSelector);
  if (!row || hasDuplicateInRow(row)) return undefined;
  const selector = row.matches('[role]') ? `[role="${CSS.escape(row.getAttribute('role') ?? '')}"]` : row.localName;
  const allRows = roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  if (row.parentElement?.closest(selector)) return undefined;
  // Searching the whole page's text is stricter, but much faster than reading thousands of rows.
  const contents = getLowerCaseTexts(allRows.length > maxScannedRowCount ? roots : allRows).join(' ');
  const text = getRowTextSegments(row).find((segment) => contents.split(segment.toLowerCase(), 3).length === 2);
  return text ? { selector, text } : undefined;
}

function getLowerCaseTexts(nodes: Node[]): string[] {
  return nodes.map((node) => getNormalizedText(node === document ? (document.body ?? node) : node).toLowerCase());
}

export function computeLocator({ id, point }: RpcParams<PageInspectionApi['computeLocator']>): LocatorDescriptor {
  const target = requireElement(id);
  const element = (point && findClosestControl(target)) ?? target;
  const roots = getSearchRoots(element);
  const strategy = chooseStrategy(element);
  const { by, selector } = strategy;
  const isDuplicate = (candidate: Element): boolean => candidate !== element && strategy.isMatch(candidate);
  const candidates = roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const hasDuplicate = candidates.some(isDuplicate);
  const hasDuplicateInRow = (row: Element): boolean => [...row.querySelectorAll(selector)].some(isDuplicate);
  const within = hasDuplicate ? findUniqueRow(element, roots, hasDuplicateInRow) : undefined;
  const box = point && !findClosestControl(element) && element.getBoundingClientRect();
  const countPrecedingDuplicates = (): number =>
    candidates.slice(0, candidates.indexOf(element)).filter(isDuplicate).length;
  return {
    by,
    within,
    nth: hasDuplicate && !within ? countPrecedingDuplicates() : undefined,
    position: box ? { x: Math.round(point.x - box.x), y: Math.round(point.y - box.y) } : undefined,
    isInClosedRoot: isInClosedRoot(element),
  };
}

export function checkTextsPresent({
  texts,
}: RpcParams<PageInspectionApi['checkTextsPresent']>): RpcReply<PageInspectionApi['checkTextsPresent']> {
  const contents = texts.length ? getLowerCaseTexts(getSearchRoots()) : [];
  const heading = [...document.querySelectorAll('h1, h2')].find((candidate) => candidate.checkVisibility());
  return {
    present: texts.map((text) => contents.some((content) => content.includes(text.toLowerCase()))),
    heading: heading && getNormalizedText(heading),
  };
}
