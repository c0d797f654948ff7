import {
  CLIENT_INFO_META_KEY,
  type CallToolResult,
  type Implementation,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { ignoreError } from '../async/promises.ts';
import { toLanyardError, formatErrorForAgent } from '../protocol/rpc/errors.ts';
import { mcpToolDefinitions } from './tool-definitions.ts';
import type { McpCallForwarder } from './call-forwarder.ts';

const progressIntervalMs = 10_000;

/**
 * Sends progress notifications if the request has a `progressToken`, since a prompt can outlast the client's timeout.
 */
function startProgressNotifications({ _meta, notify }: ServerContext['mcpReq']): NodeJS.Timeout | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return setInterval(() => {
    notify({ method: 'notifications/progress', params: { progressToken, progress: ++progress } }).catch(ignoreError);
  }, progressIntervalMs);
}

/**
 * Uses the SDK's low-level `Server`, because the pipeline validates input and normalizes values that the SDK rejects.
 */
export function createMcpServer(forwarder: McpCallForwarder, version: string): Server {
  const server = new Server({ name: 'lanyard', version }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/list', () => ({ tools: mcpToolDefinitions }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }): Promise<CallToolResult> => {
    // The current MCP revision identifies the client in every request, and the 2025 revisions only at initialization.
    const envelope = mcpReq.envelope as Record<string, Implementation | undefined> | undefined;
    const client = envelope?.[CLIENT_INFO_META_KEY] ?? server.getClientVersion();
    const clientName = client?.title ?? client?.name ?? '';
    const progressTimer = startProgressNotifications(mcpReq);
    try {
      const { text, images, failed } = await forwarder.callTool(
        clientName,
        params.name,
        params.arguments,
        mcpReq.signal,
      );
      return {
        content: [{ type: 'text', text }, ...images.map((image) => ({ type: 'image' as const, ...image }))],
        ...(failed && { isError: true }),
      };
    } catch (error) {
      const { code } = toLanyardError(error);
      return { content: [{ type: 'text', text: `error ${code}: ${formatErrorForAgent(error)}` }], isError: true };
    } finally {
      clearInterval(progressTimer);
    }
  });
  return server;
}
