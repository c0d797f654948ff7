import * as z from 'zod';

const optionalString = z.string().optional();
const optionalStringArray = z.array(z.string()).optional();
const optionalNumber = z.number().optional();

/** The schemas of a step's fields other than `action`. */
export const stepFieldSchemas = {
  target: optionalString,
  text: z
    .string()
    .max(1024 * 1024, 'over the limit of 1 MB')
    .optional(),
  values: optionalStringArray,
  key: optionalString,
  button: z.enum(['left', 'right', 'middle']).optional(),
  count: z.int().min(1).max(100).optional(),
  modifiers: optionalString,
  dx: optionalNumber,
  dy: optionalNumber,
  to: optionalString,
  via: optionalStringArray,
  paths: z.array(z.string()).min(1).optional(),
  url: optionalString,
  gone: z.boolean().optional(),
  timeoutMs: z.number().min(0).max(120_000, 'over the limit of 120000').optional(),
  accept: z.boolean().optional(),
};

export type StepField = keyof typeof stepFieldSchemas;

/** One element of the `steps` input of `chrome_act`. */
export type StepInput = z.infer<z.ZodObject<typeof stepFieldSchemas>> & { action: string };

/** Whether `step` waits for a condition, as opposed to a duration. */
export function isConditionalWait({ action, target, text, url }: StepInput): boolean {
  return action === 'wait' && !!(target || text || url);
}
