import {
  redactValue,
  isRandomLooking,
  redactedPlaceholder,
  secretNameSuffixSource,
  type FieldSensitivity,
  classifyFieldName,
  hasCredentialsPrefix,
} from './field-sensitivity.ts';

/** Matches a quote as encoded in JSON nested up to three levels, in HTML or in a URL. */
const quoteSource = String.raw`(?:(?:\\|\\{3}|\\{7})?["']|&quot;|%22)`;
const whitespaceSource = String.raw`(?:\s|\\{1,4}[nr]){0,40}`;
const separatorSource = [
  String.raw`(?<pair>${quoteSource})(?:,| ?:${whitespaceSource}\{)${whitespaceSource}${quoteSource}value${quoteSource}: ?`,
  String.raw`(?<part>\\?"(?:\r?\n|\\r\\n){2})`,
  String.raw`(?<json>${quoteSource}) ?(?::|%3A)${whitespaceSource}`,
  String.raw`(?<equals>=|%3D|\\u003d)`,
  '(?<tag>>)',
  String.raw`:[ \t]{0,20}| = `,
].join('|');
const nameSuffixPattern = new RegExp(String.raw`(?:${secretNameSuffixSource})(?=(?:\]|%5D)?(?:["'\\:=%&>]| =))`, 'gi');
const separatorPattern = new RegExp(String.raw`(?:\]|%5D)?(?:${separatorSource})`, 'iy');
const openingQuotePattern = new RegExp(String.raw`(\[${whitespaceSource})?(${quoteSource})`, 'y');
const listSeparatorPattern = new RegExp(String.raw`${quoteSource},${whitespaceSource}${quoteSource}`, 'y');
const numberPattern = /\d[\d.]*(?=[\s,}\\]|$)/y;

const parameterEndPattern = /[\s&"<>#;`]|\\(?!\/)|[')](?![\w%&!*~(])/g;
const encodedParameterEndPattern = new RegExp(`%26|%23|${parameterEndPattern.source}`, 'g');
const wordEndPattern = /[\s"'<>\\,;}`]/g;
const lineEndPattern = /[\r\n]/g;
const inlineEndPattern = /[\r\n"'\\`<]/g;

interface RedactionEdit {
  start: number;
  end: number;
  replacement: string;
}

interface SecretField {
  name: string;
  nameStart: number;
  sensitivity: FieldSensitivity;
  valueStart: number;
}

/** Redacts the values of headers and of query, form and JSON fields whose names indicate a secret. */
export function redactFields(text: string): string {
  let redacted = '';
  let copiedOffset = 0;
  const sensitivityByName = new Map<string, FieldSensitivity | undefined>();
  for (const match of text.matchAll(nameSuffixPattern)) {
    if (match.index < copiedOffset) continue;
    const offset = match.index + match[0].length;
    const name = readNameBefore(text, offset);
    if (!sensitivityByName.has(name)) sensitivityByName.set(name, classifyFieldName(name));
    const sensitivity = sensitivityByName.get(name);
    if (!sensitivity || (sensitivity === 'parameter' && text[offset] === '"')) continue;
    for (const { start, end, replacement } of computeFieldEdits(text, offset, name, sensitivity)) {
      if (replacement === text.slice(start, end)) continue;
      redacted += text.slice(copiedOffset, start) + replacement;
      copiedOffset = end;
    }
  }
  return redacted + text.slice(copiedOffset);
}

function computeFieldEdits(text: string, offset: number, name: string, sensitivity: FieldSensitivity): RedactionEdit[] {
  const separatorMatch = execPatternAt(separatorPattern, text, offset);
  if (!separatorMatch) return [];
  const field = { name, nameStart: offset - name.length, sensitivity, valueStart: offset + separatorMatch[0].length };
  const { pair, part, json, equals, tag } = separatorMatch.groups ?? {};
  if (tag) return computeElementValueEdits(text, field);
  if (part) {
    const isFormPart = /; name=\\?"$/.test(text.slice(Math.max(0, field.nameStart - 9), field.nameStart));
    return isFormPart ? [createEdit(text, field, part.includes('\n') ? lineEndPattern : inlineEndPattern)] : [];
  }
  const keyQuote = pair ?? json;
  const openingMatch = execPatternAt(openingQuotePattern, text, field.valueStart);
  if (openingMatch) return computeQuotedValueEdits(text, field, openingMatch, openingMatch[2] === keyQuote);
  if (keyQuote) return computeNumberValueEdits(text, field, keyQuote);
  return equals ? computeParameterValueEdits(text, field, equals) : computeHeaderValueEdits(text, field);
}

function readNameBefore(text: string, end: number): string {
  let start = end;
  while (start > 0 && end - start < 60 && /[\w-]/.test(text.charAt(start - 1))) start--;
  const name = text.slice(start, end);
  if (text[start - 1] === '%') return name.replace(/^[\dA-F]{2}/i, '');
  return text[start - 1] === '\\' ? name.replace(/^(?:u[\dA-Fa-f]{4}|[nrt])/, '') : name;
}

function computeQuotedValueEdits(
  text: string,
  field: SecretField,
  openingMatch: RegExpExecArray,
  isJsonKey: boolean,
): RedactionEdit[] {
  const [openingText, listOpening, delimiter = ''] = openingMatch;
  const edits: RedactionEdit[] = [];
  for (let start = field.valueStart + openingText.length; ;) {
    const end = findStringEnd(text, start, delimiter);
    const value = text.slice(start, end);
    // In `textbox "Password:" e4` the quote closes a label. A truncated value has `…` and no closing quote.
    const isLabelEnd = /^(?:[\s,:;}\])>]|\/>|\\+[nr])/.test(value);
    const isTerminated = text.startsWith(delimiter, end) || value.includes('…');
    if (!isJsonKey && (isLabelEnd || !isTerminated)) return edits;
    edits.push({ start, end, replacement: redactValue(field.sensitivity, value) });
    const listSeparator = listOpening && execPatternAt(listSeparatorPattern, text, end);
    if (!listSeparator) return edits;
    start = end + listSeparator[0].length;
  }
}

