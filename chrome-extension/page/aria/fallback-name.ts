import { truncateText } from '../../../src/text/truncate.ts';
import { forEachChild, isElement, isText, getFlatTreeParent, collapseWhitespace } from '../dom/flat-tree.ts';
import { tokenizeIdentifier } from '../dom/identifiers.ts';
import { computeVisibleText } from './accessible-name.ts';
import { detectSecretKind } from '../risk/secret-fields.ts';

const maxElementCount = 12;
const maxNameLength = 60;

const tooltipAttributes = `aria-label title alt data-tooltip data-tooltip-content data-tip data-tippy-content data-title
  data-original-title data-bs-title data-bs-original-title mattooltip tooltip data-label`.split(/\s+/);
const iconAttributes = ['data-icon', 'data-lucide', 'data-feather', 'icon'];
const identifierAttributes = ['data-testid', 'data-test-id', 'data-test', 'data-cy', 'data-action', 'name', 'id'];

const iconClassPattern =
  /^(?:fa|bi|mdi|ri|ti|pi|ph|bx|la|el-icon|lucide|feather|(?:cod|oct|ant|glyph|dash)?icons?|ico)[-_]+(.+)|^(.+?)[-_]+icon$/i;
const iconModifierPattern =
  /^(?:solid|regular|light|thin|duotone|brands|fw|xs|sm|md|lg|xl|\d+x?|spin|small|medium|large|left|right|only|button|btn|wrapper|container|svg|inline|has|with|modifier.*)$/;
const actionClassPattern =
  /\b(?:close|dismiss|delete|destroy|remove|trash|edit|add|search|menu|hamburger|next|prev|previous|back|play|pause|send|share|copy|download|upload|settings|expand|collapse|toggle|clear|refresh|like)\b/;
const stopWordPattern = /\b(?:icons?|btn|button|svg|outlined?|rounded|filled)\b/g;
/** Ids that frameworks generate, such as `:r1:`, `ember412` and `a8f3c2d`. */
const generatedIdPattern = /^[:«_]|\d{3}|\d[a-z]+\d|^(?:radix|headlessui|react|mui|mat|ember)/i;

/** Infers a name for a control without an accessible name. Returns '' if the markup has no usable hint. */
export function inferName(element: Element): string {
  const isField = element.matches('input, select, textarea, [contenteditable]');
  const elements = isField ? [element] : collectSubtree(element);
  const inferredName =
    findFirstText(elements, getTooltip) ||
    (isField
      ? getPlaceholder(element) || findAdjacentText(element)
      : findFirstText(elements, getHiddenText) || findFirstText(elements, getIconName)) ||
    findFirstText(elements, getIdentifierName) ||
    findFirstText(elements, getActionClassName) ||
    findFirstText(elements, getUrlName);
  return truncateText(collapseWhitespace(inferredName), maxNameLength).toWellFormed();
}

function findFirstText<Item>(items: Item[], getText: (item: Item) => string | null | undefined): string {
  for (const item of items) {
    const text = getText(item)?.trim();
    if (text) return text;
  }
  return '';
}

/** Returns `element` and its descendants in breadth-first order, up to `maxElementCount` in total. */
function collectSubtree(element: Element): Element[] {
  const elements = [element];
  for (const candidate of elements) {
    forEachChild(candidate, (child) => {
      if (elements.length < maxElementCount && isElement(child) && !child.matches('style, script'))
        elements.push(child);
    });
  }
  return elements;
}

function getTooltip(candidate: Element): string {
  return candidate.localName === 'title'
    ? candidate.textContent
    : findFirstText(tooltipAttributes, (name) => candidate.getAttribute(name));
}

/** Returns the text of a ligature icon, or of a caption that is displayed only in wide viewports. */
function getHiddenText(candidate: Element): string {
  const text = candidate.firstChild;
  const isReadable = text && isText(text) && candidate.localName !== 'textarea' && !detectSecretKind(candidate);
  return isReadable ? text.data.replace(/\p{Co}/gu, '').replaceAll('_', ' ') : '';
}

function getIconName(candidate: Element): string {
  const spriteUrl =
    candidate.localName === 'use' && (candidate.getAttribute('href') ?? candidate.getAttribute('xlink:href'));
  return normalizeIdentifier(
    (spriteUrl && spriteUrl.split('#').at(-1)) ||
      findFirstText(iconAttributes, (name) => candidate.getAttribute(name)) ||
      findFirstText((candidate.getAttribute('class') ?? '').split(/\s+/), parseIconClass),
  );
}

function parseIconClass(name: string): string {
  const [, suffix, prefix] = iconClassPattern.exec(name) ?? [];
  const icon = suffix ?? prefix ?? '';
  return iconModifierPattern.test(icon) ? '' : icon;
}

function getIdentifierName(candidate: Element): string {
  return findFirstText(identifierAttributes, (name) => {
    const value = candidate.getAttribute(name);
    return value && !generatedIdPattern.test(value) ? normalizeIdentifier(value) : '';
  });
}

function getActionClassName(candidate: Element): string | undefined {
  return actionClassPattern.exec(tokenizeIdentifier(candidate.getAttribute('class') ?? ''))?.[0];
}

function getUrlName(candidate: Element): string {
  return getLastPathSegment(candidate.getAttribute('href') ?? candidate.getAttribute('src'));
}

function normalizeIdentifier(identifier: string): string {
  return tokenizeIdentifier(identifier).replace(stopWordPattern, '');
}

/** Rich-text editors render their placeholder from the `data-placeholder` attribute. */
function getPlaceholder(field: Element): string {
  return findFirstText([field, field.firstElementChild], (candidate) => candidate?.getAttribute('data-placeholder'));
}

/** Returns the text before `field`, or after a checkbox or radio button, searching up to 3 levels of wrappers. */
function findAdjacentText(field: Element): string {
  const isLabelAfter = field.matches('[type="checkbox"], [type="radio"]');
  const getSibling = (from: Node): Node | null => (isLabelAfter ? from.nextSibling : from.previousSibling);
  let node: Node | null = field;
  for (let level = 0; node && level < 3; level++, node = getFlatTreeParent(node)) {
    let sibling = getSibling(node);
    for (let step = 0; sibling && step < 4; step++, sibling = getSibling(sibling)) {
      if (isElement(sibling) && hasControl(sibling)) return '';
      const text = getNodeText(sibling);
      if (text.trim()) return text.trim().replace(/[\s:：*]{1,4}$/, '');
    }
  }
  return '';
}

function getNodeText(node: Node): string {
  if (isText(node)) return node.data;
  return isElement(node) ? computeVisibleText(node) : '';
}

function hasControl(element: Element): boolean {
  const controlSelector = 'input:not([type="hidden"]), select, textarea, button, script, style';
  return element.matches(controlSelector) || element.querySelector(controlSelector) !== null;
}

function getLastPathSegment(rawUrl: string | null): string {
  const url = rawUrl && !rawUrl.startsWith('#') ? URL.parse(rawUrl, document.baseURI) : null;
  if (!url?.protocol.startsWith('http')) return '';
  const segment = url.pathname.split('/').findLast(Boolean);
  return segment ? tokenizeIdentifier(segment.replace(/\.\w+$/, '').replace(/%[\da-f]{2}/gi, ' ')) : url.hostname;
}
