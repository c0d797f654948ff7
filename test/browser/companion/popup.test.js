import assert from 'node:assert/strict';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { rootDirectory } from '../../../scripts/subprocess.js';
import { companionOrigin } from '../../../src/protocol/rpc/handshake.ts';
import { auditExpression } from '../../support/accessibility-audit.js';
import { startChromium } from '../../support/chromium/start-chromium.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';

describe("the companion's popup and login pages", () => {
  const fixture = useBrowserFixture();
  let playwrightBrowser;

  async function getBrowserContext() {
    playwrightBrowser ??= await chromium.connectOverCDP(`http://127.0.0.1:${fixture.chrome.port}`);
    return playwrightBrowser.contexts()[0];
  }

  async function openCompanionPage(path) {
    const page = await (await getBrowserContext()).newPage();
    await page.setViewportSize({ width: 360, height: 520 });
    await page.goto(`${companionOrigin}/${path}`);
    return page;
  }

  async function closeCompanionPages() {
    for (const page of playwrightBrowser?.contexts()[0].pages() ?? [])
      if (page.url().startsWith(companionOrigin)) await page.close();
    await playwrightBrowser?.close();
    playwrightBrowser = undefined;
  }
  afterEach(closeCompanionPages);

  async function openAndClaimTab(title) {
    await fixture.openUserTab(fixture.server.servePage(`<title>${title}</title>`), { active: false });
    const { tab } = (await fixture.listProfileTabs()).find(({ info }) => info.title === title);
    await fixture.claimTab(tab);
    return tab;
  }

  async function openLoginPrompt(origin) {
    const pendingPage = (await getBrowserContext()).waitForEvent('page');
    const pendingIsStored = fixture.getProfile().call('storeCredentials', { origin }, { timeoutMs: 60_000 });
    const page = await pendingPage;
    await page.getByText(origin).waitFor();
    await page.getByLabel('User name').and(page.locator(':focus')).waitFor();
    return { page, pendingIsStored };
  }

  /** In both colour schemes, saves a screenshot to test-output/ and asserts that the audit finds no violations. */
  async function captureAndAuditPage(page, name) {
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: join(rootDirectory, 'test-output', `${name}-${colorScheme}.png`) });
      assert.deepEqual(await page.evaluate(auditExpression), []);
    }
  }

  it('lists a window with its lease and tabs, escapes the titles, and activates a tab', async () => {
    const title = '<img src=x onerror=alert(1)> Cart';
    await fixture.grantLease({ readOnly: true, sites: ['app.test'], durationMs: null });
    const tab = await openAndClaimTab(title);
    const page = await openCompanionPage('popup.html');
    await page.getByText('May read app.test until the window closes').waitFor();
    assert.equal(await page.locator('main img').count(), 0);
    await page.getByRole('button', { name: title }).press('Enter');
    await waitUntil(async () => (await fixture.listChromeTabs()).find(({ id }) => id === tab.chromeTabId).active);
  });

  it('revokes every window with Stop, by keyboard', async () => {
    const otherEngine = await startEngine({ home: fixture.home, name: 'other window' });
    try {
      await otherEngine.grantLease();
      const tab = await openAndClaimTab('Orders');
      const page = await openCompanionPage('popup.html');
      await page.getByText('2 windows have a lease').waitFor();
      await captureAndAuditPage(page, 'popup');
      await page.keyboard.press('Tab');
      await page.keyboard.press('Enter');
      await waitUntil(() => !fixture.getLeaseGrant() && !otherEngine.getLeaseGrant());
      await page.getByText('no agent can use this browser').waitFor();
      assert.equal(tab.agent, undefined);
      assert.ok(await page.getByRole('button', { name: 'Stop' }).isDisabled());
    } finally {
      await otherEngine.close();
    }
  });

  it('stores what the user types for an origin, lists it without the password, and deletes it', async () => {
    const origin = 'http://shop.test';
    const { page, pendingIsStored } = await openLoginPrompt(origin);
    assert.ok(await page.getByText('not HTTPS').isVisible());
    await captureAndAuditPage(page, 'login');
    await page.keyboard.type(' <b>buyer</b> ');
    await page.keyboard.press('Tab');
    await page.keyboard.type('correct horse');
    await page.getByLabel('Password').evaluate((field) => void setTimeout(() => field.form.requestSubmit()));
    assert.equal(await pendingIsStored, true);

    const popup = await openCompanionPage('popup.html');
    await popup.getByText('<b>buyer</b>', { exact: true }).waitFor();
    assert.doesNotMatch(await popup.content(), /correct horse/);
    await captureAndAuditPage(popup, 'popup-credentials');
    await popup.getByRole('button', { name: `Delete the credentials for ${origin}` }).click();
    await popup.getByText('None. When an agent asks').waitFor();
    assert.equal(await fixture.getProfile().call('hasCredentials', { origin }), false);
  });

  it('stores nothing without a password, or on Cancel', async () => {
    const origin = 'https://shop.test';
    const { page, pendingIsStored } = await openLoginPrompt(origin);
    await page.keyboard.type('buyer\n');
    await page.getByRole('button', { name: 'Cancel' }).evaluate((button) => void setTimeout(() => button.click()));
    assert.equal(await pendingIsStored, false);
    assert.equal(await fixture.getProfile().call('hasCredentials', { origin }), false);
  });

  it('hides the login form if the origin parameter is invalid', async () => {
    const page = await openCompanionPage('login.html?origin=https://bank.test@shop.test');
    assert.match(await page.getByRole('alert').innerText(), /names no site/);
    assert.ok(await page.getByLabel('Password').isHidden());
  });

  it("keeps the profile's name across a restart of Chrome", async () => {
    const page = await openCompanionPage('popup.html');
    await page.getByText('test window').waitFor();
    await page.getByLabel('Name of this profile').fill('  Work  ');
    await page.keyboard.press('Enter');
    await page.getByText('calls this profile “Work”').waitFor();
    await waitUntil(() => fixture.getProfile().name === 'Work');

    const { epoch } = fixture.getProfile().companionInfo;
    await closeCompanionPages();
    await fixture.chrome.close({ keepProfile: true });
    fixture.chrome = await startChromium({
      companion: join(fixture.home, 'extension'),
      profile: fixture.chrome.profileDirectory,
    });
    await waitUntil(() => fixture.getProfile() && fixture.getProfile().companionInfo.epoch !== epoch, 30_000);
    assert.equal(fixture.getProfile().name, 'Work');
  });
});
