import { formatErrorForAgent, type LanyardError, toLanyardError } from '../protocol/rpc/errors.ts';
import type { ToolOutput } from './tool-output.ts';

/** Splits the agent's text for `error` into a trusted `summary` and untrusted `detailLines`. */
export function splitErrorText(error: LanyardError): { summary: string; detailLines: string[] } {
  // The message of an unexpected exception can contain arbitrary text, so all of it is untrusted.
  if (error.code === 'INTERNAL')
    return { summary: 'The call threw an exception.', detailLines: [formatErrorForAgent(error)] };
  // A message from Chrome, such as an exception's description, can have several lines.
  const [summary = '', ...remainingLines] = formatErrorForAgent(error).split('\n');
  return { summary, detailLines: [...remainingLines, ...(error.details ?? [])] };
}

export function createErrorOutput(thrownValue: unknown): ToolOutput {
  const error = toLanyardError(thrownValue);
  const { summary, detailLines } = splitErrorText(error);
  return { error, header: `error ${error.code}: ${summary}`, body: detailLines.join('\n') };
}
