import { cellRoles, type ElementMatch } from '../../../src/protocol/messages/outline.ts';
import {
  type InteractionKind,
  type PageApi,
  type TargetQuery,
  MatchTier,
} from '../../../src/protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getPointerTarget } from '../actions/actionability.ts';
import { isInclusiveAncestor, collapseWhitespace } from '../dom/flat-tree.ts';
import { getInputKind } from '../actions/control-values.ts';
import { getVisibleFrameIds } from '../dom/frames.ts';
import { inferName } from '../aria/fallback-name.ts';
import {
  getCheckedState,
  formatElementContext,
  findClosestControl,
  isControl,
  toOutlineElement,
} from '../aria/outline-element.ts';
import { ElementFingerprinter } from '../aria/fingerprint.ts';
import { computeAuthorName, computeAccessibleName } from '../aria/accessible-name.ts';
import { getRole, textFieldRoles } from '../aria/roles.ts';
import { queryAll } from '../dom/shadow-roots.ts';
import { findElementsWithText, createTextPattern, hasVisibleText } from '../dom/text-search.ts';
import { isElementVisible, findModalDialog } from '../dom/visibility.ts';

const maxListedCount = 10;
/** Sufficient to report a target as ambiguous without checking the visibility of thousands of elements. */
const maxMatchCount = 100;
const nameableSelector =
  'a, button, input, select, textarea, summary, area, img, svg, iframe, canvas, dialog, form, fieldset, table, [role], [contenteditable], [aria-label], [aria-labelledby], [title]';
/** Matches a count suffix, as in `Cart (2)`. */
const countSuffixPattern = / ?\(\d+\+?\)$/;

/** Roles that models often confuse, and that therefore match each other. */
const equivalentRoles: Record<string, string[] | undefined> = {
  textbox: [...textFieldRoles],
  searchbox: [...textFieldRoles],
  combobox: [...textFieldRoles, 'listbox'],
  checkbox: ['checkbox', 'switch', 'menuitemcheckbox'],
  button: ['button', ''],
  dialog: ['dialog', 'alertdialog'],
  table: ['table', 'grid', 'treegrid'],
  cell: [...cellRoles],
};

const interactionPredicates: Partial<Record<InteractionKind, (element: Element) => boolean>> = {
  edit: (element) => getInputKind(element) !== 'none',
  choose: (element) => /^(combobox|listbox|radiogroup)$/.test(getRole(element)),
  toggle: (element) => getCheckedState(element) !== undefined,
  upload: (element) => getInputKind(element) === 'file',
};

function normalizeName(name: string): string {
  return (
    name
      .normalize()
      .replaceAll('’', "'")
      .replace(/[\s:*：]+$/, '') || name
  );
}

function computeMatchName(element: Element, actualRole: string, expectedRole: string | undefined): string {
  if (isControl(element, actualRole)) return computeAccessibleName(element, actualRole) || inferName(element);
  return actualRole === expectedRole ? computeAccessibleName(element, actualRole) : computeAuthorName(element);
}

