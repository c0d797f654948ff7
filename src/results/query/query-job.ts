import type { JobDefinition } from '../../jobs/job-definition.ts';
import type { ToolOutput } from '../tool-output.ts';

export interface CaptureQuery {
  file: string;
  /** The maximum size of the result in bytes. */
  budgetBytes: number;
  pattern?: string;
  context?: number;
  lines?: string;
  jsonPath?: string;
}

export const queryCaptureJob: JobDefinition<CaptureQuery, Pick<ToolOutput, 'body' | 'footer'>> = {
  name: 'query',
  formatTimeoutMessage: (timeoutSeconds) =>
    `The query passed the limit of ${timeoutSeconds} s. Use a simpler pattern or path, or fewer lines.`,
};
