import { once } from 'node:events';
import { createServer } from 'node:net';
import { waitUntil } from '../wait-until.js';
import { openChannel } from './runner/channel.cjs';

/**
 * Listens on `socketPath` for the runner extension, which connects whenever an extension host starts. The runner can
 * call `methods`.
 */
export async function listenForExtensionHost(socketPath, methods) {
  const connections = [];
  const additionalConnections = [];
  const server = createServer((socket) => connections.push({ socket, call: openChannel(socket, methods) }));
  await once(server.listen(socketPath), 'listening');
  return {
    call: (method, ...args) => connections.at(-1).call(method, ...args),
    /** Runs `start`, and waits for a new extension host to connect. */
    async startAndWaitForHost(start) {
      const previousConnectionCount = connections.length;
      await start();
      await waitUntil(() => connections.length > previousConnectionCount, 120_000);
    },
    /**
     * Like `startAndWaitForHost`, for an additional window. Returns that host's `call`. The other methods ignore that
     * host.
     */
    async startAdditionalHost(start) {
      await this.startAndWaitForHost(start);
      const connection = connections.pop();
      additionalConnections.push(connection);
      return connection.call;
    },
    waitForHostExit: () => waitUntil(() => connections.every(({ socket }) => socket.destroyed), 30_000),
    async close() {
      for (const { socket } of [...connections, ...additionalConnections]) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
