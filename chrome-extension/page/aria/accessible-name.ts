/** Computes accessible names according to https://w3c.github.io/accname/ and HTML-AAM. */
import { forEachChild, isElement, isText, getShadowRoot, collapseWhitespace } from '../dom/flat-tree.ts';
import { getLabelledByElements, getLabels } from './labels.ts';
import { getRole, valueRoles } from './roles.ts';
import { detectSecretKind } from '../risk/secret-fields.ts';

const nameFromContentRoles = new Set(
  `button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row
  rowheader switch tab tooltip treeitem`.split(/\s+/),
);
/** A submenu or subtree is excluded from the name of its parent item. */
const nestedListRoles = new Set(['menu', 'tree', 'group']);
const labelableTags = new Set(['button', 'input', 'meter', 'output', 'progress', 'select', 'textarea']);
const opaqueTags = new Set(['input', 'select', 'textarea', 'iframe', 'img']);
const skippedTags = new Set(['script', 'style', 'noscript', 'template', 'title', 'desc']);
const captionTags = new Map([
  ['fieldset', 'legend'],
  ['table', 'caption'],
  ['figure', 'figcaption'],
  ['svg', 'title'],
]);
const defaultCaptions = new Map([
  ['submit', 'Submit'],
  ['reset', 'Reset'],
]);
/** Limits the recursion depth, and the running time for nested controls. */
const maxElementCount = 400;
/** Icon fonts use private-use code points, which have no textual meaning. */
const iconGlyphPattern = /\p{Co}/gu;

interface NameTraversal {
  visited: Set<Element>;
  /** `aria-labelledby` is not followed recursively. */
  isInLabelledBy?: boolean;
  /** True within a hidden label, whose entire content contributes to the name. */
  includeHidden?: boolean;
}

/** Returns the accessible name as shown to models: with collapsed whitespace and without icon glyphs. */
export function computeAccessibleName(element: Element, role: string): string {
  return normalizeName(computeRawName(element, role));
}

/**
 * Returns the accessible name as specified, before whitespace is collapsed.
 * @public The web-platform-tests cases call it in the page.
 */
export function computeRawName(element: Element, role: string): string {
  const traversal = { visited: new Set<Element>() };
  return (
    computeExplicitName(element, traversal) ||
    (nameFromContentRoles.has(role) && discardBlankText(computeNameFromContent(element, traversal))) ||
    getAttributeText(element, 'title') ||
    getAttributeText(element, 'placeholder') ||
    getAttributeText(element, 'aria-placeholder')
  );
}

/** Returns the name from attributes and labels, never from the content of `element`. */
export function computeAuthorName(element: Element): string {
  return normalizeName(computeExplicitName(element, { visited: new Set() }) || getAttributeText(element, 'title'));
}

/** Returns the visible text of `element`, up to `maxElementCount` elements, ignoring its own labels. */
export function computeVisibleText(element: Element): string {
  return normalizeName(computeNameFromContent(element, { visited: new Set() }));
}

function normalizeName(text: string): string {
  return collapseWhitespace(text.replace(iconGlyphPattern, ''));
}

function discardBlankText(text: string): string {
  return /[^\s\p{Co}]/u.test(text) ? text : '';
}

function getAttributeText(element: Element, name: string): string {
  const value = element.getAttribute(name);
  return value ? discardBlankText(value) : '';
}

function computeExplicitName(element: Element, traversal: NameTraversal): string {
  return (
    computeLabelledByName(element, traversal) ||
    getAttributeText(element, 'aria-label') ||
    computeNativeName(element, traversal)
  );
}

function computeLabelledByName(element: Element, traversal: NameTraversal): string {
  if (traversal.isInLabelledBy || !element.hasAttribute('aria-labelledby')) return '';
  return computeLabelText(getLabelledByElements(element), { ...traversal, isInLabelledBy: true });
}

function computeLabelText(labels: Element[], traversal: NameTraversal): string {
  return discardBlankText(
    labels.map((label) => computeTextAlternative(label, { ...traversal, includeHidden: isHidden(label) })).join(' '),
  );
}

function isHidden(element: Element): boolean {
  if (element.closest('[aria-hidden="true"]')) return true;
  return !element.checkVisibility({ visibilityProperty: true }) && getComputedStyle(element).display !== 'contents';
}

function computeNativeName(element: Element, traversal: NameTraversal): string {
  const tag = element.localName;
  if (labelableTags.has(tag)) {
    traversal.visited.add(element);
    const label = computeLabelText(getLabels(element), traversal);
    return label || (tag === 'input' ? getButtonCaption(element as HTMLInputElement) : '');
  }
  if (tag === 'img' || tag === 'area') return getAttributeText(element, 'alt');
  if (tag === 'option' || tag === 'optgroup') return getAttributeText(element, 'label');
  const captionTag = captionTags.get(tag);
  if (!captionTag) return '';
  let caption = element.firstElementChild;
  while (caption && caption.localName !== captionTag) caption = caption.nextElementSibling;
  if (!caption) return '';
  return tag === 'svg' ? discardBlankText(caption.textContent) : computeLabelText([caption], traversal);
}

