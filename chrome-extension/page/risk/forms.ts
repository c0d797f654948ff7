import type { ControlDescriptor, FieldDescriptor } from '../../../src/protocol/messages/control-descriptor.ts';
import { inferName } from '../aria/fallback-name.ts';
import { tokenizeIdentifier } from '../dom/identifiers.ts';
import { computeAccessibleName } from '../aria/accessible-name.ts';
import { getRole } from '../aria/roles.ts';
import { detectSecretKind } from './secret-fields.ts';
import { findEnclosingDialog, collectDescendants, findNearestMatches } from './control-context.ts';

const maxFieldCount = 30;
const maxControlCount = 100;
const maxValueLength = 2000;
const fieldSelector = `input:not([type="hidden"], [type="submit"], [type="button"], [type="image"], [type="reset"]), select,
  textarea, [contenteditable]:not([contenteditable="false"])`;
const toggleSelector = '[type="checkbox"], [type="radio"]';
const buttonSelector = 'button, [role="button"], input[type="submit"], input[type="button"]';
const sendKeywordPattern =
  /\b(?:send|submit|post|reply|comment|tweet|paper plane|(?:ab)?senden|posten|antworten|envoyer|publier|répondre|enviar|publicar|responder)\b|发送|發送|发布|发表|回复|送信|投稿|返信/;

export function isField(element: Element): boolean {
  return element.matches(fieldSelector);
}

function findOwnerForm(element: Element): HTMLFormElement | null {
  // On a form element, the property `form` would be a field named `form`.
  const owner = element instanceof HTMLFormElement ? element : (element as HTMLInputElement).form;
  return owner instanceof HTMLFormElement ? owner : element.closest('form');
}

/** A field named `elements` would shadow the property. */
function getFormControls(form: HTMLFormElement): HTMLFormControlsCollection {
  return Reflect.get(HTMLFormElement.prototype, 'elements', form);
}

function isSubmitButton(element: Element): boolean {
  const { type } = element as HTMLInputElement;
  return element.matches('button, input') && (type === 'submit' || type === 'image');
}

export function computeFieldDescriptor(field: Element): FieldDescriptor {
  const secret = detectSecretKind(field);
  const value = getFieldValue(field);
  return {
    name: computeAccessibleName(field, 'textbox') || inferName(field),
    type: getFieldType(field),
    autocomplete: field.getAttribute('autocomplete')?.toLowerCase() ?? '',
    secret,
    value: secret ? '' : value.slice(0, maxValueLength).toWellFormed(),
    filled: value.trim() !== '',
  };
}

function getFieldType(field: Element): string {
  if (field instanceof HTMLInputElement) return field.type;
  return field.localName === 'select' ? 'select' : 'multiline';
}

function getFieldValue(field: Element): string {
  if (field instanceof HTMLSelectElement) return field.selectedOptions[0]?.label ?? '';
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value;
  return (field as HTMLElement).innerText?.trim() ?? '';
}

/** Describes the fields of the form, dialog or composer of `control`, excluding checkboxes and radio buttons. */
export function collectRelatedFields(control: Element, dialog: Element | undefined): FieldDescriptor[] {
  const form = findOwnerForm(control);
  const scope = dialog && !(form && dialog.contains(form)) ? dialog : form;
  const formControls =
    form && scope === form ? Array.prototype.slice.call(getFormControls(form), 0, maxControlCount) : [];
  const isVisibleField = (element: Element) =>
    isField(element) && !element.matches(toggleSelector) && element.checkVisibility();
  const candidates = scope
    ? [...formControls, ...collectDescendants(scope)]
    : [control, ...findNearestMatches(control, isVisibleField)];
  return [...new Set<Element>(candidates)].filter(isVisibleField).slice(0, maxFieldCount).map(computeFieldDescriptor);
}

/** Returns the request that `control` triggers: a form submission, or a request by Rails, Turbo or htmx. */
export function getSubmitRequest(control: Element): Pick<ControlDescriptor, 'action' | 'method'> {
  const deleteUrl = control.getAttribute('hx-delete');
  if (deleteUrl !== null) return { action: deleteUrl, method: 'delete' };
  const declaredMethod = control.getAttribute('data-method') ?? control.getAttribute('data-turbo-method');
  if (declaredMethod) return { action: control.getAttribute('href') ?? '', method: declaredMethod.toLowerCase() };
  const form = (isSubmitButton(control) || isField(control)) && findOwnerForm(control);
  if (!form) return {};
  const methodOverride = getFormControls(form).namedItem('_method') as HTMLInputElement | null;
  const method = methodOverride?.value || control.getAttribute('formmethod') || form.getAttribute('method') || 'get';
  const action = control.getAttribute('formaction') ?? form.getAttribute('action') ?? '';
  return { action, method: method.toLowerCase() };
}

/**
 * Returns the button that Enter in `field` activates: the form's default button, or the send button of a composer or
 * dialog.
 */
export function findSubmitter(field: Element): Element | null {
  const form = findOwnerForm(field);
  const defaultButton = form && Array.prototype.find.call(getFormControls(form), isSubmitButton);
  // `form.elements` excludes image buttons.
  const nativeSubmitter: Element | null = defaultButton ?? form?.querySelector('input[type="image"]') ?? null;
  if (nativeSubmitter && field.localName === 'input') return nativeSubmitter;
  if (field.matches('[type="search"], [role="searchbox"], select')) return null;
  const dialog = findEnclosingDialog(field);
  return (
    findNearestMatches(field, isSendButton).at(-1) ??
    nativeSubmitter ??
    (dialog && field.localName === 'input' ? findPrimaryButton(dialog) : undefined) ??
    null
  );
}

function isSendButton(element: Element): boolean {
  if (!element.matches(buttonSelector)) return false;
  const name = computeAccessibleName(element, getRole(element)) || inferName(element);
  return element.getAttribute('type') === 'submit' || sendKeywordPattern.test(tokenizeIdentifier(name));
}

function findPrimaryButton(dialog: Element): Element | undefined {
  const dialogButtons = collectDescendants(dialog).filter((element) => element.matches(buttonSelector));
  return (
    dialogButtons.find((button) => /primary|danger|destructive/i.test(button.getAttribute('class') ?? '')) ??
    dialogButtons.at(-1)
  );
}
