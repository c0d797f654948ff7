import assert from 'node:assert/strict';
import { waitUntil } from '../../support/wait-until.js';
import { connectRawCdpClient, libraryConnectors, useRelayFixture } from '../../support/relay-fixture.js';

const shopPageOptions = { host: 'shop.app.test' };
const point = { x: 50, y: 50 };
const leftClickParams = { ...point, button: 'left', clickCount: 1 };
const pageWideCommands = [
  ['Page.captureScreenshot'],
  ['Page.printToPDF'],
  ['Input.dispatchMouseEvent', { type: 'mousePressed', ...leftClickParams }],
  ['Input.dispatchMouseEvent', { type: 'mouseWheel', ...point, deltaX: 0, deltaY: 9 }],
  ['Input.dispatchTouchEvent', { type: 'touchStart', touchPoints: [point] }],
  ['Input.synthesizeTapGesture', point],
  ['Input.dispatchKeyEvent', { type: 'keyDown', key: 'a', text: 'a' }],
  ['Input.insertText', { text: 'a' }],
  ['Page.handleJavaScriptDialog', { accept: true }],
];

describe('the CDP relay under a site-limited lease', function () {
  this.timeout(60_000);
  const { fixture, createEndpoint, openShareableTab } = useRelayFixture();
  beforeEach(() => fixture.grantLease({ sites: [shopPageOptions.host] }));
  const renderIframe = (url) => `<iframe src="${url}"></iframe>`;
  const waitForRecord = (value) => waitUntil(() => fixture.server.records.includes(value));

  /** Opens `html` in a new tab through a raw CDP client, and waits for the load event. */
  async function openRelayTab(html) {
    const client = await connectRawCdpClient(await createEndpoint());
    const tab = await client.attachToTarget();
    for (const domain of ['Page', 'Runtime', 'Network', 'Log']) await tab.send(`${domain}.enable`);
    await tab.send('Page.navigate', {
      url: fixture.server.servePage(`<body onload="record('loaded')">${html}`, shopPageOptions),
    });
    await waitForRecord('loaded');
    return { client, tab };
  }

  for (const [processDescription, host] of [
    ["the page's process", 'mail.app.test'],
    ['another process', 'bank.test'],
  ]) {
    const expectedErrorPattern = new RegExp(
      `is refused by Lanyard: it would reach a frame from ${host}.*outside this lease`,
    );
    const serveOutOfScopePage = () =>
      fixture.server.servePage(
        `<input><script>
          for (const type of ['pointerdown', 'wheel', 'keydown', 'input']) addEventListener(type, () => record(type));
          document.querySelector('input').focus();
          console.log('confidential');
        </script>`,
        { host },
      );

    it(`rejects screenshots and input while a nested out-of-scope frame is in ${processDescription}`, async () => {
      const { tab } = await openRelayTab(
        renderIframe(fixture.server.servePage(renderIframe(serveOutOfScopePage()), shopPageOptions)),
      );
      for (const [method, params] of pageWideCommands)
        await assert.rejects(tab.send(method, params), expectedErrorPattern);
      await assert.rejects(tab.send('Page.startScreencast'), /is refused/);

      await tab.evaluate(`document.querySelector('iframe').remove(), onclick = () => record('clicked')`);
      await waitUntil(() => tab.send('Page.captureScreenshot').catch(() => {}));
      for (const type of ['mousePressed', 'mouseReleased'])
        await tab.send('Input.dispatchMouseEvent', { type, ...leftClickParams });
      await waitForRecord('clicked');
      assert.deepEqual(fixture.server.records, ['loaded', 'clicked']);
    });

    it(`detects an existing out-of-scope frame in ${processDescription}, until the page navigates`, async () => {
      const sharedTab = await openShareableTab(
        fixture.server.servePage(renderIframe(serveOutOfScopePage()), shopPageOptions),
      );
      const [page] = await (await libraryConnectors.Playwright(await createEndpoint([sharedTab]))).listPages();
      await assert.rejects(page.screenshot(), /outside this lease/);
      await assert.rejects(page.keyboard.press('a'), expectedErrorPattern);
      assert.doesNotMatch(JSON.stringify(sharedTab.consoleLog.entries), /confidential/);
      await page.goto(fixture.server.servePage('Plain', shopPageOptions));
      await waitUntil(() => page.screenshot().catch(() => {}));
      assert.deepEqual(fixture.server.records, []);
    });

    it(`hides the logs and traffic of an out-of-scope frame in ${processDescription} from clients and tools`, async () => {
      fixture.server.addRoute('/inbox', (_, response) => response.end('confidential'));
      const frameUrl = fixture.server.servePage(
        `confidential<script>
          console.error('confidential');
          document.write('<img src="/missing?confidential"><img src="${fixture.server.getUrl('/missing?confidential', shopPageOptions.host)}">');
          fetch('/inbox?confidential', { method: 'POST', body: 'confidential' }).then((response) => response.text()).then(() => record('read'));
        </script>`,
        { host },
      );
      const { client, tab } = await openRelayTab(renderIframe(frameUrl));
      await waitForRecord('read');
      await tab.evaluate(`console.log('own'), fetch('/own').then((response) => response.text())`);
      await tab.evaluate(`document.querySelector('iframe').remove()`);
      const findRequestId = (urlSuffix) =>
        tab.getEvents('Network.requestWillBeSent').find(({ request }) => request.url.endsWith(urlSuffix)).requestId;
      const getResponseBody = (requestId) => tab.send('Network.getResponseBody', { requestId });
      await waitUntil(() =>
        tab.getEvents('Network.loadingFinished').some(({ requestId }) => requestId === findRequestId('/own')),
      );
      assert.equal((await getResponseBody(findRequestId('/own'))).body, 'Not found');
      await assert.rejects(getResponseBody(findRequestId(frameUrl)), /outside this lease/);
      for (const { requestId } of tab.getEvents('Network.loadingFinished'))
        assert.doesNotMatch(JSON.stringify(await getResponseBody(requestId).catch(String)), /confidential/);
      assert.doesNotMatch(JSON.stringify(client.events), /confidential/);

      const { id } = fixture.listAssignedTabs()[0];
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: id });
      const [consoleText, networkText] = await Promise.all(
        ['console', 'network'].map((what) => fixture.callToolForText('chrome_inspect', { what })),
      );
      const [networkEntryId] = /\br\d+\b/.exec(networkText.split('\n').find((line) => line.includes(host)));
      assert.match(consoleText, /own/);
      assert.match(networkText, /\/own/);
      assert.doesNotMatch(
        consoleText +
          networkText +
          (await fixture.callToolForText('chrome_inspect', { what: 'network', id: networkEntryId })),
        /confidential/,
      );
    });
  }

  it('rejects a PDF capture if an out-of-scope frame loads while it is in progress', async () => {
    const frameUrl = fixture.server.servePage('<script>record("frame loaded")</script>', { host: 'bank.test' });
    const pendingResponses = [];
    fixture.server.addRoute('/block', (_, response) => pendingResponses.push(response));
    fixture.server.addRoute('/redirect', (_, response) => pendingResponses.push(response));
    const { tab } = await openRelayTab('Hello');
    await tab.evaluate(`document.body.innerHTML = '${renderIframe('/redirect')}'`);
    await waitUntil(() => pendingResponses[0]);
    const expression = `{ const request = new XMLHttpRequest(); request.open('POST', '/block', false); request.send(); }`;
    void tab.send('Runtime.evaluate', { expression });
    await waitUntil(() => pendingResponses[1]);
    const rejection = assert.rejects(tab.send('Page.printToPDF'), /frame from bank\.test/);
    await tab.send('Page.getNavigationHistory');
    pendingResponses[0].writeHead(302, { location: frameUrl }).end();
    await waitForRecord('frame loaded');
    pendingResponses[1].end();
    await rejection;
  });

  it("checks Chrome's PDF viewer against the site of the PDF", async () => {
    const servePdf = (host) =>
      fixture.server.addRoute(
        '/a.pdf',
        (_, response) => response.writeHead(200, { 'content-type': 'application/pdf' }).end('%PDF-1.1'),
        host,
      );
    async function capturePdfScreenshot(host) {
      const sharedTab = await openShareableTab(fixture.server.servePage(renderIframe(servePdf(host)), shopPageOptions));
      await fixture.chrome.waitForTarget(({ type, url }) => type === 'iframe' && url.startsWith('chrome-extension:'));
      const client = await connectRawCdpClient(await createEndpoint([sharedTab]));
      const tab = await client.attachToTarget(sharedTab.navigation.mainFrameId);
      return tab
        .send('Page.captureScreenshot')
        .finally(() => fixture.chrome.evaluateInWorker(`chrome.tabs.remove(${sharedTab.chromeTabId})`));
    }
    assert.ok((await capturePdfScreenshot(shopPageOptions.host)).data);
    await assert.rejects(capturePdfScreenshot('bank.test'), /frame from bank\.test/);
  });

  it('allows frames that are in scope, are generated by the page or failed to load', async () => {
    const inScopeFrame = renderIframe(fixture.server.servePage('Own', { host: `pay.${shopPageOptions.host}` }));
    const unreachableFrame = renderIframe(
      fixture.server.addRoute('/reset', (request) => request.socket.destroy(), 'bank.test'),
    );
    const { tab } = await openRelayTab(
      `${inScopeFrame}${unreachableFrame}${renderIframe('data:text/html,Made')}<iframe sandbox srcdoc="Made"></iframe>`,
    );
    assert.ok((await tab.send('Page.captureScreenshot')).data);
    await tab.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...point });
  });
});
