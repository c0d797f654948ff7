import assert from 'node:assert/strict';
import { executeCommand } from '../../support/editor/user-actions.js';
import { waitUntil } from '../../support/wait-until.js';
import { blue, createColoredHtml, createDashboardPage, green, red } from './dashboard-page.js';

export function describeEmbeddedBrowser(fixture) {
  describe('the embedded browser', () => {
    const { assertAccessible, getButton, submitAddress, getTabRow, waitForText, resetDashboard } =
      createDashboardPage(fixture);
    let editor, server;
    before(() => ({ editor, server } = fixture));
    before(() => resetDashboard());

    const formHtml = createColoredHtml(
      blue,
      `<title>Dev server</title>
        <input aria-label="Name" style="position: fixed; inset: 0; width: 200px; height: 100px">
        <button style="position: fixed; top: 120px" onclick="record(prompt('Colour?'))">Ask</button>
        <div style="height: 3000px"></div>
        <script>
          document.querySelector('input').onchange = ({ isTrusted, target }) => record([isTrusted, target.value]);
          onresize = () => record(innerWidth);
          onscrollend = () => record('scrolled');
        </script>`,
    );
    const waitForRecord = (expectedValue) =>
      waitUntil(() => server.records.some((record) => String(record) === String(expectedValue)));

    it('forwards mouse, keyboard, paste and dialog input', async () => {
      const { keyboard, mouse } = editor.page;
      await getButton('Open Embedded Browser').click();
      await getButton('Close Page').waitFor();
      await submitAddress(server.servePage(formHtml, { host: 'localhost' }));
      await fixture.waitForLiveViewColor(blue);
      await fixture.webview.locator('canvas').click({ position: { x: 50, y: 50 } });
      await keyboard.type('wrong');
      await keyboard.press('Control+a');
      await keyboard.type('Ada.x');
      await keyboard.press('Backspace');
      await editor.page.evaluate(() => navigator.clipboard.writeText(' 李'));
      await keyboard.press('Control+v');
      await keyboard.press('Tab');
      await waitForRecord([true, 'Ada. 李']);
      await mouse.wheel(0, 300);
      await waitForRecord('scrolled');

      await keyboard.press('Shift+Escape');
      await fixture.webview.locator('.stage:focus').waitFor();
      await keyboard.press('Enter');
      await keyboard.press('Enter');
      await fixture.webview.getByLabel('Your answer').fill('teal');
      await assertAccessible();
      await editor.takeScreenshot('dashboard-embedded');
      await getButton('OK').click();
      await waitForRecord('teal');
      await fixture.webview.locator('canvas').click({ position: { x: 20, y: 130 } });
      await getButton('Cancel').click();
      await waitForRecord(null);
    });

    it('resizes the viewport with the panel', async () => {
      await getButton('Toggle Tabs').click();
      await fixture.webview.locator('.tabs').waitFor({ state: 'detached' });
      await waitForRecord(await fixture.webview.evaluate(() => innerWidth));
    });

    it('keeps its page after the panel closes, and can be shared with the agent and released', async () => {
      await executeCommand(editor, 'workbench.action.closeActiveEditor');
      await waitUntil(() => fixture.webview.isDetached());
      await fixture.openDashboard();
      await getTabRow('Dev server').click();
      await fixture.waitForLiveViewColor(blue);
      await getButton('Share with Agent').click();
      await getButton('Stop Sharing').waitFor();
      assert.match(await fixture.callToolForText('chrome_tab', { action: 'list' }), /Dev server/);
      assert.match(await fixture.callToolForText('chrome_snapshot', { tab: 'Dev server' }), /Ada\. 李/);
      await getButton('Stop Sharing').click();
      await getButton('Share with Agent').click();
      await getButton('Stop Sharing').waitFor();
      await fixture.callToolForText('chrome_tab', { action: 'release', tab: 'Dev server' });
      await getButton('Share with Agent').waitFor();
      await submitAddress(server.servePage(createColoredHtml(red, '<title>Dev server</title>'), { host: 'localhost' }));
      await fixture.waitForLiveViewColor(red);
    });

    it('asks before the agent replaces the shared page, but not before the user does', async () => {
      await getButton('Share with Agent').click();
      await getButton('Stop Sharing').waitFor();
      const navigation = editor.invokeTool('chrome_navigate', { url: server.servePage(createColoredHtml(green)) });
      await editor.page.getByText('replace your embedded page').waitFor();
      await editor.takeScreenshot('dashboard-embedded-consent');
      await editor.answerModal('Deny');
      assert.match((await navigation).text, /^error DECLINED/);
      await fixture.waitForLiveViewColor(red);
      await submitAddress(
        server.servePage(createColoredHtml(blue, '<title>Dev server</title>'), { host: 'localhost' }),
      );
      await fixture.waitForLiveViewColor(blue);
    });

    it('asks the user before Reload repeats a POST', async () => {
      const countOrders = () =>
        server.requests.filter(({ method, path }) => method === 'POST' && path === '/order').length;
      server.servePage(createColoredHtml(green, '<title>Dev server</title>'), { path: '/order' });
      const html = '<form method="post" action="/order"></form><script>document.forms[0].submit()</script>';
      await submitAddress(server.servePage(html, { host: 'localhost' }));
      await fixture.waitForLiveViewColor(green);
      await getButton('Reload').click();
      await editor.page.getByText('submit a form again').waitFor();
      await editor.takeScreenshot('dashboard-resubmission');
      assert.match(await editor.answerModal('Cancel'), /repeats POST http:.*\/order/);
      assert.equal(countOrders(), 1);
      await getButton('Reload').click();
      await editor.answerModal('Continue');
      await waitUntil(() => countOrders() === 2);
    });

    it('closes on Close Page, and reopens when an address is submitted', async () => {
      await getButton('Close Page').click();
      await getTabRow('Dev server').waitFor({ state: 'detached' });
      await waitForText('No agent has a tab yet');
      await submitAddress(server.servePage(createColoredHtml(green), { host: 'localhost' }));
      await fixture.waitForLiveViewColor(green);
    });
  });
}
