import type { ElementFingerprint } from '../../../src/protocol/messages/outline.ts';
import { truncateText } from '../../../src/text/truncate.ts';
import { findClosestBySelector, getFlatTreeParent, collapseWhitespace } from '../dom/flat-tree.ts';

const rowSelector =
  'tr, li, article, [role="row"], [role="listitem"], [role="option"], [role="treeitem"], [role="article"]';
const excludedSelector = 'button, select, textarea, style, script, [role="button"], [role="alert"], [contenteditable]';
const maxSegmentCount = 10;

/** Times, countdowns and parenthesized counts, which change without changing the element's identity. */
const volatileTextPattern =
  /\d+:\d\d(:\d\d)?|\d+\s*(%|s|secs?|seconds?|m|mins?|minutes?|h|hours?|days?)\b( ago)?|just now|\(\d+\+?\)/g;

/** Returns the row, card or list item that contains `element`, or null. */
export function findRow(element: Element): Element | null {
  const row = findClosestBySelector(element, rowSelector);
  if (row && row.localName !== 'article') return row;
  if (element.localName === 'a' && element.parentElement?.localName === 'p') return null;
  // Without row markup, an ancestor (up to 4 levels) is a row if it has text and an adjacent sibling has the same tag,
  // first class and child count.
  let ancestor = getFlatTreeParent(element);
  for (let level = 0; ancestor && ancestor !== row && level < 4; level++) {
    const hasSimilarSibling =
      hasSameStructure(ancestor, ancestor.previousElementSibling) ||
      hasSameStructure(ancestor, ancestor.nextElementSibling);
    if (hasSimilarSibling && getRowTextSegments(ancestor).length) return ancestor;
    ancestor = getFlatTreeParent(ancestor);
  }
  return row;
}

function hasSameStructure(candidate: Element, sibling: Element | null): boolean {
  const getFirstClass = (element: Element): string | undefined => element.classList[0];
  return (
    sibling?.localName === candidate.localName &&
    getFirstClass(sibling) === getFirstClass(candidate) &&
    sibling.childElementCount === candidate.childElementCount
  );
}

/** Returns the first text segments of `row`, excluding buttons, whose labels change with their state. */
export function getRowTextSegments(row: Element, truncate = truncateText): string[] {
  const segments: string[] = [];
  const excludedElement = row.closest(excludedSelector) ?? row.querySelector(excludedSelector);
  const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (
    let visitedCount = 0;
    segments.length < maxSegmentCount && visitedCount < 60 && walker.nextNode();
    visitedCount++
  ) {
    const { data, parentElement } = walker.currentNode as Text;
    if (/\S/.test(data) && !(excludedElement && parentElement?.closest(excludedSelector)))
      segments.push(collapseWhitespace(truncate(data, 200)));
  }
  return segments;
}

/** The upper 30 bits of the FNV-1a hash, which V8 stores without an allocation. */
function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash >>> 2;
}

/** Hashes an element's name and row text. Caches the row hashes, so an instance must serve only one traversal. */
export class ElementFingerprinter {
  private readonly rowHashes = new Map<Element, number>();

  computeFingerprint(element: Element, name: string): ElementFingerprint {
    const row = findRow(element);
    return [row ? this.hashRow(row) : 0, hashText(name.replace(volatileTextPattern, ''))];
  }

  private hashRow(row: Element): number {
    let digest = this.rowHashes.get(row);
    if (digest === undefined) {
      // Plain numbers after the first segment are prices or quantities. With a `#` or 4 or more digits, they are ids.
      // `truncateText` would drop a long id that distinguishes two rows. `slice` is safe: the segments are only hashed.
      const segments = getRowTextSegments(row, (text, length) => text.slice(0, length));
      const identifyingSegments = segments.filter((segment, index) => !index || /\p{L}|#\d|^\d{4,}$/u.test(segment));
      digest = hashText(identifyingSegments.join('|').replace(volatileTextPattern, ''));
      this.rowHashes.set(row, digest);
    }
    return digest;
  }
}

export function matchesFingerprint(
  actual: ElementFingerprint | undefined,
  [rowHash, nameHash]: ElementFingerprint,
): boolean {
  const [actualRowHash = 0, actualNameHash] = actual ?? [];
  return actualRowHash === rowHash && (nameHash === undefined || actualNameHash === nameHash);
}