function getButtonCaption(input: HTMLInputElement): string {
  const { type } = input;
  if (type === 'image') return getAttributeText(input, 'alt') || getAttributeText(input, 'value');
  if (type !== 'button' && !defaultCaptions.has(type)) return '';
  return input.getAttribute('value') ?? defaultCaptions.get(type) ?? '';
}

/** Returns the text that `element` contributes to the name of another element. */
function computeTextAlternative(element: Element, traversal: NameTraversal): string {
  const tag = element.localName;
  if (traversal.visited.size >= maxElementCount || skippedTags.has(tag)) return '';
  if (tag === 'br') return ' ';
  const { display, visibility } = getComputedStyle(element);
  if (!traversal.includeHidden && (display === 'none' || element.getAttribute('aria-hidden') === 'true')) return '';
  const labelledByName = computeLabelledByName(element, traversal);
  if (labelledByName) return ` ${labelledByName} `;
  if (traversal.visited.has(element)) return '';
  traversal.visited.add(element);
  const separator = display === 'inline' || display === 'contents' ? '' : ' ';
  if (!traversal.includeHidden && visibility !== 'visible')
    return separator + computeChildrenText(element, traversal, false) + separator;

  const role = getRole(element);
  if (nestedListRoles.has(role) && element.hasAttribute('role') && !traversal.isInLabelledBy) return ' ';
  const name =
    (valueRoles.has(role) && getEmbeddedControlValue(element, role, traversal)) ||
    (tag !== 'slot' && getAttributeText(element, 'aria-label')) ||
    ((role || tag !== 'img') && computeNativeName(element, traversal));
  if (name) return ` ${name} `;
  const content = valueRoles.has(role) ? '' : computeNameFromContent(element, traversal);
  const title = !discardBlankText(content) && (role || traversal.isInLabelledBy) && getAttributeText(element, 'title');
  return title ? ` ${title} ` : separator + content + separator;
}

function getEmbeddedControlValue(control: Element, role: string, traversal: NameTraversal): string {
  if (detectSecretKind(control)) return '';
  if (control instanceof HTMLSelectElement) return [...control.selectedOptions].map(({ label }) => label).join(' ');
  const ariaValue = control.getAttribute('aria-valuetext') ?? control.getAttribute('aria-valuenow');
  if (ariaValue !== null) return ariaValue;
  if (labelableTags.has(control.localName) && 'value' in control) return String(control.value);
  if (role !== 'listbox') return computeChildrenText(control, traversal, true);
  return [...control.querySelectorAll('[aria-selected="true"]')]
    .map((option) => computeTextAlternative(option, traversal))
    .join(' ');
}

function computeNameFromContent(element: Element, traversal: NameTraversal): string {
  if (opaqueTags.has(element.localName) || detectSecretKind(element)) return '';
  traversal.visited.add(element);
  const text = computeChildrenText(element, traversal, true);
  // Computing pseudo-element styles dominates the running time, so it is skipped for text without a `class`.
  if (discardBlankText(text) && !element.hasAttribute('class')) return text;
  return getPseudoElementText(element, '::before') + text + getPseudoElementText(element, '::after');
}

function computeChildrenText(element: Element, traversal: NameTraversal, includeTextNodes: boolean): string {
  const firstChild = element.firstChild;
  const isSingleTextNode =
    firstChild &&
    isText(firstChild) &&
    !firstChild.nextSibling &&
    element.localName !== 'slot' &&
    !getShadowRoot(element);
  if (isSingleTextNode) return includeTextNodes ? firstChild.data : '';
  let text = '';
  forEachChild(element, (child) => {
    if (isElement(child)) text += computeTextAlternative(child, traversal);
    else if (includeTextNodes && isText(child)) text += child.data;
  });
  return text;
}

function getPseudoElementText(element: Element, pseudo: string): string {
  const style = getComputedStyle(element, pseudo);
  const { content } = style;
  if (!content.includes('"') || style.display === 'none') return '';
  // The computed `content` consists of strings, functions such as url("…"), and an optional `/` before the alt text.
  const tokens = content.match(/[\w-]+\((?:"(?:\\.|[^"\\])*"|[^")])*\)|"(?:\\.|[^"\\])*"|\//g) ?? ([] as string[]);
  const slashIndex = tokens.indexOf('/');
  const strings = tokens.slice(slashIndex + 1).filter((token) => token.startsWith('"'));
  const text = strings.map((token) => token.slice(1, -1).replace(/\\(?:[\da-f]{1,2} |(.))/g, decodeCssEscape)).join('');
  return text && (slashIndex >= 0 || style.display !== 'inline') ? ` ${text} ` : text;
}

function decodeCssEscape(_escape: string, character?: string): string {
  return character ?? ' ';
}
