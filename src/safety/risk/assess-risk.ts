import type { ControlDescriptor, SecretKind } from '../../protocol/messages/control-descriptor.ts';
import { isChip, assessOptionRisk, assessActivationRisk, assessSubmitRisk } from './control-risks.ts';
import { isMessageField, isSearchField, formatOutgoingText } from './form-risks.ts';
import { findPrimaryCommand, type RiskCategory, assessAgreementRisk, assessmentsByRisk } from './risk-categories.ts';
import { NormalizedLabel } from './keywords/normalized-label.ts';
import type { RiskAssessment } from './risk-assessment.ts';

export type AssessedAction =
  | {
      kind: 'activate' | 'type' | 'enter' | 'choose' | 'delete-key' | 'drop';
      control: ControlDescriptor;
      option?: string;
    }
  | { kind: 'accept-dialog'; message: string; url: string; promptText?: string };

const secretInputDescriptions: Record<SecretKind, string> = {
  password: 'type a password',
  'one-time-code': 'type a one-time code',
  card: 'type card details',
};
const captchaFramePattern =
  /^https?:\/\/(?:[^/]*\b(?:hcaptcha\.com|arkoselabs\.com|challenges\.cloudflare\.com|captcha-delivery\.com)[:/]|[^/]*\/recaptcha\/(?:api2|enterprise)\/)/;
const captchaMarkupPattern = /\b(?:(?:re|h)?captcha|turnstile|geetest)\b/;
const challengeRoles = new Set(['', 'button', 'checkbox', 'iframe', 'img', 'slider', 'textbox']);

const riskAssessors = {
  activate: assessActivationRisk,
  enter: assessEnterKeyRisk,
  choose: assessOptionRisk,
  'delete-key': assessDeleteKeyRisk,
  drop: assessDropRisk,
};

/** Returns the consent that `action` requires. Uses only its descriptor or dialog text, and never queries the page. */
export function assessRisk(action: AssessedAction): RiskAssessment {
  if (action.kind === 'accept-dialog') return assessDialog(action.message, action.promptText);
  const { kind, control, option = '' } = action;
  if (isCaptcha(control)) return { level: 'hand-off', actionDescription: 'solve a CAPTCHA' };
  if (kind === 'type')
    return control.secret
      ? { level: 'hand-off', actionDescription: secretInputDescriptions[control.secret] }
      : { level: 'none' };
  const risk = riskAssessors[kind](control, option);
  return createAssessment(risk, risk === 'send' ? formatOutgoingText(control.fields) : undefined);
}

function createAssessment(risk: RiskCategory | undefined, text?: string): RiskAssessment {
  if (!risk) return { level: 'none' };
  const assessment = assessmentsByRisk[risk];
  return text && assessment.level !== 'hand-off' ? { ...assessment, text } : assessment;
}

function assessDialog(message: string, promptText?: string): RiskAssessment {
  if (promptText && new NormalizedLabel(message).hasKeyword('secret'))
    return { level: 'hand-off', actionDescription: secretInputDescriptions.password };
  return createAssessment(assessAgreementRisk({ isDialog: true, title: message, text: message }), promptText);
}

function isCaptcha({ url, name, markup = '', role, action, field }: ControlDescriptor): boolean {
  if (captchaFramePattern.test(url)) return true;
  if (!challengeRoles.has(role)) return false;
  // An invisible CAPTCHA puts its class on the form's own button, or on the form.
  const isFormButton = role === 'button' && (action !== undefined || /^button .*\b[gh] (?:re)?captcha/.test(markup));
  const elementMarkup = field ? markup.replace(/ form .*/, '') : markup;
  return !isFormButton && (captchaMarkupPattern.test(elementMarkup) || new NormalizedLabel(name).hasKeyword('captcha'));
}

function assessEnterKeyRisk(control: ControlDescriptor): RiskCategory | undefined {
  const { field, submitter } = control;
  const risk = submitter ? assessActivationRisk(submitter) : assessSubmitRisk(new NormalizedLabel(''), control);
  // A search field sends no message, even if the nearest button outside a form has a risky label.
  if (field && isSearchField(field) && submitter?.action === undefined) return undefined;
  return risk ?? (field && isMessageField(field) ? 'send' : undefined);
}

function assessDeleteKeyRisk(control: ControlDescriptor): RiskCategory | undefined {
  return isChip(control) ? undefined : 'delete';
}

function assessDropRisk({ name, markup = '' }: ControlDescriptor): RiskCategory | undefined {
  const label = new NormalizedLabel(name);
  const isDeleteTarget = label.isShort && (label.hasKeyword('trash') || label.hasKeyword('delete'));
  return isDeleteTarget || findPrimaryCommand(label) === 'delete' || /\btrash\b/.test(markup) ? 'delete' : undefined;
}
