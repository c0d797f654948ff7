import * as z from 'zod';
import { validateParams } from '../bridge/validate-params.ts';
import type { HomeDirectory } from '../bridge/home-directory.ts';
import type { ConnectionHandler, AuthenticatedClient } from '../bridge/bridge-server.ts';
import type { BrowserManager } from '../browser/browser-manager.ts';
import type { SocketChannel } from '../protocol/rpc/socket-channel.ts';
import { raceWithSignal, ignoreError } from '../async/promises.ts';
import { LanyardError } from '../protocol/rpc/errors.ts';
import type { McpClientIdentity, McpWindowApi } from '../protocol/messages/mcp.ts';
import { protocolVersion, createRandomHex } from '../protocol/rpc/handshake.ts';
import { RpcConnection } from '../protocol/rpc/rpc-connection.ts';
import type { ToolPipeline } from '../tools/pipeline/tool-pipeline.ts';
import type { McpClientAllowlist } from './client-allowlist.ts';
import type { PendingMoveRegistry } from './pending-move-registry.ts';
import { StaleIdGuard } from './stale-id-guard.ts';

const clientSchema = z.object({ name: z.string(), folder: z.string() });
const moveRequestSchema = z.object({ client: clientSchema, previousWindowName: z.string() });
const toolCallSchema = z.object({
  client: clientSchema,
  previousWindowName: z.string().optional(),
  idCounters: z.object({ tab: z.int(), ref: z.int() }).optional(),
  tool: z.string(),
  input: z.unknown().optional(),
});

/** Sanitizes client-supplied `text` for a modal: one line of at most `maxLength`, without control characters. */
function toSingleLine(text: string, maxLength: number): string {
  return text
    .replace(/[\p{C}\s]+/gu, ' ')
    .trim()
    .slice(0, maxLength)
    .toWellFormed();
}

function sanitizeClient({ name, folder }: McpClientIdentity): McpClientIdentity {
  return { name: toSingleLine(name, 60) || 'MCP client', folder: toSingleLine(folder, 1000) };
}

/** Handles connections from `mcp.js`. It does not use the MCP protocol, which keeps the SDK out of the extension. */
export class McpConnectionHandler implements ConnectionHandler {
  private readonly channels = new Set<SocketChannel>();

  constructor(
    private readonly home: HomeDirectory,
    private readonly allowlist: McpClientAllowlist,
    private readonly pendingMoves: PendingMoveRegistry,
    private readonly pipeline: ToolPipeline,
    private readonly browser: BrowserManager,
  ) {}

  async listSecrets(): Promise<string[]> {
    const secret = await this.home.readSecret();
    return secret ? [secret] : [];
  }

  disconnectClients(): void {
    for (const channel of this.channels) channel.close();
  }

  acceptConnection({ channel, protocol }: AuthenticatedClient): void {
    if (protocol !== protocolVersion) return channel.close();
    const agentId = `mcp-${createRandomHex(4)}`;
    let isDenied = false;
    let staleIdGuard: StaleIdGuard | undefined;
    this.channels.add(channel);

    const requireApproval = async (client: McpClientIdentity, signal: AbortSignal): Promise<void> => {
      if (this.allowlist.has(client)) return;
      const answer = isDenied ? 'Deny' : await raceWithSignal(this.allowlist.requestApproval(client), signal);
      if (answer === 'Allow') return;
      isDenied = answer === 'Deny';
      const remedy = isDenied
        ? 'They are asked again once this MCP server is restarted'
        : 'Ask them before you try again';
      throw new LanyardError('DECLINED', `The user did not allow ${client.name} to use Lanyard.`, {
        remedy: `${remedy}.`,
      });
    };
    const rpc = new RpcConnection<object, McpWindowApi>((message) => channel.send(JSON.stringify(message)), {
      call: async (params, signal) => {
        const { client, tool, input, previousWindowName, idCounters } = validateParams(toolCallSchema, params);
        const { name, folder } = sanitizeClient(client);
        await requireApproval({ name, folder }, signal);
        if (idCounters) this.browser.tabs.advanceIdCounters(idCounters);
        if (previousWindowName !== undefined && !staleIdGuard) {
          staleIdGuard = new StaleIdGuard(toSingleLine(previousWindowName, 60));
          this.browser.getOrCreateAgent(agentId, name).pendingNotes.push(staleIdGuard.notice);
        }
        const definition = this.pipeline.tools.find((candidate) => candidate.name === tool);
        if (definition) staleIdGuard?.validateInput(definition, input);
        const result = await this.pipeline.callTool(
          { id: agentId, name, budgetSetting: 'mcp.resultBytes' },
          tool,
          input,
          signal,
        );
        staleIdGuard?.recordResult(result.text);
        const images = result.images.map(({ bytes, mimeType }) => ({
          data: Buffer.from(bytes).toString('base64'),
          mimeType,
        }));
        return { text: result.text, images, failed: !!result.error, idCounters: this.browser.tabs.getIdCounters() };
      },
      requestMove: (params, signal) => {
        const { client, previousWindowName } = validateParams(moveRequestSchema, params);
        const request = { client: sanitizeClient(client), previousWindowName: toSingleLine(previousWindowName, 60) };
        return this.pendingMoves.waitForConfirmation(request, signal);
      },
    });
    channel.setMessageHandler((text) => rpc.receive(text));
    void channel.closed.then(() => {
      this.channels.delete(channel);
      rpc.close(new LanyardError('CANCELLED', 'The client disconnected.'));
      const agent = this.browser.agents.get(agentId);
      if (agent) this.browser.removeAgent(agent).catch(ignoreError);
    });
  }
}