/** Yields candidates by tier, best first. A tier is computed only if the earlier tiers have no visible match. */
function* generateCandidates({ text, role, mayBeSelector }: TargetQuery): Generator<[MatchTier, Element[]]> {
  const expectedName = normalizeName(collapseWhitespace(text));
  const lowerCaseName = expectedName.toLowerCase();
  const isRoleAccepted = (actualRole: string): boolean =>
    !role || role === 'text' || role === 'clickable' || (equivalentRoles[role] ?? [role]).includes(actualRole);
  const selector = role && !/^(button|link|textbox)$/.test(role) ? '*' : nameableSelector;
  const nameMatches = queryAll(selector).flatMap((element) => {
    const actualRole = getRole(element);
    if (!isRoleAccepted(actualRole)) return [];
    const name = normalizeName(computeMatchName(element, actualRole, role));
    const isNameMatch = (name || !expectedName) && name.toLowerCase().includes(lowerCaseName);
    if (!isNameMatch) return [];
    return [{ element, name, actualRole, isControlMatch: isControl(element, actualRole) || actualRole === role }];
  });
  const filterNameMatches = (predicate: (match: (typeof nameMatches)[number]) => boolean): Element[] =>
    nameMatches.filter(predicate).map(({ element }) => element);
  if (!expectedName) return yield [MatchTier.exactControl, filterNameMatches(({ actualRole }) => actualRole === role)];

  yield [
    MatchTier.identicalControl,
    filterNameMatches(
      ({ name, isControlMatch, actualRole }) =>
        isControlMatch && name === expectedName && (!role || actualRole === role),
    ),
  ];
  yield [
    MatchTier.exactControl,
    filterNameMatches(({ name, isControlMatch }) => isControlMatch && name.toLowerCase() === lowerCaseName),
  ];
  const pattern = createTextPattern(expectedName);
  const textMatches = findElementsWithText(pattern).slice(0, 2000);
  const resolveOwners = (elements: Element[]): Element[] =>
    elements
      .filter((element) => hasVisibleText(element, pattern) || !isElementVisible(element))
      .map((element) => findClosestControl(element) ?? (element.closest('label')?.control || element))
      .filter((element) => isRoleAccepted(role === 'button' && !isControl(element) ? '' : getRole(element)));
  const exactTextMatches = textMatches.filter(
    (element) => normalizeName(collapseWhitespace(element.textContent)).toLowerCase() === lowerCaseName,
  );
  yield [
    MatchTier.exactText,
    [...filterNameMatches(({ name }) => name.toLowerCase() === lowerCaseName), ...resolveOwners(exactTextMatches)],
  ];
  if (mayBeSelector && isSelector(text)) yield [MatchTier.selector, queryAll(text)];
  if (mayBeSelector && /^[a-z]+$/.test(text))
    yield [MatchTier.selector, queryAll(nameableSelector).filter((element) => getRole(element) === text)];
  yield [
    MatchTier.partialControl,
    filterNameMatches(
      ({ name, isControlMatch }) =>
        isControlMatch && name.replace(countSuffixPattern, '').toLowerCase() === lowerCaseName,
    ),
  ];
  // Requires a word boundary: "OK" does not match "Book", and "4711" does not match "14711".
  const startBoundary = /^[a-z\d]/i.test(expectedName) ? '(?<![a-z\\d])' : '';
  const endBoundary = /\d$/.test(expectedName) ? '(?!\\d)' : '';
  const wholeWordPattern = new RegExp(startBoundary + pattern.source + endBoundary, 'iu');
  yield [
    MatchTier.partialControl,
    filterNameMatches(({ name, isControlMatch }) => isControlMatch && wholeWordPattern.test(name)),
  ];
  // A match that spans lines counts only at the start of the element, as in a card. Elsewhere it may span two rows.
  const hasWholeWordMatch = (element: Element): boolean => {
    const visibleText = ((element as HTMLElement).innerText ?? element.textContent).trim();
    return (
      visibleText.search(wholeWordPattern) === 0 || visibleText.split('\n').some((line) => wholeWordPattern.test(line))
    );
  };
  if (role !== 'button')
    yield [
      MatchTier.partialText,
      [
        ...filterNameMatches(({ name }) => wholeWordPattern.test(name)),
        ...resolveOwners(textMatches.filter(hasWholeWordMatch)),
      ],
    ];
}

function isSelector(text: string): boolean {
  try {
    return !document.createDocumentFragment().querySelector(text);
  } catch {
    return false;
  }
}

function preferMatching(elements: Element[], predicate: ((element: Element) => boolean) | undefined): Element[] {
  const preferred = predicate && elements.length > 1 ? elements.filter(predicate) : elements;
  return preferred.length ? preferred : elements;
}

export function toElementMatches(elements: Element[], withContext: boolean): ElementMatch[] {
  const fingerprinter = new ElementFingerprinter();
  return elements.map((element) => ({
    item: toOutlineElement(element, fingerprinter),
    context: withContext ? formatElementContext(element) : '',
  }));
}

export function matchTarget({
  query,
  interaction,
}: RpcParams<PageApi['matchTarget']>): RpcReply<PageApi['matchTarget']> {
  const frames = getVisibleFrameIds();
  let hiddenElements: Element[] = [];
  for (const [tier, candidates] of generateCandidates(query)) {
    const visibleElements: Element[] = [];
    for (const element of new Set(candidates))
      if (isElementVisible(getPointerTarget(element)) && visibleElements.push(element) === maxMatchCount) break;
    if (!hiddenElements.length && tier <= MatchTier.selector)
      hiddenElements = candidates.filter((element) => !visibleElements.includes(element));
    if (!visibleElements.length) continue;
    const modal = visibleElements.length > 1 ? findModalDialog() : undefined;
    const modalMatches = preferMatching(visibleElements, modal && ((element) => isInclusiveAncestor(modal, element)));
    let bestMatches = preferMatching(modalMatches, interactionPredicates[interaction]);
    if (tier !== MatchTier.selector && bestMatches.length <= maxListedCount)
      bestMatches = bestMatches.filter(
        (outer) => !bestMatches.some((inner) => inner !== outer && isInclusiveAncestor(outer, inner)),
      );
    const needsContext = bestMatches.length > 1 || window !== top || frames.length > 0;
    return {
      tier,
      matchCount: bestMatches.length,
      matches: toElementMatches(bestMatches.slice(0, maxListedCount), needsContext),
      frames,
    };
  }
  const hiddenMatches = preferMatching([...new Set(hiddenElements)], interactionPredicates[interaction]);
  return {
    tier: hiddenMatches.length ? MatchTier.hidden : MatchTier.none,
    matchCount: hiddenMatches.length,
    matches: toElementMatches(hiddenMatches.slice(0, maxListedCount), false),
    frames,
  };
}
