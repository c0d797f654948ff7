import { join } from 'node:path';
import { rootDirectory } from '../../../scripts/subprocess.js';
import { waitUntil } from '../wait-until.js';

const normalizeText = (text) => text.replaceAll('\u00a0', ' ').trim();

/** Returns methods that operate and read the workbench UI in `page`. */
export function createWorkbenchDriver(page, evaluateInExtensionHost) {
  const modal = page.locator('.monaco-dialog-box');

  const getQuickPickRow = (label) =>
    page.locator('.quick-input-list .monaco-list-row:visible').filter({ has: page.getByText(label, { exact: true }) });

  return {
    /** Clicks the row with `label` in the open quick pick. */
    selectQuickPickItem: (label) => getQuickPickRow(label).first().click(),
    async runCommand(title) {
      // A webview that takes focus late closes the palette, so one evaluation both finds and clicks the row.
      const clickFirstRow = (rows) => {
        rows[0]?.click();
        return rows.length > 0;
      };
      await waitUntil(async () => {
        if (await page.locator('.quick-input-widget').isHidden())
          await evaluateInExtensionHost(
            ({ commands }, text) => commands.executeCommand('workbench.action.quickOpen', text),
            `>${title}`,
          );
        return getQuickPickRow(title).evaluateAll(clickFirstRow);
      }, 30_000);
    },
    /** Clicks the modal's button named `buttonName`, and returns the modal's text. */
    async answerModal(buttonName) {
      const modalHandle = await modal.elementHandle();
      const text = await modalHandle.innerText();
      await modal.getByRole('button', { name: buttonName, exact: true }).click();
      await modalHandle.waitForElementState('hidden');
      return normalizeText(text);
    },
    /** Returns the text of Lanyard's status bar item. */
    getStatusText: async () => normalizeText(await page.locator('.statusbar-item[id^="lanyard.lanyard"]').innerText()),
    /** Returns the messages of the visible notifications. */
    getNotifications: async () =>
      (await page.locator('.notification-list-item-message').allInnerTexts()).map(normalizeText),
    async takeScreenshot(name) {
      const path = join(rootDirectory, 'test-output', `${name}.png`);
      await page.screenshot({ path });
      return path;
    },
  };
}
