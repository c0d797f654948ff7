import assert from 'node:assert/strict';
import { PNG } from 'pngjs';
import { waitUntil } from '../../support/wait-until.js';
import { connectRawCdpClient, libraryConnectors, useRelayFixture } from '../../support/relay-fixture.js';

describe('scripts through the CDP relay', function () {
  this.timeout(60_000);
  const { fixture, createEndpoint, openShareableTab } = useRelayFixture();
  const listChromeTabUrls = async () => (await fixture.listChromeTabs()).map(({ url }) => url);
  const waitForFrame = (page, host) => waitUntil(() => page.frames().find((frame) => frame.url().includes(host)));
  const fetchText = (pageOrFrame, path) => pageOrFrame.evaluate(async (url) => (await fetch(url)).text(), path);

  function serveShopPage(name) {
    const frameUrl = fixture.server.servePage(
      `<input><button onclick="record(['${name}', 'frame', document.querySelector('input').value, event.isTrusted])">Pay</button>`,
      { host: 'pay.test' },
    );
    return fixture.server.servePage(`<title>${name}</title><body style="background: #0f0">
      <button onclick="record(['${name}', 'page', event.isTrusted])">Add</button><br><iframe src="${frameUrl}"></iframe>`);
  }

  async function runCommonOperations(name, client) {
    const url = serveShopPage(name);
    const page = await client.newPage();
    assert.equal((await page.goto(url)).status(), 200);
    assert.equal(await page.title(), name);
    await page.click('button');
    const frame = await waitForFrame(page, 'pay.test');
    await frame.type('input', 'Ünï 42');
    await frame.click('button');
    const getRecords = () => fixture.server.records.filter(([libraryName]) => libraryName === name);
    await waitUntil(() => getRecords().length === 2);
    assert.deepEqual(getRecords(), [
      [name, 'page', true],
      [name, 'frame', 'Ünï 42', true],
    ]);

    const { data } = PNG.sync.read(Buffer.from(await page.screenshot()));
    assert.deepEqual([...data.subarray(0, 3)], [0, 255, 0]);
    await client.mockRoute(page, '/price', name);
    assert.deepEqual([await fetchText(page, '/price'), await fetchText(frame, '/price')], [name, name]);
    assert.equal(await fetchText(page, '/other'), 'Not found');
    assert.ok(!fixture.server.requests.some(({ path }) => path === '/price'));
    await page.close();
    await waitUntil(async () => !(await listChromeTabUrls()).includes(url));
  }

  for (const [name, connect] of Object.entries(libraryConnectors))
    describe(name, () => {
      it('navigates, clicks, evaluates, takes a screenshot, intercepts and closes, also in a cross-origin frame', async () => {
        const getActiveTabId = async () => (await fixture.listChromeTabs()).find((tab) => tab.active).id;
        const initialTabId = await getActiveTabId();
        await runCommonOperations(name, await connect(await createEndpoint()));
        assert.equal(await getActiveTabId(), initialTabId);
      });

      it('sets up a new cross-origin frame before its first script and request', async () => {
        const client = await connect(await createEndpoint());
        const page = await client.newPage();
        await client.addInitScript(page, 'window.early = "early"');
        await page.exposeFunction('double', (number) => number * 2);
        await client.mockRoute(page, '/late.js', 'window.mocked = "mocked"');
        const frameUrl = fixture.server.servePage(
          '<script src="/late.js"></script><script>double(21).then((n) => record([early, mocked, n]))</script>',
          { host: 'pay.test' },
        );
        await page.goto(fixture.server.servePage(`<iframe src="${frameUrl}"></iframe>`));
        assert.deepEqual(await waitUntil(() => fixture.server.records[0]), ['early', 'mocked', 42]);
      });

      it('follows popups, dialogs, console messages and a change of site', async () => {
        const client = await connect(await createEndpoint());
        const page = await client.newPage();
        const helpUrl = fixture.server.servePage('<title>Help</title>', { host: 'help.test' });
        await page.goto(
          fixture.server.servePage(
            `<button onclick="console.log(confirm('Sure?')); window.open('${helpUrl}')">Go</button>`,
          ),
        );
        page.on('dialog', (dialog) => void dialog.accept());
        const [messagePromise, popupPromise] = ['console', 'popup'].map(
          (event) => new Promise((resolve) => page.once(event, resolve)),
        );
        await page.click('button');
        assert.equal((await messagePromise).text(), 'true');
        const popup = await popupPromise;
        await popup.waitForLoadState?.();
        await popup.waitForFunction('document.title === "Help"');
        const titlePromise = page.waitForFunction('document.title === "Help"');
        await page.goto(helpUrl);
        await titlePromise;
        const session = await client.createCdpSession(page);
        const { result } = await session.send('Runtime.evaluate', { expression: '6 * 7' });
        assert.equal(result.value, 42);
      });

      it('lists only the tab that the user shared, with its loaded frame, and cannot close it', async () => {
        await openShareableTab(fixture.server.servePage('Private'));
        const otherClient = await connect(await createEndpoint());
        const otherPage = await otherClient.newPage();
        await otherPage.goto(fixture.server.servePage("Another script's"));
        const url = serveShopPage(name);
        const client = await connect(await createEndpoint([await openShareableTab(url)]));
        assert.ok(fixture.user.prompts.at(-1).detail.includes(url));
        const pages = await client.listPages();
        assert.deepEqual(
          pages.map((page) => page.url()),
          [url],
        );
        await (await waitForFrame(pages[0], 'pay.test')).click('button');
        await waitUntil(() => fixture.server.records.length);
        await pages[0].close();
        assert.deepEqual(await client.listPages(), []);
        await client.browser.close();
        assert.ok((await listChromeTabUrls()).includes(url));
      });

      it('is disconnected by Revoke, which closes its tabs', async () => {
        const endpoint = await createEndpoint();
        const client = await connect(endpoint);
        const page = await client.newPage();
        const url = fixture.server.servePage('Mine');
        await page.goto(url);
        const rejection = assert.rejects(page.evaluate(() => new Promise(() => {})));
        fixture.revokeLease();
        await rejection;
        await waitUntil(async () => !client.isConnected() && !(await listChromeTabUrls()).includes(url));
        await fixture.grantLease();
        await assert.rejects(connect(endpoint), ({ message }) => message.includes('403'));
      });

      it('continues after Chrome detaches the debugger', async () => {
        const client = await connect(await createEndpoint());
        const page = await client.newPage();
        await client.addInitScript(page, 'window.runs = (window.runs ?? 0) + 1');
        await client.mockRoute(page, '/price', 'mocked');
        await page.goto(serveShopPage(name));
        const tab = fixture.listAssignedTabs()[0];
        tab.detachDebugger();
        await tab.ensureAttached();
        // Commands that are in flight during the reattachment fail, so the fetch is retried.
        await waitUntil(async () => (await fetchText(page, '/price').catch(() => {})) === 'mocked');
        await page.reload();
        assert.equal(await page.evaluate('runs'), 1);
        await (await waitForFrame(page, 'pay.test')).click('button');
        await waitUntil(() => fixture.server.records.length);
      });
    });

  it('does not crash a blocked page whose popup is attached and then navigates cross-site', async () => {
    const pendingResponses = [];
    fixture.server.addRoute('/block', (_, response) => pendingResponses.push(response));
    const helpUrl = fixture.server.servePage('<script>record("popup")</script>', { host: 'help.test' });
    const page = await (await connectRawCdpClient(await createEndpoint())).attachToTarget();
    await page.send('Page.navigate', { url: fixture.server.servePage('<script>record("page")</script>') });
    await waitUntil(() => fixture.server.records.length);
    const expression = `{
      const block = () => { const request = new XMLHttpRequest(); request.open('POST', '/block', false); request.send(); };
      const popup = open();
      block();
      popup.location = '${helpUrl}';
      block();
    }`;
    const evaluation = page.send('Runtime.evaluate', { expression, userGesture: true });
    const popup = await waitUntil(() => fixture.listKnownTabs().find(({ opener }) => opener));
    await waitUntil(async () => pendingResponses[0] && (await fixture.isAttached(popup.chromeTabId)));
    pendingResponses[0].end();
    await waitUntil(() => pendingResponses[1] && fixture.server.records.includes('popup'));
    pendingResponses[1].end();

    const livenessResults = [];
    void evaluation.then(async () =>
      livenessResults.push(await page.evaluate('new Promise((done) => setTimeout(done, 0, true))')),
    );
    await waitUntil(() => livenessResults.length || page.getEvents('Inspector.targetCrashed').length);
    assert.deepEqual(livenessResults, [true]);
    await waitUntil(() => fixture.chrome.evaluateInPage(helpUrl, 'document.hasFocus()'));
  });

  it('serves both libraries at once', async () => {
    const endpoints = [await createEndpoint(), await createEndpoint()];
    await Promise.all(
      Object.entries(libraryConnectors).map(async ([name, connect], index) =>
        runCommonOperations(name, await connect(endpoints[index])),
      ),
    );
  });

  for (const [firstLibrary, secondLibrary] of [
    ['Puppeteer', 'Playwright'],
    ['Playwright', 'Puppeteer'],
    ['Puppeteer', 'Puppeteer'],
    ['Playwright', 'Playwright'],
  ])
    it(`lets ${secondLibrary} join ${firstLibrary} in one tab, and continue after the first client disconnects`, async () => {
      const endpoint = await createEndpoint();
      const firstClient = await libraryConnectors[firstLibrary](endpoint);
      const page = await firstClient.newPage();
      await page.goto(serveShopPage('both'));
      await firstClient.mockRoute(page, '/one', 'first');
      await firstClient.addInitScript(page, 'window.first = true');
      const secondClient = await libraryConnectors[secondLibrary](endpoint);
      const [secondPage] = await secondClient.listPages();
      await secondClient.mockRoute(secondPage, '/two', 'second');
      await (await waitForFrame(secondPage, 'pay.test')).type('input', 'shared');
      assert.equal(await (await waitForFrame(page, 'pay.test')).$eval('input', ({ value }) => value), 'shared');
      const fetchResponseBodies = () =>
        Promise.all(['/one', '/two', '/three'].map((path) => fetchText(secondPage, path)));
      assert.deepEqual(await fetchResponseBodies(), ['first', 'second', 'Not found']);

      await firstClient.browser.close();
      await waitUntil(async () => (await fetchResponseBodies())[0] === 'Not found');
      await secondPage.reload();
      assert.deepEqual(await fetchResponseBodies(), ['Not found', 'second', 'Not found']);
      assert.equal(await secondPage.evaluate('window.first'), undefined);
      await secondPage.click('button');
      await waitUntil(() => fixture.server.records.length);
    });

  it("closes only the client's own tabs on browser.close(), and never Chrome", async () => {
    const initialUrls = await listChromeTabUrls();
    const client = await libraryConnectors.Puppeteer(await createEndpoint());
    await (await client.newPage()).goto(fixture.server.servePage('Mine'));
    await client.browser.close();
    await waitUntil(async () => (await listChromeTabUrls()).length === initialUrls.length);
    assert.deepEqual(await listChromeTabUrls(), initialUrls);
  });

  it('lets Playwright upload bytes and set a viewport, and explains why a new context is rejected', async () => {
    const client = await libraryConnectors.Playwright(await createEndpoint());
    const page = await client.newPage();
    await page.setViewportSize({ width: 500, height: 400 });
    await page.goto(fixture.server.servePage('<input type="file" onchange="record([files[0].size, innerWidth])">'));
    await page.setInputFiles('input', { name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('abc') });
    assert.deepEqual(await waitUntil(() => fixture.server.records[0]), [3, 500]);
    await assert.rejects(client.browser.newPage(), /Use the default context/);
  });

  it('uses an isolated browser under an isolated-only lease', async () => {
    await fixture.grantLease({ isolatedOnly: true });
    const page = await (await libraryConnectors.Playwright(await createEndpoint())).newPage();
    const url = fixture.server.servePage('<title>Apart</title>');
    await page.goto(url);
    assert.equal(await page.title(), 'Apart');
    assert.ok(!(await listChromeTabUrls()).includes(url));
  });
});
