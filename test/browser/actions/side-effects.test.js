import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

const createClickStep = (target) => ({ action: 'click', target });

describe('side effects', () => {
  const fixture = useBrowserFixture({ chromium: { args: ['--disable-popup-blocking'] } });
  const countRequests = (method, path) =>
    fixture.server.requests.filter((request) => request.method === method && request.path === path).length;

  /** Adds a route for `path` that does not respond. Resolves with the open response when the request arrives. */
  const holdResponse = (path) =>
    new Promise((resolve) => fixture.server.addRoute(path, (_request, response) => resolve(response)));

  describe('of a POST', () => {
    const renderForm = (action) =>
      `<form method="post" action="${action}"><input type="hidden" name="item" value="42"><button>Go</button></form>`;

    before(() => {
      fixture.server.servePage('<h1>Received</h1>', { path: '/result' });
      fixture.server.addRoute('/redirecting', (_request, response) =>
        response.writeHead(303, { location: '/result' }).end(),
      );
    });

    /** Submits a form to `action` in a user tab, and claims the tab. Returns a function that closes it. */
    async function submitAsUser(action, extraHtml = '') {
      await fixture.openUserTab(
        fixture.server.servePage(`${renderForm(action)}${extraHtml}`, { path: '/user-form', host: 'localhost' }),
      );
      await fixture.chrome.evaluateInPage(
        '/user-form',
        'Promise.resolve(window.ready).then(() => document.forms[0].submit())',
      );
      const { id } = await waitUntil(async () =>
        (await fixture.listChromeTabs()).find(({ url, status }) => url.endsWith('/result') && status === 'complete'),
      );
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: '/result' });
      return () => fixture.chrome.evaluateInWorker(`chrome.tabs.remove(${id})`);
    }

    async function assertReloadRequiresConsent() {
      assert.match(await fixture.navigateTo('reload'), /^error DECLINED/);
      assert.match(await fixture.runSteps({ action: 'navigate', url: 'reload' }), /^error DECLINED/);
      assert.match(fixture.user.prompts[0].detail, /repeats POST http:.*\/result/);
      assert.equal(countRequests('POST', '/result'), 1);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /Received/);
      fixture.user.answers.push('Allow');
      assert.match(await fixture.navigateTo('reload'), /Received/);
      assert.equal(countRequests('POST', '/result'), 2);
    }

    for (const browser of ['signed-in', 'isolated']) {
      it(`are repeated by a reload only with consent, in the ${browser} browser`, async () => {
        await fixture.navigateTo(fixture.server.servePage(renderForm('/result')), { browser });
        await fixture.runSteps(createClickStep('Go'));
        await assertReloadRequiresConsent();
      });
    }

    it('are repeated only with consent when the user sent it before the claim', async () => {
      const closeTab = await submitAsUser('/result');
      await assertReloadRequiresConsent().finally(closeTab);
    });

    it('need no consent after a redirect, which a reload does not repeat', async () => {
      const closeTab = await submitAsUser('/redirecting');
      assert.match(await fixture.navigateTo('reload').finally(closeTab), /Received/);
      assert.deepEqual(fixture.user.prompts, []);
      assert.equal(countRequests('POST', '/redirecting'), 1);
      assert.equal(countRequests('GET', '/result'), 2);
    });

    it('are repeated only with consent behind a service worker', async () => {
      const body = 'onfetch = (event) => event.respondWith(fetch(event.request))';
      fixture.server.addRoute('/forwarder.js', { body, headers: { 'content-type': 'text/javascript' } });
      const script = `<script>navigator.serviceWorker.register('/forwarder.js'); ready = navigator.serviceWorker.ready</script>`;
      const closeTab = await submitAsUser('/result', script);
      assert.equal(await fixture.evaluateInPage('!!navigator.serviceWorker.controller'), true);
      await assertReloadRequiresConsent().finally(closeTab);
    });

    it('are reported as possible when its connection is reset', async () => {
      fixture.server.addRoute('/breaking', (request) => request.socket.destroy());
      await fixture.openHtml(renderForm('/breaking'));
      assert.match(await fixture.runSteps(createClickStep('Go')), /^error NAVIGATION_FAILED.*POST request was sent/);
    });

    it('are reported as possible when it times out', async () => {
      void holdResponse('/silent');
      await fixture.openHtml(renderForm('/silent'));
      assert.match(await fixture.runSteps(createClickStep('Go')), /^error TIMEOUT.*POST request was sent/);
      assert.equal(countRequests('POST', '/silent'), 1);
    });
  });

  describe('of a batch', () => {
    const customerPageHtml = `<button onclick="record(location.search)">Save</button><a href="?by-link">Link</a>
      <a href="?by-router" onclick="event.preventDefault(); history.pushState(null, '', this.href)">Route</a>
      <button onclick="fetch('/step-ran')">Signal</button>`;

    async function clickAsUser(url, selector) {
      const { x, y } = await fixture.evaluateInPage(
        `document.querySelector('${selector}').getBoundingClientRect().toJSON()`,
      );
      await fixture.chrome.withTarget(
        (target) => target.url === url,
        async (sendCommand) => {
          for (const type of ['mousePressed', 'mouseReleased'])
            await sendCommand('Input.dispatchMouseEvent', { type, x: x + 3, y: y + 3, button: 'left', clickCount: 1 });
        },
      );
    }

    const userNavigations = {
      'the address bar': (tabId, url) =>
        fixture.chrome.evaluateInWorker(`chrome.tabs.update(${tabId}, { url: '${url}-other' })`),
      'a reload': (tabId) => fixture.chrome.evaluateInWorker(`chrome.tabs.reload(${tabId})`),
      'the Back button': (_tabId, url) =>
        fixture.chrome.withTarget(
          (target) => target.url === url,
          async (sendCommand) => {
            const { entries, currentIndex } = await sendCommand('Page.getNavigationHistory');
            await sendCommand('Page.navigateToHistoryEntry', { entryId: entries[currentIndex - 1].id });
          },
        ),
      'a link': (_tabId, url) => clickAsUser(url, 'a'),
      "the application's router": (_tabId, url) => clickAsUser(url, 'a + a'),
    };
    for (const [source, navigateAsUser] of Object.entries(userNavigations)) {
      it(`stop when the user navigates by ${source}`, async () => {
        const pageUrl = fixture.server.servePage(customerPageHtml);
        await fixture.navigateTo(`${pageUrl}?first`);
        await fixture.navigateTo(`${pageUrl}?second`);
        const { chromeTabId, networkLog } = fixture.getCurrentTab();
        const pendingResult = fixture.runSteps(
          createClickStep('Signal'),
          { action: 'wait', timeoutMs: 4000 },
          createClickStep('Save'),
        );
        // The user's input is distinguished from the agent's by time.
        await waitUntil(() =>
          networkLog.entries.some(({ url, endedAt }) => url.endsWith('/step-ran') && Date.now() - endedAt > 700),
        );
        await navigateAsUser(chromeTabId, `${pageUrl}?second`);
        assert.match(
          await pendingResult,
          /^error PAGE_CHANGED: step 3 \(click\): Someone else navigated.*Steps 1-2 ran/,
        );
        assert.deepEqual(fixture.server.records, []);
      });
    }

    it('continue after a click whose handler destroys its cross-site frame before the input is acknowledged', async () => {
      const frameUrl = fixture.server.servePage(
        `<button onclick="parent.postMessage('remove', '*'); for (const end = Date.now() + 1000; Date.now() < end; );">Go</button>`,
        { host: 'other.test' },
      );
      await fixture.openHtml(`<iframe src="${frameUrl}" id="frame"></iframe><button onclick="record('next')">Next</button>
        <script>onmessage = () => frame.remove()</script>`);
      assert.match(await fixture.runSteps(...['Go', 'Next'].map(createClickStep)), /All 2 steps done/);
      await waitUntil(() => fixture.server.records.includes('next'));
    });

    it('continue after the user navigates to the URL of a wait step', async () => {
      const url = fixture.server.servePage(customerPageHtml);
      await fixture.navigateTo(url);
      const pendingResult = fixture.runSteps({ action: 'wait', url: '?signed-in' }, createClickStep('Save'));
      await fixture.chrome.evaluateInWorker(
        `chrome.tabs.update(${fixture.getCurrentTab().chromeTabId}, { url: '${url}?signed-in' })`,
      );
      assert.match(await pendingResult, /All 2 steps done/);
    });

    it('continue through every navigation that the page or a step requests', async () => {
      const endUrl = fixture.server.servePage(`<meta name="referrer" content="no-referrer"><h1>End</h1>
        <button onclick="location.reload()">Reload</button><a href="#part">Fragment</a>
        <button onclick="history.pushState(null, '', '?routed')">Route</button>
        <button onclick="setTimeout(() => history.back(), 50)">Return</button>
        <form><button>Query</button></form><a href="/refreshing">Refresh</a>`);
      fixture.server.servePage(`<meta http-equiv="refresh" content="0; url=${endUrl}">`, { path: '/refreshing' });
      const frameUrl = fixture.server.servePage(`<button onclick="top.location = '${endUrl}'">Leave</button>`, {
        host: 'other.test',
      });
      await fixture.openHtml(`<iframe src="${frameUrl}"></iframe>`);
      const waitForEndStep = { action: 'wait', text: 'End' };
      const steps = [
        ...['Leave', 'Reload', 'Fragment', 'Route', 'Return', 'Query', 'Refresh'].map(createClickStep),
        waitForEndStep,
        ...['back', 'forward', 'reload', `${endUrl}#other`, endUrl].map((url) => ({ action: 'navigate', url })),
        createClickStep('Route'),
      ];
      assert.match(await fixture.runSteps(...steps), /All 14 steps done/);
    });
  });

  describe('and popups', () => {
    async function openPageWithLatePopup() {
      const pendingResponse = holdResponse('/open-popup');
      await fixture.openHtml(`<button onclick="record(location.search)">Save</button><button onclick="window.open('?now')">Open</button>
        <script>if (!location.search) fetch('/open-popup').then(() => window.open('?late'))</script>`);
      return { opener: fixture.getCurrentTab(), triggerResponse: await pendingResponse };
    }

    it('stay in the current tab when a popup opens between calls', async () => {
      const { opener, triggerResponse } = await openPageWithLatePopup();
      triggerResponse.end();
      const popup = await waitUntil(() => opener.latestPopup);
      assert.match(
        await fixture.runSteps(createClickStep('Save')),
        new RegExp(`^${opener.id} [^]*Pass tab: '${popup.id}'`),
      );
      await waitUntil(() => fixture.server.records.length);
      assert.deepEqual(fixture.server.records, ['']);
    });

    it('do not reach the opener when the current popup closes between calls', async () => {
      const { opener } = await openPageWithLatePopup();
      await fixture.runSteps(createClickStep('Open'));
      const popup = fixture.getCurrentTab();
      await fixture.chrome.evaluateInWorker(`chrome.tabs.remove(${popup.chromeTabId})`);
      await waitUntil(() => popup.isClosed);
      assert.match(
        await fixture.runSteps(createClickStep('Save')),
        new RegExp(`^error TAB_GONE[^]*opener ${opener.id}`),
      );
      assert.deepEqual(fixture.server.records, []);
      assert.match(await fixture.runSteps(createClickStep('Save')), /\nDone\./);
    });

    it('name no opener when a popup that is not current closes', async () => {
      await openPageWithLatePopup();
      await fixture.runSteps(createClickStep('Open'));
      const popup = fixture.getCurrentTab();
      await fixture.navigateTo(fixture.server.servePage('Third'), { newTab: true });
      await fixture.chrome.evaluateInWorker(`chrome.tabs.remove(${popup.chromeTabId})`);
      await waitUntil(() => popup.isClosed);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), new RegExp(`\n${popup.id} has closed\\.\n`));
    });
  });

  describe('of a mocked request', () => {
    const chargeScript = `fetch('/api/charge', { method: 'POST' }).then((response) => response.text())
      .then((text) => record(text), () => record('blocked'))`;

    async function mockChargeRequest() {
      fixture.user.answers.push('Allow');
      await fixture.callToolForText('chrome_emulate', {
        mock: [{ url: '/api/charge', body: 'mocked' }],
        colorScheme: 'dark',
      });
    }

    it('never reach the server from a popup, even during load', async () => {
      const popupUrl = fixture.server.servePage(
        `<script>${chargeScript}</script><button onclick="${chargeScript}">Run</button>`,
      );
      await fixture.openHtml(`<button onclick="window.open('${popupUrl}')">Open</button>`);
      await mockChargeRequest();
      assert.match(await fixture.runSteps(createClickStep('Open'), createClickStep('Run')), /All 2 steps done/);
      await waitUntil(() => fixture.server.records.length === 2);
      assert.equal(fixture.server.records[1], 'mocked');
      assert.equal(countRequests('POST', '/api/charge'), 0);
      assert.equal(await fixture.evaluateInPage(`matchMedia('(prefers-color-scheme: dark)').matches`), true);
    });

    it('never reach the server from an idle tab', async () => {
      await fixture.openHtml('Without mocks');
      const unmockedTab = fixture.getCurrentTab();
      await fixture.navigateTo(fixture.server.servePage(`<script>charge = () => ${chargeScript}</script>`), {
        newTab: true,
      });
      await mockChargeRequest();
      for (const tab of [unmockedTab, fixture.getCurrentTab()]) tab.markUsed(0);
      await waitUntil(async () => !(await fixture.isAttached(unmockedTab.chromeTabId)));
      await fixture.evaluateInPage('charge()');
      await waitUntil(() => fixture.server.records.length);
      assert.deepEqual(fixture.server.records, ['mocked']);
    });

    it('are mocked again without a call after the companion restarts, and the gap is reported', async () => {
      await fixture.openHtml(`<script>charge = () => ${chargeScript}</script>`);
      await mockChargeRequest();
      const reattached = new Promise((resolve) => fixture.getCurrentTab().attached.on(resolve));
      await fixture.chrome.sendCommand('Target.closeTarget', {
        targetId: (await fixture.chrome.waitForTarget(fixture.chrome.isWorker)).targetId,
      });
      await reattached;
      await fixture.evaluateInPage('charge()');
      assert.equal(countRequests('POST', '/api/charge'), 0);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /may have bypassed the mocks/);
    });
  });

  it("uses the main frame's title as the tab title", async () => {
    const frameUrl = fixture.server.servePage('<title>Bank</title>Advert', { host: 'other.test' });
    const firstUrl = fixture.server.servePage(`<iframe src="${frameUrl}"></iframe>`);
    await fixture.navigateTo(firstUrl);
    await fixture.openHtml(`<title>News</title><iframe src="${frameUrl}"></iframe>`, { host: 'news.test' });
    assert.equal(fixture.getCurrentTab().title, 'News');
    assert.match(await fixture.callToolForText('chrome_snapshot', { tab: 'Bank' }), /^error NOT_FOUND/);
  });
});
