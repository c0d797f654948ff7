import * as z from 'zod';

export const cdpRequestSchema = z.object({
  id: z.number(),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).nullish(),
  sessionId: z.string().nullish(),
});

const stringSchema = z.string();

/**
 * The parameters that Lanyard reads or stores. Each has the same type in all relayed methods. Chrome validates others.
 */
export const commandParamsSchema = z
  .looseObject({
    filter: z.array(z.object({ type: stringSchema, exclude: z.boolean() }).partial()),
    patterns: z.array(
      z.looseObject({ urlPattern: stringSchema, resourceType: stringSchema, requestStage: stringSchema }).partial(),
    ),
    frameId: stringSchema,
    identifier: stringSchema,
    name: stringSchema,
    objectId: stringSchema,
    requestId: stringSchema,
    scriptToEvaluateOnLoad: stringSchema,
    sessionId: stringSchema,
    source: stringSchema,
    targetId: stringSchema,
    url: stringSchema,
  })
  .partial();
