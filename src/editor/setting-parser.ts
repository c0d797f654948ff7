import { defaultSettings, type LanyardSettings } from '../protocol/rules/settings.ts';

/** Coerces the unvalidated `rawValue` from settings.json to the type of setting `key`. Returns undefined on failure. */
export function parseSettingValue<Key extends keyof LanyardSettings>(
  key: Key,
  rawValue: unknown,
): LanyardSettings[Key] | undefined {
  return coerceToDefaultType(defaultSettings[key], rawValue) as LanyardSettings[Key] | undefined;
}

function coerceToDefaultType(defaultValue: unknown, rawValue: unknown): unknown {
  if (typeof defaultValue === 'boolean') return [true, false].find((value) => String(value) === String(rawValue));
  if (typeof defaultValue === 'number') return /^\d+$/.test(String(rawValue).trim()) ? Number(rawValue) : undefined;
  if (typeof defaultValue === 'string') return isString(rawValue) ? rawValue : undefined;
  // Drop only the invalid entries: discarding the whole array could unblock the sites in `sites.blocked`.
  if (Array.isArray(defaultValue))
    return isString(rawValue) || Array.isArray(rawValue) ? [rawValue].flat(Infinity).filter(isString) : undefined;
  if (!rawValue || typeof rawValue !== 'object' || Array.isArray(rawValue)) return undefined;
  return Object.fromEntries(Object.entries(rawValue).filter(([, value]) => isString(value)));
}

function isString(value: unknown): value is string {
  return typeof value === 'string';
}
