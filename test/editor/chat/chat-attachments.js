import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { PNG } from 'pngjs';
import { executeCommand } from '../../support/editor/user-actions.js';
import { waitUntil } from '../../support/wait-until.js';
import { phrases } from '../../support/results/phrases.js';

const token = 'Zk8rT2mQ9xLp4Vw7Nc3Hs6Yd1Bf5Gj0A';
const question = 'Why is this so wide?';
const shopHtml = `<title>Shop</title>
  <body style="margin: 0; height: 2000px; background: rgb(0, 160, 0)">
  <button id="buy" style="width: 400px; height: 200px; color: rgb(1, 2, 3)" data-note="${token}" onclick="record('clicked')">Checkout</button>
  <iframe style="position: absolute; left: 0; top: 300px; border: 0" srcdoc="<p id=inner>Framed offer</p>"></iframe>
  <script>document.cookie = 'session=${token}'; console.log('signed in with ${token}')</script>`;

export function describeChatAttachments(fixture) {
  describe('adding to the chat draft', () => {
    let editor, url;
    const getAttachmentChips = () => editor.page.locator('.interactive-input-part .chat-attached-context-attachment');
    const getChatInput = () => editor.page.locator('.interactive-input-part .monaco-editor .view-lines');
    const seenPaths = new Set();
    const screenshots = [];

    /** Waits for a new attachment whose name matches `namePattern`, and returns its path. */
    async function waitForAttachment(namePattern) {
      const file = await waitUntil(async () => {
        const labels = await getAttachmentChips().allInnerTexts();
        const files = await readdir(editor.home, { recursive: true });
        return files.find(
          (path) =>
            namePattern.test(basename(path)) &&
            !seenPaths.has(path) &&
            labels.some((label) => label.includes(basename(path))),
        );
      });
      seenPaths.add(file);
      return join(editor.home, file);
    }

    const readNewAttachment = async (namePattern) => readFile(await waitForAttachment(namePattern));

    /** On a remote host, an image is attached as a directory that contains only that file. */
    async function readNewScreenshot() {
      const directory = await waitForAttachment(/^screenshot-/);
      const files = await readdir(directory);
      assert.equal(files.length, 1);
      const png = PNG.sync.read(await readFile(join(directory, files[0])));
      screenshots.push(png);
      return png;
    }

    before(async () => {
      ({ editor } = fixture);
      await fixture.resetWindow();
      await fixture.connectChrome();
      await executeCommand(editor, 'workbench.action.chat.open');
      await executeCommand(editor, 'workbench.action.chat.newChat');
      await getChatInput().click();
      await editor.page.keyboard.type(question);
    });

    it('attaches nothing without a lease or an agent tab', async () => {
      await editor.runCommand('Chrome: Add Console to Chat');
      await waitUntil(async () => (await editor.getNotifications()).includes('Chrome is locked.'));
      await fixture.grantLease();
      await editor.runCommand('Chrome: Add Screenshot to Chat');
      await waitUntil(async () => /No agent has a tab/.test(await editor.getNotifications()));
      await fixture.executeCommand('notifications.clearAll');
      assert.equal(await getAttachmentChips().count(), 0);
    });

    it('attaches the redacted console log without marking its entries as read for the agent', async () => {
      url = fixture.server.servePage(shopHtml);
      await fixture.callToolForText('chrome_navigate', { url });
      await fixture.chrome.evaluateInPage(url, 'console.error("stock ran out")');
      await editor.runCommand('Chrome: Add Console to Chat');
      assert.match(String(await readNewAttachment(/^console/)), /signed in with \[redacted\][^]*stock ran out/);
      assert.match(await fixture.callToolForText('chrome_snapshot'), /stock ran out/);
    });

    it('attaches the markup, selector, styles and screenshot of a picked element, without dispatching the click', async () => {
      await editor.runCommand('Chrome: Add Element to Chat');
      await fixture.openDashboard();
      await fixture.waitForLiveViewColor([0, 160, 0]);
      const pickerOverlay = fixture.webview.locator('.picker');
      await pickerOverlay.hover({ position: { x: 30, y: 30 } });
      await fixture.webview.getByText(/#buy.*400 × 200/).waitFor();
      await editor.takeScreenshot('dashboard-picker');
      await pickerOverlay.click({ position: { x: 30, y: 30 } });
      const text = String(await readNewAttachment(/^element/));
      for (const pattern of [/#buy/, /<button[^>]*data-note="\[redacted\]"[^>]*>Checkout/, /color: rgb\(1, 2, 3\)/])
        assert.match(text, pattern);
      const { width, height } = await readNewScreenshot();
      assert.ok(width >= 400 && width < 440 && height >= 200 && height < 240, `${width}x${height}`);
      assert.deepEqual(fixture.server.records, []);
    });

    it('picks an element in a frame by typed name, and shows an error if no element matches', async () => {
      await fixture.getButton('Add Element to Chat').press('Enter');
      await fixture.webview.locator('#target:focus').waitFor();
      await editor.page.keyboard.type('#absent\n');
      assert.match(await fixture.webview.getByRole('alert').innerText(), /#absent/);
      await fixture.webview.locator('#target').fill('Framed offer');
      await editor.page.keyboard.press('Enter');
      assert.match(String(await readNewAttachment(/^element/)), /<p id="inner">Framed offer/);
      await readNewScreenshot();
      await fixture.getButton('Add Element to Chat').click();
      await fixture.getButton('Cancel').click();
      await fixture.webview.locator('.picker').waitFor({ state: 'detached' });
      await fixture.getButton('Add Element to Chat').click();
      await fixture.webview.locator('#target').press('Escape');
      await fixture.webview.locator('.picker').waitFor({ state: 'detached' });
    });

    it('adds a screenshot of the viewport, the page or an element', async () => {
      const addScreenshot = async (choice) => {
        await fixture.getButton('Add Screenshot to Chat').click();
        await editor.selectQuickPickItem(choice);
      };
      await addScreenshot('Viewport');
      assert.equal((await readNewScreenshot()).height, await fixture.chrome.evaluateInPage(url, 'innerHeight'));
      await addScreenshot('Whole Page');
      assert.equal((await readNewScreenshot()).height, 2000);
      await addScreenshot('Element…');
      await fixture.webview.locator('.picker').click({ position: { x: 30, y: 30 } });
      assert.ok((await readNewScreenshot()).height < 240);
    });

    it('adds the console from the toolbar, and a screenshot from the gallery', async () => {
      await fixture.getButton('Add Console to Chat').click();
      await readNewAttachment(/^console/);
      await fixture.callToolForText('chrome_screenshot');
      await fixture.webview.getByRole('tab', { name: 'Screenshots' }).click();
      await fixture.webview.locator('.gallery button').first().click();
      await fixture.getButton('Add to Chat').click();
      await readNewScreenshot();
      await fixture.getButton('Close').click();
    });

    it('preserves the draft text and sends no request', async () => {
      await editor.takeScreenshot('dashboard-chat');
      assert.equal((await getChatInput().innerText()).replaceAll('\u00a0', ' '), question);
      assert.equal(await editor.page.locator('.interactive-request').count(), 0);
    });

    it('passes the attached text and images to the model when the user sends the draft', async () => {
      const { requests } = await editor.sendChatPrompt(question, () => 'Its width is 400px.', { sameChat: true });
      const formatAspectRatio = ({ width, height }) => (width / height).toFixed(1);
      const receivedImages = requests[0].images.map(({ base64 }) => PNG.sync.read(Buffer.from(base64, 'base64')));
      assert.deepEqual(receivedImages.map(formatAspectRatio).sort(), screenshots.map(formatAspectRatio).sort());
      assert.match(requests[0].text, /stock ran out/);
      assert.match(requests[0].text, /Selector: .*#buy/);
    });

    it('prompts for a tab if agents have several and the dashboard is closed', async () => {
      await executeCommand(editor, 'workbench.action.closeAllEditors');
      const otherUrl = fixture.server.servePage('<title>Stock</title><script>console.log("counted twice")</script>');
      await fixture.callToolForText('chrome_navigate', { url: otherUrl, newTab: true });
      await editor.runCommand('Chrome: Add Console to Chat');
      await editor.selectQuickPickItem('Stock');
      assert.match(String(await readNewAttachment(/^console/)), /counted twice/);
      await fixture.callToolForText('chrome_tab', { action: 'close' });
      await fixture.openDashboard();
    });

    it('prompts for the agent that receives a tab if there are several agents', async () => {
      const listTabsScript = ({ results }) =>
        results.length ? 'Done.' : { tool: 'chrome_tab', input: { action: 'list' } };
      await editor.sendChatPrompt('List my tabs', listTabsScript);
      await fixture.getButton('Release').click();
      await fixture.webview.getByRole('treeitem', { name: 'Shop' }).click();
      await fixture.getButton('Give to Agent').click();
      await editor.selectQuickPickItem('Chat');
      await fixture.getButton('Release').waitFor();
      assert.doesNotMatch(
        (await editor.sendChatPrompt('List my tabs', listTabsScript)).results[0].text,
        phrases.tabAssignedByUser,
      );
      const snapshot = await fixture.callToolForText('chrome_snapshot');
      assert.match(snapshot, phrases.tabAssignedByUser);
      assert.match(snapshot, /assigned you[^]*Checkout/);
    });

    it("keeps the draft's attachments when the lease ends, and sends them afterwards", async () => {
      await executeCommand(editor, 'workbench.action.chat.newChat');
      await fixture.callToolForText('chrome_navigate', { url: 'reload' });
      await fixture.webview.getByRole('tab', { name: 'Screenshots' }).click();
      await fixture.getButton('Add Console to Chat').click();
      await readNewAttachment(/^console/);
      await fixture.getButton('Add Screenshot to Chat').click();
      await editor.selectQuickPickItem('Viewport');
      await readNewScreenshot();
      await fixture.getButton('Revoke').click();
      await fixture.webview.getByText('stay here until the lease ends').waitFor();
      await editor.takeScreenshot('dashboard-chat-after-lease');
      const { requests } = await editor.sendChatPrompt(question, () => 'It is 400px wide.', { sameChat: true });
      assert.match(requests[0].text, /signed in with \[redacted\]/);
      assert.equal(requests[0].images.length, 1);
    });
  });
}
