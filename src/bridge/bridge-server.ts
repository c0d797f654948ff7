import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import { SocketChannel, maxMessageBytes } from '../protocol/rpc/socket-channel.ts';
import {
  authenticateAsServer,
  companionOrigin,
  handshakeTimeoutMs,
  type BridgeClientRole,
} from '../protocol/rpc/handshake.ts';

const maxHandshakeBytes = 4096;

/** A client that has completed the handshake with `secret`. */
export interface AuthenticatedClient {
  channel: SocketChannel;
  secret: string;
  protocol: number;
}

export interface ConnectionHandler {
  listSecrets(): Promise<string[]>;
  acceptConnection(client: AuthenticatedClient): void;
}

/**
 * Serves clients that authenticate with a token, not the pairing secret. Each method returns whether it handled `url`.
 */
export interface TokenRequestHandler {
  handleRequest(url: URL, response: ServerResponse): boolean;
  handleUpgrade(url: URL, acceptUpgrade: () => Promise<WebSocket>): boolean;
}

/** The window's loopback server. */
export class BridgeServer {
  readonly connectionHandlers: Partial<Record<BridgeClientRole, ConnectionHandler>> = {};
  tokenRequestHandler?: TokenRequestHandler;
  port = 0;
  private readonly httpServer = createServer((request, response) => this.onRequest(request, response));
  // One message per event loop iteration. Otherwise an event could be handled before the reply that preceded it.
  private readonly webSocketServer = new WebSocketServer({
    noServer: true,
    maxPayload: maxMessageBytes,
    allowSynchronousEvents: false,
  });

  /** Listens on `preferredPort`, or on any free port if that fails. */
  async listen(preferredPort: number): Promise<void> {
    this.httpServer.on('upgrade', (request, socket, head) => this.onUpgrade(request, socket, head));
    const bindPort = async (port: number): Promise<unknown> =>
      once(this.httpServer.listen(port, '127.0.0.1'), 'listening');
    await bindPort(preferredPort).catch(() => bindPort(0));
    this.port = (this.httpServer.address() as AddressInfo).port;
  }

  async close(): Promise<void> {
    for (const socket of this.webSocketServer.clients) socket.terminate();
    this.httpServer.closeAllConnections();
    await new Promise((resolve) => this.httpServer.close(resolve));
  }

  /** Returns the request's URL, or undefined if `Origin` indicates a web page or `Host` indicates DNS rebinding. */
  private parseTrustedUrl({ headers, url = '' }: IncomingMessage): URL | undefined {
    const isExpectedHost = [`127.0.0.1:${this.port}`, `localhost:${this.port}`].includes(headers.host ?? '');
    const expectedOrigin = url === '/companion' ? companionOrigin : undefined;
    const absoluteUrl = `http://127.0.0.1${url}`;
    return isExpectedHost && headers.origin === expectedOrigin && URL.canParse(absoluteUrl)
      ? new URL(absoluteUrl)
      : undefined;
  }

  private onRequest(request: IncomingMessage, response: ServerResponse): void {
    const url = this.parseTrustedUrl(request);
    if (url?.pathname === '/alive') response.writeHead(204).end();
    else if (!url || !this.tokenRequestHandler?.handleRequest(url, response)) response.writeHead(403).end();
  }

  private onUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    socket.on('error', () => socket.destroy());
    const url = this.parseTrustedUrl(request);
    const acceptUpgrade = (): Promise<WebSocket> =>
      new Promise((resolve) => this.webSocketServer.handleUpgrade(request, socket, head, resolve));
    const role = (['companion', 'mcp', 'window'] as const).find((name) => request.url === `/${name}`);
    const handler = role && this.connectionHandlers[role];
    if (url && role && handler) void this.authenticateClient(role, handler, socket, acceptUpgrade);
    else if (!url || !this.tokenRequestHandler?.handleUpgrade(url, acceptUpgrade))
      socket.end('HTTP/1.1 403 Forbidden\r\nConnection: close\r\n\r\n');
  }

  private async authenticateClient(
    role: BridgeClientRole,
    handler: ConnectionHandler,
    socket: Duplex,
    acceptUpgrade: () => Promise<WebSocket>,
  ): Promise<void> {
    const timer = setTimeout(() => socket.destroy(), handshakeTimeoutMs).unref();
    let receivedByteCount = 0;
    const enforceSizeLimit = (chunk: Buffer): void => {
      if ((receivedByteCount += chunk.length) > maxHandshakeBytes) socket.destroy();
    };
    try {
      const channel = new SocketChannel(await acceptUpgrade());
      socket.on('data', enforceSizeLimit);
      handler.acceptConnection({
        channel,
        ...(await authenticateAsServer(channel, await handler.listSecrets(), this.port, role)),
      });
    } catch {
      socket.destroy();
    } finally {
      clearTimeout(timer);
      socket.off('data', enforceSizeLimit);
    }
  }
}
