import type * as z from 'zod';
import type { ToolOutput } from '../../results/tool-output.ts';
import type { ToolCall } from './tool-call.ts';

/** `open` tools require no lease, `read` tools any lease, and `act` tools a lease that is not read-only. */
export type ToolAccess = 'open' | 'read' | 'act';

/** The single source for a tool's entries in package.json, `vscode.lm`, MCP and the reference page. */
export interface ToolDefinition<Input = unknown> {
  name: string;
  title: string;
  /** Sent to the model in every request, so keep it short. */
  description: string;
  input: z.ZodType<Input>;
  access: ToolAccess;
  /** Converts input variants that models commonly send into the form that the `input` schema expects. */
  normalizeInput?(input: Record<string, unknown>): Record<string, unknown>;
  /** Returns the plain text that chat shows while the tool runs. */
  formatProgress(input: Input): string;
  /** For tools that send data to third parties: returns the plain text of the client's own approval prompt. */
  formatApproval?(input: Input, call: Pick<ToolCall, 'readSetting'>): string;
  run(input: Input, call: ToolCall): Promise<ToolOutput>;
}

export function defineTool<Input>(tool: ToolDefinition<Input>): ToolDefinition<Input> {
  return tool;
}
