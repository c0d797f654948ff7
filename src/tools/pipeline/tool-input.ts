import * as z from 'zod';
// Accessing this as `z.core.toDotPath` would pull all of zod's locales into the bundle.
import { toDotPath } from 'zod/v4/core';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { ToolDefinition } from './tool-definition.ts';

type JsonSchema = z.core.JSONSchema.JSONSchema;

const schemaCache = new WeakMap<ToolDefinition, JsonSchema>();

/**
 * Returns the JSON schema that is sent to models. It omits validation keywords, which cost tokens and which some models
 * ignore. `parseInput` still enforces them.
 */
export function getInputSchema(tool: ToolDefinition): JsonSchema {
  let schema = schemaCache.get(tool);
  if (!schema) {
    const omittedKeywords = [
      '$schema',
      'additionalProperties',
      'minimum',
      'maximum',
      'exclusiveMinimum',
      'minLength',
      'maxLength',
      'minItems',
      'maxItems',
      'pattern',
      'default',
    ];
    schema = z.toJSONSchema(tool.input, {
      io: 'input',
      override: ({ jsonSchema }) => omittedKeywords.forEach((key) => delete jsonSchema[key]),
    });
    delete schema.$schema;
    schemaCache.set(tool, schema);
  }
  return schema;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Parses `value` if it is the JSON text of an array or object, as models sometimes send. Otherwise returns `value`. */
export function tryParseJson(value: unknown): unknown {
  try {
    return typeof value === 'string' && /^\s*[[{]/.test(value) ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

function normalizeName(name: string): string {
  return name.toLowerCase().replace(/[\s_-]/g, '');
}

/** The keys for which an empty string is a value. For other keys, models use it to mean "absent". */
const emptyStringKeys = new Set(['text', 'body']);

/** Coerces `value` to `schema`: `"2"` to 2, `null` to absent, `full_page` to `fullPage`, and one item to an array. */
function coerceValue(value: unknown, schema: JsonSchema): unknown {
  const text = typeof value === 'string' ? value.trim() : undefined;
  if (schema.enum)
    return (
      schema.enum.find((option) => text !== undefined && normalizeName(String(option)) === normalizeName(text)) ?? value
    );
  if (schema.type === 'number' || schema.type === 'integer')
    return text && Number.isFinite(Number(text)) ? Number(text) : value;
  if (schema.type === 'boolean') return text && /^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : value;
  if (schema.type === 'string') return typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;
  const data = tryParseJson(value);
  if (schema.type === 'array') return [data].flat().map((item) => coerceValue(item, schema.items as JsonSchema));
  if (!isRecord(data) || !schema.properties) return data;
  const fields = Object.entries(schema.properties);
  return Object.fromEntries(
    Object.entries(data).flatMap(([rawKey, item]) => {
      const [key, fieldSchema] = fields.find(([name]) => normalizeName(name) === normalizeName(rawKey)) ?? [rawKey, {}];
      const isAbsent = item === null || item === undefined || (item === '' && !emptyStringKeys.has(key));
      return isAbsent ? [] : [[key, coerceValue(item, fieldSchema as JsonSchema)]];
    }),
  );
}

function formatIssue(issue: z.core.$ZodIssue): string {
  const formatPath = (path: PropertyKey[]): string => toDotPath(path) || 'input';
  if (issue.code === 'unrecognized_keys')
    return `${issue.keys.map((key) => formatPath([...issue.path, key.slice(0, 40)])).join(', ')}: no such input`;
  const isMissing = issue.input === undefined && issue.code === 'invalid_type';
  // In a status line, double quotes mark page text.
  return `${formatPath(issue.path)}: ${isMissing ? 'required' : issue.message.replaceAll('"', "'")}`;
}

/** Normalizes and validates `rawInput`. Clients forward input that violates the schema, so every call is checked. */
export function parseInput<Input>(tool: ToolDefinition<Input>, rawInput: unknown): Input {
  const data = tryParseJson(rawInput ?? {});
  const schema = getInputSchema(tool);
  const normalizedInput = isRecord(data) && tool.normalizeInput ? tool.normalizeInput(data) : data;
  const parsed = tool.input.safeParse(coerceValue(normalizedInput, schema), { reportInput: true });
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  const limitIssue = issues.find((issue) => issue.code === 'too_big');
  if (limitIssue) {
    const remedy = typeof limitIssue.input === 'number' ? 'Use a smaller value.' : 'Split the work.';
    throw new LanyardError('TOO_LARGE', `${formatIssue(limitIssue)}.`, { remedy });
  }
  const inputNames = Object.keys(schema.properties ?? {}).join(', ');
  throw new LanyardError('INVALID_INPUT', `${issues.slice(0, 5).map(formatIssue).join('; ')}.`, {
    remedy: `${tool.name} takes ${inputNames}.`,
  });
}
