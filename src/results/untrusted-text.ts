const invisibleCharsSource = '[\\u00ad\\u200b-\\u200f\\u2060\\ufeff]*';
const untrustedTagPattern = new RegExp(
  `[<＜](?=[ \\t\\\\/／\\u00a0\\u00ad\\u200b-\\u200f\\u2060\\ufeff]*${'untrusted'.split('').join(invisibleCharsSource)})`,
  'gi',
);

/**
 * Replaces the `<` of anything resembling an `<untrusted>` tag with `&lt;`, which is inert in JSON, Markdown and HTML.
 */
export function escapeUntrustedTags(text: string): string {
  return text.replace(untrustedTagPattern, '&lt;');
}

export function wrapUntrusted(text: string): string {
  return `<untrusted>\n${escapeUntrustedTags(text)}\n</untrusted>`;
}

/** The size in bytes of the `<untrusted>` tags and their surrounding line breaks. */
export const untrustedWrapperBytes = wrapUntrusted('').length + 2;

/** Returns the UTF-8 size of `text` after `escapeUntrustedTags`. */
export function measureEscapedBytes(text: string): number {
  return Buffer.byteLength(escapeUntrustedTags(text));
}

/** Returns the longest prefix of `text` whose escaped size is at most `maxBytes`. Never splits a surrogate pair. */
export function takePrefixBytes(text: string, maxBytes: number): string {
  return findLongestSlice(text, maxBytes, (length) =>
    text.slice(0, isInsideSurrogatePair(text, length) ? length - 1 : length),
  );
}

/** Returns the longest suffix of `text` whose escaped size is at most `maxBytes`. Never splits a surrogate pair. */
export function takeSuffixBytes(text: string, maxBytes: number): string {
  return findLongestSlice(text, maxBytes, (length) => {
    const start = text.length - length;
    return text.slice(isInsideSurrogatePair(text, start) ? start + 1 : start);
  });
}

export function isInsideSurrogatePair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

function findLongestSlice(text: string, maxBytes: number, getSlice: (length: number) => string): string {
  let lowerBound = 0;
  let upperBound = Math.max(0, Math.min(text.length, Math.floor(maxBytes)));
  for (let length = upperBound; lowerBound < upperBound; length = Math.ceil((lowerBound + upperBound) / 2)) {
    if (measureEscapedBytes(getSlice(length)) <= maxBytes) lowerBound = length;
    else upperBound = length - 1;
  }
  return getSlice(lowerBound);
}
