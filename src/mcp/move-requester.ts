import { connectToWindow } from '../bridge/bridge-client.ts';
import type { HomeDirectory } from '../bridge/home-directory.ts';
import type { SocketChannel } from '../protocol/rpc/socket-channel.ts';
import { ignoreError } from '../async/promises.ts';
import type { MoveRequest, McpWindowApi } from '../protocol/messages/mcp.ts';
import type { RankedWindow } from './window-ranking.ts';

/** Keeps one pending move request in each open window, until the user accepts one or the requests are cancelled. */
export class MoveRequester {
  private readonly channelsByWindowId = new Map<string, SocketChannel>();

  constructor(
    private readonly home: HomeDirectory,
    private readonly onAccepted: (window: RankedWindow) => void,
  ) {}

  /** Resolves once `request` is sent to each of `windows` that does not have it yet. */
  async requestMove(windows: RankedWindow[], request: MoveRequest): Promise<void> {
    const newWindows = windows.filter(({ id }) => !this.channelsByWindowId.has(id));
    await Promise.all(newWindows.map((window) => this.sendRequest(window, request)));
  }

  cancelRequests(): void {
    for (const channel of this.channelsByWindowId.values()) channel.close();
    this.channelsByWindowId.clear();
  }

  private async sendRequest(window: RankedWindow, request: MoveRequest): Promise<void> {
    const connection = await connectToWindow<McpWindowApi>(this.home, window.port, 'mcp');
    if (!connection) return;
    const { rpc, channel } = connection;
    const isPending = (): boolean => this.channelsByWindowId.get(window.id) === channel;
    this.channelsByWindowId.set(window.id, channel);
    void channel.closed.then(() => isPending() && this.channelsByWindowId.delete(window.id));
    rpc.call('requestMove', request, { timeoutMs: Infinity }).then(() => {
      if (!isPending()) return;
      this.cancelRequests();
      this.onAccepted(window);
    }, ignoreError);
  }
}
