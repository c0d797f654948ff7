import * as z from 'zod';
import { queryCaptureJob } from '../results/query/query-job.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const queryTimeoutMs = 2000;

export const overflowQueryTool = defineTool({
  name: 'overflow_query',
  title: 'Read a Long Result',
  description:
    'Read more of a result that was cut, by its id. pattern: regex, ignores case; context: lines around matches. lines: "120-180". jsonPath: "$.items[0].name".',
  input: z.strictObject({
    id: z.string(),
    pattern: z.string().optional(),
    context: z
      .number()
      .refine((count) => Number.isInteger(count) && count >= 0, 'Pass a number of lines, such as 2')
      .optional(),
    lines: z.string().optional(),
    jsonPath: z.string().optional(),
  }),
  access: 'open',
  formatProgress({ id, pattern, lines, jsonPath }) {
    if (pattern || jsonPath) return `Searching result ${id} for ${pattern || jsonPath}`;
    return lines ? `Reading lines ${lines} of result ${id}` : `Reading result ${id}`;
  },
  async run({ id, jsonPath, ...queryOptions }, { agentId, budgetBytes, captures, jobs, signal }) {
    // Accepts variants of `c3`, such as `3` and `id=c3`.
    const captureId = id.replace(/^\W*(?:id\W+)?c?(\d+)\W*$/i, 'c$1');
    const file = captures.getFilePath(captureId, agentId);
    const query = { ...queryOptions, jsonPath: jsonPath || undefined, file, budgetBytes };
    return { ...(await jobs.run(queryCaptureJob, query, { timeoutMs: queryTimeoutMs, signal })), isFromCapture: true };
  },
});
