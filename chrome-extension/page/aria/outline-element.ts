import { truncateText } from '../../../src/text/truncate.ts';
import { LanyardError, snapshotRemedy } from '../../../src/protocol/rpc/errors.ts';
import type { OutlineElement } from '../../../src/protocol/messages/outline.ts';
import type { PageElementReference } from '../../../src/protocol/messages/page.ts';
import { findClosest, getFlatTreeParent, collapseWhitespace } from '../dom/flat-tree.ts';
import { inferName } from './fallback-name.ts';
import { requireElement, getElementId } from '../dom/element-ids.ts';
import { ElementFingerprinter, getRowTextSegments, findRow, matchesFingerprint } from './fingerprint.ts';
import { computeAuthorName, computeAccessibleName, computeVisibleText } from './accessible-name.ts';
import { controlRoles, fieldRoles, getRole, toggleRoles } from './roles.ts';
import { detectSecretKind } from '../risk/secret-fields.ts';

const implicitInputTypes = new Set('text search checkbox radio range number button submit image reset'.split(' '));
const ariaStates = [
  'expanded',
  'selected',
  'pressed',
  'current',
  'invalid',
  'required',
  'readonly',
  'disabled',
  'busy',
  'sort',
];
const maxValueLength = 2000;
const maxOptionCount = 8;
const maxListBoxOptionCount = 50;

export function isControl(element: Element, role = getRole(element)): boolean {
  return controlRoles.has(role) || element.localName === 'select';
}

export function findClosestControl(element: Element | null): Element | null {
  return findClosest(element, (candidate) => isControl(candidate));
}

export function isDisabled(element: Element): boolean {
  return (
    element.matches(':disabled') ||
    !!findClosest(
      element,
      (ancestor) => ancestor.getAttribute('aria-disabled') === 'true' || ancestor.hasAttribute('inert'),
    )
  );
}

export function getCheckedState(element: Element): boolean | 'mixed' | undefined {
  if (element instanceof HTMLInputElement && /^(checkbox|radio)$/.test(element.type))
    return element.indeterminate ? 'mixed' : element.checked;
  const state = element.getAttribute('aria-checked') ?? element.getAttribute('aria-pressed');
  if (state === null) return toggleRoles.has(getRole(element)) ? false : undefined;
  return state === 'mixed' ? state : state === 'true';
}

/** Returns the value of `element`, neither truncated nor redacted. */
export function getControlValue(element: Element): string {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(', ');
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map(({ name }) => name).join(', ');
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (element instanceof HTMLProgressElement || element instanceof HTMLMeterElement)
    return `${element.value}/${element.max}`;
  const ariaValue = element.getAttribute('aria-valuetext') ?? element.getAttribute('aria-valuenow');
  return ariaValue ?? ((element as HTMLElement).innerText ?? '').replace(/\n+$/, '');
}

function computeStates(element: Element, role: string): string[] {
  const states: string[] = [];
  if (element instanceof HTMLInputElement && !implicitInputTypes.has(element.type)) states.push(element.type);
  if (toggleRoles.has(role)) states.push(formatCheckedState(element));
  if (element.localName === 'summary')
    states.push(element.parentElement?.hasAttribute('open') ? 'expanded' : 'collapsed');
  for (const attribute of element.getAttributeNames()) {
    const state = attribute.replace('aria-', '');
    if (!ariaStates.includes(state)) continue;
    const value = element.getAttribute(attribute);
    if (state === attribute || value !== 'false') states.push(state === 'sort' ? `sorted ${value}` : state);
    else if (state === 'expanded') states.push('collapsed');
  }
  if (role !== 'link' && element.matches(':disabled')) states.push('disabled');
  if (fieldRoles.has(role) && element.matches(':user-invalid')) {
    states.push(
      detectSecretKind(element)
        ? 'invalid'
        : `invalid: ${truncateText((element as HTMLInputElement).validationMessage, 100)}`,
    );
  }
  if (element instanceof HTMLSelectElement) {
    const unselectedOptions = formatUnselectedOptions(element);
    if (unselectedOptions) states.push(unselectedOptions);
  }
  return [...new Set(states)];
}

function formatCheckedState(element: Element): string {
  const checked = getCheckedState(element);
  if (checked === 'mixed') return checked;
  return checked ? 'checked' : 'unchecked';
}

function formatUnselectedOptions(select: HTMLSelectElement): string | undefined {
  const options = [...select.options].filter((option) => !option.selected && !option.hidden && option.label);
  if (!options.length) return undefined;
  const isListBox = select.size > 1 || select.multiple;
  const labels = options.slice(0, isListBox ? maxListBoxOptionCount : maxOptionCount).map(({ label }) => label);
  const omittedCount = options.length - labels.length;
  return `(or ${labels.join(', ')}${omittedCount ? `, ${omittedCount} more` : ''})`;
}

