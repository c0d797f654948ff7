import { redactFields } from './redact-fields.ts';
import { redactValue, isRandomLooking, redactedPlaceholder, classifyFieldName } from './field-sensitivity.ts';

/** Equivalent to `{minCount,}`. V8 pushes a backtrack stack entry per iteration of `{n,}`, and none for `*`. */
const buildMinRepeatSource = (minCount: number, characters = '[\\w-]') => `${characters}{${minCount}}${characters}*`;

/** Regular expression sources for the prefix and the remainder of each well-known API key format. */
const keyFormats = [
  [
    'eyJ',
    `${buildMinRepeatSource(8)}\\.[\\w-]*\\.[\\w-]*(?:\\.${buildMinRepeatSource(16)}\\.${buildMinRepeatSource(16)})?`,
  ],
  ['gh[pousr]_', buildMinRepeatSource(30, '\\w')],
  ['github_pat_', buildMinRepeatSource(30, '\\w')],
  ['glpat-', buildMinRepeatSource(20)],
  ['sk-', `(?=[\\w-]{0,60}[A-Za-z\\d]{20})${buildMinRepeatSource(20)}`],
  ['[sr]k_(?:live|test)_', buildMinRepeatSource(10, '\\w')],
  ['whsec_', buildMinRepeatSource(20, '\\w')],
  ['xox[abeoprs]-', buildMinRepeatSource(10)],
  ['A[KS]IA', '[A-Z\\d]{16}\\b'],
  ['AIza', buildMinRepeatSource(35)],
  ['ya29\\.', buildMinRepeatSource(20, '[\\w.-]')],
  ['GOCSPX-', buildMinRepeatSource(20)],
  ['npm_', buildMinRepeatSource(36, '[A-Za-z\\d]')],
  ['pypi-AgE', buildMinRepeatSource(30)],
  ['hf_', buildMinRepeatSource(30, '[A-Za-z\\d]')],
  ['tvly-', buildMinRepeatSource(20)],
  ['shp(?:at|ss|ca)_', buildMinRepeatSource(32, '\\w')],
  ['SG\\.', `[\\w-]{22}\\.${buildMinRepeatSource(40)}`],
  ['Bearer ', `(?=[\\w.~+/-]{0,40}\\d)${buildMinRepeatSource(16, '[\\w.~+/=-]')}`],
];
const wordStartSource = String.raw`(?:^|[^\w-]|%[\dA-Fa-f]{2}|\\[nrt]|\\u[\dA-Fa-f]{4})`;
const apiKeyPattern = new RegExp(
  keyFormats.map(([prefix, rest]) => `${prefix}(?<=${wordStartSource}${prefix})${rest}`).join('|'),
  'g',
);

function redactApiKeys(text: string): string {
  return text.replace(apiKeyPattern, (match) =>
    match.startsWith('Bearer ') ? `Bearer ${redactedPlaceholder}` : redactedPlaceholder,
  );
}

const privateKeyPattern =
  /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)((?:[^"-]|-(?!----)){0,16000})(?=(-----END)?)/g;
const escapeOrBase64Pattern = /(\\{1,7}[nrt])|(?:[A-Za-z\d+/=]|\\{1,7}(?:\/|u[\dA-Fa-f]{4}))+/g;

function redactPrivateKeys(text: string): string {
  return text.replace(privateKeyPattern, (match, begin: string, body: string, end?: string) => {
    if (!/[A-Za-z\d+/]{24}/.test(body)) return match;
    return (
      begin +
      body.replace(escapeOrBase64Pattern, (run, escape) =>
        escape || (!end && run.length < 24) ? run : redactedPlaceholder,
      )
    );
  });
}

const userInfoPattern = /:\/\/([^\s/@:"'<>\\?#]{0,256})(:[^\s/"<>\\?#]{1,256})?@/g;

/** Matches a URL's user info that was truncated before the `@`. Only digits after the colon are a port. */
const truncatedUserInfoPattern = /(:\/\/[^\s/@:"'<>\\?#[]{0,256}:)(?!\d*…)[^\s/@"<>\\?#…]{1,256}…/g;

function redactUserInfo(text: string): string {
  return text
    .replace(truncatedUserInfoPattern, `$1${redactedPlaceholder}…`)
    .replace(userInfoPattern, (match, user: string, password?: string) => {
      const redactedUser = isRandomLooking(user, 20) ? redactedPlaceholder : user;
      if (password) return `://${redactedUser}:${redactedPlaceholder}@`;
      return redactedUser === user ? match : `://${redactedUser}@`;
    });
}

const tagPattern = /<(?:input|meta)\s[^<>]*[>…]/gi;
const attributePattern = /(\s([\w-]{1,20})=)(?:(\\{0,7}["'])(.*?)(?:\3|(?=…$))|([^\s"'\\>]+))/g;
const secretHintPattern = /password|one-time-code|cc-(?:number|csc)/i;

function redactTags(text: string): string {
  return text.replace(tagPattern, (match) => {
    const attributes = new Map(
      Array.from(match.matchAll(attributePattern), ([, , name = '', , quotedValue, unquotedValue]) => [
        name.toLowerCase(),
        quotedValue ?? unquotedValue,
      ]),
    );
    const [type = '', autocomplete = '', name, id = ''] = ['type', 'autocomplete', 'name', 'id'].map((name) =>
      attributes.get(name),
    );
    if (/submit|button|checkbox|radio/i.test(type)) return match;
    const sensitivity = secretHintPattern.test(type + autocomplete) ? 'always' : classifyFieldName(name ?? id);
    if (!sensitivity) return match;
    return match.replace(
      attributePattern,
      (attributeText, attributePrefix: string, name: string, quote = '', quotedValue?: string, unquotedValue = '') =>
        /^(?:value|content)$/i.test(name)
          ? `${attributePrefix}${quote}${redactValue(sensitivity, quotedValue ?? unquotedValue)}${quote}`
          : attributeText,
    );
  });
}

/** Redacts the secrets that are recognizable by their format or field name. Each pass is linear in `text.length`. */
export function redactPatterns(text: string): string {
  const passes = [redactPrivateKeys, redactApiKeys, redactUserInfo, redactTags, redactFields];
  return passes.reduce((redacted, pass) => pass(redacted), text);
}
