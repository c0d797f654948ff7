import assert from 'node:assert/strict';
import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { webFetchTool } from '../../src/tools/web-fetch.ts';
import { createResultLayer } from '../support/results/result-layer.js';
import { startBrowserFixture } from '../support/browser-fixture.js';
import { waitUntil } from '../support/wait-until.js';
import { useWebToolsFixture } from '../support/web-tools-fixture.js';
import { assertSuccess } from '../support/results/result-parsers.js';

const megabyte = 2 ** 20;

// The limits on step count, step text length, query time and isolated pages are tested with their features.
describe('limits', function () {
  this.timeout(120_000);
  let fixture;
  let timedCalls;

  /** Starts the calls that test timeouts. They take 20 to 31 s, so they run concurrently with the other tests. */
  function startTimedCalls() {
    const { server } = fixture;
    const unresponsiveUrl = server.addRoute('/never', () => {}, 'never.test');
    const slowUrl = server.addRoute(
      '/slow',
      (_, response) => setTimeout(() => response.end('Late'), 20_000),
      'slow.test',
    );
    const callToolOnNewPage = async (name, tool, input) => {
      const agent = fixture.createAgentClient(name);
      await agent.navigateTo(
        server.servePage('<script>setTimeout(() => document.body.append("Later"), 31000)</script><p>Now'),
      );
      return agent.callToolForText(tool, input);
    };
    const evaluateScript = (name, code) => callToolOnNewPage(name, 'chrome_evaluate', { code });
    return {
      slowPage: fixture.createAgentClient('slow page').navigateTo(slowUrl),
      unresponsivePage: fixture.createAgentClient('no page').navigateTo(unresponsiveUrl),
      slowScript: evaluateScript('slow script', `new Promise((done) => setTimeout(done, 20000, 'Late'))`),
      endlessScript: evaluateScript('endless script', 'new Promise(() => {})'),
      longWait: callToolOnNewPage('wait', 'chrome_act', {
        steps: [{ action: 'wait', text: 'Later', timeoutMs: 120_000 }],
      }),
    };
  }

  before(async () => {
    fixture = await startBrowserFixture({ settings: { 'sites.preApproved': ['app.test'] } });
    timedCalls = startTimedCalls();
  });
  after(() => fixture?.close());

  it('uploads 100 MB, and rejects 10 GB, or two files that total 100 MB plus one byte', async () => {
    const createFileOfSize = (name, bytes) => {
      writeFileSync(join(fixture.workspaceDirectory, name), '');
      truncateSync(join(fixture.workspaceDirectory, name), bytes);
      return name;
    };
    const uploadFiles = (...paths) => fixture.runSteps({ action: 'upload', target: 'input', paths });
    await fixture.openHtml('<input type=file multiple onchange="record(files[0].size)">');
    assert.match(
      await uploadFiles(createFileOfSize('huge.bin', 10_000 * megabyte)),
      /^error TOO_LARGE.*limit of 100 MB/,
    );
    assert.match(
      await uploadFiles(createFileOfSize('byte.bin', 1), createFileOfSize('large.bin', 100 * megabyte)),
      /^error TOO_LARGE.*100 MB/,
    );
    assertSuccess(await uploadFiles('large.bin'));
    assert.deepEqual(await waitUntil(() => fixture.server.records.length && fixture.server.records), [100 * megabyte]);
  });

  it('keeps 1,000 messages and 1,000 requests of a tab, and counts those that it drops', async () => {
    const getInspectSummary = async (what) =>
      (await fixture.callToolForText('chrome_inspect', { what })).split('\n')[1];
    const generateLogEntries = (count) =>
      fixture.evaluateInPage(`(async () => { for (let n = 0; n < ${count}; n++) console.log(n);
        await Promise.all(Array.from({ length: ${count} }, (_, n) => fetch('/entry').then((reply) => reply.text()))) })()`);
    fixture.server.addRoute('/entry', { body: 'ok', headers: { 'cache-control': 'max-age=600' } });
    await fixture.openHtml('<link rel=icon href="data:,">');
    for (const what of ['console', 'network']) await fixture.callToolForText('chrome_inspect', { what, clear: true });
    await generateLogEntries(1000);
    for (const what of ['console', 'network'])
      await waitUntil(async () => /^1000 [a-z ]+\. Rec/.test(await getInspectSummary(what)));
    for (let round = 0; round < 2; round++) await generateLogEntries(500);
    for (const what of ['console', 'network'])
      await waitUntil(async () => /^1000 [a-z ]+\. 1000 older ones were dropped/.test(await getInspectSummary(what)));
  });

  it('collects 20 pages of an infinite list by default and 500 on request, and rejects a limit of one million', async () => {
    const extractPaginatedList = (limit) =>
      fixture.callToolForText('chrome_extract', { target: '#list', next: 'Next', limit });
    await fixture.openHtml(`<p id=list>Item 0</p><button onclick="list.textContent = 'Item ' + ++clickCount">Next</button>
      <script>clickCount = 0</script>`);
    assert.match(await extractPaginatedList(), /Collected 20 pages\. Stopped: the limit of 20/);
    assert.match(await extractPaginatedList(1e6), /^error TOO_LARGE.*500 pages/);
    assert.match(await extractPaginatedList(500), /Collected 500 pages\. Stopped: the limit of 500/);
    assert.equal(await fixture.evaluateInPage('clickCount'), 19 + 499);
  });

  describe('of a fetch', () => {
    const tools = useWebToolsFixture();

    it('accepts a body of 25 MB', async () => {
      const body = 'word '.repeat(5 * megabyte);
      const url = tools.server.addRoute('/large', { body, headers: { 'content-type': 'text/plain' } });
      assert.match(await tools.runTool(webFetchTool, { urls: [url] }), /Cut from 1 line, 25600 KB/);
    });
  });

  it('stores captures of 64 MB up to 512 MB, then evicts the oldest, and rejects one of 500 MB', async () => {
    const layer = createResultLayer();
    const text = 'x'.repeat(64 * megabyte);
    const saveCapture = async (body) =>
      (await layer.captures.save(body, { agentId: 'ann', tool: 'test', format: 'txt' })).id;
    const listCaptureIds = () => layer.captures.list().map(({ id }) => id);
    try {
      const ids = [];
      while (ids.length < 8) ids.push(await saveCapture(text));
      assert.deepEqual(listCaptureIds(), ids);
      ids.push(await saveCapture('One more'));
      assert.deepEqual(listCaptureIds(), ids.slice(1));
      assert.match((await layer.renderOutput({ body: 'x'.repeat(500 * megabyte) })).text, /^error TOO_LARGE.*64 MB/);
    } finally {
      await layer.close();
    }
  });

  it('allows a page or a script 20 s, times out on either at 30 s, and lets a wait step exceed 30 s', async () => {
    assert.match(await timedCalls.slowPage, /HTTP 200[^]*Late/);
    assert.match(await timedCalls.slowScript, /"Late"/);
    assert.match(await timedCalls.unresponsivePage, /^error TIMEOUT.*30 s/);
    assert.match(await timedCalls.endlessScript, /^error TIMEOUT.*30 s/);
    assert.match(await timedCalls.longWait, /^t\d+ \S+\nDone/);
  });
});
