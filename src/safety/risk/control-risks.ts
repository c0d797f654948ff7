/** Assesses the risk of activating a control, from its label, role, form and surrounding text. */
import type { ControlDescriptor } from '../../protocol/messages/control-descriptor.ts';
import {
  isCouponField,
  isMessageField,
  isSearchField,
  isSignInForm,
  isTransferForm,
  assessFormRisk,
  getFilledTextFields,
} from './form-risks.ts';
import {
  findPrimaryCommand,
  findCommands,
  findHighestRisk,
  isNeutralCommand,
  type RiskCategory,
  assessUrlRisk,
  assessAgreementRisk,
  assessmentsByRisk,
} from './risk-categories.ts';
import { NormalizedLabel } from './keywords/normalized-label.ts';

const buttonRoles = new Set(['button', 'menuitem', 'link']);
const toggleRoles = new Set(['checkbox', 'switch', 'menuitemcheckbox']);
/** Activating a control with one of these roles only selects, sorts or focuses. */
const inertRoles = new Set(
  'tab radio menuitemradio textbox searchbox combobox listbox slider spinbutton heading columnheader'.split(' '),
);
const contextualVerbs = ['allow', 'subscribe', 'signUp', 'reply'] as const;

export function assessActivationRisk(control: ControlDescriptor): RiskCategory | undefined {
  if (inertRoles.has(control.role)) return undefined;
  for (const text of [control.name, ...(control.aliases ?? [])]) {
    const label = new NormalizedLabel(text);
    // A question is not a command, except for an inline confirmation such as "Delete?".
    if (/[?？]$/.test(text) && !label.isExactly('delete')) continue;
    const risk = assessLabelRisk(label, control);
    if (risk) return risk;
  }
  return undefined;
}

function assessLabelRisk(label: NormalizedLabel, control: ControlDescriptor): RiskCategory | undefined {
  if (toggleRoles.has(control.role)) return assessToggleRisk(label, control);
  if (control.role === 'option') return assessOptionRisk(control, control.name);
  if (control.href && control.action === undefined && control.role === 'link') return assessLinkRisk(label, control);
  if (buttonRoles.has(control.role) && !control.expands) return assessButtonRisk(label, control);
  // The element may be plain text, such as "Buy milk" in a list, or may only expand a panel.
  const risk = label.isShort ? assessButtonRisk(label, control) : undefined;
  const isAmbiguous = risk === 'buy' || risk === 'send' || control.expands;
  const mayBeText = risk && findCommands(label).includes(risk) && !isBareCommand(label, risk) && !label.hasPrice;
  return isAmbiguous && mayBeText ? undefined : risk;
}

/** Whether `label` is the verb of `risk` without an object, alone or joined to neutral verbs: "Pay and close". */
function isBareCommand(label: NormalizedLabel, risk: RiskCategory): boolean {
  if (label.isExactly(risk)) return true;
  const clauses = label.splitAtConjunctions();
  const otherClauses = clauses.filter((clause) => !clause.isExactly(risk));
  return otherClauses.length < clauses.length && otherClauses.every(isNeutralCommand);
}

export function assessOptionRisk({ name, markup }: ControlDescriptor, text: string): RiskCategory | undefined {
  if (new NormalizedLabel(`${name} ${markup}`).hasKeyword('search')) return undefined;
  const option = new NormalizedLabel(text);
  if (option.isExactly('powerfulRole')) return 'grant';
  return option.isShort && findPrimaryCommand(option) === 'delete' ? 'delete' : undefined;
}

function assessToggleRisk(label: NormalizedLabel, control: ControlDescriptor): RiskCategory | undefined {
  const command = findPrimaryCommand(label);
  const isSecondFactorLabel = label.isShort && label.hasCommand('secondFactor') && !label.hasCommand('decline');
  if (command === 'changeSecret' || isSecondFactorLabel) return 'changeSecret';
  // A checkbox in a form has no effect until the form is submitted, but one outside a form applies immediately.
  return command === 'grant' && control.action === undefined && !isCookieBanner(control) ? command : undefined;
}

