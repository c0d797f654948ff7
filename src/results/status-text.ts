/**
 * Values that are not page text. A page cannot forge one: its text reaches a status line inside a JSON string, which is
 * consumed whole before these patterns are tried on what follows it.
 */
const trustedPatterns = [
  /\bt\d+ \w+:\S+/, // The tab's id and URL, which start every result of a page tool.
  /^(?:\[\d+\] )?https?:\S+/, // The final URL, which starts a status line of lanyard_web_fetch.
  /\blines="[\d:-]+"/, // An argument of overflow_query.
];
const trustedSource = trustedPatterns.map(({ source }) => source).join('|');
/** An unterminated string extends to the end of its line. */
const jsonStringSource = /"(?:[^"\\\n]|\\.)*"?/.source;
/** A URL's host, or the id of a request that is followed by its method and URL. */
const resourcePrefixSource = /(?<host>:\/\/[^\s/]*\/)|(?<requestId>\br\d+ )\S+ (?=\/|\w+:)/.source;
/** The rest of the URL, without the punctuation that follows it. */
const resourcePathSource = /(?<path>\S*[^\s.,:;)])/.source;

const spanPattern = new RegExp(
  `(?<trusted>${trustedSource})|${jsonStringSource}|(?:${resourcePrefixSource})${resourcePathSource}`,
  'g',
);
const sentencePattern = new RegExp(`(?:${jsonStringSource}|[^".\\n]|\\.(?=\\S))+\\.?`, 'g');
const errorPrefixPattern = /^error [A-Z_]+: (?:step \d+ \(\w+\): )?/;

export interface StatusText {
  /** The status lines, with `…` in place of each piece of page text. */
  trusted: string;
  /** The sentences that contained page text, unabridged, to be wrapped in `<untrusted>` tags. */
  untrusted: string[];
}

/**
 * Removes page text from status and error lines. Every JSON string and URL path counts as page text, unless it is in
 * `trustedPatterns` or repeats a value of `inputJson`, the call's input. A message therefore puts page text in double
 * quotes, and its own literals in single quotes.
 */
export function splitStatusText(text: string, inputJson = ''): StatusText {
  const untrusted: string[] = [];
  const trusted = text.replace(sentencePattern, (original) => {
    const elided = elidePageText(original, inputJson);
    if (elided !== original) untrusted.push(original.trim().replace(errorPrefixPattern, ''));
    return elided;
  });
  return { trusted, untrusted };
}

function elidePageText(text: string, inputJson: string): string {
  return text.replace(spanPattern, (match, trusted?: string, host?: string, requestId?: string, path?: string) => {
    if (trusted || match === '""') return match;
    if (requestId) return `${requestId}…`;
    if (inputJson.includes(path ?? match)) return match;
    return host ? `${host}…` : '"…"';
  });
}
