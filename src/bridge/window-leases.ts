import { type RpcParams, RpcConnection, type RpcReply } from '../protocol/rpc/rpc-connection.ts';
import { connectToWindow } from './bridge-client.ts';
import type { HomeDirectory } from './home-directory.ts';
import { listLiveWindows, type WindowEntry } from './window-registry.ts';
import type { ConnectionHandler, AuthenticatedClient } from './bridge-server.ts';

/** What one window may request of another. No method grants or extends a lease, so every protocol version is served. */
export interface WindowLeaseApi {
  /** Returns a description of the lease's scope, or null if the window is locked. */
  getLeaseScope(params: null): string | null;
  revokeLease(params: null): void;
}

export interface WindowLease {
  window: WindowEntry;
  /** Undefined if the window did not respond, in which case it may have a lease. */
  scope?: string;
}

/** Serves `WindowLeaseApi` to clients that hold the pairing secret. */
export function createWindowLeaseHandler(home: HomeDirectory, api: WindowLeaseApi): ConnectionHandler {
  return {
    async listSecrets(): Promise<string[]> {
      const secret = await home.readSecret();
      return secret ? [secret] : [];
    },
    acceptConnection({ channel }: AuthenticatedClient): void {
      const rpc = new RpcConnection<object, WindowLeaseApi>((message) => channel.send(JSON.stringify(message)), api);
      channel.setMessageHandler((text) => rpc.receive(text));
    },
  };
}

/** Returns the windows, other than `currentWindowId`, that have a lease or do not respond. */
export async function findOtherLeases(home: HomeDirectory, currentWindowId: string): Promise<WindowLease[]> {
  const otherWindows = (await listLiveWindows(home)).filter(({ id }) => id !== currentWindowId);
  const leases = await Promise.all(
    otherWindows.map(async (window) => {
      const scope = await callWindow(home, window, 'getLeaseScope').catch(() => undefined);
      return scope === null ? [] : [{ window, scope: scope ?? undefined }];
    }),
  );
  return leases.flat();
}

/** Returns whether `window` confirmed the revocation. */
export function revokeWindowLease(home: HomeDirectory, window: WindowEntry): Promise<boolean> {
  return callWindow(home, window, 'revokeLease').then(
    () => true,
    () => false,
  );
}

async function callWindow<Method extends keyof WindowLeaseApi>(
  home: HomeDirectory,
  window: WindowEntry,
  method: Method,
): Promise<RpcReply<WindowLeaseApi[Method]>> {
  const connection = await connectToWindow<WindowLeaseApi>(home, window.port, 'window');
  if (!connection) throw new Error(`The handshake with window "${window.name}" on port ${window.port} failed.`);
  try {
    return await connection.rpc.call(method, null as RpcParams<WindowLeaseApi[Method]>);
  } finally {
    connection.channel.close();
  }
}
