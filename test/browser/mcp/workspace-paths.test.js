import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startMcpClient } from '../../support/mcp-client.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createLocalWorkspace } from '../../support/local-workspace.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { assertSuccess } from '../../support/results/result-parsers.js';

describe('paths with spaces, non-ASCII characters and punctuation', () => {
  const baseDirectory = join(createTempDirectory('paths'), "Zoë's 文件 #1 (50% & co)");
  const [appDirectory, apiDirectory] = ['café app', 'données api'].map((name) => join(baseDirectory, name));
  const workspaceDirectories = [];
  const fixture = useBrowserFixture({
    home: join(baseDirectory, '.lanyard'),
    workspace: { ...createLocalWorkspace(), getWorkspaceFolders: () => workspaceDirectories },
    settings: { 'sites.preApproved': ['app.test'] },
  });
  const fileInputHtml = `<p>Crème brûlée</p><input type="file" onchange="files[0].text().then((text) => record([files[0].name, text]))">`;
  const createUploadStep = (path) => ({ action: 'upload', target: 'input', paths: [path] });
  const assertFileUploaded = async () =>
    assert.deepEqual(await waitUntil(() => fixture.server.records[0]), ['ré sumé.txt', 'Voilà']);

  before(() => {
    for (const directory of [appDirectory, apiDirectory]) mkdirSync(directory, { recursive: true });
    writeFileSync(join(apiDirectory, 'ré sumé.txt'), 'Voilà');
  });
  beforeEach(() => workspaceDirectories.splice(0, Infinity, appDirectory, apiDirectory));

  for (const browser of ['signed-in', 'isolated'])
    it(`work for an MCP client in the second of two workspace folders, in the ${browser} browser`, async () => {
      await fixture.lanyard.writeRegistryEntry();
      const client = await startMcpClient({ home: fixture.home, cwd: apiDirectory, name: browser });
      try {
        fixture.user.answers.push('Allow');
        assert.match(await client.navigateTo(fixture.server.servePage(fileInputHtml), { browser }), /Crème brûlée/);
        await client.runSteps(createUploadStep('ré sumé.txt'));
        await assertFileUploaded();
        await client.callToolForText('chrome_extract', { path: `données api/été ${browser}.md` });
        assert.match(readFileSync(join(apiDirectory, `été ${browser}.md`), 'utf8'), /Crème brûlée/);
        const path = `à voir/${browser}.png`;
        await client.callToolForText('chrome_screenshot', { path });
        assert.equal(readFileSync(join(appDirectory, path)).toString('latin1', 1, 4), 'PNG');
        assertSuccess(await client.callToolForText('chrome_screenshot', { compare: path }));
      } finally {
        await client.close();
      }
    });

  it('work for an MCP client without a workspace folder, which cannot save and uploads only with consent', async () => {
    workspaceDirectories.length = 0;
    await fixture.lanyard.writeRegistryEntry();
    const client = await startMcpClient({ home: fixture.home, cwd: baseDirectory });
    try {
      fixture.user.answers.push('Allow', 'Allow');
      assert.match(await client.navigateTo(fixture.server.servePage(fileInputHtml)), /Crème brûlée/);
      assert.match(
        await client.callToolForText('chrome_screenshot', { path: 'page.png' }),
        /^error .*No workspace folder is open/,
      );
      await client.runSteps(createUploadStep(join(apiDirectory, 'ré sumé.txt')));
      await assertFileUploaded();
      assert.match(fixture.user.prompts.at(-1).message, /read .*ré sumé\.txt/);
    } finally {
      await client.close();
    }
  });
});
