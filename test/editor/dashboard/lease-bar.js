import assert from 'node:assert/strict';
import { submitInputBox } from '../../support/editor/user-actions.js';
import { blue, createColoredHtml, createDashboardPage, green, red } from './dashboard-page.js';

export function describeLeaseBar(fixture) {
  describe('the lease bar', () => {
    const {
      getAddressInput,
      assertAccessible,
      getButton,
      openAgentTab,
      submitAddress,
      getTabRow,
      waitForText,
      resetDashboard,
    } = createDashboardPage(fixture);
    let editor, server;
    before(() => ({ editor, server } = fixture));
    before(() => resetDashboard({ locked: true }));

    it('authorizes and extends through the modals, and counts down', async () => {
      await getButton('Authorize').click();
      await editor.answerModal('15 minutes');
      await waitForText(/^14:\d\d left/);
      await waitForText('Agents may read and act on any site');
      await getButton('Extend').click();
      await editor.answerModal('1 hour');
      await waitForText(/^1:14:\d\d left/);
      await waitForText('No agent has a tab yet');
      await assertAccessible();
      await editor.takeScreenshot('dashboard-empty');
    });

    it('lists a pre-approval, and withdraws it', async () => {
      await openAgentTab('<h1>Sums</h1>');
      const evaluateScript = () => editor.invokeTool('chrome_evaluate', { code: '6 * 7' });
      await Promise.all([evaluateScript(), editor.answerModal('Allow')]);
      await fixture.webview.getByRole('button', { name: /^Withdraw app.test.*run script/ }).click();
      await fixture.webview.getByText('Pre-approved').waitFor({ state: 'detached' });
      const [{ text }] = await Promise.all([evaluateScript(), editor.answerModal('Deny')]);
      assert.match(text, /^error DECLINED/);
      await Promise.all([evaluateScript(), editor.answerModal('Allow')]);
    });

    it("neither lists nor shows a page outside the lease's sites, and shows the tab again when it is back in scope", async () => {
      await getButton('Revoke').click();
      await getButton('Authorize').click();
      await editor.answerModal('More…');
      await editor.selectQuickPickItem('Until this window closes');
      await editor.selectQuickPickItem('Certain sites');
      await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
      await submitInputBox(editor, 'Which sites?', 'shop.test');
      await editor.answerModal('Until this window closes');
      await waitForText('shop.test in your signed-in browser until this window closes');
      await waitForText('No open tab is covered by this lease');
      const url = server.servePage(createColoredHtml(red), { host: 'shop.test' });
      await fixture.callToolForText('chrome_navigate', { url });
      await fixture.waitForLiveViewColor(red);
      const outOfScopeUrl = server.servePage(createColoredHtml(blue, '<title>Private</title>'), { host: 'mail.test' });
      await fixture.chrome.evaluateInPage(url, `void setTimeout(() => location.assign('${outOfScopeUrl}'))`);
      await fixture.webview.locator('.stage').getByText('is outside this lease').waitFor();
      assert.ok(await fixture.webview.locator('canvas').isHidden());
      assert.equal(await getAddressInput().inputValue(), new URL(outOfScopeUrl).origin);
      assert.equal(await getTabRow('Private').count(), 0);
      await submitAddress(server.servePage(createColoredHtml(green), { host: 'shop.test' }));
      await fixture.waitForLiveViewColor(green);
    });
  });
}
