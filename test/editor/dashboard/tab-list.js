import assert from 'node:assert/strict';
import { renderIconLink } from '../../support/editor/dashboard-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createColoredHtml, createDashboardPage, green, markupTitle } from './dashboard-page.js';

export function describeTabList(fixture) {
  describe('the tab list', () => {
    const { getAddressInput, getButton, openAgentTab, getTabRow, waitForText, resetDashboard, openUserTab } =
      createDashboardPage(fixture);
    let editor, server;
    before(() => ({ editor, server } = fixture));
    before(() => resetDashboard());

    const findChromeTab = async (url) =>
      (await fixture.chrome.evaluateInWorker('chrome.tabs.query({})')).find((tab) => tab.url === url);

    it('shows a title and a URL with markup as text', async () => {
      await openUserTab(
        `${renderIconLink('teal', 'I')}<title>${markupTitle}</title><script>history.replaceState(0, '', '?<b>bold</b>')</script>`,
      );
      await getTabRow(markupTitle).click();
      await fixture.webview.getByRole('heading', { name: markupTitle }).waitFor();
      await getTabRow(markupTitle).locator('img.favicon').waitFor();
      assert.match(await getAddressInput().inputValue(), /%3Cb%3Ebold/);
      assert.equal(await fixture.webview.locator('b, img[src=x]').count(), 0);
    });

    it('gives a tab to the agent, releases it, shows it in Chrome and closes it', async () => {
      const url = await openUserTab(createColoredHtml(green, '<title>Invoices</title><h1>Due in May</h1>'));
      await getTabRow('Invoices').click();
      await getButton('Give to Agent').click();
      await fixture.waitForLiveViewColor(green);
      assert.match(await fixture.callToolForText('chrome_snapshot'), /The user assigned you t\d+[^]*Due in May/);

      await getButton('Only Held Tabs').click();
      await getTabRow(markupTitle).waitFor({ state: 'detached' });
      await getButton('Only Held Tabs').click();
      await fixture.webview.getByLabel('Filter tabs').fill('no such title');
      await waitForText('No tab matches');
      await fixture.webview.getByLabel('Filter tabs').fill('');

      await getButton('Release').click();
      await waitForText('No agent holds this tab');
      assert.match((await editor.invokeTool('chrome_snapshot')).text, /^error NOT_FOUND[^]*The user released t\d+/);
      const pendingClaim = editor.invokeTool('chrome_tab', { action: 'claim', tab: 'Invoices' });
      await editor.page.getByText('claim a tab that you released').waitFor();
      await editor.takeScreenshot('dashboard-reclaim');
      await editor.answerModal('Deny');
      assert.match((await pendingClaim).text, /^error DECLINED/);
      await getButton('Show in Chrome').click();
      await waitUntil(async () => (await findChromeTab(url)).active);
      await getButton('Close Tab').click();
      assert.match(await editor.answerModal('Close Tab'), /Anything unsaved/);
      await waitUntil(async () => !(await findChromeTab(url)));
    });

    it('closes a tab that an agent opened without confirmation', async () => {
      await openAgentTab('<title>Scratch</title>');
      await getTabRow('Scratch').click();
      await getButton('Close Tab').click();
      await getTabRow('Scratch').waitFor({ state: 'detached' });
      assert.match((await editor.invokeTool('chrome_snapshot')).text, /The user closed t\d+/);
    });

    it('groups the tabs by window', async () => {
      const url = server.servePage('<title>Elsewhere</title>');
      const { id } = await fixture.chrome.evaluateInWorker(`chrome.windows.create({ url: '${url}', focused: false })`);
      await getTabRow('Elsewhere').waitFor();
      const rows = await fixture.webview.getByRole('treeitem').allInnerTexts();
      assert.match(rows.join('|'), /Window 1\|.*Inbox.*Window 2\|Elsewhere$/s);
      await fixture.chrome.evaluateInWorker(`chrome.windows.remove(${id})`);
    });
  });
}
