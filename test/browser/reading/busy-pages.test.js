import assert from 'node:assert/strict';
import { getHookEventName } from '../../../src/protocol/messages/hook.ts';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

describe('a busy page', () => {
  const fixture = useBrowserFixture();
  const token = 'Vq7mK2xR9tLw4ZpB6nYc3HdF';
  /** Blocks the frame's main thread until the server responds. */
  const blockScript = `const request = new XMLHttpRequest(); request.open('GET', '/block', false); request.send()`;
  const revealScript = `localStorage.auth_token = '${token}'; document.body.append('Value ${token}')`;

  function holdResponse(path) {
    return new Promise((resolve) => fixture.server.addRoute(path, (_request, response) => resolve(response)));
  }

  /** Opens a page with a frame on `host`. Returns a function that evaluates a script in that frame. */
  async function openPageWithFrame(host) {
    await fixture.openHtml(
      `<h1>Host</h1><iframe width="600" src="${fixture.server.servePage('<p>Frame</p>', { host })}"></iframe>`,
    );
    return (script) => fixture.chrome.evaluateInPage(host, script);
  }

  it('redacts the secrets of a frame that blocks immediately after it was read', async () => {
    const blockingResponse = holdResponse('/block');
    const evaluateInFrame = await openPageWithFrame('first.test');
    // The page script dispatches this event while it outlines the frame.
    await evaluateInFrame(`${revealScript};
      addEventListener('${getHookEventName('end-action')}', () => scheduler.postTask(() => { ${blockScript} }, { priority: 'user-blocking' }))`);
    const snapshot = await fixture.callToolForText('chrome_snapshot', {});
    (await blockingResponse).end();
    assert.match(snapshot, /Value \[redacted\]/);
  });

  it("withholds a blocked frame's console errors until its secrets can be read", async () => {
    const blockingResponse = holdResponse('/block');
    const evaluateInFrame = await openPageWithFrame('second.test');
    await evaluateInFrame(
      `void setTimeout(() => { ${revealScript}; console.error('Sent ${token}'); ${blockScript} }, 100)`,
    );
    const response = await blockingResponse;
    await waitUntil(() => fixture.getCurrentTab().consoleLog.entries.length);
    const resultWhileBlocked = await fixture.callToolForText('chrome_inspect', { what: 'console' });
    response.end();
    assert.match(resultWhileBlocked, /1 are withheld[^]*1 more errors: withheld/);
    assert.ok(!resultWhileBlocked.includes(token), resultWhileBlocked);
    await waitUntil(async () =>
      /Sent \[redacted\]/.test(await fixture.callToolForText('chrome_inspect', { what: 'console' })),
    );
  });

  it('is reported as busy, and responds afterwards', async () => {
    const blockingResponse = holdResponse('/block');
    await fixture.openHtml('<h1>Report</h1>');
    await fixture.evaluateInPage(`void setTimeout(() => { ${blockScript} }, 100)`);
    const response = await blockingResponse;
    assert.match(
      await fixture.callToolForText('chrome_snapshot', {}),
      /^error TIMEOUT: No response within 30 s\. Its script may still be running: wait/,
    );
    response.end();
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /# Report/);
  });
});
