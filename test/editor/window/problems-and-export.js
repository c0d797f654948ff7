import assert from 'node:assert/strict';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serveBundledCart, serveCartWithVite } from '../../fixtures/apps/cart-app.js';
import { grantLease, executeCommand, setSetting, waitForNotification } from '../../support/editor/user-actions.js';
import { waitUntil } from '../../support/wait-until.js';

export function describeProblemsAndExport(fixture) {
  describe('diagnostics and test export', () => {
    let editor, server, vite;
    const callToolForText = async (name, input) => (await editor.invokeTool(name, input)).text;
    const clickCountButton = () => callToolForText('chrome_act', { steps: [{ action: 'click', target: 'Count' }] });
    const listProblems = () =>
      editor.evaluateInExtensionHost((vscode) =>
        vscode.languages
          .getDiagnostics()
          .flatMap(([uri, diagnostics]) =>
            diagnostics
              .filter(({ source }) => source?.startsWith('Chrome'))
              .map(
                ({ range, message }) => `${vscode.workspace.asRelativePath(uri)}:${range.start.line + 1} ${message}`,
              ),
          ),
      );

    before(async () => {
      ({ editor, server } = fixture);
      await fixture.resetWindow();
      // By default, code-server saves an edit after 1 s, which can be before a test reverts it.
      await setSetting(editor, 'files.autoSave', 'off');
      [vite] = await Promise.all([serveCartWithVite(editor.workspaceDirectory), fixture.connectChrome()]);
      await grantLease(editor);
    });
    after(() => vite?.close());

    for (const { name, getUrl, sourceLocation } of [
      {
        name: 'a minified bundle',
        getUrl: () => serveBundledCart(server, editor.workspaceDirectory),
        sourceLocation: 'src/cart.ts:8',
      },
      { name: "Vite's server", getUrl: () => vite.url, sourceLocation: 'web/src/shop.ts:8' },
    ]) {
      it(`reports an error from ${name} at its source line until the page reloads`, async () => {
        await callToolForText('chrome_navigate', { url: await getUrl() });
        await clickCountButton();
        await waitUntil(async () => (await listProblems()).length, 30_000);
        assert.ok((await clickCountButton()).includes(`at ${sourceLocation}`));
        assert.deepEqual(await listProblems(), [`${sourceLocation} Uncaught Error: The cart is empty`]);
        await callToolForText('chrome_navigate', { url: 'reload' });
        await waitUntil(async () => !(await listProblems()).length);
      });
    }

    it('removes a problem while its file differs from the code that threw', async () => {
      await callToolForText('chrome_navigate', { url: vite.url });
      await clickCountButton();
      const waitForProblemCount = (expectedCount) =>
        waitUntil(async () => (await listProblems()).length === expectedCount, 30_000);
      await waitForProblemCount(1);
      const path = join(editor.workspaceDirectory, 'web/src/shop.ts');
      const source = await readFile(path, 'utf8');

      await writeFile(path, `\n${source}`);
      await waitForProblemCount(0);
      await writeFile(path, source);
      await waitForProblemCount(1);

      await editor.evaluateInExtensionHost(async ({ window, Position, Uri }, filePath) => {
        const textEditor = await window.showTextDocument(Uri.file(filePath));
        await textEditor.edit((edit) => edit.insert(new Position(0, 0), '\n'));
      }, path);
      await waitForProblemCount(0);
      await editor.evaluateInExtensionHost(({ commands }) =>
        commands.executeCommand('workbench.action.revertAndCloseActiveEditor'),
      );
      await waitForProblemCount(1);
    });

    it('opens the steps as an unsaved test, and clears the steps and problems when the lease ends', async () => {
      await clickCountButton();
      await waitUntil(async () => (await listProblems()).length, 30_000);
      await executeCommand(editor, 'lanyard.exportTest');
      const { untitled, text } = await editor.evaluateInExtensionHost((vscode) => {
        const { document } = vscode.window.activeTextEditor;
        return { untitled: document.isUntitled, text: document.getText() };
      });
      assert.ok(untitled);
      assert.match(text, /await page\.getByRole\('button', \{ name: 'Count', exact: true \}\)\.click\(\);/);
      await executeCommand(editor, 'lanyard.revoke');
      await waitUntil(async () => !(await listProblems()).length);
      await executeCommand(editor, 'lanyard.exportTest');
      await waitForNotification(editor, /nothing to export/);
    });
  });
}
