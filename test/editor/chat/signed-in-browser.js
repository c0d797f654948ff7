import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { grantLease, executeCommand, waitForStatusText } from '../../support/editor/user-actions.js';
import { failingCheckColor, reviews, servePullRequest } from '../../fixtures/apps/pull-request.js';
import { waitUntil } from '../../support/wait-until.js';
import { serveMonaco } from '../../fixtures/widget-pages.js';

/** Returns a model script that makes `calls` in order. A call may be a function of the previous results. */
const createModelScript =
  (...calls) =>
  ({ results }) => {
    const nextCall = calls[results.length] ?? 'Done.';
    return typeof nextCall === 'function' ? nextCall(results) : nextCall;
  };

function computeColorFraction(color, png) {
  const { data, width, height } = PNG.sync.read(png);
  let pixelCount = 0;
  for (let offset = 0; offset < data.length; offset += 4)
    if (color.every((value, channel) => data[offset + channel] === value)) pixelCount++;
  return pixelCount / (width * height);
}

export function describeSignedInBrowser(fixture) {
  describe("Copilot in the user's signed-in Chrome", () => {
    let editor, chrome, server, site;
    const listTabsCall = { tool: 'chrome_tab', input: { action: 'list' } };
    const queryChromeTabs = () => chrome.evaluateInWorker('chrome.tabs.query({})');

    before(async () => {
      await fixture.resetWindow();
      await fixture.connectChrome();
      ({ editor, server, chrome } = fixture);
      site = servePullRequest(server);
      for (const url of [site.signInUrl, server.servePage('<title>Notes</title><textarea>Half a thought</textarea>')])
        await chrome.evaluateInWorker(`chrome.tabs.create({ url: '${url}' })`);
      await waitUntil(
        async () => (await queryChromeTabs()).filter(({ title }) => /Pull Request|Notes/.test(title)).length === 2,
      );
    });

    it('finds the pull request, summarizes the reviews and screenshots the failing CI, until Revoke', async () => {
      await chrome.evaluateInWorker(
        'globalThis.activated = []; chrome.tabs.onActivated.addListener(({ tabId }) => activated.push(tabId))',
      );
      await grantLease(editor);

      const { results, displayText, requests } = await editor.sendChatPrompt(
        'find my open pull request tab, summarize the reviews and screenshot the failing CI',
        createModelScript(
          listTabsCall,
          ([listResult]) => ({
            tool: 'chrome_tab',
            input: { action: 'claim', tab: /\b(t\d+)\b.*Pull Request/.exec(listResult.text)[1] },
          }),
          { tool: 'chrome_screenshot', input: { target: '#checks', path: 'failing-ci.png' } },
          ([, claimResult]) => `The reviews: ${claimResult.text.match(/The (retry loop|backoff)[^\n"]*/g).join(' ')}`,
        ),
      );
      await editor.takeScreenshot('chat');

      assert.ok(requests[0].tools.some(({ name }) => name === 'chrome_act'));
      assert.match(requests[0].text, /signed-in Chrome in few calls/, 'The model request must list the skill.');
      for (const { text } of reviews) assert.ok(displayText.includes(text), displayText);
      assert.ok(computeColorFraction(failingCheckColor, Buffer.from(results[2].images[0].base64, 'base64')) > 0.5);
      assert.ok(
        computeColorFraction(failingCheckColor, await readFile(join(editor.workspaceDirectory, 'failing-ci.png'))) >
          0.5,
      );
      assert.ok(!JSON.stringify(results).includes(site.sessionCookie));

      await editor.runCommand('Chrome: Revoke');
      await waitForStatusText(editor, /^Chrome: locked$/);
      const chatAfterRevoke = await editor.sendChatPrompt(
        'find my open pull request tab',
        createModelScript(listTabsCall),
      );
      assert.match(chatAfterRevoke.results[0].text, /^error LOCKED: /);
      const openTabs = await queryChromeTabs();
      assert.ok(openTabs.some(({ url }) => url === site.url));
      assert.equal(openTabs.find(({ active }) => active).title, 'Notes');
      assert.deepEqual(await chrome.evaluateInWorker('activated'), []);
    });

    it("reads a diagnostic that Monaco's TypeScript worker computed", async () => {
      const diagnostic = "Type 'string' is not assignable to type 'number'.";
      const url = await serveMonaco(server);
      await grantLease(editor);
      const steps = [
        { action: 'wait', text: 'Problems: 1', timeoutMs: 60_000 },
        { action: 'click', target: 'interface' },
        { action: 'press', key: 'F8' },
        { action: 'wait', text: '1 of 1 problem' },
      ];

      const { results, displayText } = await editor.sendChatPrompt(
        `Open ${url} and tell me which error the editor reports`,
        createModelScript(
          { tool: 'chrome_navigate', input: { url } },
          { tool: 'chrome_act', input: { steps } },
          { tool: 'chrome_screenshot', input: { path: 'monaco.png' } },
          ([, actResult]) => `The editor reports: ${/Error: (.*?) at \d+:\d+/.exec(actResult.text)?.[1]}`,
        ),
      );
      await editor.takeScreenshot('monaco');

      assert.match(results[1].text, /All 4 steps done/);
      assert.ok(displayText.includes(diagnostic), displayText);
      assert.ok((await queryChromeTabs()).some((tab) => tab.url === url));
      const workerRecords = server.records.splice(0);
      assert.deepEqual(workerRecords[0], { worker: 'typescript', messageText: diagnostic });
      await editor.runCommand('Chrome: Revoke');
      await waitForStatusText(editor, /^Chrome: locked$/);
    });

    it('creates a separate agent for each chat', async () => {
      await grantLease(editor);
      const snapshotCall = { tool: 'chrome_snapshot', input: {} };
      const navigateCall = { tool: 'chrome_navigate', input: { url: server.servePage('<h1>First chat</h1>') } };
      await editor.sendChatPrompt('Open it', createModelScript(navigateCall));
      const sameChat = await editor.sendChatPrompt('Look again', createModelScript(navigateCall, snapshotCall), {
        sameChat: true,
      });
      assert.match(sameChat.results.at(-1).text, /First chat/);
      const otherChat = await editor.sendChatPrompt('Look', createModelScript(snapshotCall));
      assert.match(otherChat.results[0].text, /^error NOT_FOUND: You have no current tab/);
    });

    it('shows markup in a progress message as text', async () => {
      const query = '[x](command:lanyard.revoke) **b** <i>c</i>';
      const { displayText } = await editor.sendChatPrompt(
        'Find it',
        createModelScript({ tool: 'chrome_find', input: { query } }),
      );
      assert.ok(displayText.replaceAll('\u00a0', ' ').includes(query), displayText);
      assert.equal(await editor.page.locator('.interactive-response a[data-href^="command:lanyard"]').count(), 0);
    });

    it('aborts a cancelled call and unlocks its tab', async () => {
      await executeCommand(editor, 'notifications.clearAll');
      await editor.invokeTool('chrome_navigate', { url: server.servePage('<button onclick="record(1)">Go</button>') });
      const steps = [
        { action: 'click', target: 'Go' },
        { action: 'wait', text: 'Never', timeoutMs: 120_000 },
      ];
      await editor.evaluateInExtensionHost(
        (vscode, input) => {
          globalThis.cancellation = new vscode.CancellationTokenSource();
          vscode.lm.invokeTool('chrome_act', { input }, globalThis.cancellation.token).then(undefined, () => {});
        },
        { steps },
      );
      await waitUntil(() => server.records.length);
      await editor.evaluateInExtensionHost(() => globalThis.cancellation.cancel());
      let snapshotResult;
      void editor.invokeTool('chrome_snapshot').then((result) => (snapshotResult = result));
      assert.match((await waitUntil(() => snapshotResult, 60_000)).text, /button/);
    });
  });
}
