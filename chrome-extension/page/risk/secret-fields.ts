import type { SecretKind } from '../../../src/protocol/messages/control-descriptor.ts';
import { tokenizeIdentifier } from '../dom/identifiers.ts';
import { getLabelledByElements, getLabels } from '../aria/labels.ts';

const joinPatterns = (...patterns: string[]) => new RegExp(patterns.join('|'), 'u');

/** Matched in order against each tokenized hint, so that "one-time password" is a `one-time-code`. */
const secretKeywordPatterns: [SecretKind, RegExp][] = [
  [
    'card',
    joinPatterns(
      '\\b(?:(?:credit|debit|payment) ?card(?: no| num| number)?$|card ?(?:number|num|no)\\b|cc ?(?:num|number|no|exp|csc)\\b)',
      '\\b(?:cvv2?|cvc2?|card (?:security|verification|expir\\w+))\\b|^mm (?:yy|jj|aa)',
      'kartennummer|kreditkarte$|prüfnummer|prüfziffer|numéro de (?:la )?carte|cryptogramme|n[uú]mero de (?:la )?tarjeta',
      '卡号|卡號|信用卡$|安全码|安全碼|カード番号|セキュリティコード',
    ),
  ],
  [
    'one-time-code',
    joinPatterns(
      '\\b(?:t?otp|(?:2fa|mfa|two factor)(?: code| token|$)|one ?time ?(?:code|pass\\w*|pin)|digit code|code (?:we )?(?:sent|texted))\\b',
      '\\b(?:verification|verify|authentication|authenticator|auth|security|sms|login|sign in|recovery|backup) ?code\\b',
      '(?:bestätigungs|verifizierungs|sicherheits|einmal|authentifizierungs|wiederherstellungs)code|einmal(?:passwort|kennwort)|stellige[nr]? code|^(?:ihre )?(?:m|sms |push |photo )?tan(?: eingeben| nummer)?$',
      'code (?:de (?:vérification|validation|sécurité|secours)|d authentification|à usage unique|à \\S+ chiffres|reçu)',
      'c[oó]digo (?:de (?:verificación|seguridad|autenticación|un solo uso|recuperación|\\S+ dígitos)|sms)',
      '验证码|驗證碼|校验码|动态码|动态口令|認証コード|確認コード|認証番号|ワンタイム',
    ),
  ],
  [
    'password',
    joinPatterns(
      '(?:password|passwd|passphrase|passcode)\\d?\\b|\\bpwd?\\d?\\b|^(?:user |login )?pass\\d?$|^(?:(?:enter|your|new|current|card|security) )*pin(?: number)?$',
      '(?:passwort|kennwort|geheimzahl)\\b|mot de passe|code (?:secret|confidentiel|pin)|contrase[ñn]a(?!s)|clave de acceso',
      '密码|密碼|口令|パスワード|暗証番号',
    ),
  ],
];

/** Hints of fields that only refer to a secret (a password hint) or hold a non-secret number (a loyalty card). */
const falsePositivePattern = joinPatterns(
  '\\b(?:search|filter|find|hint|length|policy|manager|holder|name on|last (?:4|four)|nickname)\\b',
  '\\b(?:loyalty|library|membership|gift|id|business) card|(?<!(?:for|from|to|on|by|via) (?:your )?)(?:e ?mail|user ?name|phone)(?: address| number)?(?: input| field)?$',
  '(?:e ?mail|user ?name|phone)(?: address| number)? (?:to|for) ',
  'such|hinweis|länge|inhaber|kundenkarte|recherch|indice|longueur|titulaire|fidélité|busca|pista|longitud|titular',
  '搜索|搜尋|查找|提示|长度|会员卡|検索|ヒント|文字数|名義|ポイントカード|会員',
);

const secretAutocompletePatterns: [SecretKind, RegExp][] = [
  ['card', /\bcc-(?:number|csc|exp)/],
  ['one-time-code', /\bone-time-code\b/],
];
const nonSecretAutocompletePattern = /\b(?:username|email|name|postal-code|organization|address)\b/;
const freeTextTypes = new Set(['text', 'password', 'tel', 'number', 'hidden']);
const hintAttributes = ['name', 'id', 'aria-label', 'placeholder', 'title'];
const maxHintLength = 200;
const minCodeInputCount = 4;
const maxCodeInputCount = 8;

/** A "show password" toggle changes a field's `type`, but its value remains secret. */
const previouslyMaskedFields = new WeakSet<Element>();

export function detectSecretKind(element: Element): SecretKind | undefined {
  const tag = element.localName;
  if (tag !== 'input') {
    const isEditor = tag === 'textarea' || element.hasAttribute('contenteditable');
    return isEditor && isMasked(element) ? 'password' : undefined;
  }
  const input = element as HTMLInputElement;
  if (!freeTextTypes.has(input.type)) return previouslyMaskedFields.has(input) ? 'password' : undefined;
  const autocomplete = input.getAttribute('autocomplete')?.toLowerCase() ?? '';
  const hasMask = isMasked(input);
  const autocompleteKind = matchSecretKind([autocomplete], secretAutocompletePatterns);
  if (autocompleteKind) return autocompleteKind;
  if (!hasMask && nonSecretAutocompletePattern.test(autocomplete)) return undefined;
  const hintKind =
    matchSecretKind(collectHints(input), secretKeywordPatterns) ??
    (isSegmentedCodeInput(input) ? 'one-time-code' : undefined);
  // Pages set `new-password` on arbitrary fields to disable autofill, so only `current-password` is sufficient.
  return hintKind ?? (hasMask || autocomplete.includes('current-password') ? 'password' : undefined);
}

function isMasked(field: Element): boolean {
  if (previouslyMaskedFields.has(field)) return true;
  const hasMask =
    (field as HTMLInputElement).type === 'password' ||
    /disc|circle|square/.test(getComputedStyle(field).getPropertyValue('-webkit-text-security'));
  if (hasMask) previouslyMaskedFields.add(field);
  return hasMask;
}

function matchSecretKind(hints: string[], patterns: [SecretKind, RegExp][]): SecretKind | undefined {
  return patterns.find(([, pattern]) =>
    hints.some((hint) => pattern.test(hint) && !falsePositivePattern.test(hint)),
  )?.[0];
}

function collectHints(input: HTMLInputElement): string[] {
  const labels = [...getLabels(input), ...getLabelledByElements(input)].map((label) => label.textContent);
  const attributes = hintAttributes.map((name) => input.getAttribute(name));
  return [...labels, ...attributes].flatMap((hint) =>
    hint ? tokenizeIdentifier(hint.trim().slice(0, maxHintLength)) : [],
  );
}

/** Whether `input` is one of a short group of single-character inputs. A crossword or a sudoku has more. */
function isSegmentedCodeInput(input: HTMLInputElement): boolean {
  if (input.maxLength !== 1 || input.closest('td, [role="gridcell"]')) return false;
  let group = input.parentElement;
  for (let level = 0; group && level < 3; level++, group = group.parentElement) {
    const inputs = group.getElementsByTagName('input');
    if (inputs.item(maxCodeInputCount + 1)) return false;
    if ([...inputs].filter(({ maxLength }) => maxLength === 1).length >= minCodeInputCount) return true;
  }
  return false;
}
