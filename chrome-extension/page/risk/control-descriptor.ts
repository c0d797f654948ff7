import type { ControlDescriptor } from '../../../src/protocol/messages/control-descriptor.ts';
import { findClosest, getFlatTreeParent, collapseWhitespace } from '../dom/flat-tree.ts';
import { computeFieldDescriptor, collectRelatedFields, isField, getSubmitRequest, findSubmitter } from './forms.ts';
import { inferName } from '../aria/fallback-name.ts';
import { computeAccessibleName, computeVisibleText } from '../aria/accessible-name.ts';
import { controlRoles, getRole } from '../aria/roles.ts';
import { detectSecretKind } from './secret-fields.ts';
import {
  computeContextDescriptor,
  findEnclosingDialog,
  getAncestorChain,
  getAncestorIdentifiers,
  getSiblingItemNames,
} from './control-context.ts';

const itemRoles = new Set(['option', 'tab', 'treeitem', 'columnheader', 'heading']);
const maxNameLength = 200;

/** Describes the control that input on `element` would activate. */
export function computeControlDescriptor(element: Element): ControlDescriptor {
  const control = findActivatedControl(element);
  const descriptor = buildDescriptor(control);
  const submitter = isField(control) && findSubmitter(control);
  return { ...descriptor, submitter: submitter ? buildDescriptor(submitter) : undefined };
}

/** Describes the control that would receive text. Text submits nothing, so the rest of the form is omitted. */
export function computeTextInputDescriptor(element: Element): ControlDescriptor {
  return buildOwnDescriptor(findActivatedControl(element));
}

function isStandaloneControlRole(role: string): boolean {
  return controlRoles.has(role) && !itemRoles.has(role);
}

function findActivatedControl(element: Element): Element {
  const control = findClosest(
    element,
    (candidate) => candidate.localName === 'label' || isStandaloneControlRole(getRole(candidate)),
  );
  if (control) return (control instanceof HTMLLabelElement && control.control) || control;
  // An icon in a row or an option often has its own click listener.
  const icon = element.closest('svg') ?? element;
  if (!computeVisibleText(icon) && inferName(icon)) return icon;
  const clickableElement = getAncestorChain(icon, 4).find(isProbablyClickable);
  if (clickableElement) return clickableElement;
  return icon === element ? element : (getFlatTreeParent(icon) ?? icon);
}

function isProbablyClickable(element: Element): boolean {
  if (element.hasAttribute('onclick') || itemRoles.has(getRole(element))) return true;
  const parent = getFlatTreeParent(element);
  return hasPointerCursor(element) && !(parent && hasPointerCursor(parent));
}

function hasPointerCursor(element: Element): boolean {
  return getComputedStyle(element).cursor === 'pointer';
}

function buildDescriptor(control: Element): ControlDescriptor {
  const descriptor = buildOwnDescriptor(control);
  const dialog = findEnclosingDialog(control);
  return {
    ...descriptor,
    fields: descriptor.href ? [] : collectRelatedFields(control, dialog),
    neighbours: getSiblingItemNames(control),
    context: computeContextDescriptor(control, dialog),
  };
}

function buildOwnDescriptor(control: Element): ControlDescriptor {
  const role = getRole(control);
  const visibleText = isField(control) ? '' : computeVisibleText(control);
  const name = truncateName(computeAccessibleName(control, role) || visibleText || inferName(control));
  return {
    role,
    name,
    url: role === 'iframe' ? (control as HTMLIFrameElement).src : location.href,
    secret: detectSecretKind(control),
    field: isField(control) ? computeFieldDescriptor(control) : undefined,
    fields: [],
    aliases: computeAliases(control, name, visibleText),
    href: getLinkDestination(control),
    ...getSubmitRequest(control),
    expands: control.matches('summary, [aria-expanded]'),
    markup: getAncestorIdentifiers(control),
  };
}

function truncateName(text: string): string {
  return collapseWhitespace(text).slice(0, maxNameLength).toWellFormed();
}

function computeAliases(control: Element, name: string, visibleText: string): string[] {
  const isSymbol = !/\p{L}/u.test(name);
  const candidates = [visibleText, isSymbol ? inferName(control) : ''].map(truncateName);
  return candidates.filter((candidate) => !name.toLowerCase().includes(candidate.toLowerCase()));
}

function getLinkDestination(control: Element): string | undefined {
  const href = control.matches('a, area') ? control.getAttribute('href')?.trim() : undefined;
  if (!href || /^javascript:/i.test(href)) return undefined;
  const isDanglingFragment = /^#(?!!?\/)/.test(href) && !document.getElementById(href.slice(1));
  return isDanglingFragment ? undefined : URL.parse(href, document.baseURI)?.href;
}
