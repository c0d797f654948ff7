import assert from 'node:assert/strict';
import { buildFunctionBody } from '../../../src/browser/cdp/evaluate/script-transform.ts';
import { requestScriptConsent, evaluateScript } from '../../../src/browser/cdp/evaluate/evaluate-script.ts';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

describe('a script whose deadline has passed', () => {
  const fixture = useBrowserFixture();

  /** Evaluates `code` with a timeout of 300 ms. `onApproved` runs between consent and evaluation. */
  function evaluateWithShortTimeout(code, onApproved) {
    fixture.user.answers.push('Allow');
    return fixture.runInCurrentTab(async (context) => {
      const approval = await requestScriptConsent(context, code);
      await onApproved?.();
      return evaluateScript(context, approval, buildFunctionBody(code), 300);
    });
  }

  function holdResponse(path) {
    return new Promise((resolve) => fixture.server.addRoute(path, (_request, response) => resolve(response)));
  }

  it('does not start when the page becomes idle again', async () => {
    const blockingResponse = holdResponse('/block');
    await fixture.openHtml(`<script>orderCount = 0;
      block = () => { const request = new XMLHttpRequest(); request.open('GET', '/block', false); request.send(); }</script>`);
    const blockPage = () => Promise.all([fixture.evaluateInPage('setTimeout(block, 100)'), blockingResponse]);
    await assert.rejects(evaluateWithShortTimeout('++orderCount', blockPage), {
      code: 'TIMEOUT',
      message: /did not start/,
    });
    (await blockingResponse).end();
    assert.match(await fixture.callToolForText('chrome_evaluate', { code: 'orderCount' }), /<untrusted>\n0\n/);
  });

  it('does not continue after an await', async () => {
    const slowResponse = holdResponse('/slow');
    await fixture.openHtml('<script>orderCount = 0; hasLoaded = false</script>');
    const code = `await fetch('/slow').then(() => (hasLoaded = true)); ++orderCount`;
    await assert.rejects(evaluateWithShortTimeout(code), { code: 'TIMEOUT' });
    (await slowResponse).end();
    await waitUntil(() => fixture.evaluateInPage('hasLoaded'));
    assert.equal(await fixture.evaluateInPage('orderCount'), 0);
  });
});
