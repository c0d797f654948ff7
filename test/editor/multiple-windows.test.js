import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startChromium } from '../support/chromium/start-chromium.js';
import { describeInEditor, startEditor } from '../support/editor/editor-fixture.js';
import {
  grantLease,
  executeCommand,
  connectChrome,
  waitForNotification,
  waitForStatusText,
} from '../support/editor/user-actions.js';
import { startMcpClient } from '../support/mcp-client.js';
import { startFixtureServer } from '../support/fixture-server.js';
import { waitUntil } from '../support/wait-until.js';
import { createTempDirectory } from '../support/temp-directory.js';
import { assertSuccess } from '../support/results/result-parsers.js';

/** The values of the same names in src/editor/workbench-monitor.ts. */
const focusedTimeoutMs = 30_000;
const tickIntervalMs = 1000;
/** Exceeds `focusedTimeoutMs` by one tick to send the ping, and by a margin for timer drift. */
const unresponsiveDurationMs = focusedTimeoutMs + 4 * tickIntervalMs;

describeInEditor('multiple VS Code windows', () => {
  let editor, chrome, server, directory, window, client;
  const listTabs = () => client.callToolForText('chrome_tab', { action: 'list' });
  const clickButton = () => client.runSteps({ action: 'click', target: 'button "Count"' });
  const hasAgentTab = async () => (await chrome.evaluateInWorker(`chrome.tabs.query({ title: 'Counter' })`)).length > 0;

  /** Opens a window with a lease, and an MCP client that has a tab there. */
  async function openLeasedWindow() {
    window = await editor.openWindow(directory);
    client = await startMcpClient({ home: editor.home, cwd: directory });
    await grantLease(window);
    const navigation = client.navigateTo(
      server.servePage(`<title>Counter</title><button onclick="record(1)">Count</button>`),
    );
    await window.answerModal('Allow');
    assert.match(await navigation, /button "Count"/);
  }

  async function crashTab({ page }) {
    const session = await page.context().newCDPSession(page);
    session.send('Page.crash').catch(() => {});
    await page.waitForEvent('crash');
  }

  /** Blocks the workbench's main thread for `durationMs`. */
  function blockWorkbench({ page }, durationMs) {
    return page.evaluate((ms) => {
      for (const endTime = Date.now() + ms; Date.now() < endTime;);
    }, durationMs);
  }

  before(async () => {
    [server, editor] = await Promise.all([startFixtureServer(), startEditor()]);
    chrome = await connectChrome(editor);
  });
  beforeEach(() => {
    directory = join(createTempDirectory(), 'shop');
    mkdirSync(directory);
    server.records.length = 0;
  });
  afterEach(async () => {
    await client?.close();
    await window?.page.goto('about:blank').catch(() => {});
    await window?.page.close();
    client = window = undefined;
    await executeCommand(editor, 'notifications.clearAll');
    await waitUntil(async () => !(await hasAgentTab()));
  });
  after(() => Promise.all([editor?.close(), chrome?.close(), server?.close()]));

  it("offers to revoke another window's lease, and to move the client of a closed window", async () => {
    await openLeasedWindow();
    const modal = editor.page.locator('.monaco-dialog-box');
    await editor.runCommand('Chrome: Revoke');
    await modal.waitFor();
    await editor.takeScreenshot('revoke-other-window');
    assert.ok((await editor.answerModal('Cancel')).includes(`"shop" (${directory}) may read and act on any site`));
    assertSuccess(await clickButton());
    await editor.runCommand('Chrome: Revoke');
    await editor.answerModal('Revoke');
    await waitForNotification(editor, /^Revoked the Chrome lease in "shop"/);
    await waitForStatusText(window, /^Chrome: locked$/);
    assert.match(await clickButton(), /^error LOCKED/);

    await grantLease(editor);
    await window.page.goto('about:blank');
    await waitUntil(async () => /^error NOT_CONNECTED: .*'shop' is closed/.test(await listTabs()), 60_000);
    await waitForNotification(editor, /^The window "shop" of MCP client "Test Agent" is closed/);
    await editor.runCommand('Chrome: Connect an Agent');
    await editor.page.getByText('Move "Test Agent" to This Window…').waitFor();
    await editor.takeScreenshot('move-client-menu');
    await editor.selectQuickPickItem('Move "Test Agent" to This Window…');
    await modal.waitFor();
    await editor.takeScreenshot('move-client');
    await editor.answerModal('Move');
    await waitUntil(async () => /Your tabs from 'shop' are gone/.test(await listTabs()));
    await editor.runCommand('Chrome: Revoke');
    await waitForStatusText(editor, /^Chrome: locked$/);
  });

  it('ends the lease of a crashed tab when it is reopened, and serves the client in the reopened window', async () => {
    await openLeasedWindow();
    await crashTab(window);
    await window.page.close();
    window = await editor.openWindow(directory);
    await waitUntil(async () => !(await hasAgentTab()), 8000);
    await waitForStatusText(window, /^Chrome: locked$/);
    const click = clickButton();
    // The client's approval is stored in the workspace state, which the new browser context does not share.
    await window.answerModal('Allow');
    assert.match(await click, /^error LOCKED/);
    assert.deepEqual(server.records, []);
    await grantLease(window);
    assertSuccess(await listTabs());
  });

  it('ends the lease of a crashed tab that is not reopened', async () => {
    await openLeasedWindow();
    await crashTab(window);
    await waitUntil(async () => !(await hasAgentTab()), 45_000);
    assert.match(await clickButton(), /^error NOT_CONNECTED/);
    assert.deepEqual(server.records, []);
  });

  it('keeps the lease while the workbench is busy and the extension host sleeps', async () => {
    await openLeasedWindow();
    const hostPid = await window.evaluateInExtensionHost(() => process.pid);
    const blockedWorkbench = blockWorkbench(window, unresponsiveDurationMs);
    // The delays are the test input: a ping is pending for two ticks before the host stops, and two after it resumes.
    await delay(2 * tickIntervalMs);
    process.kill(hostPid, 'SIGSTOP');
    await delay(focusedTimeoutMs);
    process.kill(hostPid, 'SIGCONT');
    await blockedWorkbench;
    await waitUntil(async () => !(await listTabs()).startsWith('error'));
  });

  it('explains the revocation and serves the client again when the workbench responds after the timeout', async () => {
    await openLeasedWindow();
    await blockWorkbench(window, unresponsiveDurationMs);
    await waitForNotification(window, /^The Chrome lease was revoked because this window stopped responding/);
    await window.takeScreenshot('lease-revoked-unresponsive');
    assert.match(await listTabs(), /^error LOCKED/);
    await grantLease(window);
    assert.match(await client.navigateTo(server.servePage('<h1>Resumed</h1>')), /Resumed/);
  });

  it('keeps the lease of a background tab whose responses Chrome delays by a minute', async function () {
    this.timeout(400_000);
    const browser = await startChromium({
      args: ['--enable-features=IntensiveWakeUpThrottling:grace_period_seconds/10'],
    });
    try {
      const evaluateInExtensionHost = await editor.startAdditionalHost(directory, (url) =>
        browser.sendCommand('Target.createTarget', { url }),
      );
      await evaluateInExtensionHost((vscode) => void vscode.commands.executeCommand('lanyard.authorize'));
      const clickGrantButton = `[...document.querySelectorAll('.monaco-dialog-box .monaco-button')]
        .some((button) => button.textContent === '15 minutes' && (button.click(), true))`;
      await waitUntil(() => browser.evaluateInPage('folder=', clickGrantButton));
      await browser.sendCommand('Target.createTarget', { url: 'about:blank' });
      const measureResponseMs = async (vscode) => {
        const startTime = Date.now();
        await vscode.commands.executeCommand('noop');
        return Date.now() - startTime;
      };
      await waitUntil(async () => (await evaluateInExtensionHost(measureResponseMs)) > unresponsiveDurationMs, 300_000);
      await editor.runCommand('Chrome: Revoke');
      assert.match(await editor.answerModal('Revoke'), /Agents in "shop"/);
    } finally {
      await browser.close();
    }
  });
});
