import { truncateText } from '../../../src/text/truncate.ts';
import type { PageApi } from '../../../src/protocol/messages/page.ts';
import { escapeRegex } from '../../../src/text/regex.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getPointerTarget } from '../actions/actionability.ts';
import { forEachChild, isElement, isText, getRootElement, collapseWhitespace } from '../dom/flat-tree.ts';
import { toVisibleFrameIds, isFrame } from '../dom/frames.ts';
import { inferName } from '../aria/fallback-name.ts';
import { isControl } from '../aria/outline-element.ts';
import { computeAccessibleName } from '../aria/accessible-name.ts';
import { getRole } from '../aria/roles.ts';
import { toElementMatches } from './target-matching.ts';
import { isElementVisible } from '../dom/visibility.ts';

const maxMatchCount = 20;
const maxTermCount = 15;
const maxDepth = 700;
const skippedTags = new Set(['script', 'style', 'noscript', 'template']);
const phrasingTags = new Set('b i em strong mark small sub sup u s abbr cite code time font bdi wbr'.split(' '));
const controlTags = new Set('a button input select textarea summary'.split(' '));
const roleSynonyms: Record<string, string | undefined> = {
  textbox: 'field input box',
  searchbox: 'field input box search',
  combobox: 'select dropdown field',
};

/** Converts `text` to lower case, removes diacritics, and decomposes full-width forms and ligatures. */
function foldText(text: string): string {
  const lowerCaseText = text.toLowerCase();
  // oxlint-disable-next-line no-control-regex
  return /^[\0-\x7f]*$/.test(lowerCaseText)
    ? lowerCaseText
    : lowerCaseText
        .normalize('NFKD')
        .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u0652]/g, '')
        .replace(/[ßøłđıæœς]/g, (letter) => transliterations[letter] ?? letter);
}
const transliterations: Record<string, string> = { ß: 'ss', ø: 'o', ł: 'l', đ: 'd', ı: 'i', æ: 'ae', œ: 'oe', ς: 'σ' };

/** The terms of a query. A term mask has two bits per term: substring match (low) and whole-word match (high). */
class SearchTerms {
  readonly terms: string[];
  readonly occurrenceCounts: number[];
  private readonly wholeWordPatterns: RegExp[];

  constructor(query: string) {
    const segments = [...new Intl.Segmenter(undefined, { granularity: 'word' }).segment(query.slice(0, 500))];
    const terms = segments.filter(({ isWordLike }) => isWordLike).map(({ segment }) => foldText(segment));
    this.terms = [...new Set(terms.length ? terms : [foldText(query.trim())])].slice(0, maxTermCount);
    this.wholeWordPatterns = this.terms.map((term) => {
      const escaped = escapeRegex(term);
      return new RegExp(/^[a-z\d]/.test(term) ? `(?<![a-z\\d])${escaped}(?![a-z\\d])` : escaped);
    });
    this.occurrenceCounts = this.terms.map(() => 0);
  }

  matchText(text: string, shouldCount = true): number {
    const folded = foldText(text);
    let termMask = 0;
    for (let index = 0; index < this.terms.length; index++) {
      const term = this.terms[index] as string;
      if (!folded.includes(term)) continue;
      const isWholeWord = this.wholeWordPatterns[index]?.test(folded);
      // A short term or a number counts only as a whole word.
      if (isWholeWord || (term.length > 2 && !/^\d+$/.test(term))) termMask |= (isWholeWord ? 3 : 1) << (index * 2);
      if (isWholeWord && shouldCount) (this.occurrenceCounts[index] as number)++;
    }
    return termMask;
  }

  /** Returns the mask of the terms that occur in `role` or its synonyms. */
  matchRole(role: string | undefined): number {
    return this.matchText(`${role} ${roleSynonyms[role ?? ''] ?? ''}`, false);
  }

  /** Sums the weights of the terms in `termMask`. Rare terms have a higher weight. */
  computeWeight(termMask: number): number {
    let sum = 0;
    for (let index = 0, remainingBits = termMask; remainingBits; index++, remainingBits >>>= 2) {
      if (remainingBits & 1)
        sum += (remainingBits & 2 ? 1 : 0.6) * (1 + 1 / Math.sqrt(this.occurrenceCounts[index] || 1));
    }
    return sum;
  }
}

interface SearchNode {
  element: Element;
  parent?: SearchNode;
  /** The terms in the text of the whole subtree. `textLength` is the length of that text. */
  termMask: number;
  textLength: number;
  /** The terms in the element's own name or text. */
  directTermMask: number;
  role?: string;
}

/** Scores the terms in the element's own name highest, then additional terms in its ancestors, smallest first. */
function computeScore(node: SearchNode, searchTerms: SearchTerms): number {
  let matchedMask = node.directTermMask;
  let sum = searchTerms.computeWeight(matchedMask);
  const roleMask = node.role ? searchTerms.matchRole(node.role) : 0;
  sum += 0.5 * (searchTerms.computeWeight(matchedMask | roleMask) - searchTerms.computeWeight(matchedMask));
  matchedMask |= roleMask;
  for (let ancestor = node.parent; ancestor && ancestor.textLength < 600; ancestor = ancestor.parent) {
    if (!(ancestor.termMask & ~matchedMask)) continue;
    sum +=
      (0.85 - ancestor.textLength / 1500) *
      (searchTerms.computeWeight(matchedMask | ancestor.termMask) - searchTerms.computeWeight(matchedMask));
    matchedMask |= ancestor.termMask;
  }
  const controlFactor = node.role ? 1.15 : 1;
  const directMatchFactor = node.directTermMask || roleMask ? 1 : 0.7;
  // Among equal matches, the element with less text ranks higher.
  const tieBreaker = 0.2 / (1 + node.textLength / 20);
  return sum * controlFactor * directMatchFactor + tieBreaker;
}

