import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { createSelfSignedCertificate } from '../../support/chromium/certificate.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { assertSuccess } from '../../support/results/result-parsers.js';

const createClickStep = (target) => ({ action: 'click', target });
const buttonPageHtml = `<title>Plans</title><button onclick="record('pressed')">Next</button>`;

describe('lease scope', () => {
  const fixture = useBrowserFixture();
  /** Calls `method` on the companion without the host's lease check, and expects an error with `code`. */
  const assertCompanionRejects = (code, method, params) =>
    assert.rejects(fixture.getProfile().call(method, params), { code });
  const createMouseCommand = (tabId) => ({
    tabId,
    method: 'Input.dispatchMouseEvent',
    params: { type: 'mousePressed', x: 20, y: 20, button: 'left' },
  });

  it('rejects every chrome_ tool and companion method while locked', async () => {
    await fixture.openHtml(buttonPageHtml);
    const tabId = fixture.getCurrentTab().chromeTabId;
    fixture.revokeLease();
    for (const [tool, input] of Object.entries({
      chrome_tab: { action: 'list' },
      chrome_navigate: { url: fixture.server.getUrl('/') },
      chrome_snapshot: {},
      chrome_act: { steps: [createClickStep('Next')] },
      chrome_credentials: { action: 'status' },
    }))
      assert.equal((await fixture.callTool(tool, input)).error, 'LOCKED');
    const origin = fixture.server.getUrl('');
    const companionMethods = [
      'listTabs',
      'openTab',
      'attachTab',
      'closeTab',
      'activateTab',
      'sendCdpCommand',
      'callPageScript',
      'collectSecrets',
      'captureScreenshot',
      'fetchSourceMap',
      'hasCredentials',
      'storeCredentials',
      'fillCredentials',
      'clearSiteData',
    ];
    for (const method of companionMethods)
      await assertCompanionRejects('LOCKED', method, { ...createMouseCommand(tabId), origin });
  });

  it('reads and scrolls under a read-only lease, and rejects other actions', async () => {
    const url = fixture.server.servePage(`${buttonPageHtml}<div style="height: 3000px"></div>`);
    const tabId = await fixture.openUserTab(url);
    await fixture.grantLease({ readOnly: true });
    assert.match(await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url }), /button "Next"/);
    assertSuccess(await fixture.runSteps({ action: 'scroll', dy: 100 }));
    for (const step of [
      createClickStep('Next'),
      { action: 'press', key: 'Tab' },
      { action: 'navigate', url: 'reload' },
    ])
      assert.match(await fixture.runSteps(step), /^error NOT_ALLOWED.*read-only/);
    assert.match(await fixture.callToolForText('chrome_tab', { action: 'close' }), /^error NOT_ALLOWED/);
    assert.match(await fixture.callToolForText('chrome_credentials', { action: 'clear' }), /^error NOT_ALLOWED/);

    await assertCompanionRejects('NOT_ALLOWED', 'sendCdpCommand', createMouseCommand(tabId));
    await assertCompanionRejects('NOT_ALLOWED', 'sendCdpCommand', {
      tabId,
      method: 'Runtime.evaluate',
      params: { expression: '1' },
    });
    await assertCompanionRejects('NOT_ALLOWED', 'sendCdpCommand', { tabId, method: 'Page.navigate', params: { url } });
    await assertCompanionRejects('NOT_ALLOWED', 'callPageScript', {
      tabId,
      method: 'setValue',
      params: { id: 1, text: '' },
    });
    for (const method of ['closeTab', 'clearSiteData', 'fillCredentials', 'storeCredentials'])
      await assertCompanionRejects('NOT_ALLOWED', method, { tabId, origin: fixture.server.getUrl('') });

    assert.match(await fixture.navigateTo(fixture.server.servePage('<h1>Own tab</h1>')), /Own tab/);
    assert.equal((await fixture.listChromeTabs()).find(({ id }) => id === tabId).url, url);
    assert.deepEqual(fixture.server.records, []);
  });

  it('neither lists, opens nor reads other sites under a site-limited lease', async () => {
    const outOfScopeUrl = fixture.server.servePage('<title>Bank</title>Balance 900', { host: 'bank.test' });
    const tabId = await fixture.openUserTab(outOfScopeUrl);
    await fixture.grantLease({ sites: ['app.test'] });
    assert.doesNotMatch(await fixture.callToolForText('chrome_tab', { action: 'list' }), /bank/i);
    assert.match(await fixture.callToolForText('chrome_tab', { action: 'claim', tab: 'Bank' }), /^error NOT_FOUND/);
    assert.match(await fixture.navigateTo(outOfScopeUrl), /^error NOT_ALLOWED: bank\.test:\d+ is outside this lease/);
    await assertCompanionRejects('TAB_GONE', 'attachTab', { tabId, isOpenedByAgent: false });

    const resultText = await fixture.openHtml(
      `<iframe src="${outOfScopeUrl}"></iframe><a href="${outOfScopeUrl}">Go</a>`,
    );
    assert.doesNotMatch(
      resultText +
        (await fixture.runSteps(createClickStep('Go'))) +
        (await fixture.callToolForText('chrome_snapshot', {})),
      /Balance/,
    );
    const tabParams = { tabId: fixture.getCurrentTab().chromeTabId };
    await assertCompanionRejects('NOT_ALLOWED', 'callPageScript', {
      ...tabParams,
      method: 'getOutline',
      params: { scope: 'page' },
    });
    await assertCompanionRejects('NOT_ALLOWED', 'captureScreenshot', tabParams);
    await assertCompanionRejects('NOT_ALLOWED', 'sendCdpCommand', createMouseCommand(tabParams.tabId));
    await assertCompanionRejects('NOT_ALLOWED', 'sendCdpCommand', {
      ...tabParams,
      method: 'Page.navigate',
      params: { url: outOfScopeUrl },
    });

    fixture.user.answers.push('Allow');
    fixture.user.notifications[0].press('Add Site');
    await waitUntil(() => fixture.getLeaseGrant().sites.length === 2);
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /Balance 900/);
  });

  it('neither reads nor accepts the dialog of a frame outside the lease', async () => {
    const confirmHtml = `<script>onmessage = () => record(confirm('Balance 900'))</script>`;
    await fixture.grantLease({ sites: ['app.test'] });
    await fixture.openHtml(
      `<iframe src="${fixture.server.servePage(confirmHtml, { host: 'bank.test' })}" onload="document.title = 'Ready'"></iframe>`,
    );
    await waitUntil(() => fixture.evaluateInPage(`document.title === 'Ready'`));
    await fixture.evaluateInPage(`frames[0].postMessage('', '*')`);
    await waitUntil(() => fixture.getCurrentTab().dialog);
    const result = await fixture.runSteps({ action: 'dialog', accept: true });
    assert.match(result, /^error NOT_ALLOWED/);
    assert.doesNotMatch(result + (await fixture.runSteps({ action: 'dialog', accept: false })), /Balance/);
    assert.equal(await waitUntil(() => fixture.server.records.join()), 'false');
  });

  it("denies access to the user's browser under an isolated-only lease, and never prompts in the isolated browser", async () => {
    await fixture.openUserTab(fixture.server.servePage('<title>Bank</title>'));
    await fixture.grantLease({ isolatedOnly: true });
    assert.match(await fixture.navigateTo(fixture.server.getUrl('/'), { browser: 'signed-in' }), /^error NOT_ALLOWED/);
    assert.match(await fixture.callToolForText('chrome_tab', { action: 'claim' }), /^error NOT_ALLOWED/);
    assert.match(
      await fixture.callToolForText('chrome_credentials', { action: 'store', url: 'app.test' }),
      /^error NOT_ALLOWED/,
    );
    for (const method of ['listTabs', 'openTab']) await assertCompanionRejects('NOT_ALLOWED', method, {});
    assert.match(
      await fixture.openHtml(`<button onclick="record('deleted')">Delete project</button>`),
      /isolated browser/,
    );
    assert.doesNotMatch(await fixture.callToolForText('chrome_tab', { action: 'list' }), /Bank/);
    await fixture.runSteps(createClickStep('Delete project'));
    await waitUntil(() => fixture.server.records.length);
    assert.deepEqual(fixture.user.prompts, []);
  });

  describe('signing in at another site', () => {
    function serveIdentityProvider(clickScript) {
      const pageHtml = `<title>Provider</title>Pick an account <input type="password"><button onclick="${clickScript}">Sign in</button>`;
      return fixture.server.servePage(pageHtml, { host: 'id.test' });
    }

    async function signInAsUser(result) {
      assert.doesNotMatch(result, /Pick an account/);
      assert.match(result, /id\.test:\d+ is outside this lease.*wait/);
      assert.equal(fixture.user.notifications.length, 1);
      const waitCall = fixture.runSteps({ action: 'wait', text: 'Welcome', timeoutMs: 20_000 });
      fixture.user.notifications[0].press('Show Tab');
      await waitUntil(async () =>
        (await fixture.listChromeTabs()).some(({ active, url }) => active && url.includes('id.test')),
      );
      await fixture.chrome.evaluateInPage('id.test', `void setTimeout(() => document.querySelector('button').click())`);
      assertSuccess(await waitCall);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /Welcome/);
      assert.equal(fixture.user.notifications.length + fixture.user.prompts.length, 1);
    }

    it('requires one hand-off through a redirect', async () => {
      const location = serveIdentityProvider(`location = '${fixture.server.servePage('<h1>Welcome</h1>')}'`);
      const loginUrl = fixture.server.addRoute('/login', (_, response) => response.writeHead(302, { location }).end());
      await fixture.grantLease({ sites: ['app.test'] });
      await signInAsUser(await fixture.navigateTo(loginUrl));
    });

    it('requires one hand-off through a popup', async () => {
      const popupUrl = serveIdentityProvider(`opener.postMessage('Welcome', '*'); window.close()`);
      await fixture.grantLease({ sites: ['app.test'] });
      await fixture.openHtml(`<button onclick="window.open('${popupUrl}', 'id', 'width=400,height=400')">Use Provider</button>
        <script>onmessage = ({ data }) => document.body.append(data)</script>`);
      await signInAsUser(await fixture.runSteps(createClickStep('Use Provider')));
    });
  });

  describe('URL rules', () => {
    const serveBlockedPage = () => fixture.server.servePage('Forbidden words', { host: 'blocked.test' });
    const getBlockedSiteRequests = () => fixture.server.requests.filter(({ host }) => host.includes('blocked.test'));
    beforeEach(async () => {
      fixture.settings['sites.blocked'] = ['https://www.Blocked.test/'];
      await fixture.grantLease();
    });
    afterEach(() => void (fixture.settings['sites.blocked'] = []));

    it('names the rule and how the user changes it', async () => {
      for (const url of [serveBlockedPage(), fixture.server.getUrl('/', 'Sub.Blocked.test.')])
        assert.match(
          await fixture.navigateTo(url),
          /^error BLOCKED_URL.*lanyard\.sites\.blocked\. The user can remove it/,
        );
      await fixture.openHtml(buttonPageHtml);
      await assertCompanionRejects('BLOCKED_URL', 'sendCdpCommand', {
        tabId: fixture.getCurrentTab().chromeTabId,
        method: 'Page.navigate',
        params: { url: serveBlockedPage() },
      });
      assert.deepEqual(getBlockedSiteRequests(), []);
    });

    const serveRedirect = () => {
      const location = serveBlockedPage();
      return fixture.server.addRoute('/redirect', (_, response) => response.writeHead(302, { location }).end());
    };

    it('blocks a redirect before its request', async () => {
      assert.match(await fixture.navigateTo(serveRedirect()), /^error BLOCKED_URL/);
      assert.deepEqual(getBlockedSiteRequests(), []);
    });

    for (const [description, createHtml] of Object.entries({
      'a link': () => `<a href="${serveBlockedPage()}">Go</a>`,
      "a page's script": () => `<button onclick="location = '${serveBlockedPage()}'">Go</button>`,
      'a form': () => `<form method="post" action="${serveBlockedPage()}"><button>Go</button></form>`,
      'a popup': () => `<button onclick="window.open('${serveBlockedPage()}')">Go</button>`,
      'a link to a new tab': () => `<a target="_blank" rel="noreferrer" href="${serveBlockedPage()}">Go</a>`,
      'a popup that redirects': () => `<button onclick="window.open('${serveRedirect()}')">Go</button>`,
    })) {
      it(`blocks ${description} before its request`, async () => {
        await fixture.openHtml(createHtml());
        const result = await fixture.runSteps(createClickStep('Go'));
        assert.match(result, /BLOCKED_URL/);
        assert.doesNotMatch(result, /Forbidden words/);
        assert.deepEqual(getBlockedSiteRequests(), []);
      });
    }

    it("blocks frames, images and fetches, but not the user's own tabs", async () => {
      await fixture.openHtml(`<iframe src="${serveBlockedPage()}"></iframe><iframe src="${serveRedirect()}"></iframe><img src="${serveBlockedPage()}">
        <script>onload = () => fetch('${serveBlockedPage()}', { mode: 'no-cors' }).catch(() => record('failed'))</script>`);
      await waitUntil(() => fixture.server.records.length);
      assert.deepEqual(getBlockedSiteRequests(), []);
      await fixture.openUserTab(serveBlockedPage());
      assert.ok(getBlockedSiteRequests().length);
      assert.doesNotMatch(await fixture.callToolForText('chrome_tab', { action: 'list' }), /blocked\.test/);
    });

    it("blocks non-HTTP schemes and the bridge's port", async () => {
      const bridgeUrl = `http://localhost:${fixture.lanyard.bridge.port}/alive`;
      for (const url of [
        `file://${fixture.workspaceDirectory}`,
        'chrome://version',
        'javascript:void(0)',
        'data:text/html,x',
        bridgeUrl,
      ])
        assert.match(await fixture.navigateTo(url), /^error BLOCKED_URL/);
      await fixture.openHtml(`<a href="${bridgeUrl}">Go</a>`);
      assert.match(await fixture.runSteps(createClickStep('Go')), /^error BLOCKED_URL.*own port/);
    });

    it('generates valid declarativeNetRequest rules that match, including for unusual entries', async () => {
      fixture.settings['sites.blocked'] = [
        'bücher.test, *.Wild.test; [::1]:9 under_score.test dot.test. 2130706434 https://a.test:443 http://b.test:80 c.test:8443 e.test:443',
        `${'long'.repeat(15)}.test`,
      ];
      await fixture.grantLease();
      await fixture.openHtml(buttonPageHtml);
      const { chromeTabId: tabId } = fixture.getCurrentTab();
      const expectedMatchByUrl = {
        'http://xn--bcher-kva.test/': true,
        'https://x.wild.test/': true,
        'http://[::1]:9/': true,
        'http://under_score.test/': true,
        'http://dot.test./': true,
        'http://127.0.0.2/': true,
        'https://a.test/': true,
        'https://c.test:8443/': true,
        'http://169.254.169.254/': true,
        'http://user@[::ffff:a9fe:a9fe]:81/': true,
        'http://[fe80::1]/': true,
        'http://metadata.google.internal./': true,
        'https://chromewebstore.google.com/detail': true,
        [`http://127.9.9.9:${fixture.lanyard.bridge.port}/`]: true,
        'https://c.test/': false,
        'http://e.test:443/': true,
        'https://me:pw@e.test/': true,
        'https://e.test:3000/': false,
        'https://notwild.test/': false,
        'http://192.168.1.1/': false,
        'http://app.test/?next=http://169.254.169.254/': false,
      };
      // `testMatchOutcome` only matches each URL against the rules. It sends no request.
      const matchEntries = await fixture.chrome
        .evaluateInWorker(`Promise.all(${JSON.stringify(Object.keys(expectedMatchByUrl))}.map(async (url) => {
        const { matchedRules } = await chrome.declarativeNetRequest.testMatchOutcome({ url, tabId: ${tabId}, type: 'main_frame' });
        return [url, matchedRules.length > 0];
      }))`);
      assert.deepEqual(Object.fromEntries(matchEntries), expectedMatchByUrl);
    });

    it('supports a list of 3000 blocked sites', async () => {
      fixture.settings['sites.blocked'] = [
        ...Array.from({ length: 3000 }, (_, index) => `s${index}.test`),
        'blocked.test',
      ];
      await fixture.grantLease();
      assert.match(await fixture.navigateTo(serveRedirect()), /^error BLOCKED_URL/);
      assert.deepEqual(getBlockedSiteRequests(), []);
    });

    it('hands off a certificate warning to the user', async () => {
      const server = createServer(createSelfSignedCertificate(), (_, response) => response.end('Behind the warning'));
      await once(server.listen(0, '127.0.0.1'), 'listening');
      try {
        const result = await fixture.navigateTo(`https://app.test:${server.address().port}/`);
        assert.match(result, /^error HAND_OFF.*security warning \(net::ERR_CERT/);
        assert.deepEqual(fixture.user.notifications[0].buttons, ['Show Tab']);
        // The error code depends on whether Chrome has already detached the debugger.
        assert.match(await fixture.runSteps({ action: 'press', key: 'Enter' }), /^error (HAND_OFF|NAVIGATION_FAILED)/);
        const warningTab = fixture.getCurrentTab();
        assert.match(await fixture.openHtml(buttonPageHtml), /button "Next"/);
        const steps = [{ action: 'wait', text: 'Behind the warning', timeoutMs: 30_000 }];
        const waitCall = fixture.callToolForText('chrome_act', { steps, tab: warningTab.id });
        await fixture.chrome.evaluateInPage('https://app.test', `document.getElementById('proceed-link').click()`);
        assertSuccess(await waitCall);
      } finally {
        server.close().closeAllConnections();
      }
    });
  });
});
