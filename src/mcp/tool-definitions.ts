import type { Tool } from '@modelcontextprotocol/server';
import { tools } from '../tools/tool-list.ts';
import { getInputSchema } from '../tools/pipeline/tool-input.ts';

/** Clients may run these without confirmation, so the set excludes any tool that can write a file or transmit data. */
const readOnlyToolNames = new Set(['chrome_snapshot', 'chrome_find', 'chrome_inspect', 'overflow_query']);

export const mcpToolDefinitions: Tool[] = tools.map((tool) => ({
  name: tool.name,
  description: tool.description,
  inputSchema: getInputSchema(tool) as Tool['inputSchema'],
  annotations: { readOnlyHint: readOnlyToolNames.has(tool.name) },
}));
