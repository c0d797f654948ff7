import { isSecretChar } from '../../text/truncate.ts';

export type TextSpan = [start: number, end: number];

const ellipsis = '…';
/**
 * The length of an index key. A shorter prefix or suffix occurs in ordinary text by chance, so it is indexed only if it
 * consists of whole words.
 */
const keyLength = 4;
const minInfixLength = 16;
const alphanumericPattern = /[\p{L}\p{N}]/u;

/**
 * Finds fragments of registered secrets in truncated text. The page script, Chrome and the logs truncate text before
 * its secrets are registered, and mark each truncation with `…`. A fragment is a secret's prefix before that mark, its
 * suffix after the mark, or its infix between two marks.
 */
export class FragmentIndex {
  private readonly secretsByPrefix = new Map<string, string[]>();
  private readonly secretsBySuffix = new Map<string, string[]>();
  /** Secrets of several words, joined by `ellipsis`. Only these have infixes: text is truncated at word boundaries. */
  private multiWordSecrets = '';
  private maxLength = 0;

  add(secret: string): void {
    for (let length = 1; length <= keyLength; length++) {
      const [prefix, suffix] = [secret.slice(0, length), secret.slice(-length)];
      const isKey = (fragment: string, truncationIndex: number): boolean =>
        length === keyLength || (alphanumericPattern.test(fragment) && isWordBoundary(secret, truncationIndex));
      if (isKey(prefix, length)) addToList(this.secretsByPrefix, prefix, secret);
      if (isKey(suffix, secret.length - length)) addToList(this.secretsBySuffix, suffix, secret);
    }
    if (!secret.split('').every(isSecretChar)) this.multiWordSecrets += secret + ellipsis;
    this.maxLength = Math.max(this.maxLength, secret.length);
  }

  findFragments(text: string): TextSpan[] {
    if (!this.maxLength || !text.includes(ellipsis)) return [];
    const spans: TextSpan[] = [];
    const segments = text.split(ellipsis);
    let offset = 0;
    for (const [index, segment] of segments.entries()) {
      const content = segment.trim();
      const start = offset + segment.length - segment.trimStart().length;
      const end = start + content.length;
      const [isAfterEllipsis, isBeforeEllipsis] = [index > 0, index < segments.length - 1];
      const suffixLength = isAfterEllipsis ? this.measureSuffix(content) : 0;
      const prefixLength = isBeforeEllipsis ? this.measurePrefix(content) : 0;
      if (suffixLength) spans.push([start, start + suffixLength]);
      if (prefixLength) spans.push([end - prefixLength, end]);
      if (isAfterEllipsis && isBeforeEllipsis && this.isInfix(content)) spans.push([start, end]);
      offset += segment.length + ellipsis.length;
    }
    return spans;
  }

  /** Returns the length of the longest prefix of a secret that `text` ends with. */
  private measurePrefix(text: string): number {
    for (let start = Math.max(0, text.length - this.maxLength); start < text.length; start++) {
      const candidates = this.secretsByPrefix.get(text.slice(start, start + keyLength));
      if (!candidates?.some((secret) => secret.startsWith(text.slice(start)))) continue;
      const length = text.length - start;
      if (length >= keyLength || !alphanumericPattern.test(text.charAt(start - 1))) return length;
    }
    return 0;
  }

  /** Returns the length of the longest suffix of a secret that `text` starts with. */
  private measureSuffix(text: string): number {
    for (let length = Math.min(text.length, this.maxLength); length > 0; length--) {
      const candidates = this.secretsBySuffix.get(text.slice(Math.max(0, length - keyLength), length));
      if (!candidates?.some((secret) => secret.endsWith(text.slice(0, length)))) continue;
      if (length >= keyLength || !alphanumericPattern.test(text.charAt(length))) return length;
    }
    return 0;
  }

  private isInfix(text: string): boolean {
    return text.length >= minInfixLength && text.length < this.maxLength && this.multiWordSecrets.includes(text);
  }
}

/** Whether `truncateText` or `truncateUrl` can truncate `text` before `index`. */
function isWordBoundary(text: string, index: number): boolean {
  return !isSecretChar(text[index - 1]) || !isSecretChar(text[index]) || text[index - 1] === '/';
}

function addToList(lists: Map<string, string[]>, key: string, value: string): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
