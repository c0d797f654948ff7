const escapeJsonString = (text: string): string => JSON.stringify(text).slice(1, -1);

/** Returns the UTF-8 bytes of `text`, one per character, as `atob` returns them. */
function toBinaryString(text: string): string {
  return text.replace(/\P{ASCII}+/gu, (characters) =>
    Array.from(new TextEncoder().encode(characters), (byte) => String.fromCharCode(byte)).join(''),
  );
}

export function toUnpaddedBase64(text: string): string {
  return btoa(toBinaryString(text)).replace(/={1,2}$/, '');
}

/** Returns `secret` in each encoding in which a page may send or display it, without duplicates. */
export function getSecretEncodings(secret: string): string[] {
  // `encodeURI` and `encodeURIComponent` throw on a lone surrogate.
  const wellFormedSecret = secret.toWellFormed();
  const urlEncoded = encodeURIComponent(wellFormedSecret);
  const jsonEscaped = escapeJsonString(secret);
  const htmlEscaped = secret.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  const encodings = [
    secret,
    toBinaryString(secret),
    toUnpaddedBase64(secret),
    urlEncoded,
    urlEncoded.replace(/%../g, (code) => code.toLowerCase()),
    encodeURIComponent(urlEncoded),
    encodeURI(wellFormedSecret),
    new URLSearchParams({ '': secret }).toString().slice(1),
    jsonEscaped,
    jsonEscaped.replaceAll('/', '\\/'),
    escapeJsonString(jsonEscaped),
    htmlEscaped,
    htmlEscaped.replaceAll('"', '&quot;'),
  ];
  return [...new Set(encodings)];
}
