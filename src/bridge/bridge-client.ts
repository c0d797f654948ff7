import { WebSocket } from 'ws';
import { SocketChannel } from '../protocol/rpc/socket-channel.ts';
import { ignoreError, resolveWithFallback } from '../async/promises.ts';
import { LanyardError } from '../protocol/rpc/errors.ts';
import { authenticateAsClient, handshakeTimeoutMs, type BridgeClientRole } from '../protocol/rpc/handshake.ts';
import { type RpcApi, RpcConnection } from '../protocol/rpc/rpc-connection.ts';
import type { HomeDirectory } from './home-directory.ts';

export interface BridgeConnection<Remote extends RpcApi<Remote>> {
  rpc: RpcConnection<Remote, object>;
  channel: SocketChannel;
  /** The window's protocol version. */
  protocol: number;
}

/** Returns undefined if there is no pairing secret, or the handshake on `port` fails or times out. */
export async function connectToWindow<Remote extends RpcApi<Remote>>(
  home: HomeDirectory,
  port: number,
  role: BridgeClientRole,
): Promise<BridgeConnection<Remote> | undefined> {
  const secret = await home.readSecret();
  if (!secret) return undefined;
  const socket = new WebSocket(`ws://127.0.0.1:${port}/${role}`, { perMessageDeflate: false });
  const channel = new SocketChannel(socket);
  const protocol = await resolveWithFallback(
    authenticateAsClient(channel, secret, port, role),
    handshakeTimeoutMs,
    undefined,
  );
  if (protocol === undefined) {
    socket.terminate();
    return undefined;
  }
  const rpc = new RpcConnection<Remote, object>((message) => socket.send(JSON.stringify(message), ignoreError), {});
  channel.setMessageHandler((text) => rpc.receive(text));
  void channel.closed.then(() =>
    rpc.close(
      new LanyardError('NOT_CONNECTED', 'The VS Code window closed or reloaded during the call.', {
        remedy: 'Check the page before you repeat an action.',
      }),
    ),
  );
  return { rpc, channel, protocol };
}
