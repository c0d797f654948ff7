import type { ControlDescriptor, FieldDescriptor } from '../../protocol/messages/control-descriptor.ts';
import { findPrimaryCommand, type RiskCategory } from './risk-categories.ts';
import { type KeywordCategory, NormalizedLabel } from './keywords/normalized-label.ts';

const maxPreviewLength = 2000;

function hasFieldKeyword(field: FieldDescriptor, category: KeywordCategory): boolean {
  return new NormalizedLabel(field.name).hasKeyword(category);
}

export function isSearchField(field: FieldDescriptor): boolean {
  return field.type === 'search' || hasFieldKeyword(field, 'search');
}

export function isCouponField(field: FieldDescriptor): boolean {
  return field.filled && hasFieldKeyword(field, 'coupon');
}

export function isMessageField(field: FieldDescriptor): boolean {
  return field.filled && !isSearchField(field) && hasFieldKeyword(field, 'message');
}

/** Returns the non-empty fields whose values could be an outgoing message. */
export function getFilledTextFields(fields: FieldDescriptor[]): FieldDescriptor[] {
  return fields.filter((field) => field.value.trim() && field.type !== 'select' && !isSearchField(field));
}

export function formatOutgoingText(fields: FieldDescriptor[]): string | undefined {
  const filledFields = getFilledTextFields(fields);
  const lines = filledFields.map(({ name, value }) => (filledFields.length > 1 && name ? `${name}: ${value}` : value));
  return lines.join('\n').slice(0, maxPreviewLength).toWellFormed() || undefined;
}

export function isSignInForm(fields: FieldDescriptor[]): boolean {
  const secretFields = fields.filter(({ secret }) => secret);
  return (
    secretFields.length === 1 &&
    secretFields[0]?.secret !== 'card' &&
    !secretFields[0]?.autocomplete.includes('new-password')
  );
}

export function isTransferForm(fields: FieldDescriptor[]): boolean {
  return (
    fields.some((field) => hasFieldKeyword(field, 'amount')) && fields.some((field) => hasFieldKeyword(field, 'payee'))
  );
}

/** Returns the risk of submitting `control.fields`, regardless of the button's label. */
export function assessFormRisk(control: ControlDescriptor): RiskCategory | undefined {
  const { fields } = control;
  if (fields.some(({ secret }) => secret === 'card')) return 'buy';
  if (isTransferForm(fields)) return 'transfer';
  const selectedCommands = fields
    .filter(({ type }) => type === 'select')
    .map(({ value }) => findPrimaryCommand(new NormalizedLabel(value)));
  return assessPasswordFormRisk(control) ?? (selectedCommands.includes('delete') ? 'delete' : undefined);
}

function assessPasswordFormRisk({ fields, context }: ControlDescriptor): RiskCategory | undefined {
  const passwordFields = fields.filter(({ secret }) => secret === 'password');
  const otherFields = fields.filter(({ secret }) => !secret);
  // A profile form may include optional new-password fields that are empty.
  const isPasswordOmitted = otherFields.length > 0 && !passwordFields.some(({ filled }) => filled);
  if (passwordFields.length === 0 || isSignInForm(fields) || isPasswordOmitted) return undefined;
  const title = new NormalizedLabel(context?.title ?? '');
  if (title.hasKeyword('signUp') || title.hasKeyword('createAccount')) return 'createAccount';
  const hasCurrentPasswordField =
    passwordFields.length > 2 || passwordFields.some(({ autocomplete }) => autocomplete.includes('current'));
  return hasCurrentPasswordField || otherFields.length === 0 || title.hasKeyword('changeSecret')
    ? 'changeSecret'
    : 'createAccount';
}
