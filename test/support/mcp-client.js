import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

/**
 * Connects the official MCP client to `mcp.js` in `home`, started in `cwd`. The window prompts for approval on the
 * first call. `revision` is `legacy` (2025), `auto`, or `{ pin }`.
 */
export async function startMcpClient({ home, cwd, name = 'Test Agent', revision = 'auto' }) {
  const client = new Client({ name, version: '1.0.0' }, { versionNegotiation: { mode: revision } });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [join(home, 'mcp.js')], cwd }));
  const callTool = (tool, input = {}, options) => client.callTool({ name: tool, arguments: input }, options);
  const callToolForText = async (tool, input, options) => (await callTool(tool, input, options)).content[0].text;
  return {
    client,
    /** Returns the whole MCP result. `callToolForText`, `runSteps` and `navigateTo` return its text. */
    callTool,
    callToolForText,
    runSteps: (...steps) => callToolForText('chrome_act', { steps }),
    navigateTo: (url, extraInput) => callToolForText('chrome_navigate', { url, ...extraInput }),
    close: () => client.close(),
  };
}
