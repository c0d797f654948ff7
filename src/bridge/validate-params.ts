import type * as z from 'zod';
// Importing it as `z.core.toDotPath` would add all of zod's locales to the bundle.
import { toDotPath } from 'zod/v4/core';
import { LanyardError } from '../protocol/rpc/errors.ts';

/** Parses `params` from another process with `schema`. Throws `INVALID_INPUT`, naming the first invalid field. */
export function validateParams<Value>(schema: z.ZodType<Value>, params: unknown): Value {
  const { data, error } = schema.safeParse(params);
  const issue = error?.issues[0];
  if (issue) throw new LanyardError('INVALID_INPUT', `${toDotPath(['params', ...issue.path])}: ${issue.message}.`);
  return data as Value;
}
