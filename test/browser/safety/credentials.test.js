import assert from 'node:assert/strict';
import { join } from 'node:path';
import { startChromium } from '../../support/chromium/start-chromium.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

const username = 'ana@example.com';
const password = 'c0rrect "horse" & <bättery>+/';
const createClickStep = (target) => ({ action: 'click', target });
const usernameFieldHtml = '<label>Email <input name="email" type="email"></label>';
const passwordFieldHtml = '<label>Password <input id="pw" name="pw" type="password"></label>';
const renderLoginForm = (fields, action = '/session') =>
  `<form method="post" action="${action}">${fields}<button>Sign in</button></form>`;

describe('chrome_credentials', () => {
  const fixture = useBrowserFixture();
  const callCredentials = (action, url) => fixture.callToolForText('chrome_credentials', { action, url });
  const isLoginWindow = ({ url }) => url.includes('login.html');
  const listLoginWindows = async () =>
    (await fixture.chrome.sendCommand('Target.getTargets')).targetInfos.filter(isLoginWindow);
  const getPostedFields = (path) =>
    Object.fromEntries(new URLSearchParams(fixture.server.requests.find((request) => request.path === path).body));
  const runScript = () => {
    const { profile, chromeTabId: tabId } = fixture.getCurrentTab();
    return profile.call('sendCdpCommand', { tabId, method: 'Runtime.evaluate', params: { expression: '1' } });
  };

  async function runInLoginWindow(script) {
    await waitUntil(() => fixture.chrome.evaluateInPage('login.html', `!!document.forms[0]?.onsubmit`));
    await fixture.chrome.evaluateInPage('login.html', `void setTimeout(() => { ${script} })`);
    await waitUntil(async () => !(await listLoginWindows()).length);
  }

  async function storeCredentials(host, secret = password) {
    const storeCall = callCredentials('store', fixture.server.getUrl('/', host));
    await runInLoginWindow(
      `username.value = '${username}'; password.value = ${JSON.stringify(secret)}; document.forms[0].requestSubmit()`,
    );
    assert.match(await storeCall, /^The user has stored/);
  }

  function fillCredentials() {
    fixture.user.answers[0] = 'Allow';
    return callCredentials('fill');
  }

  before(() => storeCredentials('app.test'));

  it('fills after one prompt, and no bridge message contains the password, even after the form is submitted', async () => {
    const messages = fixture.createFaultInjector().recordReceivedMessages();
    fixture.server.addRoute('/session', (_, response, { body }) => {
      const postedPassword = new URLSearchParams(body).get('pw');
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' });
      response.end(`<h1>Welcome</h1><p>${postedPassword.replace('&', '&amp;').replace('<', '&lt;')}</p><script>
        const pw = ${JSON.stringify(postedPassword)};
        console.log(pw);
        localStorage.pw = pw;
        fetch('/api?pw=' + encodeURIComponent(pw), { method: 'POST', body: JSON.stringify({ pw }) })</script>`);
    });
    await fixture.openHtml(
      renderLoginForm(usernameFieldHtml + passwordFieldHtml) + `<button onclick="pw.type = 'text'">Show</button>`,
    );
    assert.match(await callCredentials('status'), /^Credentials are stored/);
    assert.match(await callCredentials('fill'), /^error DECLINED/);
    assert.equal(await fixture.evaluateInPage('pw.value'), '');
    assert.match(await fillCredentials(), /Filled the user name and password/);
    assert.match(await fixture.runSteps(createClickStep('Show'), createClickStep('Sign in')), /Welcome/);
    assert.deepEqual(getPostedFields('/session'), { email: username, pw: password });
    await waitUntil(() => messages.some((text) => text.includes('/api?pw=')));
    await fixture.callToolForText('chrome_snapshot', {});
    assert.deepEqual(
      messages.filter((text) => /c0rrect|YzBycmVjd/.test(text)),
      [],
    );
    assert.equal(fixture.user.prompts.length, 2);
  });

  it('fills a two-page sign-in', async () => {
    fixture.server.servePage(renderLoginForm(passwordFieldHtml, '/done'), { path: '/second' });
    await fixture.openHtml(renderLoginForm(usernameFieldHtml, '/second'));
    assert.match(await fillCredentials(), /Filled the user name\. Go on/);
    await fixture.runSteps(createClickStep('Sign in'));
    assert.match(await callCredentials('fill'), /Filled the password/);
    await fixture.runSteps({ action: 'press', key: 'Enter' });
    assert.deepEqual([getPostedFields('/second'), getPostedFields('/done')], [{ email: username }, { pw: password }]);
  });

  it('fills only a frame of the exact origin', async () => {
    const sameSiteFrameUrl = fixture.server.servePage(
      `${renderLoginForm(passwordFieldHtml)}<script>record('framed')</script>`,
    );
    for (const host of ['www.app.test', 'other.test']) {
      await fixture.openHtml(renderLoginForm(passwordFieldHtml), { host });
      assert.match(await fillCredentials(), /^error NOT_FOUND/);
      assert.match(await callCredentials('fill', sameSiteFrameUrl), /^error NOT_FOUND/);
    }
    assert.match(await callCredentials('status', 'http://app.test:1'), /^No credentials/);
    await fixture.openHtml(`${renderLoginForm(passwordFieldHtml)}<iframe src="${sameSiteFrameUrl}"></iframe>`, {
      host: 'other.test',
    });
    await waitUntil(() => fixture.server.records.length);
    assert.match(await fillCredentials(), /Filled the password/);
    assert.equal(await fixture.evaluateInPage('pw.value'), '');
    assert.equal(await fixture.chrome.evaluateInPage(sameSiteFrameUrl, 'pw.value'), password);
  });

  it('fills nothing when the page navigates to another origin during the prompt', async () => {
    const otherSiteUrl = fixture.server.servePage(
      `${renderLoginForm(passwordFieldHtml)}<script>record('there')</script>`,
      { host: 'other.test' },
    );
    await fixture.openHtml(renderLoginForm(passwordFieldHtml));
    fixture.user.answers.push(async () => {
      await fixture.evaluateInPage(`void setTimeout(() => (location = '${otherSiteUrl}'))`);
      return waitUntil(() => fixture.server.records.length && 'Allow');
    });
    assert.match(await callCredentials('fill'), /^error/);
    assert.equal(await fixture.chrome.evaluateInPage(otherSiteUrl, 'pw.value'), '');
  });

  it('never allows both script evaluation and a filled password in one tab, or in a popup and its opener', async () => {
    await fixture.openHtml(renderLoginForm(passwordFieldHtml));
    await fillCredentials();
    await assert.rejects(runScript(), /Stored credentials were filled/);

    const openerUrl = fixture.server.servePage(
      `<button onclick="window.open('${fixture.server.servePage(renderLoginForm(passwordFieldHtml))}')">Go</button>`,
    );
    await fixture.navigateTo(openerUrl, { newTab: true });
    await fixture.runSteps(createClickStep('Go'));
    const popupTab = fixture.getCurrentTab();
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: openerUrl });
    await runScript();
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: popupTab.id });
    assert.match(await fillCredentials(), /^error NOT_ALLOWED.*Open a new tab/);
  });

  it('reports that the user cancelled the login window, and closes that window when the lease ends', async () => {
    const declinedCall = callCredentials('store', 'new.test');
    await runInLoginWindow('cancel.click()');
    assert.match(await declinedCall, /^error DECLINED/);
    const interruptedCall = callCredentials('store', 'new.test');
    await fixture.chrome.waitForTarget(isLoginWindow);
    fixture.revokeLease();
    assert.match(await interruptedCall, /^error LOCKED/);
    await waitUntil(async () => !(await listLoginWindows()).length);
  });

  it("clears one site's cookies and storage, after consent", async () => {
    const otherSiteUrl = fixture.server.servePage('Other', { host: 'other.test' });
    const writeStorageScript = `document.cookie = 'a=1'; localStorage.a = 1`;
    const readStorageExpression = '[document.cookie, localStorage.a ?? ""]';
    const assertNavigationShows = async (url, text) =>
      assert.match(await fixture.navigateTo(url), new RegExp(`HTTP 200.*${text}`, 's'));
    await assertNavigationShows(otherSiteUrl, 'Other');
    await fixture.evaluateInPage(writeStorageScript);
    await assertNavigationShows(fixture.server.servePage('Own'), 'Own');
    await fixture.evaluateInPage(writeStorageScript);
    assert.match(await callCredentials('clear'), /^error DECLINED/);
    assert.deepEqual(await fixture.evaluateInPage(readStorageExpression), ['a=1', '1']);
    fixture.user.answers.push('Allow');
    assert.match(await callCredentials('clear'), /^Cleared/);
    await assertNavigationShows('reload', 'Own');
    assert.deepEqual(await fixture.evaluateInPage(readStorageExpression), ['', '']);
    await assertNavigationShows(otherSiteUrl, 'Other');
    assert.deepEqual(await fixture.evaluateInPage(readStorageExpression), ['a=1', '1']);
  });

  it('rejects an invalid or missing url', async () => {
    for (const url of ['back', 'not a site', 'about:blank', 'file:///x'])
      assert.match(await callCredentials('status', url), /^error INVALID_INPUT: url/);
    assert.match(await callCredentials('status'), /^error NOT_FOUND: You have no current tab/);
  });

  it('still works after filling passwords that equal protocol keywords', async () => {
    for (const word of ['button', 'password', 'test', '1']) {
      await storeCredentials('words.test', word);
      await fixture.openHtml(`${renderLoginForm(passwordFieldHtml)}<button>Delete project</button>`, {
        host: 'words.test',
      });
      assert.match(await fillCredentials(), /words\.test.*Filled the password.*button "Sign in"/s);
      fixture.user.answers.length = 0;
      assert.match(await fixture.runSteps(createClickStep('Delete project')), /^error DECLINED.* on words\.test/);
      assert.match(
        await fixture.runSteps({ action: 'fill', target: '#pw', text: 'x' }),
        /^error HAND_OFF.*type a password/,
      );
    }
    assert.equal((await fixture.callTool('chrome_screenshot', {})).images.length, 1);
  });

  it('keeps the vault encrypted and versioned across a restart of Chrome', async () => {
    const { profileDirectory } = fixture.chrome;
    await fixture.chrome.close({ keepProfile: true });
    await waitUntil(() => !fixture.listProfiles().length);
    fixture.chrome = await startChromium({ companion: join(fixture.home, 'extension'), profile: profileDirectory });
    await waitUntil(() => fixture.listProfiles().length, 30_000);
    await fixture.openHtml(renderLoginForm(passwordFieldHtml));
    await fillCredentials();
    assert.equal(await fixture.evaluateInPage('pw.value'), password);

    const vaultProperties = await fixture.chrome.evaluateInWorker(`(async () => {
      const awaitRequest = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const store = (await awaitRequest(indexedDB.open('keyval-store'))).transaction('keyval', 'readwrite').objectStore('keyval');
      const vault = await awaitRequest(store.get('vault'));
      await awaitRequest(store.put({ ...vault, version: 2 }, 'vault'));
      const text = Object.values(vault.entries).map(({ sealed }) => new TextDecoder().decode(sealed)).join();
      return { version: vault.version, extractable: vault.key.extractable, readable: text.includes('c0rrect') };
    })()`);
    assert.deepEqual(vaultProperties, { version: 1, extractable: false, readable: false });
    assert.match(await callCredentials('status'), /written by a newer Lanyard/);
  });
});