/** Returns the end index of the string at `start`. `delimiter` is its opening quote, including escaping backslashes. */
function findStringEnd(text: string, start: number, delimiter: string): number {
  if (delimiter === '%22') return findMatchIndex(/%22|[\s"&\\]/g, text, start);
  if (delimiter === '&quot;') return findMatchIndex(/&quot;|["\r\n\\]/g, text, start);
  const terminatorPattern = delimiter.endsWith('"') ? /["\r\n]/g : /'|\\{0,7}"(?=[,}\]:\n]|$)|[\r\n]/g;
  const escapePeriod = 2 * delimiter.length;
  for (
    let end = findMatchIndex(terminatorPattern, text, start);
    ;
    end = findMatchIndex(terminatorPattern, text, end + 1)
  ) {
    if (text[end] !== delimiter.at(-1)) return end;
    let backslashCount = 0;
    while (text[end - backslashCount - 1] === '\\') backslashCount++;
    if (backslashCount % escapePeriod !== escapePeriod - 1) return end - (backslashCount % escapePeriod);
  }
}

/** Handles `<password>value</password>`, or `<password>val…` after truncation. */
function computeElementValueEdits(text: string, field: SecretField): RedactionEdit[] {
  const isOpeningTag = /<(?:\w+:)?$/.test(text.slice(Math.max(0, field.nameStart - 20), field.nameStart));
  const valueEdit = isOpeningTag && createEdit(text, field, /<|…(?![^<\n]{0,200}<\/)/g);
  return valueEdit && /^(?:<\/|<?…)/.test(text.slice(valueEdit.end, valueEdit.end + 2)) ? [valueEdit] : [];
}

function computeNumberValueEdits(
  text: string,
  { sensitivity, valueStart: start }: SecretField,
  delimiter: string,
): RedactionEdit[] {
  const digits = execPatternAt(numberPattern, text, start)?.[0];
  if (!digits || redactValue(sensitivity, digits) !== redactedPlaceholder || !/["']/.test(delimiter)) return [];
  return [{ start, end: start + digits.length, replacement: delimiter + redactedPlaceholder + delimiter }];
}

function computeParameterValueEdits(text: string, field: SecretField, equals: string): RedactionEdit[] {
  const terminatorPattern = equals.startsWith('%') ? encodedParameterEndPattern : parameterEndPattern;
  const lookahead = peekValue(text, field);
  const valuePrefix = lookahead.slice(0, findMatchIndex(terminatorPattern, lookahead, 0));
  const isShortPassword = /^(?:pass|pin)$/i.test(field.name) && valuePrefix.length >= 4;
  const nameSensitivity = field.sensitivity === 'parameter' ? 'maybe' : field.sensitivity;
  const sensitivity = isShortPassword ? 'always' : nameSensitivity;
  if (valuePrefix.startsWith('=') || redactValue(sensitivity, valuePrefix) === valuePrefix) return [];
  return [createEdit(text, { ...field, sensitivity }, terminatorPattern)];
}

/** `name: value` also occurs in prose, so the value is redacted only if it has the format of a secret. */
function computeHeaderValueEdits(text: string, field: SecretField): RedactionEdit[] {
  const { name, nameStart, sensitivity } = field;
  const lookahead = peekValue(text, field);
  if (sensitivity === 'cookie' || sensitivity === 'authorization') {
    const hasSecretFormat = sensitivity === 'cookie' ? /^[^\s="\\]+=/.test(lookahead) : hasCredentialsPrefix(lookahead);
    if (!hasSecretFormat) return [];
    const isAtLineStart = /\n[ \t<>*-]*$/.test(
      (nameStart < 20 ? '\n' : '') + text.slice(Math.max(0, nameStart - 20), nameStart),
    );
    return [createEdit(text, field, isAtLineStart ? lineEndPattern : inlineEndPattern)];
  }
  const firstToken = lookahead.slice(0, findMatchIndex(wordEndPattern, lookahead, 0));
  const isHeader = /^x-|^[a-z]+-[a-z-]+$/.test(name) || name.startsWith('X-');
  if (isHeader && hasCredentialsPrefix(lookahead) && /^(?:bearer|basic|token)$/i.test(firstToken)) {
    return [createEdit(text, { ...field, sensitivity: 'authorization' }, inlineEndPattern)];
  }
  const isOnlyToken = /^(?:[\r\n"'\\]|$)/.test(lookahead.slice(firstToken.length));
  const isSecret = isRandomLooking(firstToken, 6) || (isOnlyToken && (isHeader || /^[\w-]{16,}$/.test(firstToken)));
  return isSecret && redactValue(sensitivity, firstToken) !== firstToken
    ? [createEdit(text, field, wordEndPattern)]
    : [];
}

/** Returns the first 100 characters of the value. Classifying only this prefix keeps the whole scan linear. */
function peekValue(text: string, { valueStart }: SecretField): string {
  return text.slice(valueStart, valueStart + 100);
}

function createEdit(
  text: string,
  { sensitivity, valueStart: start }: SecretField,
  terminatorPattern: RegExp,
): RedactionEdit {
  const end = findMatchIndex(terminatorPattern, text, start);
  return { start, end, replacement: redactValue(sensitivity, text.slice(start, end)) };
}

function execPatternAt(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function findMatchIndex(pattern: RegExp, text: string, startOffset: number): number {
  return execPatternAt(pattern, text, startOffset)?.index ?? text.length;
}
