import assert from 'node:assert/strict';
import { TabAssignment } from '../../../src/editor/dashboard/tab-assignment.ts';
import { libraryConnectors, useRelayFixture } from '../../support/relay-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

describe('tabs that belong to the user', () => {
  const { fixture, createEndpoint, openShareableTab } = useRelayFixture();
  let tabAssignment;
  before(() => (tabAssignment = new TabAssignment(fixture.lanyard)));

  describe('after Release in the dashboard', () => {
    const claimTab = (tab, agent = fixture) => agent.callToolForText('chrome_tab', { action: 'claim', tab: tab.id });

    async function claimAndRelease(host) {
      const tab = await openShareableTab(fixture.server.servePage('<title>Mail</title><h1>Inbox</h1>', { host }));
      await claimTab(tab);
      await tabAssignment.releaseTab(tab);
      return tab;
    }

    it('prompts before any agent claims the tab, also under the next lease', async () => {
      const tab = await claimAndRelease();
      assert.match(await claimTab(tab), /^error DECLINED/);
      assert.match(await claimTab(tab, fixture.createAgentClient('other')), /^error DECLINED/);
      fixture.revokeLease();
      await fixture.grantLease();
      assert.match(await claimTab(tab), /^error DECLINED/);
      assert.equal(await fixture.isAttached(tab.chromeTabId), false);
      assert.match(fixture.user.prompts[0].message, /claim a tab that you released/);
    });

    it('prompts once if the user allows the claim', async () => {
      const tab = await claimAndRelease();
      fixture.user.answers.push('Allow');
      assert.match(await claimTab(tab), /Inbox/);
      await fixture.callToolForText('chrome_tab', { action: 'release' });
      assert.match(await claimTab(tab), /Inbox/);
      assert.equal(fixture.user.prompts.length, 1);
    });

    it('prompts on a trusted dev server', async () => {
      const tab = await claimAndRelease('localhost');
      fixture.user.answers.push('Trust This Dev Server');
      await fixture.callToolForText('chrome_credentials', { action: 'clear', url: tab.url });
      const [approval] = fixture.lanyard.consentPolicy.listApprovals();
      const result = await claimTab(tab);
      approval.revoke();
      assert.match(result, /^error DECLINED/);
      assert.deepEqual(fixture.user.prompts[1].buttons, ['Deny', 'Allow']);
    });

    it('prompts for a tab of the isolated browser', async () => {
      await fixture.navigateTo(fixture.server.servePage('<h1>Inbox</h1>'), { browser: 'isolated' });
      const tab = fixture.getCurrentTab();
      await tabAssignment.releaseTab(tab);
      assert.match(await fixture.callToolForText('chrome_tab', { action: 'claim', tab: tab.id }), /^error DECLINED/);
    });

    it('prompts after the tab has temporarily left the tab list', async () => {
      const tab = await claimAndRelease();
      const { url, chromeTabId } = tab;
      const isListed = async () => (await fixture.callToolForText('chrome_tab', { action: 'list' })).includes(url);
      await fixture.chrome.evaluateInWorker(`chrome.tabs.update(${chromeTabId}, { url: 'about:blank' })`);
      await waitUntil(async () => !(await isListed()));
      await fixture.chrome.evaluateInWorker(`chrome.tabs.update(${chromeTabId}, { url: '${url}' })`);
      await waitUntil(isListed);
      assert.match(await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url }), /^error DECLINED/);
    });

    it('does not prompt when the user reassigns the tab', async () => {
      const tab = await claimAndRelease();
      await tabAssignment.assignTab(tab, tabAssignment.nextCallingAgent);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /Inbox/);
      assert.deepEqual(fixture.user.prompts, []);
    });

    it('removes the tab from a CDP client until the user shares it again', async () => {
      const tab = await openShareableTab(fixture.server.servePage('<title>Mail</title>'));
      const endpointUrl = await createEndpoint([tab]);
      const listUrl = endpointUrl.replace('ws:', 'http:').replace('/devtools/browser', '/json/list');
      const listTargets = async () => (await fetch(listUrl)).json();
      assert.equal((await listTargets()).length, 1);
      await tabAssignment.releaseTab(tab);
      assert.deepEqual(await listTargets(), []);
      const client = await libraryConnectors.Puppeteer(await createEndpoint([tab]));
      const [page] = await client.listPages();
      assert.equal(await page.title(), 'Mail');
      await client.disconnect();
    });
  });

  describe('the shared embedded page', () => {
    let tab, url, nextUrl;
    const waitForLoad = (expectedUrl) => waitUntil(() => tab.url === expectedUrl && !tab.navigation.isLoading);
    beforeEach(async () => {
      nextUrl = fixture.server.servePage('<h1>Next</h1>');
      url = fixture.server.servePage(`<h1>Preview</h1><a href="${nextUrl}">Continue</a>`);
      tab = await tabAssignment.openEmbeddedTab();
      await tabAssignment.navigateTab(tab, url);
      await waitForLoad(url);
      await tabAssignment.assignTab(tab, tabAssignment.nextCallingAgent);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /Preview/);
    });

    it('is replaced or closed by an agent only with consent', async () => {
      for (const destination of [nextUrl, 'reload'])
        assert.match(await fixture.navigateTo(destination), /^error DECLINED.*replace your embedded page/);
      assert.match(await fixture.runSteps({ action: 'click', target: 'Continue' }), /^error DECLINED/);
      assert.match(
        await fixture.callToolForText('chrome_tab', { action: 'close' }),
        /^error DECLINED.*close your embedded page/,
      );
      const pageRequests = fixture.server.requests.filter(({ path }) => path.startsWith('/page'));
      assert.equal(pageRequests.length, 1);
      fixture.user.answers.push('Allow', 'Allow');
      assert.match(await fixture.navigateTo(nextUrl), /Next/);
      assert.match(await fixture.callToolForText('chrome_tab', { action: 'close' }), /^Closed/);
    });

    it('is navigated by the user without a prompt', async () => {
      await tabAssignment.navigateTab(tab, nextUrl);
      await waitForLoad(nextUrl);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /Next/);
      assert.deepEqual(fixture.user.prompts, []);
    });

    it('is not evicted by the limit on isolated pages', async () => {
      for (let count = 0; count < 8; count++) await fixture.navigateTo(nextUrl, { newTab: true, browser: 'isolated' });
      assert.match(await fixture.callToolForText('chrome_snapshot', { tab: tab.id }), /Preview/);
    });
  });
});
