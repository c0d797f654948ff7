import assert from 'node:assert/strict';
import { once } from 'node:events';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import {
  sendFrameHeader,
  anyValueArbitrary,
  deepArrayMarker,
  exchangeMessage,
  assertProperty,
  createBiasedArbitrary,
  malformedMessageArbitrary,
  serializeFuzzValue,
  uncheckedValueErrorPattern,
} from '../../support/fuzz.js';
import { waitUntil } from '../../support/wait-until.js';
import { connectRawCdpClient, useRelayFixture } from '../../support/relay-fixture.js';

/** The CDP parameters that the relay inspects, by method. */
const inspectedParamsByMethod = {
  'Target.getTargets': ['filter'],
  'Target.getTargetInfo': ['targetId'],
  'Target.setDiscoverTargets': ['discover', 'filter'],
  'Target.setAutoAttach': ['autoAttach', 'flatten', 'filter'],
  'Target.attachToTarget': ['targetId', 'flatten'],
  'Target.detachFromTarget': ['sessionId'],
  'Target.createTarget': ['url'],
  'Target.activateTarget': ['targetId'],
  'Page.navigate': ['url', 'frameId'],
  'Page.addScriptToEvaluateOnNewDocument': ['source'],
  'Page.removeScriptToEvaluateOnNewDocument': ['identifier'],
  'Page.createIsolatedWorld': ['frameId'],
  'Runtime.evaluate': ['contextId', 'uniqueContextId'],
  'Runtime.getProperties': ['objectId'],
  'Runtime.addBinding': ['name'],
  'Fetch.enable': ['patterns', 'handleAuthRequests'],
  'Fetch.continueRequest': ['requestId', 'url'],
  'Network.getResponseBody': ['requestId'],
  'Input.dispatchDragEvent': ['data'],
  'Emulation.setTimezoneOverride': ['timezoneId'],
};

describe('malformed messages to the CDP relay', function () {
  this.timeout(60_000);
  let endpoint, otherSession, socket, sessionId;

  // Checks that the relay still serves another client of the same tab, and a new client.
  // Registered before the fixture's hook, which revokes the lease.
  afterEach(async () => {
    assert.equal(await otherSession.evaluate('6 * 7'), 42);
    const newClient = await connectRawCdpClient(endpoint);
    const newSession = await newClient.attachToTarget();
    assert.equal(await newSession.evaluate('6 * 7'), 42);
    assert.deepEqual(await fixture.chrome.evaluateInWorker('unhandledErrors'), []);
  });

  const { fixture, createEndpoint } = useRelayFixture();
  const sendRequest = (message) => exchangeMessage(socket, serializeFuzzValue({ id: 1, ...message }));

  before(() =>
    fixture.chrome.evaluateInWorker(`globalThis.unhandledErrors = [];
      for (const type of ['error', 'unhandledrejection']) addEventListener(type, (event) => unhandledErrors.push(String(event.reason ?? event.message)))`),
  );

  beforeEach(async () => {
    endpoint = await createEndpoint();
    otherSession = await (await connectRawCdpClient(endpoint)).attachToTarget();
    await otherSession.send('Page.navigate', { url: fixture.server.servePage('<script>record("loaded")</script>') });
    await waitUntil(() => fixture.server.records.length);
    socket = new WebSocket(endpoint);
    await once(socket, 'open');
    const params = { targetId: otherSession.targetId, flatten: true };
    ({ sessionId } = (await sendRequest({ method: 'Target.attachToTarget', params })).result);
  });

  function assertNoInternalError({ error }) {
    if (!error) return;
    assert.equal(typeof error.code, 'number');
    assert.doesNotMatch(error.message, uncheckedValueErrorPattern);
  }

  it('return error -32600 when they are not commands', () =>
    assertProperty(fc.oneof(malformedMessageArbitrary, fc.uint8Array()), async (data) =>
      assert.equal((await exchangeMessage(socket, data)).error.code, -32600),
    ));

  it('return a descriptive error for any envelope', () =>
    assertProperty(
      fc.record(
        {
          id: createBiasedArbitrary(1),
          method: createBiasedArbitrary('Runtime.evaluate', 'No.such', '.'),
          params: anyValueArbitrary,
          sessionId: createBiasedArbitrary(sessionId, `${sessionId}.0`, '0'),
        },
        { requiredKeys: [] },
      ),
      async (message) => {
        const response = await exchangeMessage(socket, serializeFuzzValue(message));
        assert.ok(response.error);
        assertNoInternalError(response);
      },
      300,
    ));

  it('return a result or a descriptive error for any parameters', () => {
    const valueArbitrary = fc.oneof(
      fc.constant(true),
      anyValueArbitrary,
      fc.array(fc.dictionary(fc.constantFrom('type', 'urlPattern'), anyValueArbitrary), { maxLength: 2 }),
    );
    const commandArbitraries = Object.entries(inspectedParamsByMethod).map(([method, keys]) =>
      fc.record({
        method: fc.constant(method),
        params: fc.record(Object.fromEntries(keys.map((key) => [key, valueArbitrary])), {
          requiredKeys: keys.slice(0, 1),
        }),
        sessionId: method.startsWith('Target.') ? fc.constantFrom(undefined, sessionId) : fc.constant(sessionId),
      }),
    );
    return assertProperty(
      fc.oneof(...commandArbitraries),
      async (command) => assertNoInternalError(await sendRequest(command)),
      800,
    );
  });

  it("do not break another client's new tabs or interception", async () => {
    const otherClient = await connectRawCdpClient(await createEndpoint());
    await assert.rejects(
      otherClient.send('Target.setAutoAttach', { autoAttach: true, flatten: true, filter: [null] }),
      /filter/,
    );
    await otherClient.attachToTarget();
    for (const patterns of [{}, null])
      assert.match(
        (await sendRequest({ method: 'Fetch.enable', params: { patterns }, sessionId })).error.message,
        /patterns/,
      );
  });

  it('are rejected when they nest too deeply, and close the socket when too large', async () => {
    const params = { expression: '1', more: deepArrayMarker };
    assert.match(
      (await sendRequest({ method: 'Runtime.evaluate', params, sessionId })).error.message,
      /nests too deeply/,
    );
    assert.equal(await sendFrameHeader(socket, 2 ** 27 + 1), 1009);
  });
});
