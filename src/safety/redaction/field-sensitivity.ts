export const redactedPlaceholder = '[redacted]';

/** The kind of secret that a field's name indicates. `maybe` and `parameter` names also label non-secret data. */
export type FieldSensitivity = 'always' | 'token' | 'cookie' | 'authorization' | 'maybe' | 'parameter';

/** Matched against the field name in snake case. The first match applies, and undefined means not secret. */
const sensitivityRules: [RegExp, FieldSensitivity | undefined][] = [
  [/(?:page|next|continuation|cursor|sync|public|publishable|idempotency|(?:^|_)site)_?(?:token|key)$/, undefined],
  [/(?:^|_)(?:is|has|show|hide|forgot|use|requires?)_/, undefined],
  [/(?:password|passwd|passphrase|passcode|secret)(?:_?\d|_confirm(?:ation)?)?$/, 'always'],
  [/(?:^|_)(?:pwd|t?otp|cv[cv]2?|csc|card_?number|cc_?number|credit_card)$/, 'always'],
  [/(?:^|_)(?:otp|mfa|2fa|one_time|security|verification|recovery|backup)_?codes?$/, 'always'],
  [/(?:token|jwt|[cx]srf|sess(?:ion)?_?id|code_verifier|saml_?response)$/, 'token'],
  [/(?:api|access|secret|private|auth|session|signing|encryption|subscription|license)_?keys?$/, 'token'],
  [/(?:^|_)cookies?$/, 'cookie'],
  [/authorization$/, 'authorization'],
  [/(?:^|_)(?:auth|session|sid|credentials?|pass|pin|tokens|secrets|passwords)$/, 'maybe'],
  [/^(?:key|code|ticket)$|(?:^|_)(?:sig|signature)$/, 'parameter'],
];

/** Matches the suffix of every name that `classifyFieldName` recognizes, so that one scan finds all candidates. */
export const secretNameSuffixSource =
  'pass(?:w(?:or)?d[\\ds]?|phrase)?|secrets?|confirm(?:ation)?|pwd|otp|cv[cv]2?|csc|number|card|codes?|tokens?|jwt|srf|' +
  'sess(?:ion)?[_-]?id|verifier|response|keys?|cookies?|auth(?:orization)?|session|si[dg]|credentials?|pin|ticket|signature';

export function toSnakeCase(name: string): string {
  return name
    .slice(-80)
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_$/g, '');
}

export function classifyFieldName(name: string): FieldSensitivity | undefined {
  const snakeCaseName = toSnakeCase(name);
  return sensitivityRules.find(([pattern]) => pattern.test(snakeCaseName))?.[1];
}

/** Whether `value` starts with a token of at least `minLength` characters that looks machine-generated. */
export function isRandomLooking(value: string, minLength = 16): boolean {
  const token = /^[\w.~+/=%:|-]*/.exec(value.slice(0, 80))?.[0] ?? '';
  return token.length >= minLength && /[a-z]/i.test(token) && /\d|[a-z][A-Z]{2}/.test(token) && !token.includes('://');
}

const emptyValuePattern = /^(?:|true|false|null|undefined|none|[*•]+)$/i;
const cookieValuePattern = /=(?<!; ?(?:path|domain|expires|max-age|samesite|priority)=)[^;]+/gi;
const authSchemePattern = /^(?:bearer|basic|token|digest|negotiate|ntlm|oauth|dpop|bot|api-?key|aws4-[\w-]{1,20}) +/i;

/** Returns `value` with the secret parts that `sensitivity` implies replaced by `redactedPlaceholder`. */
export function redactValue(sensitivity: FieldSensitivity | undefined, value: string): string {
  if (emptyValuePattern.test(value)) return value;
  switch (sensitivity) {
    case 'always':
      return redactedPlaceholder;
    case 'token':
      return value.length >= 6 ? redactedPlaceholder : value;
    case 'cookie':
      return isRandomLooking(value) && !/=[^=]/.test(value)
        ? redactedPlaceholder
        : value.replace(cookieValuePattern, `=${redactedPlaceholder}`);
    case 'authorization':
      return /^[A-Za-z][a-z]{0,14}$/.test(value)
        ? value
        : (authSchemePattern.exec(value)?.[0] ?? '') + redactedPlaceholder;
    case 'maybe':
      return isRandomLooking(value) ? redactedPlaceholder : value;
    default:
      return value;
  }
}

/** Whether `text`, which follows `Authorization:`, starts with credentials rather than prose. */
export function hasCredentialsPrefix(text: string): boolean {
  const prefix = authSchemePattern.exec(text)?.[0];
  if (prefix) return !/^[A-Z]?[a-z]{1,12}(?:[ .,]|$)|^[<{$]/.test(text.slice(prefix.length));
  return isRandomLooking(text, 8) || isRandomLooking(text.replace(/^\S+ /, ''));
}
