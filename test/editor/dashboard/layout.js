import assert from 'node:assert/strict';
import { waitUntil } from '../../support/wait-until.js';
import { createColoredHtml, createDashboardPage, green, markupTitle, red } from './dashboard-page.js';

export function describeLayout(fixture) {
  describe('keyboard, themes and layout', () => {
    const { getAddressInput, assertAccessible, getButton, openAgentTab, resetDashboard, openUserTab } =
      createDashboardPage(fixture);
    let editor, server;
    before(() => ({ editor, server } = fixture));
    before(async () => {
      await resetDashboard();
      await openUserTab(`<title>${markupTitle}</title>`);
      await openAgentTab(createColoredHtml(red, '<title>Orders</title>'));
      await fixture.waitForLiveViewColor(red);
    });

    async function pressTabUntilFocused(locator) {
      for (let pressCount = 0; !(await locator.evaluate((element) => element.matches(':focus'))); pressCount++) {
        assert.ok(pressCount < 30, `${locator} is not focused after ${pressCount} Tab presses.`);
        await editor.page.keyboard.press('Tab');
      }
    }

    it('is operable with only the keyboard', async () => {
      const { keyboard } = editor.page;
      await getButton('Extend').focus();
      await pressTabUntilFocused(fixture.webview.getByRole('tree'));
      await keyboard.press('Home');
      await fixture.webview.getByRole('heading', { name: markupTitle }).first().waitFor();
      await keyboard.press('PageDown');
      await fixture.webview.locator('canvas').waitFor();
      await keyboard.press('PageUp');
      await fixture.webview.locator('canvas').waitFor({ state: 'detached' });
      await keyboard.press('End');
      await fixture.webview.locator('canvas').waitFor();
      await pressTabUntilFocused(getAddressInput());
      await keyboard.type(`${server.servePage(createColoredHtml(green, '<title>Orders</title><h1>Orders</h1>'))}\n`);
      await fixture.waitForLiveViewColor(green);
      await pressTabUntilFocused(fixture.webview.getByRole('tab', { selected: true }));
      await keyboard.press('ArrowRight');
      await fixture.webview.getByRole('tab', { name: 'Screenshots', selected: true }).waitFor();
      await keyboard.press('ArrowLeft');
      await pressTabUntilFocused(fixture.webview.getByRole('listbox'));
      await keyboard.press('ArrowUp');
      await fixture.webview.getByRole('heading', { name: 'chrome_navigate' }).waitFor();
      await pressTabUntilFocused(fixture.webview.getByLabel('Call details'));
      await keyboard.press('Escape');
      await fixture.webview.getByLabel('Call details').waitFor({ state: 'detached' });
      await fixture.webview.locator('[role=listbox]:focus').waitFor();
      await keyboard.press('ArrowUp');
      await fixture.webview.getByLabel('Call details').waitFor();
    });

    it('has no axe violations in any theme, wide or narrow', async () => {
      for (const theme of ['Light Modern', 'Default High Contrast', 'Default High Contrast Light', 'Dark Modern']) {
        await fixture.setColorTheme(theme);
        for (const width of [760, 1400]) {
          await editor.page.setViewportSize({ width, height: 900 });
          await waitUntil(() => fixture.webview.evaluate((isWide) => innerWidth > 700 === isWide, width === 1400));
          // A static page is captured again at the new canvas size.
          await waitUntil(() =>
            fixture.webview.locator('canvas').evaluate((canvas) => Math.abs(canvas.width - canvas.clientWidth) < 4),
          );
          await editor.takeScreenshot(`dashboard-${theme.toLowerCase().replaceAll(' ', '-')}-${width}`);
          await assertAccessible();
          assert.ok(await fixture.webview.evaluate(() => document.body.scrollWidth <= innerWidth));
        }
      }
    });

    it('hides, maximizes and restores its panes', async () => {
      for (const [hideLabel, restoreLabel, selector] of [
        ['Toggle Tabs', 'Toggle Tabs', '.tabs'],
        ['Toggle Activity', 'Toggle Activity', '.panel'],
        ['Maximize Panel', 'Restore Panel', '.browser'],
      ]) {
        await getButton(hideLabel).click();
        await fixture.webview.locator(selector).waitFor({ state: 'detached' });
        await getButton(restoreLabel).click();
        await fixture.webview.locator(selector).waitFor();
      }
      await fixture.waitForLiveViewColor(green);
    });
  });
}