/** A link is treated as navigation, unless its label is a command and its `href`, style or wording confirms that. */
function assessLinkRisk(label: NormalizedLabel, control: ControlDescriptor): RiskCategory | undefined {
  const { href = '', url, markup = '', context } = control;
  const isFragmentLink = href.replace(/#[^/!]*$/, '') === url.replace(/#.*/, '') && href.includes('#');
  const command = findPrimaryCommand(label);
  if (command === 'bypassWarning') return command;
  if (isFragmentLink || !label.isShort) return undefined;
  if (label.isExactly('affirm'))
    return assessUrlRisk(href) ?? (context?.isDialog ? assessAgreementRisk(context) : undefined);
  if (!command || assessmentsByRisk[command].level !== 'confirmation' || isTrivialRemoval(command, control))
    return undefined;
  if (label.isExactly('trash')) return assessUrlRisk(href);
  const isDirectCommand =
    isBareCommand(label, command) && (command === 'delete' || command === 'remove' || label.hasPrice);
  const isStyledAsButton = /^a (?:\w+ ){0,3}(?:btn|button)\b/.test(markup);
  return isDirectCommand || isStyledAsButton || assessUrlRisk(href) ? command : undefined;
}

function assessButtonRisk(label: NormalizedLabel, control: ControlDescriptor): RiskCategory | undefined {
  const phrases = [label, ...findContextualClauses(label)];
  return findHighestRisk(phrases.map((phrase) => assessButtonPhrase(phrase, control)));
}

/** Returns the clauses of a compound label whose risk depends on the form or dialog: "Confirm" in "Confirm and close". */
function findContextualClauses(label: NormalizedLabel): NormalizedLabel[] {
  const clauses = label.splitAtConjunctions();
  if (clauses.length === 1 || label.hasKeyword('explain')) return [];
  return clauses.filter((clause, index) => {
    // After another verb, as in "Skip and continue", these agree to nothing.
    const isAgreement = index === 0 && (clause.isExactly('affirm') || clause.isExactly('proceed'));
    return isAgreement || contextualVerbs.some((verb) => clause.hasCommand(verb));
  });
}

function assessButtonPhrase(label: NormalizedLabel, control: ControlDescriptor): RiskCategory | undefined {
  const title = new NormalizedLabel(control.context?.title ?? '');
  if (label.isExactly('toggle') && title.hasKeyword('secondFactor')) return 'changeSecret';
  if (label.isExactly('trash') && /\b(?:nav|sidebar|folders?)\b/.test(control.markup ?? '')) return undefined;
  const commands = findCommands(label);
  const command = commands.find((risk) => !isTrivialRemoval(risk, control));
  if (command === 'send') return assessSendRisk(label, control);
  if (commands.length > 0) return command;
  if (label.isHarmless || label.hasCommand('decline') || isCookieBanner(control)) return undefined;
  if (label.hasCommand('allow') && isAccessRequest(control)) return 'grant';
  if (label.hasCommand('subscribe') && hasVisiblePrice(label, control)) return 'buy';
  if (label.hasCommand('signUp') && hasIdentityField(control)) return 'createAccount';
  if (label.isExactly('proceed') && control.fields.length > 0 && title.hasKeyword('key')) return 'createKey';
  return assessSubmitRisk(label, control) ?? (isReply(label, control) ? 'send' : undefined);
}

/** Assesses a generic `label`, such as "OK", by the form's fields, the dialog's question and the form's action URL. */
export function assessSubmitRisk(label: NormalizedLabel, control: ControlDescriptor): RiskCategory | undefined {
  const { action, method, context, fields } = control;
  const [isAffirmative, isProceed] = [label.isExactly('affirm'), label.isExactly('proceed')];
  if (!isAffirmative && !isProceed && action === undefined) return undefined;
  if (fields.length > 0 && fields.every(isSearchField)) return undefined;
  if (isProceed && action === undefined && fields.some(isCouponField)) return undefined;
  if (isProceed && isAccessRequest(control)) return 'grant';
  const isAgreement = context && (isAffirmative || (isProceed && context.isDialog));
  const contextRisk = assessFormRisk(control) ?? (isAgreement ? assessAgreementRisk(context) : undefined);
  if (contextRisk) return contextRisk;
  if (isSignInForm(fields)) return undefined;
  return method === 'delete' ? 'delete' : assessUrlRisk(action ?? '');
}

/** In several languages, "Send" is also the generic label of a submit button. */
function assessSendRisk(label: NormalizedLabel, control: ControlDescriptor): RiskCategory | undefined {
  const { fields, action } = control;
  if (isTransferForm(fields)) return 'transfer';
  if (isAccessRequest(control)) return 'grant';
  if (action !== undefined && fields.length > 0 && (isSignInForm(fields) || fields.every(isSearchField)))
    return undefined;
  return assessSubmitRisk(label, control) ?? 'send';
}

function isReply(label: NormalizedLabel, { action, fields, context }: ControlDescriptor): boolean {
  if (!label.hasCommand('reply'))
    return action !== undefined && !label.hasCommand('proceed') && fields.some(isMessageField);
  const filledFields = getFilledTextFields(fields);
  if (!label.isExactly('affirm')) return filledFields.length > 0 || (context?.isDialog === true && fields.length > 0);
  return filledFields.some((field) => field.type === 'multiline' || isMessageField(field));
}

/** Whether `command` removes only a chip, a cart item or text in an editor, which loses no data. */
function isTrivialRemoval(command: RiskCategory, control: ControlDescriptor): boolean {
  if (command !== 'delete' && command !== 'remove') return false;
  const { markup = '', neighbours = [], context, method } = control;
  if (isChip(control) || /\b(?:cart|basket)\b/.test(markup)) return true;
  if (!context?.isDialog && new NormalizedLabel(context?.title ?? '').hasKeyword('cart')) return true;
  if (command === 'remove' && !method && /\b(?:tags?|filters?|facets?|recipients?)\b/.test(markup)) return true;
  const neighborLabels = neighbours.map((name) => new NormalizedLabel(name));
  const isTextEditor = neighborLabels.some((neighborLabel) => neighborLabel.hasCommand('textCommand'));
  return (
    isTextEditor &&
    !neighborLabels.some((neighborLabel) => neighborLabel.hasCommand('fileCommand')) &&
    isSelectionDeletion(control.name)
  );
}

function isSelectionDeletion(name: string): boolean {
  return new NormalizedLabel(name.replace(/\b(?:del|row|column|table|selection|block)\b/gi, '')).isExactly('delete');
}

export function isChip({ markup = '' }: ControlDescriptor): boolean {
  return /\b(?:chips?|multi ?value|tags? input|(?:active|applied) filters?)\b/.test(markup);
}

/** A cookie banner also requests consent and access, but has no fields and does not offer to delete or buy. */
function isCookieBanner(control: ControlDescriptor): boolean {
  const { name, markup, context, fields } = control;
  if (fields.length > 0 || isOAuth(control)) return false;
  if (!/cookie|クッキー|onetrust|\bgdpr\b/i.test(`${name} ${markup} ${context?.title} ${context?.text}`)) return false;
  const risk = context && assessAgreementRisk(context);
  return !risk || risk === 'grant';
}

function isOAuth({ url, action = '' }: ControlDescriptor): boolean {
  return /\/(?:oauth2?|authorize)\b/i.test(`${url.replace(/\?.*/, '')} ${action}`);
}

function isAccessRequest(control: ControlDescriptor): boolean {
  const { context, fields } = control;
  if (fields.length > 0) return false;
  return isOAuth(control) || new NormalizedLabel(`${context?.title} ${context?.text}`).hasKeyword('accessRequest');
}

function hasVisiblePrice(label: NormalizedLabel, { context, action }: ControlDescriptor): boolean {
  const isCommitting = context?.isDialog || action !== undefined;
  return label.hasPrice || (isCommitting && new NormalizedLabel(context?.text ?? '').hasPrice);
}

function hasIdentityField({ fields, action }: ControlDescriptor): boolean {
  if (action === undefined && isSignInForm(fields)) return false;
  return (
    fields.some(({ secret }) => secret === 'password') ||
    getFilledTextFields(fields).some(({ value }) => /@|^\+?[\d -]{7,20}$/.test(value))
  );
}
