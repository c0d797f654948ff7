import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { serveWorkbench } from '../fixtures/apps/code-server-workbench.js';
import { describeInEditor } from '../support/editor/editor-fixture.js';
import { startBrowserFixture } from '../support/browser-fixture.js';
import { createTempDirectory } from '../support/temp-directory.js';
import { findRef } from '../support/results/result-parsers.js';

const timeoutMs = 90_000;
const createWaitStep = (target, gone = false) => ({ action: 'wait', target, gone, timeoutMs });
const createPressStep = (key) => ({ action: 'press', key });
const createTypeStep = (text) => ({ action: 'type', text });

describeInEditor('the VS Code workbench as a page', () => {
  let workbench, fixture;
  before(async () => {
    workbench = await serveWorkbench();
    fixture = await startBrowserFixture();
  });
  after(async () => {
    await workbench?.close();
    await fixture?.close();
  });

  async function runStepsOrFail(...steps) {
    const { text, error } = await fixture.callTool('chrome_act', { steps });
    assert.equal(error, undefined, text);
  }

  it('creates, edits and saves a file in a background tab', async () => {
    const directory = createTempDirectory('project');
    const readSavedFile = () => readFile(join(directory, 'notes.txt'), 'utf8');
    const saveFile = () =>
      runStepsOrFail(createWaitStep('.tab.dirty'), createPressStep('Control+S'), createWaitStep('.tab.dirty', true));

    await fixture.navigateTo(`${workbench.url}?folder=${encodeURIComponent(directory)}`);
    await runStepsOrFail(createWaitStep('tree "Files Explorer"'));
    const findResult = await fixture.callToolForText('chrome_find', { query: 'Files Explorer' });
    await runStepsOrFail(
      { action: 'hover', target: findRef(findResult, 'tree "Files Explorer"') },
      // By name, because the workbench rebuilds its toolbars while extensions load.
      { action: 'click', target: 'button "New File..."' },
      createWaitStep('.explorer-item input'),
      { action: 'fill', target: '.explorer-item input', text: 'notes.txt' },
      createPressStep('Enter'),
      createWaitStep('.editor-instance .monaco-editor.focused'),
    );
    assert.equal(await readSavedFile(), '');

    await runStepsOrFail(createTypeStep('First line\n\nGrüße, 世界'));
    await saveFile();
    assert.equal(await readSavedFile(), 'First line\n\nGrüße, 世界');

    await runStepsOrFail(createPressStep('Control+Home'), createPressStep('Shift+End'), createTypeStep('Edited line'));
    await saveFile();
    assert.equal(await readSavedFile(), 'Edited line\n\nGrüße, 世界');

    const tabs = (await fixture.listChromeTabs()).filter((tab) => tab.url.startsWith(workbench.url));
    assert.deepEqual(
      tabs.map(({ active }) => active),
      [false],
    );
  });
});
