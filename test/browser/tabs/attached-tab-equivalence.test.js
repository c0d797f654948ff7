import assert from 'node:assert/strict';
import { WebSocket } from 'ws';
import { once } from 'node:events';
import { createProbeRun, servePlatformProbes } from '../../fixtures/platform-probes/server.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';

describe('a tab that Lanyard is or was attached to', function () {
  this.timeout(120_000);
  const fixture = useBrowserFixture({ chromium: { args: ['--disable-popup-blocking'] } });
  let baseline;

  /** Chrome replays a page's stored console output to each new CDP client. */
  async function readConsoleOutput(url) {
    const { targetId } = await fixture.chrome.waitForTarget((target) => target.url === url);
    const socket = new WebSocket(`ws://127.0.0.1:${fixture.chrome.port}/devtools/page/${targetId}`);
    await once(socket, 'open');
    const lines = [];
    const replayFinished = new Promise((resolve) =>
      socket.on('message', (data) => {
        const { id, method, params } = JSON.parse(data);
        if (method === 'Runtime.consoleAPICalled') lines.push(params.args.map(({ value }) => value).join(' '));
        if (method === 'Runtime.exceptionThrown') lines.push(params.exceptionDetails.text);
        if (method === 'Log.entryAdded') lines.push(params.entry.text);
        if (id === 2) resolve();
      }),
    );
    socket.send(JSON.stringify({ id: 1, method: 'Runtime.enable' }));
    socket.send(JSON.stringify({ id: 2, method: 'Log.enable' }));
    await replayFinished;
    socket.close();
    return lines;
  }

  async function observeRun(runId, prepareTab) {
    const { url, runProbes } = createProbeRun(fixture.server, runId);
    await prepareTab(url);
    return { results: await runProbes(), consoleOutput: await readConsoleOutput(url) };
  }

  async function claimAndPaginate(url) {
    await fixture.openUserTab(url);
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
    assert.match(await fixture.callToolForText('chrome_extract', { format: 'table', next: 'Next' }), /3 pages/);
  }

  before(async () => {
    servePlatformProbes(fixture.server);
    baseline = await observeRun('untouched', (url) => fixture.openUserTab(url));
  });

  it('is compared with an untouched tab in which every probe works', () => {
    assert.deepEqual(baseline.results, {
      backForwardCache: true,
      dedicatedWorker: 42,
      blobWorker: 2,
      moduleWorker: 10,
      nestedWorker: 21,
      sharedWorker: -4,
      serviceWorker: 'intercepted',
      audioWorklet: 0.5,
      paintWorklet: 'registered',
      webAssembly: 42,
      webSocket: 'echo',
      eventStream: 'tick',
      indexedDb: 'stored',
      crossSiteFrame: 14,
      sandboxedFrame: 'null',
      popup: ['from popup', true],
      mailtoLink: false,
      unhandledRejection: 'TypeError',
      globals: [],
    });
    assert.ok(baseline.consoleOutput.includes('Uncaught (in promise)'), baseline.consoleOutput.join('\n'));
  });

  const scenarios = {
    'opened by an agent': (url) => fixture.navigateTo(url),
    claimed: claimAndPaginate,
    async released(url) {
      await claimAndPaginate(url);
      await fixture.callToolForText('chrome_tab', { action: 'release' });
    },
    async revoked(url) {
      await claimAndPaginate(url);
      fixture.revokeLease();
    },
  };
  for (const [index, [name, prepareTab]] of Object.entries(scenarios).entries()) {
    it(`produces the same results and console output when ${name}`, async () => {
      assert.deepEqual(await observeRun(`run${index}`, prepareTab), baseline);
    });
  }

  it("reports a worker's reply to a click, without waiting for the worker's script", async () => {
    const url = fixture.server.servePage(`<p id="sum"></p><button onclick="const worker = new Worker('/slow-worker.js');
      worker.onmessage = ({ data }) => (sum.textContent = data); worker.postMessage(6)">Compute</button>`);
    const body = `onmessage = ({ data }) => setTimeout(() => postMessage('Sum ' + data * 7), 50)`;
    fixture.server.addRoute('/slow-worker.js', { body, headers: { 'content-type': 'text/javascript' } });
    await fixture.navigateTo(url);
    assert.match(await fixture.runSteps({ action: 'click', target: 'Compute' }), /\nDone\.\n<untrusted>\n. Sum 42\n/);
  });

  it('acts on a form that has a field named "form"', async () => {
    await fixture.openHtml(
      '<form id="contact" style="padding: 80px"><input type="hidden" name="form"><input name="name"></form>',
    );
    assert.match(await fixture.runSteps({ action: 'click', target: '#contact' }), /\nDone\./);
  });
});
