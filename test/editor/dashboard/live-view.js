import assert from 'node:assert/strict';
import { executeCommand } from '../../support/editor/user-actions.js';
import { waitUntil } from '../../support/wait-until.js';
import { blue, createColoredHtml, createDashboardPage, green, red } from './dashboard-page.js';

export function describeLiveView(fixture) {
  describe('the live view', () => {
    const { getAddressInput, assertAccessible, getButton, openAgentTab, submitAddress, resetDashboard } =
      createDashboardPage(fixture);
    let editor, server;
    before(() => ({ editor, server } = fixture));
    before(() => resetDashboard());

    it("follows the agent's tab, and navigates it with the address bar", async () => {
      await openAgentTab(createColoredHtml(red));
      await fixture.waitForLiveViewColor(red);
      await submitAddress(
        ` ${server.servePage(createColoredHtml(blue), { host: 'localhost' }).replace('http://', '')} `,
      );
      await fixture.waitForLiveViewColor(blue);
      await getButton('Back').click();
      await fixture.waitForLiveViewColor(red);
      await getButton('Forward').click();
      await fixture.waitForLiveViewColor(blue);
      server.requests.length = 0;
      await getButton('Reload').click();
      await waitUntil(() => server.requests.some(({ path }) => path.startsWith('/page')));
    });

    it('applies the URL policy to the address bar', async () => {
      await submitAddress('chrome://settings');
      assert.match(await fixture.webview.getByRole('alert').innerText(), /only http and https/);
      await assertAccessible();
      await editor.takeScreenshot('dashboard-error');
      await getButton('Dismiss').click();
      await fixture.waitForLiveViewColor(blue);
    });

    it("preserves the agent's current tab and unread events, and forwards no click to the user's Chrome", async () => {
      await openAgentTab(createColoredHtml(green, '<script>onmousedown = () => record("pressed")</script>'));
      await fixture.waitForLiveViewColor(green);
      await fixture.webview.locator('canvas').click();
      await fixture.chrome.evaluateInPage(await getAddressInput().inputValue(), 'console.error("late failure")');
      assert.match(await fixture.callToolForText('chrome_snapshot'), /late failure/);
      assert.deepEqual(server.records, []);
    });

    it('streams only while it is visible', async () => {
      await openAgentTab(
        createColoredHtml(red, '<script>setInterval(() => (document.body.innerText = Date.now()), 16)</script>'),
      );
      await fixture.waitForLiveViewColor(red);
      await fixture.chrome.evaluateInWorker(`
        globalThis.frames = 0;
        chrome.debugger.onEvent.addListener((_, method) => method === 'Page.screencastFrame' && frames++)`);
      const url = await getAddressInput().inputValue();
      const countFramesDuring30Paints = async () => {
        await fixture.chrome.evaluateInWorker('frames = 0');
        await fixture.chrome.evaluateInPage(
          url,
          '(async () => { for (let n = 30; n--; ) await new Promise(requestAnimationFrame) })()',
        );
        return fixture.chrome.evaluateInWorker('frames');
      };
      assert.ok((await countFramesDuring30Paints()) > 0);
      await executeCommand(editor, 'workbench.action.files.newUntitledFile');
      await waitUntil(async () => (await countFramesDuring30Paints()) === 0);
      await openAgentTab(createColoredHtml(blue));
      await executeCommand(editor, 'workbench.action.closeActiveEditor');
      await fixture.waitForLiveViewColor(blue);
    });

    it('streams during a long call, and shows the final frame of a page that exceeds its frame rate', async () => {
      await openAgentTab(createColoredHtml(red));
      await fixture.waitForLiveViewColor(red);
      const url = await getAddressInput().inputValue();
      const pendingCall = fixture.callToolForText('chrome_act', {
        steps: [{ action: 'wait', text: 'Finished', timeoutMs: 60_000 }],
      });
      await fixture.webview.getByRole('option', { name: /running.*chrome_act/ }).waitFor();
      await fixture.chrome.evaluateInPage(
        url,
        `(async () => {
      for (let n = 30; n--; await new Promise(requestAnimationFrame)) document.body.style.background = 'rgb(0, 0, ' + n + ')';
      document.body.style.background = 'rgb(${green})';
    })()`,
      );
      await fixture.waitForLiveViewColor(green);
      await fixture.chrome.evaluateInPage(url, 'document.body.innerText = "Finished"');
      await pendingCall;
    });
  });
}
