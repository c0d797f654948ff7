import assert from 'node:assert/strict';
import { PNG } from 'pngjs';
import { libraryConnectors } from '../../support/relay-fixture.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

const stateExpression = `[innerWidth, matchMedia('(prefers-color-scheme: dark)').matches, navigator.onLine].join()`;
const renderFetchButton = (
  url,
  init = {},
) => `<output id="out"></output><button onclick='fetch("${url}", ${JSON.stringify(init)})
  .then(async (reply) => reply.status + " " + await reply.text(), () => "no answer").then((text) => out.value = text)'>Load</button>`;
const clickLoadStep = { action: 'click', target: 'Load' };

describe('chrome_emulate', () => {
  const fixture = useBrowserFixture();
  const callEmulate = (input) => fixture.callToolForText('chrome_emulate', input);
  const emulationInput = { viewport: ' 500 × 600 ', colorScheme: 'Dark', network: 'offline' };

  it('persists across a detach, and ends with reset', async () => {
    await fixture.openHtml('<p>Page');
    const initialState = await fixture.evaluateInPage(stateExpression);
    assert.match(await callEmulate(emulationInput), /In force: viewport 500x600; dark colour scheme; offline/);
    fixture.getCurrentTab().detachDebugger();
    await waitUntil(async () => (await fixture.evaluateInPage(stateExpression)) === initialState);
    await fixture.callToolForText('chrome_snapshot', {});
    await waitUntil(async () => (await fixture.evaluateInPage(stateExpression)) === '500,true,false');
    assert.match(await callEmulate({ reset: true }), /Nothing is emulated/);
    await waitUntil(async () => (await fixture.evaluateInPage(stateExpression)) === initialState);
  });

  for (const [name, endEmulation] of Object.entries({
    'a release': () => fixture.callToolForText('chrome_tab', { action: 'release' }),
    'a claim by another agent': () =>
      fixture
        .createAgentClient('other')
        .callToolForText('chrome_tab', { action: 'claim', tab: fixture.getCurrentTab().id }),
    'a new lease': () => fixture.grantLease(),
  })) {
    it(`is reverted by ${name}`, async () => {
      await fixture.openHtml('<p>Page');
      const [tab, initialState] = [fixture.getCurrentTab(), await fixture.evaluateInPage(stateExpression)];
      await callEmulate(emulationInput);
      await endEmulation();
      await waitUntil(async () => (await fixture.chrome.evaluateInPage(tab.url, stateExpression)) === initialState);
      assert.equal(tab.emulation, undefined);
    });
  }

  it('mocks only after approval, also across origins, and fails with status 0', async () => {
    await fixture.openHtml(renderFetchButton(fixture.server.getUrl('/api/cart', 'api.test'), { method: 'PUT' }));
    const mock = { url: '/api/*', status: 201, body: { name: 'Zoë' } };
    assert.match(await callEmulate({ mock }), /^error DECLINED/);
    fixture.user.answers.push('Allow');
    await callEmulate({ mock });
    assert.match(await fixture.runSteps(clickLoadStep), /201 .*Zoë/);
    await callEmulate({ mock: [{ url: 'cart', status: 0 }] });
    assert.match(await fixture.runSteps(clickLoadStep), /no answer/);
    assert.ok(!fixture.server.requests.some(({ path }) => path === '/api/cart'));
  });

  it('covers frames in other processes, and mocks only for approved sites', async () => {
    const script = `<script>record(matchMedia('(prefers-color-scheme: dark)').matches)</script>`;
    const frameUrl = fixture.server.servePage(renderFetchButton('/api/frame') + script, { host: 'frame.test' });
    await fixture.openHtml(`<iframe src="${frameUrl}"></iframe>`);
    fixture.user.answers.push('Allow', 'Allow');
    await callEmulate({ colorScheme: 'dark', mock: [{ url: '/api/', body: 'mocked' }] });
    await fixture.navigateTo('reload');
    await waitUntil(() => fixture.server.records.length === 2);
    assert.deepEqual(fixture.server.records, [false, true]);
    assert.match(await fixture.runSteps(clickLoadStep), /404 Not found/);
    await callEmulate({ mock: [{ url: fixture.server.getUrl('/api/', 'frame.test'), body: 'mocked' }] });
    assert.match(await fixture.runSteps(clickLoadStep), /200 mocked/);
  });

  it("shares a tab's requests with a CDP client's own mocks", async () => {
    fixture.user.answers.push('Copy Endpoint');
    const client = await libraryConnectors.Playwright((await fixture.lanyard.relay.promptForEndpoint()).url);
    const page = await client.newPage();
    await page.goto(fixture.server.servePage('<p>Shop'));
    await client.mockRoute(page, '/theirs', 'theirs');
    const tab = fixture.listKnownTabs().find(({ url }) => url === page.url());
    const setMocks = (mocks) => tab.profile.call('setEmulation', { tabId: tab.chromeTabId, emulation: { mocks } });
    const fetchResponseBodies = () =>
      page.evaluate(() => Promise.all(['/ours', '/theirs'].map(async (path) => (await fetch(path)).text())));
    await setMocks([{ url: '/ours', status: 200, body: 'ours' }]);
    assert.deepEqual(await fetchResponseBodies(), ['ours', 'theirs']);
    await setMocks([]);
    assert.deepEqual(await fetchResponseBodies(), ['Not found', 'theirs']);
    await client.disconnect();
  });

  const viewportMetaTag = '<meta name="viewport" content="width=device-width, initial-scale=1">';
  for (const [name, headHtml] of Object.entries({
    'a viewport tag': viewportMetaTag,
    'no viewport tag': '',
    'content wider than the screen': `${viewportMetaTag}<div style="width: 900px; height: 9px"></div>`,
  })) {
    it(`keeps clicks, coordinates and screenshots accurate in a mobile viewport, with ${name}`, async () => {
      const frameUrl = fixture.server.servePage(`<p>Frame<p><button onclick="record('inner')">Inner</button>`, {
        host: 'frame.test',
      });
      await callEmulate({ viewport: 'mobile' });
      await fixture.openHtml(`${headHtml}<iframe src="${frameUrl}"></iframe><div style="height: 3000px"></div>
        <button style="margin-left: 250px; width: 60px; height: 40px; border: 0; background: #f0f; color: #f0f"
          onclick="record('far')">Far</button><div style="height: 3000px"></div>`);
      await fixture.runSteps({ action: 'wait', target: 'Inner' });
      const steps = [
        ['click', 'Inner'],
        ['tap', 'Far'],
        ['click', 'Far'],
      ];
      assert.match(
        await fixture.runSteps(...steps.map(([action, target]) => ({ action, target }))),
        /All 3 steps done/,
      );
      const takeScreenshot = async (input) =>
        PNG.sync.read(Buffer.from((await fixture.callTool('chrome_screenshot', input)).images[0].bytes));
      const findMagentaPixels = ({ data }) =>
        [...Array(data.length / 4).keys()].filter(
          (pixelIndex) => data[pixelIndex * 4] > 240 && data[pixelIndex * 4 + 1] < 20,
        );
      const screenshot = await takeScreenshot({});
      const pixelIndexes = findMagentaPixels(screenshot);
      const firstIndex = pixelIndexes[0];
      const lastIndex = pixelIndexes.at(-1);
      const centerX = ((firstIndex % screenshot.width) + (lastIndex % screenshot.width)) / 2;
      const centerY = (firstIndex + lastIndex) / 2 / screenshot.width;
      await fixture.runSteps({ action: 'click', target: [centerX, centerY].map(Math.round).join() });
      await waitUntil(() => fixture.server.records.length === 4, 5000);
      assert.deepEqual(fixture.server.records, ['inner', 'far', 'far', 'far']);
      const elementScreenshot = await takeScreenshot({ target: 'Far' });
      assert.ok(findMagentaPixels(elementScreenshot).length > elementScreenshot.width * elementScreenshot.height * 0.8);
    });
  }

  it('names the invalid parameter, and is rejected under a read-only lease', async () => {
    assert.match(await callEmulate({ viewport: 'huge' }), /^error INVALID_INPUT: viewport: .*390x844/);
    assert.match(await callEmulate({ mock: [{ url: '*', status: 42 }] }), /^error INVALID_INPUT: mock\[0\]\.status/);
    await fixture.grantLease({ readOnly: true });
    assert.match(await callEmulate({ viewport: 'mobile' }), /^error NOT_ALLOWED/);
  });
});
