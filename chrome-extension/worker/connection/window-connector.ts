import { SocketChannel } from '../../../src/protocol/rpc/socket-channel.ts';
import { ignoreError, sleep } from '../../../src/async/promises.ts';
import { TypedEmitter } from '../../../src/async/emitter.ts';
import {
  authenticateAsClient,
  handshakeTimeoutMs,
  type PairingFile,
  protocolVersion,
} from '../../../src/protocol/rpc/handshake.ts';
import type { WindowConnection } from './window-connection.ts';

/** Reads `fileName` from the extension's directory. An unpacked extension sees file changes without a reload. */
export function readExtensionJson<Value>(fileName: string): Promise<Value | undefined> {
  return fetch(fileName, { cache: 'no-store' })
    .then((response) => response.json() as Promise<Value>)
    .catch(() => undefined);
}

const connectIntervalMs = 1000;
/** A window that disconnects is usually reloading, so this interval applies for `fastReconnectPeriodMs` afterwards. */
const fastReconnectIntervalMs = 100;
const fastReconnectPeriodMs = 15_000;

/** Maintains a connection to every window whose port is listed in `ports.json`. */
export class WindowConnector {
  readonly onConnectionOpened = new TypedEmitter<WindowConnection>();
  readonly onConnectionClosed = new TypedEmitter<WindowConnection>();
  /** The ports of all live windows, connected or not. */
  ports: number[] = [];
  private readonly connections = new Set<WindowConnection>();
  private readonly activePorts = new Set<number>();
  private fastReconnectEndsAt = 0;

  constructor(private readonly createConnection: (channel: SocketChannel, isIsolated: boolean) => WindowConnection) {}

  getAll(): WindowConnection[] {
    return [...this.connections];
  }

  findByWindowId(windowId: string): WindowConnection | undefined {
    return this.getAll().findLast((connection) => connection.state.id === windowId);
  }

  async runConnectLoop(): Promise<never> {
    for (;;) {
      await this.connectToListedPorts();
      const isFastReconnect = performance.now() < this.fastReconnectEndsAt;
      await sleep(isFastReconnect ? fastReconnectIntervalMs : connectIntervalMs);
    }
  }

  private async connectToListedPorts(): Promise<void> {
    const listedPorts = await readExtensionJson<unknown>('ports.json');
    // A crashed window and its successor can list the same port. Two connections to one window would close each other.
    this.ports = Array.isArray(listedPorts) ? [...new Set<number>(listedPorts.filter(Number.isInteger))] : [];
    for (const port of this.ports.filter((candidate) => !this.activePorts.has(candidate))) {
      this.activePorts.add(port);
      void this.runConnection(port)
        .catch(ignoreError)
        .finally(() => this.activePorts.delete(port));
    }
  }

  private async runConnection(port: number): Promise<void> {
    // Probes with `fetch` first, because each failed WebSocket adds an entry to the error list in chrome://extensions.
    await fetch(`http://127.0.0.1:${port}/alive`, {
      credentials: 'omit',
      redirect: 'error',
      signal: AbortSignal.timeout(handshakeTimeoutMs),
    });
    const pairing = await readExtensionJson<PairingFile>('pairing.json');
    if (!pairing?.secret) return;
    const channel = new SocketChannel(new WebSocket(`ws://127.0.0.1:${port}/companion`));
    const timer = setTimeout(() => channel.close(), handshakeTimeoutMs);
    const hostProtocolVersion = await authenticateAsClient(channel, pairing.secret, port, 'companion').catch(
      ignoreError,
    );
    clearTimeout(timer);
    if (hostProtocolVersion !== protocolVersion) return channel.close();

    const connection = this.createConnection(channel, !!pairing.isolated);
    this.connections.add(connection);
    this.onConnectionOpened.emit(connection);
    await channel.closed;
    this.connections.delete(connection);
    this.fastReconnectEndsAt = performance.now() + fastReconnectPeriodMs;
    this.onConnectionClosed.emit(connection);
  }
}
