import { isRandomLooking, classifyFieldName, toSnakeCase } from './field-sensitivity.ts';

const maxSecretLength = 16_384;
const maxDepth = 12;

const secretNamePattern =
  /token|secret|sess|auth(?!or(?!iz))|sid$|[cx]srf|jwt|passw|credential|bearer|remember|login|api_?key/;
const nonSecretNamePattern =
  /(?:^|_)(?:u?u?id|sub|user(?:name)?|login|name|e?mail|hash|sha|etag|commit|version|build|slug|url|path|theme|locale|type|scopes?|provider|org|project|workspace|cart|order|product|account|team|tenant)s?$/;
const nonSecretValuePatterns = [
  /^[A-Za-z][a-z_]{0,13}$/,
  /^[\d.,-]{1,14}$/,
  /^[^@:]{1,64}@[\w.-]+\.[a-z]+$/i,
  /^(?:https?:\/\/|data:|\/[a-z-]+(?:[/?]|$))/,
  /^\d{4}-\d\d-\d\d(?:T[\d:.+Z-]+)?$/,
  /^[A-Z][a-z]+\/[A-Z][A-Za-z_/-]+$/,
  /\s|[^ -~]/,
];
const idPattern = /^(?:[\da-f-]{1,64}|[\w.-]{1,28})$/i;
const slugPattern = /^(?=.{1,19}$)(?:[A-Z]?[a-z]+|[A-Z]{2}|\d{1,4})(?:[-_.,](?:[A-Z]?[a-z]+|[A-Z]{2}|\d{1,4}))*$/;

/** Returns the secrets in a cookie or a storage entry. `storedValue` may be JSON. */
export function findStoredSecrets(kind: 'cookie' | 'storage', name: string, storedValue: string): string[] {
  const secrets: string[] = [];

  function collectSecrets(value: unknown, path: string[]): void {
    if (path.length > maxDepth) return;
    if (typeof value === 'string') {
      const parsedJson = /^(?:j:)?[[{"]/.test(value) ? tryParse(() => JSON.parse(value.replace(/^j:/, ''))) : undefined;
      if (parsedJson !== undefined) return collectSecrets(parsedJson, path);
      const token = value.replace(/^Bearer /i, '');
      if (isSecret(kind, path, token)) secrets.push(token);
    } else if (Array.isArray(value)) {
      for (const item of value) collectSecrets(item, [...path, '']);
    } else if (value && typeof value === 'object') {
      for (const [key, item] of Object.entries(value)) collectSecrets(item, [...path, key]);
    }
  }

  const decoded = kind === 'cookie' ? (tryParse(() => decodeURIComponent(storedValue)) ?? storedValue) : storedValue;
  collectSecrets(decoded, [name]);
  return secrets.includes(decoded) && decoded !== storedValue ? [...secrets, storedValue] : secrets;
}

function isSecret(kind: 'cookie' | 'storage', path: string[], value: string): boolean {
  if (value.length < 6 || value.length > maxSecretLength) return false;
  const names = path.filter(Boolean);
  const label = names.slice(-2).join('_');
  if (nonSecretValuePatterns.some((pattern) => pattern.test(value))) return false;
  const sensitivity = classifyFieldName(names.at(-1) ?? '') ?? classifyFieldName(label);
  if (sensitivity && sensitivity !== 'parameter') return true;
  const isTopLevel = path.length === 1;
  if (nonSecretNamePattern.test(toSnakeCase(label)) && (idPattern.test(value) || kind === 'storage')) return false;
  if (names.some((name) => secretNamePattern.test(toSnakeCase(name))))
    return isTopLevel ? value.length >= 8 : isRandomLooking(value);
  if (!isTopLevel) return false;
  // Any opaque cookie may be a session id. Storage has many non-secret ids and hashes, so its test is stricter.
  if (kind === 'cookie') return !slugPattern.test(value) && (value.length >= 16 || isRandomLooking(value, 12));
  return isRandomLooking(value, 24) && !idPattern.test(value) && /[a-z]/.test(value) && /[A-Z]/.test(value);
}

function tryParse<Value>(parse: () => Value): Value | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}
