import assert from 'node:assert/strict';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import puppeteer from 'puppeteer-core';
import { grantLease, executeCommand, waitForNotification } from '../../support/editor/user-actions.js';
import { startMcpClient } from '../../support/mcp-client.js';
import { failingCheckColor, reviews, servePullRequest } from '../../fixtures/apps/pull-request.js';
import { waitUntil } from '../../support/wait-until.js';

export function describeExternalAgents(fixture) {
  describe('external agents', () => {
    let editor, chrome, server, site, firstAgent, secondAgent;
    const queryChromeTabs = () => chrome.evaluateInWorker('chrome.tabs.query({})');
    const readClipboard = () => editor.evaluateInExtensionHost((vscode) => vscode.env.clipboard.readText());
    const listTabs = (agent) => agent.callToolForText('chrome_tab', { action: 'list' });

    async function connectApprovedClient(name) {
      const agent = await startMcpClient({ home: editor.home, cwd: editor.workspaceDirectory, name });
      const pendingResult = listTabs(agent);
      await editor.page.locator('.monaco-dialog-box').waitFor();
      await editor.takeScreenshot('approve-agent');
      const modalText = await editor.answerModal('Allow');
      assert.ok(modalText.includes(name) && modalText.includes(editor.workspaceDirectory), modalText);
      return { ...agent, firstResultText: await pendingResult };
    }

    before(async () => {
      await fixture.resetWindow();
      await fixture.connectChrome();
      ({ editor, server, chrome } = fixture);
      site = servePullRequest(server);
      await chrome.evaluateInWorker(`chrome.tabs.create({ url: '${site.signInUrl}' })`);
      await waitUntil(async () => (await queryChromeTabs()).some(({ title }) => /Pull Request/.test(title)));
      firstAgent = await connectApprovedClient('First Agent');
      secondAgent = await connectApprovedClient('Second Agent');
      await grantLease(editor);
    });
    after(() => Promise.all([firstAgent, secondAgent].map(async (agent) => agent?.close())));

    it('lets an MCP client read the pull request and screenshot the failing CI, once authorized', async () => {
      assert.match(firstAgent.firstResultText, /^error LOCKED/);
      const [, tab] = /\b(t\d+)\b.*Pull Request/.exec(await listTabs(firstAgent));
      const claimText = await firstAgent.callToolForText('chrome_tab', { action: 'claim', tab });
      for (const { text } of reviews) assert.ok(claimText.includes(text), claimText);
      const { content } = await firstAgent.callTool('chrome_screenshot', { target: '#checks' });
      const { data, width } = PNG.sync.read(Buffer.from(content[1].data, 'base64'));
      const pixelOffset = (4 * width + width - 8) * 4;
      assert.deepEqual([...data.subarray(pixelOffset, pixelOffset + 3)], failingCheckColor);
      await firstAgent.callToolForText('chrome_tab', { action: 'release', tab });
    });

    it('isolates the tabs of two MCP clients and a chat that run concurrently', async () => {
      const chat = { callToolForText: async (tool, input) => (await editor.invokeTool(tool, input)).text };
      const pageHtml = '<input aria-label="Name" oninput="record([location.pathname, value])">';
      const tabIds = await Promise.all(
        Object.entries({ first: firstAgent, second: secondAgent, chat }).map(async ([name, { callToolForText }]) => {
          const navigationText = await callToolForText('chrome_navigate', {
            url: server.servePage(pageHtml, { path: `/${name}` }),
          });
          await callToolForText('chrome_act', { steps: [{ action: 'fill', target: 'Name', text: name }] });
          return /\bt\d+\b/.exec(navigationText)[0];
        }),
      );
      await waitUntil(() => server.records.length === 3);
      assert.deepEqual(Object.fromEntries(server.records), { '/first': 'first', '/second': 'second', '/chat': 'chat' });
      assert.match(
        await chat.callToolForText('chrome_snapshot', { tab: tabIds[0] }),
        /^error TAB_BUSY: t\d+ is held by First Agent/,
      );
      for (const tab of tabIds.slice(1))
        assert.match(await firstAgent.callToolForText('chrome_snapshot', { tab }), /^error TAB_BUSY/);
    });

    it('shows each client by name in the dashboard, and contributes no MCP server to VS Code', async () => {
      const webview = await fixture.openDashboard();
      for (const name of ['First Agent', 'Second Agent'])
        await webview.locator('.agent', { hasText: name }).first().waitFor();
      await executeCommand(editor, 'workbench.action.closeAllEditors');
      const { contributes } = await editor.evaluateInExtensionHost(
        (vscode) => vscode.extensions.getExtension('lanyard.lanyard').packageJSON,
      );
      assert.deepEqual(
        Object.keys(contributes).filter((key) => /mcp/i.test(key)),
        [],
      );
    });

    it('copies the command that connects an agent', async () => {
      await executeCommand(editor, 'notifications.clearAll');
      await editor.runCommand('Chrome: Connect an Agent');
      await editor.page.getByText('First Agent, Second Agent').waitFor();
      await editor.takeScreenshot('connect-agent');
      await editor.selectQuickPickItem('Claude Code');
      await waitForNotification(editor, /^Copied/);
      assert.equal(await readClipboard(), `claude mcp add --scope user lanyard -- node ${join(editor.home, 'mcp.js')}`);
    });

    it('copies a CDP endpoint that exposes only the shared tab, until Revoke', async () => {
      await editor.runCommand('Chrome: Copy CDP Endpoint');
      assert.match(await editor.answerModal('Share Tabs…'), /not redacted/);
      await editor.selectQuickPickItem('Retry failed uploads · Pull Request #42');
      await editor.takeScreenshot('share-tabs');
      await editor.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
      await editor.page.locator('.monaco-dialog-box').waitFor();
      await editor.takeScreenshot('cdp-endpoint');
      assert.ok((await editor.answerModal('Copy Endpoint')).includes(site.url));
      await waitForNotification(editor, /^Copied the CDP endpoint/);

      const browser = await puppeteer.connect({ browserWSEndpoint: await readClipboard() });
      const titles = await Promise.all((await browser.pages()).map((page) => page.title()));
      assert.deepEqual(titles, ['Retry failed uploads · Pull Request #42']);
      await editor.runCommand('Chrome: Revoke');
      await waitUntil(() => !browser.connected);
    });

    it('reconnects an approved client after a reload without a prompt, and returns LOCKED', async () => {
      await editor.reload();
      assert.match(await listTabs(firstAgent), /^error LOCKED/);
    });
  });
}