export function searchElements({ query }: RpcParams<PageApi['searchElements']>): RpcReply<PageApi['searchElements']> {
  const searchTerms = new SearchTerms(query);
  const candidates: SearchNode[] = [];
  const frames: Element[] = [];

  function visitElement(
    element: Element,
    parent: SearchNode | undefined,
    owner: SearchNode | undefined,
    depth: number,
  ): void {
    const tag = element.localName;
    if (skippedTags.has(tag) || depth > maxDepth) return;
    if (isFrame(element)) frames.push(element);
    const node: SearchNode = { element, parent, termMask: 0, textLength: 0, directTermMask: 0 };
    const hasAttributes = element.hasAttributes();
    const mayBeControl =
      controlTags.has(tag) ||
      (hasAttributes && (element.hasAttribute('role') || element.hasAttribute('contenteditable')));
    const role = mayBeControl ? getRole(element) : '';
    if (isControl(element, role)) node.role = role;
    const textOwner = !node.role && owner && (owner.role || phrasingTags.has(tag)) ? owner : node;
    if (tag !== 'textarea') {
      forEachChild(element, (child) => {
        if (isElement(child)) return visitElement(child, node, textOwner, depth + 1);
        if (!isText(child) || !/\S/.test(child.data)) return;
        const termMask = searchTerms.matchText(child.data);
        textOwner.directTermMask |= termMask;
        node.termMask |= termMask;
        node.textLength += child.data.trim().length;
      });
    }
    const hasExternalName =
      node.role &&
      (!node.textLength || tag === 'select' || tag === 'textarea' || element.hasAttribute('aria-labelledby'));
    const label = hasExternalName
      ? computeAccessibleName(element, role) || inferName(element)
      : hasAttributes && (element.getAttribute('aria-label') ?? element.getAttribute('alt'));
    const labelMask = label ? searchTerms.matchText(`${label} ${element.getAttribute('placeholder') ?? ''}`) : 0;
    textOwner.directTermMask |= labelMask;
    node.termMask |= labelMask;
    if (textOwner === node && (node.role || (node.directTermMask && !(element as HTMLLabelElement).control)))
      candidates.push(node);
    if (parent) {
      parent.termMask |= node.termMask;
      parent.textLength += node.textLength;
    }
  }
  visitElement(getRootElement(), undefined, undefined, 0);

  const isSmallMatchingContainer = (node: SearchNode | undefined): boolean => !!node?.termMask && node.textLength < 200;
  const isNearMatch = (node: SearchNode): boolean =>
    !!node.directTermMask ||
    isSmallMatchingContainer(node.parent) ||
    !!searchTerms.matchRole(node.role) ||
    isSmallMatchingContainer(node.parent?.parent);
  const ranked = candidates
    .filter(isNearMatch)
    .map((node) => ({ node, score: computeScore(node, searchTerms) }))
    .sort((a, b) => b.score - a.score);
  const topResults: typeof ranked = [];
  for (const entry of ranked)
    if (isElementVisible(getPointerTarget(entry.node.element)) && topResults.push(entry) === maxMatchCount) break;

  // If all direct matches are hidden, their visible neighbors are not results.
  const isDirectMatch = ({ node }: (typeof topResults)[number]): boolean =>
    !!(node.directTermMask || (node.role && searchTerms.matchRole(node.role)));
  if (!topResults.some(isDirectMatch)) topResults.length = 0;

  const matches = toElementMatches(
    topResults.map(({ node }) => node.element),
    true,
  ).map((match, index) => {
    const { node, score } = topResults[index] as (typeof topResults)[number];
    const needsExcerpt = !node.role && node.textLength > 0;
    const item = needsExcerpt ? { ...match.item, name: extractExcerpt(node.element, searchTerms) } : match.item;
    return { ...match, item, score };
  });
  const missingNumbers = searchTerms.terms.filter(
    (term, index) => /^\d+$/.test(term) && !searchTerms.occurrenceCounts[index],
  );
  return { matches, missingNumbers, frames: toVisibleFrameIds(frames) };
}

/** Returns the text of `element` around the rarest term that it contains. */
function extractExcerpt(element: Element, { terms, occurrenceCounts }: SearchTerms): string {
  const text = collapseWhitespace((element as HTMLElement).innerText ?? element.textContent);
  const folded = foldText(text);
  const [rarestTerm] = terms
    .filter((term) => folded.includes(term))
    .sort((a, b) => (occurrenceCounts[terms.indexOf(a)] ?? 0) - (occurrenceCounts[terms.indexOf(b)] ?? 0));
  const termOffset = Math.round((folded.indexOf(rarestTerm ?? '') * text.length) / (folded.length || 1));
  const wordStart = termOffset > 100 ? text.lastIndexOf(' ', termOffset - 60) + 1 : 0;
  const excerptStart =
    termOffset - wordStart > 150 && /[^\p{ASCII}]/u.test(text[termOffset - 60] ?? '') ? termOffset - 60 : wordStart;
  return (excerptStart ? '…' : '') + truncateText(text.slice(excerptStart), 200);
}
