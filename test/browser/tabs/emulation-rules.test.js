import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { phrases } from '../../support/results/phrases.js';
import { assertSuccess } from '../../support/results/result-parsers.js';
import { waitUntil } from '../../support/wait-until.js';

const scriptHeaders = { 'content-type': 'text/javascript' };
const fetchOrderScript = `fetch('/api/order').then((response) => response.text(), () => 'failed')`;
const clickLoadStep = { action: 'click', target: 'Load' };

/** Each script defines `callWorker`, which makes a worker fetch `/api/order` and sets `outcome` to the response. */
const workerClientScripts = {
  'service worker': `navigator.serviceWorker.register('/service-worker.js');
    navigator.serviceWorker.onmessage = ({ data }) => (window.outcome = data);
    navigator.serviceWorker.ready.then(({ active }) => (window.callWorker = () => active.postMessage('')));`,
  'shared worker': `const { port } = new SharedWorker('/shared-worker.js');
    port.onmessage = ({ data }) => {
      if (data === 'connected') window.callWorker = () => port.postMessage('');
      else window.outcome = data;
    };`,
};

describe('emulation of requests that the debugger does not intercept', () => {
  const fixture = useBrowserFixture();
  const countOrderRequests = () => fixture.server.requests.filter(({ path }) => path === '/api/order').length;
  const emulationInputs = {
    'a mock': { mock: [{ url: '/api/order', body: 'Mocked order' }] },
    'offline mode': { network: 'offline' },
  };

  before(() => {
    fixture.server.addRoute('/api/order', { body: 'Real order', headers: { 'cache-control': 'no-store' } });
    fixture.server.addRoute('/service-worker.js', {
      body: `onmessage = ({ source }) => ${fetchOrderScript}.then((text) => source.postMessage(text));`,
      headers: scriptHeaders,
    });
    fixture.server.addRoute('/shared-worker.js', {
      body: `onconnect = ({ ports: [port] }) => {
        port.onmessage = () => ${fetchOrderScript}.then((text) => port.postMessage(text));
        port.postMessage('connected');
      };`,
      headers: scriptHeaders,
    });
  });

  async function startEmulation(input) {
    fixture.user.answers.push('Allow');
    assert.match(await fixture.callToolForText('chrome_emulate', input), /In force/);
  }

  async function openWorkerPage(script) {
    const html = `<button onclick="window.outcome = ''; callWorker()">Load</button><script>${script}</script>`;
    await fixture.openHtml(html, { host: 'localhost' });
    await waitUntil(() => fixture.evaluateInPage('!!window.callWorker'));
  }

  async function fetchThroughWorker() {
    await fixture.runSteps(clickLoadStep);
    await waitUntil(() => fixture.evaluateInPage('window.outcome'));
    return fixture.evaluateInPage('window.outcome');
  }

  /** Asserts that `step` succeeds without reaching the timeout for a request or a page load that never ends. */
  async function runSettledStep(step) {
    const result = await fixture.runSteps(step);
    assertSuccess(result);
    assert.doesNotMatch(result, phrases.busyPage);
    return result;
  }

  for (const [emulationName, input] of Object.entries(emulationInputs)) {
    for (const [workerType, script] of Object.entries(workerClientScripts)) {
      it(`blocks the request of a ${workerType} under ${emulationName}, until the reset`, async () => {
        await openWorkerPage(script);
        await startEmulation(input);
        assert.equal(await fetchThroughWorker(), 'failed');
        assert.equal(countOrderRequests(), 0);
        await fixture.callToolForText('chrome_emulate', { reset: true });
        assert.equal(await fetchThroughWorker(), 'Real order');
      });

      it(`allows the request of a ${workerType} under ${emulationName} if the user has a tab on that host`, async () => {
        await openWorkerPage(script);
        await startEmulation(input);
        const tabId = await fixture.openUserTab(fixture.server.servePage('<p>Inbox', { host: 'localhost' }));
        await waitUntil(async () => (await fetchThroughWorker()) === 'Real order').finally(() =>
          fixture.chrome.evaluateInWorker(`chrome.tabs.remove(${tabId})`),
        );
      });
    }
  }

  for (const [source, html] of Object.entries({
    'a link': '<a href="/api/order" target="_blank">Load</a>',
    'window.open': `<button onclick="window.open('/api/order')">Load</button>`,
    'a form': '<form action="/api/order" method="post" target="_blank"><button>Load</button></form>',
  })) {
    it(`shows the mock in a popup from ${source}`, async () => {
      await fixture.openHtml(html);
      await startEmulation(emulationInputs['a mock']);
      const result = await runSettledStep(clickLoadStep);
      assert.match(result, /Mocked order/);
      assert.equal(countOrderRequests(), 0);
    });

    it(`blocks the request of a popup from ${source} in offline mode`, async () => {
      await fixture.openHtml(html);
      await startEmulation(emulationInputs['offline mode']);
      assert.match(await fixture.runSteps(clickLoadStep), /New tab t\d+ opened(?![^]*crashed)/);
      await waitUntil(async () =>
        (await fixture.listChromeTabs()).some(({ url, status }) => url.endsWith('/api/order') && status === 'complete'),
      );
      assert.equal(countOrderRequests(), 0);
    });
  }

  it('starts a shared worker in an attached tab', async () => {
    const script = `new SharedWorker('/shared-worker.js', 'new').port.onmessage = ({ data }) => this.after(data)`;
    await fixture.openHtml(`<button onclick="${script}">Load</button>`);
    assert.match(await runSettledStep(clickLoadStep), /\nDone\./);
    await waitUntil(() => fixture.evaluateInPage(`document.body.innerText.includes('connected')`));
  });
});
