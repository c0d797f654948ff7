import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import { SocketChannel } from '../../../src/protocol/rpc/socket-channel.ts';
import { companionOrigin, authenticateAsClient, protocolVersion } from '../../../src/protocol/rpc/handshake.ts';
import { RpcConnection } from '../../../src/protocol/rpc/rpc-connection.ts';
import { tools } from '../../../src/tools/tool-list.ts';
import {
  sendFrameHeader,
  anyValueArbitrary,
  exchangeMessage,
  assertProperty,
  createBiasedArbitrary,
  malformedMessageArbitrary,
  serializeFuzzValue,
  uncheckedValueErrorPattern,
} from '../../support/fuzz.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';

describe('malformed messages to a window', () => {
  let engine;
  const client = { name: 'Test Agent', folder: '/project' };
  const probeCall = { client, tool: 'overflow_query', input: { id: 'absent', lines: '1' } };
  const companionInfo = {
    profileId: 'a',
    name: 'Work',
    browser: 'Chrome',
    version: '1',
    platform: 'linux',
    fileAccess: true,
    epoch: 'a',
  };
  const createPartialRecordArbitrary = (shape) => fc.record(shape, { requiredKeys: [] });
  const createMutatedRecordArbitrary = (object) =>
    fc.record(Object.fromEntries(Object.entries(object).map(([key, value]) => [key, createBiasedArbitrary(value)])));

  before(async () => {
    engine = await startEngine();
    engine.user.answers.push('Allow');
    await assertBridgeResponds();
  });
  afterEach(assertBridgeResponds);
  after(() => engine.close());

  function connectToBridge(role) {
    const headers = role === 'companion' ? { origin: companionOrigin } : {};
    const socket = new WebSocket(`ws://127.0.0.1:${engine.lanyard.bridge.port}/${role}`, { headers });
    return { socket, channel: new SocketChannel(socket) };
  }

  async function withAuthenticatedSocket(role, callback) {
    const { socket, channel } = connectToBridge(role);
    await authenticateAsClient(channel, await engine.lanyard.home.readSecret(), engine.lanyard.bridge.port, role);
    return callback(socket, channel).finally(() => socket.terminate());
  }

  const sendRequest = (socket, method, params) =>
    exchangeMessage(socket, serializeFuzzValue({ id: 1, method, params }));

  async function assertBridgeResponds() {
    await waitUntil(() => !engine.listProfiles().length);
    assert.match(
      (await withAuthenticatedSocket('mcp', (socket) => sendRequest(socket, 'call', probeCall))).result.text,
      /^error NOT_FOUND/,
    );
    await withAuthenticatedSocket('companion', async (socket) => {
      await sendRequest(socket, 'registerCompanion', companionInfo);
      assert.deepEqual(
        engine.listProfiles().map(({ name }) => name),
        ['Work'],
      );
    });
    await waitUntil(() => !engine.listProfiles().length);
  }

  /** Asserts that an error in `response` is a short validation error, not a JavaScript runtime error. */
  function assertErrorIsDescriptive(response) {
    if (!response?.error) return;
    assert.match(response.error.code, /^(INVALID_INPUT|DECLINED)$/, response.error.message);
    assert.doesNotMatch(response.error.message, uncheckedValueErrorPattern);
    assert.ok(response.error.message.length < 500);
  }

  for (const role of ['companion', 'mcp'])
    describe(`on the /${role} endpoint`, () => {
      it('close the socket without a reply during the handshake', () =>
        assertProperty(
          fc.oneof(
            malformedMessageArbitrary,
            createPartialRecordArbitrary({
              role: createBiasedArbitrary(role),
              nonce: anyValueArbitrary,
              proof: anyValueArbitrary,
              protocol: createBiasedArbitrary(protocolVersion),
            }).map(serializeFuzzValue),
          ),
          async (text) => {
            const { socket, channel } = connectToBridge(role);
            await channel.receiveMessage();
            assert.equal(await exchangeMessage(socket, text), undefined);
          },
          60,
        ));

      it('close the socket if they are not RPC messages, or are too large', async () => {
        await assertProperty(
          malformedMessageArbitrary,
          async (text) =>
            assert.equal(await withAuthenticatedSocket(role, (socket) => exchangeMessage(socket, text)), undefined),
          60,
        );
        assert.equal(await withAuthenticatedSocket(role, (socket) => sendFrameHeader(socket, 2 ** 27 + 1)), 1009);
      });

      it('cause a validation error or a closed socket, for any RPC envelope', () =>
        assertProperty(
          createPartialRecordArbitrary({
            id: createBiasedArbitrary(1, 2),
            method: createBiasedArbitrary('ping', 'call', 'constructor', 'x'.repeat(5000)),
            params: anyValueArbitrary,
            result: anyValueArbitrary,
            error: anyValueArbitrary,
            cancel: createBiasedArbitrary(1, 99),
          }),
          (message) =>
            withAuthenticatedSocket(role, async (socket) => {
              const responses = [];
              socket.on('message', (data) => responses.push(JSON.parse(data)));
              socket.send(serializeFuzzValue(message));
              await exchangeMessage(socket, serializeFuzzValue({ id: 7, method: 'last' }), ({ id }) => id === 7);
              responses.forEach(assertErrorIsDescriptive);
            }),
        ));
    });

  it('never create a profile from invalid registerCompanion params, or leave one connected', () =>
    assertProperty(
      fc.array(fc.oneof(anyValueArbitrary, createMutatedRecordArbitrary(companionInfo)), {
        minLength: 1,
        maxLength: 2,
      }),
      async (registrations) => {
        const { profiles } = engine.lanyard;
        await withAuthenticatedSocket('companion', async (socket) => {
          for (const params of registrations)
            if (socket.readyState === socket.OPEN)
              assertErrorIsDescriptive(await sendRequest(socket, 'registerCompanion', params));
        });
        await waitUntil(() => !engine.listProfiles().length);
        for (const profile of profiles.getAll())
          for (const key of Object.keys(companionInfo))
            assert.equal(typeof profile.companionInfo[key], typeof companionInfo[key]);
      },
      60,
    ));

  it('change no state if their tabId is unknown or missing', () =>
    withAuthenticatedSocket('companion', async (socket) => {
      await sendRequest(socket, 'registerCompanion', companionInfo);
      const methodArbitrary = fc.constantFrom(
        'onCdpEvent',
        'onRelayedEvent',
        'onPopupOpened',
        'onUrlBlocked',
        'onDebuggerDetached',
        'onTabClosed',
        'onTabReplaced',
        'onDownloadChanged',
        'onTabsChanged',
      );
      const paramsArbitrary = createPartialRecordArbitrary({
        tabId: createBiasedArbitrary(1),
        openerId: createBiasedArbitrary(2),
        replacementTabId: anyValueArbitrary,
        url: anyValueArbitrary,
        event: anyValueArbitrary,
        download: anyValueArbitrary,
      });
      await assertProperty(
        fc.tuple(methodArbitrary, fc.oneof(anyValueArbitrary, paramsArbitrary)),
        async ([method, params]) => {
          const response = await sendRequest(socket, method, params);
          assert.ok(response);
          assertErrorIsDescriptive(response);
        },
      );
      assert.deepEqual(engine.listKnownTabs(), []);
    }));

  it('are not sent if too large, so an oversized reply or event does not close the connection', () =>
    withAuthenticatedSocket('companion', async (_, channel) => {
      const oversizedText = '€'.repeat(2 ** 27 / 3 + 1);
      const handlers = { getUserAgent: () => oversizedText, listTabs: () => [] };
      const rpc = new RpcConnection((message) => channel.send(JSON.stringify(message)), handlers);
      channel.setMessageHandler((text) => rpc.receive(text));
      await rpc.call('registerCompanion', companionInfo);
      const profile = engine.getProfile();
      rpc.notify('onCdpEvent', { tabId: 1, event: oversizedText });
      await assert.rejects(profile.call('getUserAgent', null, { timeoutMs: Infinity }), {
        code: 'TOO_LARGE',
        message: /128 MB/,
      });
      assert.deepEqual(await profile.call('listTabs', {}), []);
    }));

  it('that call a tool return an error, and leave no call running', () =>
    withAuthenticatedSocket('mcp', async (socket) => {
      // Excludes the web tools, which need no lease and would send requests. The other tools stop after input validation.
      const toolNames = tools.map(({ name }) => name).filter((name) => !name.startsWith('lanyard_'));
      const input = fc.oneof(
        anyValueArbitrary,
        createPartialRecordArbitrary({
          action: anyValueArbitrary,
          steps: anyValueArbitrary,
          url: anyValueArbitrary,
          id: anyValueArbitrary,
          tab: anyValueArbitrary,
        }),
      );
      const callArbitrary = fc.record({
        client: fc.oneof(createBiasedArbitrary(client), createMutatedRecordArbitrary(client)),
        tool: createBiasedArbitrary(...toolNames),
        input,
      });
      await assertProperty(
        fc.oneof(anyValueArbitrary, { arbitrary: callArbitrary, weight: 5 }),
        async (params) => {
          const response = await sendRequest(socket, 'call', params);
          assertErrorIsDescriptive(response);
          if (response.error) return;
          assert.match(response.result.text, /^error (INVALID_INPUT|LOCKED|NOT_FOUND|TOO_LARGE)/);
          assert.doesNotMatch(response.result.text, uncheckedValueErrorPattern);
        },
        400,
      );
      assert.deepEqual(
        engine.lanyard.activity.records.filter(({ durationMs }) => durationMs === undefined),
        [],
      );
    }));

  it('on stdin do not stop mcp.js from serving', async () => {
    const child = spawn(process.execPath, [join(engine.home, 'mcp.js')], { env: {} });
    const responsesById = new Map();
    createInterface(child.stdout).on('line', (line) => responsesById.set(JSON.parse(line).id, JSON.parse(line)));
    let id = 0;
    const sendMcpRequest = (method, params) => {
      child.stdin.write(`${serializeFuzzValue({ jsonrpc: '2.0', id: ++id, method, params })}\n`);
      return waitUntil(() => responsesById.get(id));
    };
    try {
      await sendMcpRequest('initialize', {
        protocolVersion: '2025-03-26',
        capabilities: {},
        clientInfo: { name: 'raw client', version: '1' },
      });
      engine.user.answers.push('Allow');
      const callArbitrary = createPartialRecordArbitrary({
        name: createBiasedArbitrary(probeCall.tool),
        arguments: fc.oneof(anyValueArbitrary, createPartialRecordArbitrary({ id: anyValueArbitrary })),
      });
      await assertProperty(
        fc.tuple(malformedMessageArbitrary, callArbitrary),
        async ([malformedLine, params]) => {
          child.stdin.write(`${malformedLine}\n`);
          const { error, result } = await sendMcpRequest('tools/call', params);
          assert.ok(error ?? result.isError);
          assert.doesNotMatch(error?.message ?? result.content[0].text, uncheckedValueErrorPattern);
        },
        60,
      );
      const { result } = await sendMcpRequest('tools/call', { name: probeCall.tool, arguments: probeCall.input });
      assert.match(result.content[0].text, /^error NOT_FOUND/);
    } finally {
      child.stdin.end();
    }
    assert.deepEqual(await once(child, 'exit'), [0, null]);
  });
});