function getDisplayValue(element: Element, role: string): string | undefined {
  const hasValue =
    (fieldRoles.has(role) && !toggleRoles.has(role)) ||
    /^(progressbar|meter)$/.test(role) ||
    element.matches('select, input[type="file"], input[type="color"]');
  const value = hasValue ? getControlValue(element) : '';
  // Also called for an empty field, so that it is registered as masked before a "show password" toggle.
  if (hasValue && detectSecretKind(element)) return value ? '[redacted]' : undefined;
  return value ? truncateText(value, maxValueLength) : undefined;
}

/** Converts `element` to an outline node without children. */
export function toOutlineElement(
  element: Element,
  fingerprinter = new ElementFingerprinter(),
  role = getRole(element),
): OutlineElement {
  const hasControlRole = isControl(element, role);
  const name = hasControlRole
    ? computeAccessibleName(element, role) || inferName(element)
    : computeNonControlName(element);
  const item: OutlineElement = {
    role: role || getFallbackRole(element),
    name,
    id: getElementId(element),
    fingerprint: fingerprinter.computeFingerprint(element, name),
  };
  if (role === 'link' && element.attributes.length === 1) return item;
  const states = computeStates(element, role);
  if (states.length) item.states = states;
  const value = role === 'link' ? undefined : getDisplayValue(element, role);
  if (value) item.value = value;
  return item;
}

function getFallbackRole(element: Element): string {
  return /^(canvas|video|audio)$/.test(element.localName) ? element.localName : 'text';
}

function computeNonControlName(element: Element): string {
  return truncateText(computeAuthorName(element) || computeVisibleText(element) || inferName(element), 120);
}

/** Returns the tag name with the id or the first class, such as `div#overlay`. */
function formatTag(element: Element): string {
  const id = element.getAttribute('id');
  if (id) return `${element.localName}#${truncateText(id, 40)}`;
  const [className] = element.classList;
  return className ? `${element.localName}.${truncateText(className, 40)}` : element.localName;
}

function computeShortName(element: Element): string {
  const name = isControl(element)
    ? toOutlineElement(element).name
    : computeAuthorName(element) || computeVisibleText(element);
  return truncateText(name ?? '', 80);
}

/** Formats `element` for a message: `button "Save"` or `element "div#overlay"`. Page-controlled text is quoted. */
export function formatElement(element: Element): string {
  const role = getRole(element);
  const name = computeShortName(element) || (role ? '' : formatTag(element));
  return `${role || 'element'}${name && ` ${JSON.stringify(name)}`}`;
}

/**
 * Formats `element` for a change report, which is inside `<untrusted>` tags: `button "Save"`, `div "Total"` or
 * `div#overlay`.
 */
export function formatElementWithTag(element: Element): string {
  const name = computeShortName(element);
  const kind = getRole(element) || (name ? element.localName : collapseWhitespace(formatTag(element)));
  return `${kind}${name && ` ${JSON.stringify(name)}`}`;
}

/** Describes the row, form, dialog or section that distinguishes `element` from similar elements. */
export function formatElementContext(element: Element): string {
  const row = findRow(element);
  const rowText = row && row !== element ? getRowTextSegments(row).join(' | ') : '';
  const elementText = collapseWhitespace(element.textContent.slice(0, 500));
  const container = findClosest(getFlatTreeParent(element), (ancestor) =>
    /^(alertdialog|dialog|form|group|radiogroup|navigation|region|menu|toolbar|search|banner|contentinfo)$/.test(
      getRole(ancestor),
    ),
  );
  const title =
    container &&
    (computeAuthorName(container) || collapseWhitespace(container.querySelector('h1, h2, h3, h4')?.textContent ?? ''));
  const rowDescription = rowText && rowText !== elementText && `row ${JSON.stringify(truncateText(rowText, 120))}`;
  const containerDescription =
    container &&
    (title || getRole(container) !== 'form') &&
    `${getRole(container)}${title ? ` ${JSON.stringify(truncateText(title, 60))}` : ''}`;
  return [rowDescription, containerDescription].filter(Boolean).join(' in ') || formatPrecedingHeading(element);
}

function formatPrecedingHeading(element: Element): string {
  const isBefore = (heading: Element): boolean =>
    heading.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_FOLLOWING;
  const heading = [...document.querySelectorAll('h1, h2, h3, h4')].slice(0, 300).findLast(isBefore);
  return heading ? `section ${JSON.stringify(truncateText(computeVisibleText(heading), 60))}` : '';
}

/** Returns the element `id`. Throws `STALE_REF` if it is detached or no longer matches `fingerprint`. */
export function resolveElement({ id, fingerprint }: PageElementReference): Element {
  const element = requireElement(id);
  if (!fingerprint || matchesFingerprint(toOutlineElement(element).fingerprint, fingerprint)) return element;
  const context = formatElementContext(element);
  throw new LanyardError(
    'STALE_REF',
    `The element now represents another item: ${formatElement(element)}${context && ` in ${context}`}.`,
    { remedy: snapshotRemedy },
  );
}
