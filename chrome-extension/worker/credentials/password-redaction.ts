import type { LoginCredentials } from '../../../src/protocol/messages/page-script.ts';
import { getSecretEncodings, toUnpaddedBase64 } from '../../../src/protocol/rules/secret-encodings.ts';
import { escapeRegex } from '../../../src/text/regex.ts';
import type { RpcMessage } from '../../../src/protocol/rpc/rpc-connection.ts';

/**
 * Message keys whose values are enum members or ids, in Lanyard's protocol or in CDP. A password such as `button` or
 * `1234` must not alter them. The type checker cannot see these names: update them when a message key is renamed.
 */
const structuralKeyPattern =
  /^(method|code|role|states|kind|type|subtype|inputKind|secret|autocomplete|state|mode|reason|checked|level|source|mimeType|contentType|errorText|navigationType|platform|version|epoch|id|\w+Id)$/;
const identifierValuePattern = /^[\w.:/ -]{0,60}$/;
const originPattern = /^(blob:)?https?:\/\/[^/?#@\s]+(?=[/?#]|$)/;
/** Base64 image or file data, in which a short password would occur by chance. */
const base64DataPattern = /^(data:image\/png;base64,)?[\w+/]{256,}=*$/;

/** Returns `password` in each encoding of a secret, and as the credentials of HTTP Basic authentication. */
export function getEncodedVariants({ username, password }: LoginCredentials): string[] {
  return [...getSecretEncodings(password), toUnpaddedBase64(`${username}:${password}`)];
}

/** Returns `message` as JSON, with each of `variants` replaced by `[redacted]`. */
export function serializeRedacted(message: RpcMessage, variants: string[]): string {
  if (!variants.length) return JSON.stringify(message);
  const longestFirst = variants.toSorted((a, b) => b.length - a.length);
  const variantPattern = new RegExp(longestFirst.map(escapeRegex).join('|'), 'g');
  const redactVariants = (text: string): string => text.replace(variantPattern, '[redacted]');
  // Lease checks and confirmation levels depend on a URL's origin, so the origin is not redacted.
  const redactAfterOrigin = (text: string): string => {
    const origin = originPattern.exec(text)?.[0] ?? '';
    return origin + redactVariants(text.slice(origin.length));
  };
  const redactValue = (value: unknown, key = ''): unknown => {
    if (Array.isArray(value)) return value.map((item) => redactValue(item, key));
    if (typeof value === 'string') return isExemptFromRedaction(key, value) ? value : redactAfterOrigin(value);
    if (typeof value !== 'object' || !value) return value;
    const { body, base64Encoded } = value as { body?: string; base64Encoded?: boolean };
    if (body && base64Encoded) return { base64Encoded, body: btoa(redactVariants(atob(body))) };
    // `postDataEntries` duplicates the request body in base64.
    const entries = Object.entries(value).filter(([name]) => name !== 'postDataEntries');
    return Object.fromEntries(entries.map(([name, item]) => [name, redactValue(item, name)]));
  };
  return JSON.stringify(redactValue(message));
}

function isExemptFromRedaction(key: string, text: string): boolean {
  if (structuralKeyPattern.test(key)) return identifierValuePattern.test(text);
  return (key === 'data' || key === 'icon') && base64DataPattern.test(text);
}
