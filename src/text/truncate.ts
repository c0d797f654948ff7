/** The characters that occur in tokens and API keys. */
export const secretCharClass = String.raw`[\w.~+/=%-]`;

const secretCharPattern = new RegExp(secretCharClass);
const maxSecretLength = 4000;

export function isSecretChar(char: string | undefined): boolean {
  return secretCharPattern.test(char ?? '');
}

/**
 * Truncates unredacted `text` at a word boundary, so that a single-word secret is either kept or removed entirely.
 * `FragmentIndex` detects the prefix of a longer secret by the `…` that follows it, so callers must keep that suffix.
 */
export function truncateText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  let endIndex = maxLength;
  while (endIndex > maxLength - maxSecretLength && isSecretChar(text[endIndex - 1])) endIndex--;
  return `${text.slice(0, endIndex).trimEnd()}…`;
}

/** Like `truncateText`, but truncates a path at a segment boundary. */
export function truncateUrl(url: string, maxLength = 200): string {
  const prefix = url.slice(0, maxLength);
  return url.length <= maxLength || /[?#]/.test(prefix)
    ? truncateText(url, maxLength)
    : `${prefix.replace(/[^/]*$/, '')}…`;
}
