import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { measureDuration } from '../compare.js';
import { createTempDirectory } from '../../test/support/temp-directory.js';

/** Calls `toolName` through the MCP `client`, and returns `{ text, images, ms }`. */
export async function callMcpTool(client, toolName, input = {}) {
  const { content, isError, ms } = await measureDuration(() => client.callTool({ name: toolName, arguments: input }));
  const text = content.flatMap((block) => block.text ?? []).join('\n');
  if (isError) throw new Error(text);
  return { text, images: content.filter(({ type }) => type === 'image'), ms };
}

/** Starts a peer's MCP server, with a temporary directory as its home and working directory. */
export async function startMcpServer(args, env) {
  const cwd = createTempDirectory('peer');
  const client = new Client({ name: 'bench', version: '1.0.0' }, { versionNegotiation: { mode: 'legacy' } });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env: { HOME: cwd, ...env }, stderr: 'ignore' }),
  );
  return {
    mcpClient: client,
    call: (toolName, input) => callMcpTool(client, toolName, input),
    close: () => client.close(),
  };
}
