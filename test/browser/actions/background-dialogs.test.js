import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

const passkeyOptions = `{ challenge: new Uint8Array(16), rp: { name: 'Shop' },
  user: { id: new Uint8Array(8), name: 'ana', displayName: 'Ana' }, pubKeyCredParams: [{ type: 'public-key', alg: -7 }] }`;

describe('dialogs that Chrome cancels in a background tab', () => {
  const fixture = useBrowserFixture();

  async function runRequest(script) {
    const handler = `${script}.then(() => record('resolved'), (error) => record(error.name))`;
    await fixture.openHtml(`<button onclick="${handler}">Run</button><button>Other</button>`, { host: 'localhost' });
    return fixture.runSteps({ action: 'click', target: 'Run' });
  }

  for (const [apiName, script, dialogNamePattern, expectedOutcome] of [
    ['WebAuthn', `navigator.credentials.create({ publicKey: ${passkeyOptions} })`, /passkey prompt/, 'NotAllowedError'],
    ['WebUSB', 'navigator.usb.requestDevice({ filters: [] })', /device chooser/, 'NotFoundError'],
    ['WebHID', 'navigator.hid.requestDevice({ filters: [] })', /device chooser/, 'resolved'],
    ['Web Serial', 'navigator.serial.requestPort()', /device chooser/, 'NotFoundError'],
  ]) {
    it(`are handed off for ${apiName}, and the tab stays usable`, async () => {
      const result = await runRequest(script);
      assert.match(result, /^error HAND_OFF/);
      assert.match(result, dialogNamePattern);
      await waitUntil(() => fixture.server.records.length);
      assert.deepEqual(fixture.server.records, [expectedOutcome]);
      assert.match(await fixture.runSteps({ action: 'click', target: 'Other' }), /\nDone\./);
    });
  }

  it('are not reported for a request with invalid options', async () => {
    assert.match(await runRequest('navigator.usb.requestDevice({})'), /\nDone\./);
    await waitUntil(() => fixture.server.records.includes('TypeError'));
  });
});
