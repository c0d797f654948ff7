/**
 * The prefixes of the lines that Lanyard writes inside the `<untrusted>` tags of a snapshot, a find result or a change
 * report.
 */
const controlLineStarts = [
  /(?:[+~-]|#{1,6}) /,
  /[a-z]+ "/,
  /(?:title|focus|shown briefly|console error|request failed|Since the last result|Nearest|In t\d+):/,
  /download d\d|New tab t\d|A new tab for |A download was |Downloads requested |The debugger was off |cancelled Chrome|The page shows a \w+ dialog|A file chooser /,
  /\d+ more errors:|\([\d.]+ screens /,
  /(?:clicked|filled|accepted the|dismissed the|selected the text in) [a-z]+ "|gave the page /,
];
const controlLinePattern = new RegExp(`^(?:${controlLineStarts.map(({ source }) => source).join('|')})`);
const refPattern = /\se\d+(?![^\s\]:])/;
const lineBreakPattern = /[\n\v\f\r\u0085\u2028\u2029]/;
const nonAsciiPattern = /[^ -~]/;

/** Returns `text` as a single-line JSON string. `JSON.stringify` leaves the Unicode line separators unescaped. */
export function quotePageText(text: string): string {
  const escapeSeparator = (separator: string): string => `\\u${separator.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\u0085\u2028\u2029]/g, escapeSeparator);
}

/** Quotes `text` if it has a ref or a line break, or starts like a control line. Other text is returned unchanged. */
export function escapePageText(text: string): string {
  const visibleText = nonAsciiPattern.test(text) ? text.normalize('NFKC').replace(/\p{DI}/gu, '') : text;
  const isAmbiguous =
    lineBreakPattern.test(text) || refPattern.test(visibleText) || controlLinePattern.test(visibleText);
  return isAmbiguous ? quotePageText(text) : text;
}

/** Applies `escapePageText` to each line of `text`, after the line's indentation. */
export function escapePageLines(text: string): string {
  return text.replace(/\S[^\n]*/g, escapePageText);
}
