import { setTimeout as delay } from 'node:timers/promises';
import { type BridgeConnection, connectToWindow } from '../bridge/bridge-client.ts';
import type { HomeDirectory } from '../bridge/home-directory.ts';
import { raceWithSignal } from '../async/promises.ts';
import { LanyardError, requestUserAction } from '../protocol/rpc/errors.ts';
import type { IdCounters, McpClientIdentity, McpResult, McpWindowApi } from '../protocol/messages/mcp.ts';
import { protocolVersion } from '../protocol/rpc/handshake.ts';
import { MoveRequester } from './move-requester.ts';
import { isSameWorkspace, type RankedWindow, rankWindows } from './window-ranking.ts';

/** For this time after a window disconnects, calls wait for it to reload before they fail. */
const windowReloadTimeoutMs = 15_000;

interface McpWindowConnection extends BridgeConnection<McpWindowApi> {
  window: RankedWindow;
}

/** Forwards one MCP client's calls to a window. Connects on the first call, so no window sees an idle client. */
export class McpCallForwarder {
  private connection?: McpWindowConnection;
  private pendingConnection?: Promise<McpWindowConnection>;
  /** Set while the client is assigned to `window` but not connected to it. */
  private disconnection?: { window: RankedWindow; disconnectedAt: number };
  /** The window of the last connection that ended. */
  private previousWindowName?: string;
  private idCounters?: IdCounters;
  private wasMovedByUser = false;
  private readonly moveRequester: MoveRequester;

  constructor(
    private readonly home: HomeDirectory,
    private readonly workingDirectory: string,
  ) {
    this.moveRequester = new MoveRequester(home, (window) => {
      this.disconnection = { window, disconnectedAt: Date.now() };
      this.wasMovedByUser = true;
    });
  }

  async callTool(clientName: string, tool: string, input: unknown, signal: AbortSignal): Promise<McpResult> {
    const client = { name: clientName, folder: this.workingDirectory };
    let { connection } = this;
    if (!connection || this.isProvisional(connection.window)) {
      this.pendingConnection ??= this.findConnection(client).finally(() => (this.pendingConnection = undefined));
      connection = await raceWithSignal(this.pendingConnection, signal);
    }
    const { previousWindowName, idCounters } = this;
    const params = { client, tool, input, previousWindowName, idCounters };
    // The window enforces the timeouts, and pauses them while a prompt is open.
    const result = await connection.rpc.call('call', params, { signal, timeoutMs: Infinity });
    this.idCounters = result.idCounters;
    return result;
  }

  /**
   * Whether `window` was selected only by focus. The client then moves to any window that contains `workingDirectory`.
   */
  private isProvisional(window: RankedWindow): boolean {
    return window.matchLength === 0 && !this.wasMovedByUser;
  }

  private canConnectTo(candidate: RankedWindow): boolean {
    const currentWindow = this.connection?.window ?? this.disconnection?.window;
    if (!currentWindow) return true;
    if (this.isProvisional(currentWindow) && candidate.matchLength > 0) return true;
    return (
      this.disconnection !== undefined && isSameWorkspace(candidate, currentWindow, this.disconnection.disconnectedAt)
    );
  }

  private async findConnection(client: McpClientIdentity): Promise<McpWindowConnection> {
    for (;;) {
      const windows = await rankWindows(this.home, this.workingDirectory);
      for (const window of windows) {
        const connection = this.canConnectTo(window) && (await this.openConnection(window));
        if (connection) return this.setConnection(connection);
      }
      if (this.connection) return this.connection;
      if (!this.disconnection)
        throw new LanyardError(
          'NOT_CONNECTED',
          'No VS Code window with Lanyard is open.',
          requestUserAction('open one, then try again'),
        );
      if (Date.now() - this.disconnection.disconnectedAt >= windowReloadTimeoutMs) {
        const { name } = this.disconnection.window;
        await this.moveRequester.requestMove(windows, { client, previousWindowName: name });
        throw new LanyardError(
          'NOT_CONNECTED',
          `This client's VS Code window '${name}' is closed.`,
          requestUserAction("reopen it, or to move this client: run 'Chrome: Connect an Agent' in another window"),
        );
      }
      await delay(100);
    }
  }

  private setConnection(connection: McpWindowConnection): McpWindowConnection {
    if (this.connection) this.previousWindowName = this.connection.window.name;
    this.connection?.channel.close();
    this.connection = connection;
    this.disconnection = undefined;
    this.moveRequester.cancelRequests();
    void connection.channel.closed.then(() => {
      if (this.connection !== connection) return;
      this.connection = undefined;
      this.disconnection = { window: connection.window, disconnectedAt: Date.now() };
      this.previousWindowName = connection.window.name;
    });
    return connection;
  }

  /** Returns undefined if the handshake on `window.port` fails. Throws `NOT_CONNECTED` on a protocol version mismatch. */
  private async openConnection(window: RankedWindow): Promise<McpWindowConnection | undefined> {
    const connection = await connectToWindow<McpWindowApi>(this.home, window.port, 'mcp');
    if (!connection) return undefined;
    if (connection.protocol === protocolVersion) return { ...connection, window };
    connection.channel.close();
    const remedy =
      connection.protocol > protocolVersion ? 'restart this MCP server' : 'update Lanyard there and reload it';
    throw new LanyardError(
      'NOT_CONNECTED',
      `The window '${window.name}' runs another version of Lanyard.`,
      requestUserAction(remedy),
    );
  }
}
