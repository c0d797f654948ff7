import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { findChromiumPath, offlineFlags } from '../support/chromium/start-chromium.js';
import { describeInEditor, startEditor } from '../support/editor/editor-fixture.js';
import { writeJson } from '../support/editor/code-server.js';
import { grantLease } from '../support/editor/user-actions.js';
import { startFixtureServer } from '../support/fixture-server.js';
import { waitUntil } from '../support/wait-until.js';
import { createTempDirectory } from '../support/temp-directory.js';

describeInEditor('workspace paths with spaces and accents', () => {
  const baseDirectory = join(createTempDirectory('paths'), 'Zoë and co');
  const [appDirectory, apiDirectory] = ['café app', 'données api'].map((name) => join(baseDirectory, name));
  let editor, server;

  async function saveScreenshot(path) {
    await grantLease(editor);
    const navigationResult = await editor.invokeTool('chrome_navigate', { url: server.servePage('<p>Crème brûlée') });
    assert.match(navigationResult.text, /Crème brûlée/);
    return (await editor.invokeTool('chrome_screenshot', { path })).text;
  }

  before(async () => {
    const settings = { 'lanyard.isolated.executablePath': findChromiumPath(), 'lanyard.isolated.args': offlineFlags };
    server = await startFixtureServer();
    editor = await startEditor({
      home: join(baseDirectory, '.lanyard'),
      workspaceDirectory: appDirectory,
      trust: false,
      settings,
    });
  });
  after(() => Promise.all([editor?.close(), server?.close()]));

  it('saves a screenshot in Restricted Mode', async () => {
    assert.equal(await editor.evaluateInExtensionHost((vscode) => vscode.workspace.isTrusted), false);
    assert.match(await saveScreenshot('à voir/un.png'), /Saved as/);
    assert.ok(existsSync(join(appDirectory, 'à voir/un.png')));
  });

  it('saves a screenshot in a multi-root workspace', async () => {
    const workspaceFile = join(baseDirectory, 'tous les deux.code-workspace');
    await mkdir(apiDirectory);
    await writeJson(workspaceFile, { folders: [{ path: appDirectory }, { path: apiDirectory }] });
    // code-server itself often shows a workspace file as empty the first time that it opens it.
    await waitUntil(async () => {
      await editor.openWorkspace({ workspace: workspaceFile });
      return editor.evaluateInExtensionHost((vscode) => vscode.workspace.workspaceFolders?.length === 2);
    }, 120_000);
    assert.match(await saveScreenshot('données api/deux.png'), /Saved as/);
    assert.ok(existsSync(join(apiDirectory, 'deux.png')));
  });

  it('navigates in an empty window, and returns an error for a screenshot path', async () => {
    await editor.openWorkspace({ ew: true });
    assert.match(await saveScreenshot('trois.png'), /^error .*No workspace folder is open/);
  });
});
