import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { waitUntil } from '../../support/wait-until.js';
import { createDashboardPage } from './dashboard-page.js';

export function describeHistoryPanel(fixture) {
  describe('activity, screenshots and captures', () => {
    const { assertAccessible, getButton, openAgentTab, waitForText, resetDashboard, selectView } =
      createDashboardPage(fixture);
    let editor;
    before(() => ({ editor } = fixture));
    before(() => resetDashboard());

    const getActiveDocument = () =>
      editor.evaluateInExtensionHost(({ window }) => {
        const { document } = window.activeTextEditor ?? {};
        return document && { language: document.languageId, text: document.getText() };
      });

    it('shows each call with the exact text that the model received', async () => {
      await openAgentTab(`<title>Orders</title><h1>Orders</h1><button>&lt;b>Export&lt;/b></button>`);
      const text = await fixture.callToolForText('chrome_find', { query: 'Export' });
      await fixture.webview.getByRole('option', { name: 'chrome_find' }).click();
      const detailBlocks = fixture.webview.locator('.details pre');
      await waitUntil(async () => (await detailBlocks.last().textContent()) === text);
      assert.equal(await detailBlocks.first().textContent(), '{"query":"Export"}');
      assert.match(await fixture.webview.locator('.details .title').innerText(), /ok · .+ · [\d.]+ m?s · \d+ B/);
      await getButton('Close Details').click();
      await fixture.webview.locator('.details').waitFor({ state: 'detached' });
      await editor.invokeTool('chrome_find', { query: 'Export', tab: 'no such tab' });
      await fixture.webview.getByLabel('Filter calls').fill('error not_found export');
      await waitUntil(async () =>
        /^error NOT_FOUND[^|]*$/.test((await fixture.webview.getByRole('option').allTextContents()).join('|')),
      );
      await fixture.webview.getByLabel('Filter calls').fill('');
    });

    it('zooms, copies and saves a screenshot', async () => {
      await fixture.callToolForText('chrome_screenshot');
      await fixture.callToolForText('chrome_screenshot', { target: 'h1' });
      await selectView('Screenshots');
      await fixture.webview.locator('.gallery button').first().click();
      await getButton('Older').click();
      await getButton('Newer').click();
      await getButton('Older').click();
      const image = fixture.webview.getByRole('dialog').getByRole('img');
      const width = await waitUntil(() => image.evaluate(({ naturalWidth }) => naturalWidth > 1270 && naturalWidth));
      assert.ok((await image.boundingBox()).width < width);
      await assertAccessible();
      await editor.takeScreenshot('dashboard-screenshot');
      await getButton('Actual Size').click();
      await waitUntil(async () => (await image.boundingBox()).width === width);
      await image.click({ position: { x: 9, y: 9 } });
      await waitUntil(async () => (await image.boundingBox()).width < width);

      await getButton('Copy').click();
      await waitForText('Copied');
      assert.deepEqual(await editor.page.evaluate(async () => (await navigator.clipboard.read())[0].types), [
        'image/png',
      ]);
      await getButton('Save As…').click();
      const pathInput = editor.page.locator('.quick-input-widget input[type=text]');
      const filePath = await waitUntil(async () => /.*\.png$/.exec(await pathInput.inputValue())?.[0]);
      await pathInput.press('Enter');
      const savedBytes = await waitUntil(() =>
        readFile(filePath).then(
          (bytes) => bytes.length && bytes,
          () => false,
        ),
      );
      assert.equal(savedBytes.readUInt32BE(16), width);
      assert.equal(join(filePath, '..'), editor.workspaceDirectory);
      await getButton('Close').click();
    });

    it('opens a capture as a read-only document in its language', async () => {
      await openAgentTab('<h1>Quarterly figures</h1>');
      await fixture.callToolForText('chrome_snapshot', { format: 'json' });
      await selectView('Captures');
      await fixture.webview.getByRole('option', { name: '.json' }).click();
      const openedDocument = await waitUntil(getActiveDocument);
      assert.equal(openedDocument.language, 'json');
      assert.match(openedDocument.text, /Quarterly figures/);
      await editor.page.keyboard.type('x');
      await editor.page.getByText('Cannot edit in read-only editor').first().waitFor();
    });

    it('erases page text and screenshots when the lease ends', async () => {
      await getButton('Revoke').click();
      await waitForText('Chrome is locked');
      await fixture.webview.getByRole('option', { name: /\.json.*expired/ }).waitFor();
      const getDocumentTexts = () =>
        editor.evaluateInExtensionHost(({ workspace }) =>
          workspace.textDocuments.map((document) => document.getText()),
        );
      await waitUntil(async () => /Expired.*lease ended/.test(await getDocumentTexts()));
      await selectView('Activity');
      await fixture.webview.getByRole('option').last().click();
      await waitForText('erased when the lease ended');
      assert.doesNotMatch(await fixture.webview.locator('#root').innerHTML(), /app\.test|Quarterly|Orders|<canvas/);
      await selectView('Screenshots');
      await waitForText('stay here until the lease ends');
      assert.equal(await fixture.webview.locator('.gallery img').count(), 0);
      await editor.takeScreenshot('dashboard-erased');
      const listImages = async () =>
        (await readdir(join(editor.home, 'windows'), { recursive: true })).filter((path) => path.endsWith('.png'));
      await waitUntil(async () => !(await listImages()).length);
      // VS Code's service worker keeps a copy of each file that a webview loads by URI.
      const cachedUrls = await fixture.webview.evaluate(async () => {
        const stores = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
        return (await Promise.all(stores.map((store) => store.keys()))).flat().map(({ url }) => url);
      });
      assert.doesNotMatch(cachedUrls.join('\n'), /screenshots/);
    });
  });
}
