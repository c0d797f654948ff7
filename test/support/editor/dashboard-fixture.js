import { join } from 'node:path';
import { findChromiumPath, offlineFlags, startChromium } from '../chromium/start-chromium.js';
import { startEditor } from './editor-fixture.js';
import { setSetting } from './user-actions.js';
import { startFixtureServer } from '../fixture-server.js';
import { waitUntil } from '../wait-until.js';
import { assertSuccess } from '../results/result-parsers.js';

/** Returns a favicon `<link>` that shows `letter` on a `color` background. */
export const renderIconLink = (color, letter) =>
  `<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="${color}"/><text x="8" y="12" font-family="sans-serif" font-weight="bold" font-size="11" fill="white" text-anchor="middle">${letter}</text></svg>`,
  )}">`;

/**
 * Starts VS Code and the fixture server, and adds their members to `fixture`. `connectChrome()` starts the user's
 * Chromium.
 */
export async function startDashboardFixture({ settings, ...options } = {}, fixture = {}) {
  const isolatedSettings = {
    'lanyard.isolated.executablePath': findChromiumPath(),
    'lanyard.isolated.args': offlineFlags,
  };
  const editor = await startEditor({ ...options, settings: { 'lanyard.port': 0, ...isolatedSettings, ...settings } });
  const server = await startFixtureServer();
  editor.page.setDefaultTimeout(15_000);
  /** Does not await the command, because it may block on a modal. */
  const executeCommand = (id) =>
    editor.evaluateInExtensionHost((vscode, name) => void vscode.commands.executeCommand(name), id);

  async function findWebview() {
    for (const frame of editor.page.frames()) {
      const leasePanel = frame.locator('#root .lease');
      if (await leasePanel.isVisible().catch(() => false)) return frame;
    }
  }

  return Object.assign(fixture, {
    editor,
    server,
    executeCommand,
    /** The Playwright frame of the open dashboard. */
    webview: undefined,
    chrome: undefined,
    getButton: (name) => fixture.webview.getByRole('button', { name, exact: true }),
    async connectChrome(args = []) {
      fixture.chrome ??= await startChromium({ companion: join(editor.home, 'extension'), args });
      await editor.page.locator('.statusbar [aria-label*="Connected to"]').first().waitFor({ timeout: 60_000 });
    },
    async disconnectChrome() {
      await fixture.chrome?.close();
      fixture.chrome = undefined;
    },
    /** Revokes the lease, closes all editors and notifications, and closes all Chrome tabs except the first. */
    async resetWindow() {
      await editor.evaluateInExtensionHost(async ({ commands, window }) => {
        await commands.executeCommand('lanyard.revoke');
        await commands.executeCommand('notifications.clearAll');
        if (window.activeTextEditor?.document.isDirty)
          await commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
        await commands.executeCommand('workbench.action.closeAllEditors');
      });
      await waitUntil(async () => !(await findWebview()));
      await fixture.chrome?.evaluateInWorker(`chrome.tabs.query({}).then((tabs) =>
        Promise.allSettled(tabs.slice(1).map(({ id }) => chrome.tabs.remove(id))))`);
      server.records.length = server.requests.length = 0;
    },
    async openDashboard() {
      await executeCommand('lanyard.dashboard');
      return (fixture.webview = await waitUntil(findWebview, 60_000));
    },
    async grantLease() {
      await executeCommand('lanyard.authorize');
      await editor.answerModal('1 hour');
      await waitUntil(async () => !/locked/.test(await editor.getStatusText()));
    },
    /** Invokes `tool`, asserts that the result is not an error, and returns its text. */
    async callToolForText(tool, input) {
      const { text } = await editor.invokeTool(tool, input);
      assertSuccess(text);
      return text;
    },
    /** Waits until the live view shows `color`, as `[red, green, blue]`, 40 px from its bottom right corner. */
    waitForLiveViewColor: (color) =>
      waitUntil(() =>
        fixture.webview.locator('canvas').evaluate((canvas, expectedColor) => {
          const { data } = canvas.getContext('2d').getImageData(canvas.width - 40, canvas.height - 40, 1, 1);
          return canvas.checkVisibility() && expectedColor.every((value, index) => Math.abs(value - data[index]) < 16);
        }, color),
      ),
    async setColorTheme(name) {
      await setSetting(editor, 'workbench.colorTheme', name);
      await fixture.webview.locator(`body[data-vscode-theme-id="${name}"]`).waitFor();
    },
    async close() {
      await editor.close();
      await Promise.all([fixture.chrome?.close(), server.close()]);
    },
  });
}

/** Shares one editor among all suites of the enclosing `describe`, because startup takes longer than most suites. */
export function useDashboardFixture(options) {
  const fixture = {};
  before(() => startDashboardFixture(options, fixture));
  afterEach(async function () {
    const { state, title } = this.currentTest;
    if (state === 'failed') await fixture.editor.takeScreenshot(`failed ${title.slice(0, 40)}`);
  });
  after(() => fixture.close?.());
  return fixture;
}
