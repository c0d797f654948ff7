import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer, get } from 'node:http';
import { join } from 'node:path';
import { WebSocket, WebSocketServer } from 'ws';
import { SocketChannel } from '../../../src/protocol/rpc/socket-channel.ts';
import {
  companionId,
  companionOrigin,
  authenticateAsClient,
  createRandomHex,
  protocolVersion,
} from '../../../src/protocol/rpc/handshake.ts';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

describe('the bridge', () => {
  const fixture = useBrowserFixture();
  const getBridgePort = () => fixture.lanyard.bridge.port;
  const getPairingSecret = () => fixture.lanyard.home.readSecret();
  const connectToBridge = (path = '/companion', headers = { origin: companionOrigin }) =>
    new WebSocket(`ws://127.0.0.1:${getBridgePort()}${path}`, { headers });

  /** Sends `reply`, if defined, after the server's challenge. Returns all later server messages once the socket closes. */
  async function collectMessagesAfterReply(reply, socket = connectToBridge()) {
    const channel = new SocketChannel(socket);
    const serverMessages = [];
    await channel.receiveMessage();
    channel.setMessageHandler((text) => serverMessages.push(text));
    if (reply) channel.send(reply);
    await channel.closed;
    return serverMessages;
  }

  it('listens on loopback, and rejects a foreign Origin, a foreign Host and a wrong secret', async () => {
    assert.equal(fixture.lanyard.bridge.httpServer.address().address, '127.0.0.1');
    const getHttpStatus = async (path, headers) => {
      const [response] = await once(get({ host: '127.0.0.1', port: getBridgePort(), path, headers }), 'response');
      return response.resume().statusCode;
    };
    assert.equal(await getHttpStatus('/alive', {}), 204);
    assert.equal(await getHttpStatus('/json/version', {}), 403);
    for (const foreignHeaders of [
      { origin: 'http://app.test' },
      { origin: 'null' },
      { origin: `chrome-extension://${'a'.repeat(32)}` },
      { host: `app.test:${getBridgePort()}` },
      { host: '127.0.0.1:1' },
    ]) {
      assert.equal(await getHttpStatus('/alive', foreignHeaders), 403);
      await assert.rejects(
        once(connectToBridge('/companion', { origin: companionOrigin, ...foreignHeaders }), 'open'),
        /403/,
      );
      await assert.rejects(once(connectToBridge('/mcp', foreignHeaders), 'open'), /403/);
    }
    await assert.rejects(once(connectToBridge('/companion', {}), 'open'), /403/);
    await assert.rejects(
      authenticateAsClient(new SocketChannel(connectToBridge()), createRandomHex(32), getBridgePort(), 'companion'),
      /closed/,
    );
    await assert.rejects(
      authenticateAsClient(new SocketChannel(connectToBridge('/mcp', {})), createRandomHex(32), getBridgePort(), 'mcp'),
      /closed/,
    );
  });

  it('accepts a proof once, and only for its own port and role', async () => {
    const channel = new SocketChannel(connectToBridge());
    let proofMessage;
    const transport = {
      receiveMessage: () => channel.receiveMessage(),
      send: (text) => channel.send((proofMessage = text)),
    };
    assert.equal(
      await authenticateAsClient(transport, await getPairingSecret(), getBridgePort(), 'companion'),
      protocolVersion,
    );
    channel.close();
    assert.ok(!proofMessage.includes(await getPairingSecret()));
    assert.deepEqual(await collectMessagesAfterReply(proofMessage), []);
    await assert.rejects(
      authenticateAsClient(
        new SocketChannel(connectToBridge()),
        await getPairingSecret(),
        getBridgePort() + 1,
        'companion',
      ),
      /closed/,
    );
    await assert.rejects(
      authenticateAsClient(new SocketChannel(connectToBridge()), await getPairingSecret(), getBridgePort(), 'mcp'),
      /closed/,
    );
  });

  it('closes the socket if the handshake reply is malformed, oversized or missing', async () => {
    const replies = ['null', '{', '{}', '{"method":"stop"}', JSON.stringify({ nonce: 'x'.repeat(2 ** 20) }), undefined];
    for (const serverMessages of await Promise.all(replies.map((reply) => collectMessagesAfterReply(reply))))
      assert.deepEqual(serverMessages, []);
    assert.ok(fixture.getLeaseGrant());
  });

  it('has a companion that ignores commands from a server without the pairing secret', async () => {
    const receivedMessages = [];
    const httpServer = createServer((_, response) => response.writeHead(204).end());
    const webSocketServer = new WebSocketServer({ server: httpServer });
    await once(httpServer.listen(0, '127.0.0.1'), 'listening');
    const portsPath = join(fixture.home, 'extension', 'ports.json');
    const originalPortsJson = await readFile(portsPath);
    const initialTabCount = (await fixture.listChromeTabs()).length;
    try {
      const connected = once(webSocketServer, 'connection');
      await writeFile(portsPath, JSON.stringify([getBridgePort(), httpServer.address().port]));
      const [socket] = await connected;
      socket.on('message', (data) => {
        receivedMessages.push(JSON.parse(data));
        const windowState = { id: 'x', name: 'x', grant: fixture.getLeaseGrant() };
        for (const message of [
          receivedMessages[0],
          { method: 'configureWindow', params: windowState },
          { id: 1, method: 'openTab' },
        ])
          socket.send(JSON.stringify(message));
      });
      socket.send(JSON.stringify({ nonce: createRandomHex(16) }));
      await once(socket, 'close');
      assert.deepEqual(receivedMessages.map(Object.keys), [['role', 'nonce', 'proof', 'protocol']]);
      assert.equal((await fixture.listChromeTabs()).length, initialTabCount);
    } finally {
      await writeFile(portsPath, originalPortsJson);
      for (const socket of webSocketServer.clients) socket.terminate();
      httpServer.close().closeAllConnections();
    }
  });

  it('exposes neither itself nor the companion to page scripts', async () => {
    await fixture.openUserTab(
      fixture.server.servePage(`<script>
        const canConnect = (path) => new Promise((resolve) =>
          Object.assign(new WebSocket('ws://127.0.0.1:${getBridgePort()}' + path), { onopen: () => resolve(true), onclose: () => resolve(false) }));
        const canFetch = (url) => fetch(url).then(() => true, () => false);
        Promise.all([canConnect('/companion'), canConnect('/mcp'), canFetch('http://127.0.0.1:${getBridgePort()}/alive'),
          canFetch('chrome-extension://${companionId}/pairing.json'), !!window.chrome?.runtime?.sendMessage]).then((all) => record(all));
      </script>`),
    );
    assert.deepEqual(await waitUntil(() => fixture.server.records[0]), [false, false, false, false, false]);
  });
});
