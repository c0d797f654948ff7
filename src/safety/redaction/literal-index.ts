import { getSecretEncodings } from '../../protocol/rules/secret-encodings.ts';
import { escapeRegex } from '../../text/regex.ts';
import { FragmentIndex, type TextSpan } from './fragment-index.ts';
import { redactedPlaceholder } from './field-sensitivity.ts';

/** The window of `rollHash`: it shifts by 4 bits per character, so a 32-bit hash covers the last 8 characters. */
const anchorLength = 8;
/** A shorter value, such as a card's security code, occurs in ordinary text by chance. */
const minDistinctiveLength = 6;
/** Beyond this count, the oldest patterns are evicted. Each value has at least two: plain and base64. */
const maxShortPatternCount = 400;

const rollHash = (hash: number, code: number) => (hash << 4) ^ code;
const computeFilterIndex = (hash: number) => Math.imul(hash, 0x9e3779b1) >>> 14;

/** Finds registered values and their encoded variants in one pass over a text, regardless of the value count. */
export class LiteralIndex {
  private readonly hashFilter = new Uint8Array(1 << 18);
  private readonly anchors = new Map<number, { variant: string; anchorEnd: number }[]>();
  private readonly fragments = new FragmentIndex();
  private shortPatternSources: string[] = [];
  private shortPattern?: RegExp;

  add(value: string): void {
    // Sites name their fields "password", so that value occurs by chance as often as a short one.
    const isFalsePositiveProne = value.length < minDistinctiveLength || /^password$/i.test(value);
    for (const variant of getSecretEncodings(value)) {
      const literal = escapeRegex(variant);
      if (!isFalsePositiveProne) this.fragments.add(variant);
      // Matches only the whole text, or a whole quoted string that is neither a JSON key nor a `type` attribute.
      if (isFalsePositiveProne)
        this.addShortPattern(String.raw`^${literal}$|${literal}(?<="${literal})(?<!type=\\?"${literal})(?=\\*"(?!:))`);
      // Matches only a whole word, which may follow a percent-encoded character or an escaped line break.
      else if (variant.length < anchorLength)
        this.addShortPattern(String.raw`${literal}(?<=(?:^|[^A-Za-z\d]|%..|\\n)${literal})(?![A-Za-z\d])`);
      else this.addLongValue(variant);
    }
  }

  redact(text: string): string {
    const redacted = redactSpans(text, [...this.findLongValues(text), ...this.fragments.findFragments(text)]);
    if (!this.shortPatternSources.length) return redacted;
    this.shortPattern ??= new RegExp(this.shortPatternSources.join('|'), 'g');
    return redacted.replace(this.shortPattern, (match, offset: number) => formatPlaceholder(redacted, offset, match));
  }

  private addShortPattern(pattern: string): void {
    this.shortPatternSources = [...this.shortPatternSources.slice(1 - maxShortPatternCount), pattern];
    this.shortPattern = undefined;
  }

  /**
   * Indexes `variant` by the hash of an anchor: a substring of `anchorLength` characters. It prefers an anchor that is
   * not indexed yet and occurs once in `variant`, so that false matches are rare and fail early.
   */
  private addLongValue(variant: string): void {
    let hash = 0;
    let anchorEnd = variant.length;
    for (let attemptCount = 0; ; attemptCount++, anchorEnd--) {
      const anchor = variant.slice(anchorEnd - anchorLength, anchorEnd);
      hash = anchor.split('').reduce((partialHash, unit) => rollHash(partialHash, unit.charCodeAt(0)), 0);
      if (anchorEnd === anchorLength || attemptCount === 64) break;
      if (!this.anchors.has(hash) && variant.indexOf(anchor) === variant.lastIndexOf(anchor)) break;
    }
    this.hashFilter[computeFilterIndex(hash)] = 1;
    this.anchors.set(hash, [...(this.anchors.get(hash) ?? []), { variant, anchorEnd }]);
  }

  private findLongValues(text: string): TextSpan[] {
    if (!this.anchors.size) return [];
    const spans: TextSpan[] = [];
    const { hashFilter } = this;
    for (let offset = 0, hash = 0; offset < text.length; offset++) {
      hash = rollHash(hash, text.charCodeAt(offset));
      if (!hashFilter[computeFilterIndex(hash)]) continue;
      for (const { variant, anchorEnd } of this.anchors.get(hash) ?? []) {
        const start = offset + 1 - anchorEnd;
        if (start >= 0 && text.startsWith(variant, start)) spans.push([start, start + variant.length]);
      }
    }
    return spans;
  }
}

function redactSpans(text: string, spans: TextSpan[]): string {
  let redacted = '';
  let copiedOffset = 0;
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    if (start >= copiedOffset)
      redacted += text.slice(copiedOffset, start) + formatPlaceholder(text, start, text.slice(start, end));
    copiedOffset = Math.max(copiedOffset, end);
  }
  return redacted + text.slice(copiedOffset);
}

/** Quotes the placeholder if `secret` is a JSON number, so that the JSON stays valid. */
function formatPlaceholder(text: string, start: number, secret: string): string {
  const end = start + secret.length;
  if (!/^\d+$/.test(secret) || !/[,}\n]/.test(text.charAt(end))) return redactedPlaceholder;
  const quote = /(\\*"): ?$/.exec(text.slice(Math.max(0, start - 10), start))?.[1] ?? '';
  return quote + redactedPlaceholder + quote;
}
