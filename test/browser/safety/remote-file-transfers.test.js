import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createLocalWorkspace } from '../../support/local-workspace.js';
import { createTempDirectory } from '../../support/temp-directory.js';

const fileInputHtml = `<input type="file" aria-label="Attachment" onchange="this.files[0].arrayBuffer().then((bytes) => record([this.files[0].name, ...new Uint8Array(bytes)]))">`;
const createUploadStep = (path) => ({ action: 'upload', target: 'Attachment', paths: [path] });

describe('files of a remote workspace', () => {
  // The workspace's paths do not exist on Chrome's machine: they resolve under `remoteRootDirectory`.
  const remoteRootDirectory = createTempDirectory('remote');
  const localWorkspace = createLocalWorkspace();
  const projectDirectory = join(remoteRootDirectory, 'remote/project');
  const fixture = useBrowserFixture({
    workspace: {
      getWorkspaceFolders: () => ['/remote/project'],
      isLocal: () => false,
      stat: (path) => localWorkspace.stat(join(remoteRootDirectory, path)),
      readFile: (path) => localWorkspace.readFile(join(remoteRootDirectory, path)),
      writeFile: (path, bytes) => localWorkspace.writeFile(join(remoteRootDirectory, path), bytes),
    },
  });
  before(() => {
    mkdirSync(projectDirectory, { recursive: true });
    for (const name of ['data.bin', '.env', '../outside.txt'])
      writeFileSync(join(projectDirectory, name), Uint8Array.of(0, 255, 13));
  });

  it('are transferred as bytes, in uploads and saved screenshots', async () => {
    await fixture.openHtml(fileInputHtml);
    assert.match(await fixture.runSteps(createUploadStep('data.bin')), /^error DECLINED.*upload files/);
    fixture.user.answers.push('Allow');
    await fixture.runSteps(createUploadStep('data.bin'));
    assert.deepEqual(await waitUntil(() => fixture.server.records[0]), ['data.bin', 0, 255, 13]);
    assert.match(
      await fixture.callToolForText('chrome_screenshot', { path: 'out/page.png' }),
      /Saved as out\/page\.png/,
    );
    assert.equal(readFileSync(join(projectDirectory, 'out/page.png')).toString('latin1', 1, 4), 'PNG');
    assert.match(
      await fixture.callToolForText('chrome_screenshot', { path: '.vscode/page.png' }),
      /^error NOT_ALLOWED/,
    );
  });

  it('require confirmation by name if sensitive or outside the workspace, even after uploads are approved', async () => {
    await fixture.openHtml(fileInputHtml);
    fixture.user.answers.push('Allow');
    await fixture.runSteps(createUploadStep('data.bin'));
    for (const path of ['.env', '../outside.txt'])
      assert.match(await fixture.runSteps(createUploadStep(path)), /^error DECLINED/);
    assert.deepEqual(
      fixture.user.prompts.slice(1).map(({ message }) => message),
      ['Let the agent read .env?', 'Let the agent read /remote/outside.txt?'],
    );
    assert.equal(await fixture.evaluateInPage(`document.querySelector('input').files[0].name`), 'data.bin');
  });

  it('do not block a cancelled call while their prompt is open', async () => {
    await fixture.openHtml(fileInputHtml);
    const controller = new AbortController();
    const promptOpened = new Promise((resolve) => fixture.user.answers.push(() => new Promise(resolve)));
    const pendingCall = fixture.callTool('chrome_act', { steps: [createUploadStep('.env')] }, controller.signal);
    const answerPrompt = await promptOpened;
    controller.abort();
    assert.equal((await pendingCall).error, 'CANCELLED');
    answerPrompt('Allow');
  });
});
