import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { waitUntil } from '../../support/wait-until.js';
import { connectRawCdpClient, libraryConnectors, useRelayFixture } from '../../support/relay-fixture.js';

const upgradeHeaders = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': 'MDEyMzQ1Njc4OWFiY2RlZg==',
};

function getHttpStatus(url, headers) {
  return new Promise((resolve, reject) => {
    const onResponse = (response) => {
      resolve(response.statusCode);
      response.socket.destroy();
    };
    get(url.replace('ws:', 'http:'), { headers })
      .on('response', onResponse)
      .on('upgrade', onResponse)
      .on('error', reject);
  });
}

describe('CDP relay access rules', function () {
  this.timeout(60_000);
  const { fixture, createEndpoint, openShareableTab } = useRelayFixture();
  const toHttpUrl = (url, path) => url.replace('ws:', 'http:').replace('/devtools/browser', path);

  /** Opens `url` in a new tab through a raw CDP client. Creates an endpoint if `endpoint` is undefined. */
  async function openRelayTab(url, endpoint) {
    const client = await connectRawCdpClient(endpoint ?? (await createEndpoint()));
    const tab = await client.attachToTarget();
    for (const domain of ['Page', 'Runtime', 'Network']) await tab.send(`${domain}.enable`);
    await navigateTab(tab, url);
    return { client, tab };
  }
  async function navigateTab(tab, url) {
    const initialLoadCount = tab.getEvents('Page.loadEventFired').length;
    await tab.send('Page.navigate', { url });
    await waitUntil(() => tab.getEvents('Page.loadEventFired').length > initialLoadCount);
  }

  it('issues a token only through its modal, and only under a lease that is not read-only', async () => {
    const { relay, lease } = fixture.lanyard;
    fixture.user.answers.push('Deny');
    assert.equal((await relay.promptForEndpoint()).url, undefined);
    assert.match(fixture.user.prompts[0].detail, /bypasses confirmations and is not redacted/);
    fixture.user.answers.push(() => (lease.revoke(), 'Copy Endpoint'));
    await assert.rejects(relay.promptForEndpoint(), { code: 'LOCKED' });
    await assert.rejects(relay.promptForEndpoint(), { code: 'LOCKED' });
    await fixture.grantLease({ readOnly: true });
    await assert.rejects(relay.promptForEndpoint(), { code: 'NOT_ALLOWED' });
  });

  it('rejects a missing or stale token, a foreign Host and any Origin', async () => {
    const staleEndpoint = await createEndpoint();
    await fixture.grantLease();
    const validEndpoint = await createEndpoint();
    const { port } = new URL(validEndpoint);
    for (const [path, headers, expectedStatus] of [
      ['/devtools/browser', upgradeHeaders, 101],
      ['/json/version', {}, 200],
      ['/json/list', {}, 200],
    ]) {
      const url = toHttpUrl(validEndpoint, path);
      assert.equal(await getHttpStatus(url, headers), expectedStatus);
      const rejectionStatuses = await Promise.all([
        getHttpStatus(url.split('?')[0], headers),
        getHttpStatus(url.replace(/=.*/, '='), headers),
        getHttpStatus(toHttpUrl(staleEndpoint, path), headers),
        getHttpStatus(url, { ...headers, host: `rebound.test:${port}` }),
        ...['https://app.test', 'null', `http://127.0.0.1:${port}`].map((origin) =>
          getHttpStatus(url, { ...headers, origin }),
        ),
      ]);
      assert.deepEqual(new Set(rejectionStatuses), new Set([403]));
    }
  });

  it('closes its connections when the lease expires', async () => {
    const { socket } = await connectRawCdpClient(await createEndpoint());
    fixture.expireLease();
    await once(socket, 'close');
    assert.equal(fixture.listAgents().length, 0);
  });

  it("lists an endpoint's own pages, each with a socket, and denies other endpoints access to them", async () => {
    const [firstEndpoint, secondEndpoint] = [await createEndpoint(), await createEndpoint()];
    const url = fixture.server.servePage('<title>Listed</title>');
    const { tab } = await openRelayTab(url, firstEndpoint);
    const [page, ...otherPages] = await (await fetch(toHttpUrl(firstEndpoint, '/json/list'))).json();
    assert.deepEqual([page.id, page.url, page.title, otherPages], [tab.targetId, url, 'Listed', []]);
    const pageClient = await connectRawCdpClient(page.webSocketDebuggerUrl);
    assert.equal((await pageClient.send('Runtime.evaluate', { expression: 'document.title' })).result.value, 'Listed');
    const playwrightClient = await libraryConnectors.Playwright(toHttpUrl(firstEndpoint, '/'));
    const [playwrightPage] = await playwrightClient.listPages();
    assert.equal(playwrightPage.url(), url);

    assert.deepEqual(await (await fetch(toHttpUrl(secondEndpoint, '/json/list'))).json(), []);
    await assert.rejects((await connectRawCdpClient(secondEndpoint)).attachToTarget(page.id), /No target/);
    assert.equal(await getHttpStatus(secondEndpoint.replace('browser', `page/${page.id}`), upgradeHeaders), 403);
  });

  it('explains why a method is rejected, and responds to a malformed message', async () => {
    const { client, tab } = await openRelayTab(fixture.server.servePage('Hello'));
    for (const method of [
      'Network.getCookies',
      'Network.getAllCookies',
      'Network.setCookie',
      'Storage.getCookies',
      'DOM.setFileInputFiles',
      'Debugger.enable',
      'Tracing.start',
      'Target.createBrowserContext',
      'Target.exposeDevToolsProtocol',
      'Browser.grantPermissions',
      'constructor',
    ])
      for (const send of [client.send, tab.send])
        await assert.rejects(send(method), new RegExp(`${method} is refused`));
    const data = { items: [], files: [import.meta.filename], dragOperationsMask: 1 };
    await assert.rejects(tab.send('Input.dispatchDragEvent', { type: 'drop', x: 1, y: 1, data }), /local files/);

    const replies = [];
    client.socket.removeAllListeners('message').on('message', (text) => {
      const message = JSON.parse(text);
      if (!message.method) replies.push(message);
    });
    for (const text of ['{', 'null', '{"id":1}']) {
      client.socket.send(text);
      assert.equal((await waitUntil(() => replies.shift())).error.code, -32600);
    }
  });

  it('applies the URL rules to navigation and interception', async () => {
    fixture.settings['sites.blocked'] = ['blocked.test'];
    await fixture.grantLease().finally(() => (fixture.settings['sites.blocked'] = []));
    const blockedUrl = fixture.server.servePage('Blocked', { host: 'blocked.test' });
    const { client, tab } = await openRelayTab(fixture.server.servePage('Hello'));
    for (const url of [blockedUrl, import.meta.url, 'chrome://version', 'javascript:1']) {
      await assert.rejects(client.send('Target.createTarget', { url }), /is refused/);
      await assert.rejects(tab.send('Page.navigate', { url }), /is refused/);
    }
    await tab.send('Fetch.enable');
    const fetchPromise = tab.evaluate('fetch("/x").then((response) => response.text(), () => "failed")');
    const { requestId } = await waitUntil(() =>
      tab.getEvents('Fetch.requestPaused').find(({ request }) => request.url.endsWith('/x')),
    );
    await assert.rejects(tab.send('Fetch.continueRequest', { requestId, url: blockedUrl }), /is refused/);
    await tab.send('Fetch.continueRequest', { requestId });
    assert.equal(await fetchPromise, 'Not found');
    assert.ok(!fixture.server.requests.some(({ host }) => host === 'blocked.test'));
  });

  it('exposes no page or frame outside a site-limited lease', async () => {
    await fixture.grantLease({ sites: ['shop.app.test'] });
    const serveLoggingPage = (host) =>
      fixture.server.servePage('<script>console.log("out" + "side")</script>', { host });
    const framesHtml = `<iframe src="${serveLoggingPage('mail.app.test')}"></iframe><iframe src="${serveLoggingPage('bank.test')}"></iframe>`;
    const page = await (await libraryConnectors.Puppeteer(await createEndpoint())).newPage();
    const consoleMessages = [];
    page.on('console', (message) => consoleMessages.push(message.text()));
    await page.goto(fixture.server.servePage(`<title>Shop</title>${framesHtml}`, { host: 'shop.app.test' }));
    assert.equal(await page.title(), 'Shop');
    assert.equal(page.frames().length, 3);
    for (const frame of page.frames().slice(1)) await assert.rejects(frame.evaluate('1'), /outside this lease/);
    const session = await page.createCDPSession();
    await assert.rejects(session.send('DOM.getDocument', { depth: -1, pierce: true }), /outside this lease/);
    await assert.rejects(page.evaluateOnNewDocument('1'), /outside this lease/);

    await page.setRequestInterception(true);
    const outOfScopeUrl = serveLoggingPage('bank.test');
    page.on('request', (request) =>
      request.respond(
        request.url() === outOfScopeUrl ? { body: 'forged' } : { status: 302, headers: { location: outOfScopeUrl } },
      ),
    );
    await page.goto(fixture.server.getUrl('/sign-in', 'shop.app.test'));
    await assert.rejects(page.evaluate('1'), /outside this lease/);
    assert.ok(fixture.server.requests.some(({ path }) => outOfScopeUrl.endsWith(path)));
    assert.deepEqual(consoleMessages, []);
  });

  it('strips cookies from events, while the site still receives them', async () => {
    const { client, tab } = await openRelayTab(fixture.server.servePage('Hello'));
    await tab.send('Fetch.enable', { patterns: [{}, { requestStage: 'Response' }] });
    client.socket.on('message', (data) => {
      const { method, params } = JSON.parse(data);
      if (method !== 'Fetch.requestPaused') return;
      const headers = Object.entries(params.request.headers).map(([name, value]) => ({ name, value }));
      tab
        .send('Fetch.continueRequest', { requestId: params.requestId, ...(!params.responseStatusCode && { headers }) })
        .catch(() => {});
    });
    await navigateTab(
      tab,
      fixture.server.servePage('In', { headers: { 'set-cookie': 'sid=secret-session; HttpOnly' } }),
    );
    await navigateTab(tab, fixture.server.servePage('Again', { path: '/again' }));
    assert.equal(fixture.server.requests.find(({ path }) => path === '/again').headers.cookie, 'sid=secret-session');
    assert.ok(
      tab.getEvents('Network.requestWillBeSentExtraInfo').length && tab.getEvents('Fetch.requestPaused').length,
    );
    assert.doesNotMatch(JSON.stringify(client.events), /secret-session/);
  });

  it("denies access to the page script's isolated world", async () => {
    const { tab } = await openRelayTab(fixture.server.servePage('Hello'));
    const [{ chromeTabId: tabId, profile }] = fixture.listAssignedTabs();
    await profile.call('callPageScript', { tabId, method: 'getOutline', params: { scope: 'page' } });
    assert.doesNotMatch(JSON.stringify(tab.getEvents('Runtime.executionContextCreated')), /chrome-extension/);
    const { objectId } = (await tab.send('Runtime.evaluate', { expression: 'document' })).result;
    const { backendNodeId } = (await tab.send('DOM.describeNode', { objectId })).node;
    const contextId = Number(objectId.split('.')[1]);
    for (const id of [contextId + 1, contextId + 2]) {
      const expectedErrorPattern = /Cannot find context/;
      await assert.rejects(tab.send('Runtime.evaluate', { expression: '1', contextId: id }), expectedErrorPattern);
      await assert.rejects(
        tab.send('DOM.resolveNode', { backendNodeId, executionContextId: id }),
        expectedErrorPattern,
      );
      await assert.rejects(
        tab.send('Runtime.getProperties', { objectId: objectId.replace(`.${contextId}.`, `.${id}.`) }),
        expectedErrorPattern,
      );
    }
  });

  it("reverts a client's settings when it disconnects, and keeps domains enabled that another client uses", async () => {
    const endpoint = await createEndpoint();
    const { tab: firstSession } = await openRelayTab(fixture.server.servePage('Hello'), endpoint);
    const client = await connectRawCdpClient(endpoint);
    const secondSession = await client.attachToTarget(firstSession.targetId);
    const createDeviceMetrics = (width) => ({ width, height: 400, deviceScaleFactor: 1, mobile: false });
    await firstSession.send('Emulation.setDeviceMetricsOverride', createDeviceMetrics(500));
    await firstSession.send('Performance.enable');
    await secondSession.send('Emulation.setDeviceMetricsOverride', createDeviceMetrics(600));
    await secondSession.send('Emulation.setTimezoneOverride', { timezoneId: 'Pacific/Chatham' });
    for (const domain of ['Runtime', 'Network', 'Page', 'Performance', 'Fetch'])
      for (const command of ['enable', 'disable']) await secondSession.send(`${domain}.${command}`);
    await secondSession.send('Fetch.enable');
    const stateExpression =
      '[innerWidth, Intl.DateTimeFormat().resolvedOptions().timeZone === "Pacific/Chatham"].join()';
    assert.equal(await firstSession.evaluate(stateExpression), '600,true');
    const fetchPromise = firstSession.evaluate('console.log("hi"), fetch("/held").then((response) => response.text())');
    await waitUntil(() =>
      secondSession.getEvents('Fetch.requestPaused').some(({ request }) => request.url.endsWith('/held')),
    );
    assert.deepEqual(
      [firstSession, secondSession].map(({ getEvents }) => getEvents('Runtime.consoleAPICalled').length),
      [1, 0],
    );

    client.socket.terminate();
    assert.equal(await fetchPromise, 'Not found');
    await waitUntil(async () => (await firstSession.evaluate(stateExpression)) === '500,false');
    assert.ok(firstSession.getEvents('Network.requestWillBeSent').some(({ request }) => request.url.endsWith('/held')));
    assert.ok((await firstSession.send('Performance.getMetrics')).metrics.length);
  });

  it('shares a tab, and its interception, with the tools', async () => {
    await fixture.openHtml(
      `<button onclick="Promise.all(['/tool', '/script'].map(async (path) => (await fetch(path)).text())).then((texts) => record(texts))">Load</button>`,
    );
    const tab = fixture.getCurrentTab();
    fixture.user.answers.push('Allow');
    await fixture.callToolForText('chrome_emulate', { mock: [{ url: '*/tool', body: 'tool' }] });
    const client = await libraryConnectors.Puppeteer(await createEndpoint([tab]));
    const [page] = await client.listPages();
    await client.mockRoute(page, '/script', 'script');
    await page.evaluate('document.body.append("From the script")');
    assert.match(await fixture.callToolForText('chrome_snapshot'), /From the script/);
    await fixture.runSteps({ action: 'click', target: 'Load' });
    assert.deepEqual(await waitUntil(() => fixture.server.records[0]), ['tool', 'script']);
    await client.browser.close();
    await fixture.runSteps({ action: 'click', target: 'Load' });
    assert.deepEqual(await waitUntil(() => fixture.server.records[1]), ['tool', 'Not found']);
  });

  it('never shares a tab with a filled password', async () => {
    const url = fixture.server.servePage('<form><input name="user"><input type="password"></form>', {
      host: 'login.test',
    });
    const { origin } = new URL(url);
    const storePromise = fixture.getProfile().call('storeCredentials', { origin }, { timeoutMs: 60_000 });
    const storeRequest = { kind: 'storeLogin', origin, login: { username: 'me', password: 'correct horse' } };
    const sendExpression = `void globalThis.chrome?.runtime?.sendMessage(${JSON.stringify(storeRequest)}), !!globalThis.chrome?.runtime`;
    await waitUntil(() => fixture.chrome.evaluateInPage('login.html', sendExpression).catch(() => {}));
    await storePromise;
    const fillCredentials = ({ profile, chromeTabId: tabId }) => profile.call('fillCredentials', { tabId, origin });
    const filledTab = await openShareableTab(url);
    await fixture.claimTab(filledTab);
    assert.ok((await fillCredentials(filledTab)).isPasswordFilled);
    await assert.rejects(createEndpoint([filledTab]), /Stored credentials were filled/);
    const sharedTab = await openShareableTab(url);
    await createEndpoint([sharedTab]);
    await assert.rejects(fillCredentials(sharedTab), /credentials are not filled here/);
  });
});
