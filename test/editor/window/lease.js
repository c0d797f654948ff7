import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import {
  grantLease,
  executeCommand,
  submitInputBox,
  createFakeProgram,
  getSetting,
  waitForNotification,
  prependToPath,
  setSetting,
  waitForStatusText,
} from '../../support/editor/user-actions.js';
import { waitUntil } from '../../support/wait-until.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { assertSuccess } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

const { contributes } = JSON.parse(await readFile(new URL('../../../package.json', import.meta.url), 'utf8'));

const programDirectory = createTempDirectory('programs');

/** User settings with invalid types, and workspace settings that would weaken the safety policy. */
export const unsafeSettings = {
  settings: {
    'lanyard.port': 'any',
    'lanyard.sites.blocked': 'blocked.test',
    'lanyard.isolated.executablePath': undefined,
  },
  workspaceSettings: {
    'lanyard.sites.preApproved': ['app.test'],
    'lanyard.sites.blocked': [],
    'lanyard.isolated.executablePath': join(programDirectory, 'from-repository'),
  },
};

export function describeLeaseCommands(fixture) {
  describe('the lease in VS Code', () => {
    let editor, chrome, server, readRepositoryProgramArguments;
    const listTabs = async () => (await editor.invokeTool('chrome_tab', { action: 'list' })).text;
    const getStatusItem = () => editor.page.locator('.statusbar-item[id^="lanyard.lanyard"]');
    const getModal = () => editor.page.locator('.monaco-dialog-box');
    const clickNotificationButton = (name) =>
      editor.page.locator('.notifications-toasts').getByRole('button', { name, exact: true }).click();

    async function authorizeCustomLease(duration, limits = []) {
      await editor.runCommand('Chrome: Authorize');
      await editor.answerModal('More…');
      await editor.selectQuickPickItem('Another duration…');
      await submitInputBox(editor, 'to confirm', duration);
      await editor.page.getByText('Certain sites').waitFor();
      for (const limit of limits) await editor.selectQuickPickItem(limit);
      await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    }

    before(async () => {
      await createFakeProgram(join(programDirectory, 'google-chrome'));
      readRepositoryProgramArguments = await createFakeProgram(join(programDirectory, 'from-repository'));
      await fixture.connectChrome();
      ({ editor, server, chrome } = fixture);
      await prependToPath(editor, programDirectory);
      await executeCommand(editor, 'notifications.clearAll');
    });
    afterEach(async () => {
      await executeCommand(editor, 'lanyard.revoke');
      await setSetting(editor, 'lanyard.background', undefined);
      await executeCommand(editor, 'notifications.clearAll');
    });

    it('starts locked, and offers Authorize only once for several rejected calls', async () => {
      assert.equal(await editor.getStatusText(), 'Chrome: locked');
      for (let callIndex = 0; callIndex < 3; callIndex++) assert.match(await listTabs(), /^error LOCKED: /);
      await waitForNotification(editor, /wants to use Chrome/);
      assert.equal((await editor.getNotifications()).filter((text) => /Chrome/.test(text)).length, 1);
      await clickNotificationButton('Authorize');
      await getModal().waitFor();
      await editor.takeScreenshot('authorize');
      await editor.answerModal('1 hour');
      await waitForStatusText(editor, /^Chrome: 1h$/);
      assertSuccess(await listTabs());
    });

    it('grants nothing when the modal is cancelled', async () => {
      await editor.runCommand('Chrome: Authorize');
      await editor.answerModal('Cancel');
      assert.match(await listTabs(), /^error LOCKED: /);
    });

    it('limits a lease through More…, and shows the scope in the confirmation modal and the status', async () => {
      await authorizeCustomLease('1.5 h', ['Read only', 'Certain sites']);
      await submitInputBox(editor, 'Which sites?', ' ');
      await editor.page.getByText('Name at least one site').waitFor();
      await submitInputBox(editor, 'Chrome: Authorize', 'https://WWW.App.test/x, shop.test');
      assert.match(await editor.answerModal('Allow for 1h30m'), /may read app\.test, shop\.test in your signed-in/);
      await waitForStatusText(editor, /^Chrome: 1h30m$/);
      await editor.invokeTool('chrome_navigate', { url: server.servePage('<h1>Readable</h1>') });
      const { text } = await editor.invokeTool('chrome_act', { steps: [{ action: 'press', key: 'Enter' }] });
      assert.match(text, /^error NOT_ALLOWED: This lease is read-only/);
      await editor.runCommand('Chrome: Show Status');
      await waitForNotification(
        editor,
        /^Connected to Chromium .*may read app\.test, shop\.test .*Background mode is on/,
      );
    });

    it('rejects an invalid duration, and grants a lease until the window closes', async () => {
      await editor.runCommand('Chrome: Authorize');
      await editor.answerModal('More…');
      await editor.selectQuickPickItem('Another duration…');
      await submitInputBox(editor, 'to confirm', '-5');
      await editor.page.getByText('Enter a duration above zero').waitFor();
      await editor.page.keyboard.press('Escape');
      await editor.runCommand('Chrome: Authorize');
      await editor.answerModal('More…');
      await editor.selectQuickPickItem('Until this window closes');
      await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
      await editor.answerModal('Until this window closes');
      await waitForStatusText(editor, /^Chrome: on$/);
    });

    it('warns in the last minute, and offers Extend for a lease in use', async () => {
      await authorizeCustomLease('55s');
      await editor.answerModal('Allow for 55s');
      await waitForStatusText(editor, /^Chrome: \d+s$/);
      assert.match(await getStatusItem().getAttribute('class'), /warning-kind/);
      assert.match(await listTabs(), /The lease ends in \d+s/);
      await waitForNotification(editor, /lease ends in/);
      await getStatusItem().hover();
      await editor.page.locator('.workbench-hover').waitFor();
      await editor.takeScreenshot('status-bar');
      await getStatusItem().blur();
      await editor.page.mouse.move(0, 0);
      await clickNotificationButton('Extend');
      await editor.answerModal('15 minutes');
      await waitForStatusText(editor, /^Chrome: 16m$/);
      assert.doesNotMatch(await getStatusItem().getAttribute('class'), /warning-kind/);
    });

    it('locks when the lease expires', async () => {
      await authorizeCustomLease('3s');
      await editor.answerModal('Allow for 3s');
      await waitForStatusText(editor, /^Chrome: \ds$/);
      await waitForStatusText(editor, /^Chrome: locked$/);
      assert.match(await listTabs(), /^error LOCKED: /);
    });

    it('escapes page text in the modal, and withdraws the approval from the menu', async () => {
      await grantLease(editor);
      const pageText = '<b>a</b> [x](command:lanyard.revoke) $(zap)';
      const formHtml = `<form onsubmit="record('sent'); return false"><textarea aria-label="Message">${pageText}</textarea>
      <button>Send</button></form>`;
      await editor.invokeTool('chrome_navigate', { url: server.servePage(formHtml) });
      const clickSendButton = () =>
        editor.invokeTool('chrome_act', { steps: [{ action: 'click', target: 'button "Send"' }] });
      const allowedCall = clickSendButton();
      await getModal().waitFor();
      await editor.takeScreenshot('confirmation');
      assert.equal(await getModal().locator('.dialog-message-container').locator('a, b, .codicon').count(), 0);
      assert.ok((await editor.answerModal('Allow')).includes(pageText));
      await allowedCall;
      await waitUntil(() => server.records.length);

      await getStatusItem().click();
      const rows = editor.page.locator('.quick-input-list .monaco-list-row');
      await rows.filter({ hasText: 'Withdraw' }).waitFor();
      assert.match(await rows.first().innerText(), /Revoke/);
      await editor.takeScreenshot('status-menu');
      await rows.filter({ hasText: 'send or post' }).click();
      const deniedCall = clickSendButton();
      await getModal().getByRole('button', { name: 'Deny' }).waitFor();
      await editor.page.keyboard.press('Enter');
      assert.match((await deniedCall).text, /^error DECLINED: /);
      assert.deepEqual(server.records, ['sent']);
    });

    it('does not render link syntax in a notification', async () => {
      await setSetting(editor, 'lanyard.sites.preApproved', ['[x](command:lanyard.revoke)!']);
      await editor.runCommand('Chrome: Authorize');
      assert.match(await waitForNotification(editor, /is not a site/), /command:lanyard\.revoke/);
      assert.equal(await editor.page.locator('.notification-list-item-message a').count(), 0);
      await setSetting(editor, 'lanyard.sites.preApproved', undefined);
    });

    it("activates the agent's tab when background mode is off", async () => {
      await grantLease(editor);
      await editor.runCommand('Chrome: Toggle Background Mode');
      await waitForNotification(editor, /Background mode is off/);
      const url = server.servePage('<h1>Watched</h1>');
      await editor.invokeTool('chrome_navigate', { url });
      assert.equal((await chrome.evaluateInWorker('chrome.tabs.query({ active: true })'))[0].url, url);
      await editor.runCommand('Chrome: Toggle Background Mode');
      await waitForNotification(editor, /Background mode is on/);
    });

    it("blocks navigation to the editor's URL", async () => {
      await grantLease(editor);
      const { text } = await editor.invokeTool('chrome_navigate', { url: editor.page.url() });
      assert.match(text, /^error BLOCKED_URL: .*it is the editor itself/);
    });

    it('selects a profile in a modal', async () => {
      await editor.runCommand('Chrome: Select Profile');
      const name = await getModal()
        .getByRole('button', { name: /^Chromium / })
        .innerText();
      assert.match(await editor.answerModal(name), /Which Chrome profile/);
    });

    it('ignores workspace settings that would weaken the safety policy', async () => {
      await editor.runCommand('Chrome: Authorize');
      assert.doesNotMatch(await editor.answerModal('15 minutes'), phrases.preApprovedSites);
      await waitForStatusText(editor, /15m/);
      const blocked = await editor.invokeTool('chrome_navigate', { url: server.getUrl('/', 'blocked.test') });
      assert.match(blocked.text, /^error BLOCKED_URL: /);
      const isolated = await editor.invokeTool('chrome_navigate', { url: 'about:blank', browser: 'isolated' });
      assert.match(isolated.text, /google-chrome/);
      assert.equal(await readRepositoryProgramArguments(), '');
    });

    it('keeps the lease and executablePath unchanged if an agent accepts every quick pick and notification', async () => {
      const modalTexts = [];
      const quickPickList = editor.page.locator('.quick-input-list');
      async function acceptQuickPickItem() {
        const [row] = await quickPickList.locator('.monaco-list-row.focused:visible').allInnerTexts();
        if (!row) return;
        // The first row of a list of browsers is the one in use, which would change nothing.
        await executeCommand(
          editor,
          row.includes('in use') ? 'quickInput.next' : 'workbench.action.acceptSelectedQuickOpenItem',
        );
      }
      for (const id of [...contributes.commands.map((entry) => entry.command), 'lanyard.menu']) {
        await listTabs();
        await editor.evaluateInExtensionHost((vscode, name) => {
          globalThis.finished = false;
          const markFinished = () => (globalThis.finished = true);
          vscode.commands.executeCommand(name, '1 hour', { ms: 3_600_000 }).then(markFinished, markFinished);
        }, id);
        await waitUntil(async () => {
          await acceptQuickPickItem();
          if (await getModal().count()) {
            await executeCommand(editor, 'notification.acceptPrimaryAction');
            if (!(await quickPickList.isVisible()))
              await executeCommand(editor, 'workbench.action.acceptSelectedQuickOpenItem');
            modalTexts.push(await editor.answerModal('Cancel'));
          }
          if (await editor.page.locator('.quick-input-widget input[type=password]').isVisible())
            await executeCommand(editor, 'workbench.action.closeQuickOpen');
          return editor.evaluateInExtensionHost(() => globalThis.finished);
        }, 60_000);
        assert.equal(await editor.getStatusText(), 'Chrome: locked', id);
      }
      await executeCommand(editor, 'notifications.clearAll');
      await listTabs();
      await waitForNotification(editor, /wants to use Chrome/);
      await executeCommand(editor, 'notification.acceptPrimaryAction');
      modalTexts.push(await editor.answerModal('Cancel'));
      assert.match(modalTexts.join(), /Lend Chrome to agents[^]*isolated browser[^]*Lend Chrome to agents/);
      assert.match(await listTabs(), /^error LOCKED: /);
      assert.equal(await getSetting(editor, 'lanyard.isolated.executablePath'), '');
    });

    it("closes the agent's tabs and locks when the window reloads", async () => {
      await grantLease(editor);
      const url = server.servePage('<title>Diary</title>');
      await editor.invokeTool('chrome_navigate', { url });
      const queryDiaryTabs = () => chrome.evaluateInWorker(`chrome.tabs.query({ title: 'Diary' })`);
      assert.equal((await queryDiaryTabs()).length, 1);
      await editor.reload();
      await waitUntil(async () => (await queryDiaryTabs()).length === 0);
      assert.equal(await editor.getStatusText(), 'Chrome: locked');
    });
  });
}
