import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

describe('a companion without file access', () => {
  const fixture = useBrowserFixture();

  it('uploads files', async () => {
    const extensionConfiguration = {
      extensionId: await fixture.chrome.evaluateInWorker('chrome.runtime.id'),
      fileAccess: false,
    };
    await fixture.openUserTab('chrome://extensions');
    await fixture.chrome.evaluateInPage(
      'chrome://extensions',
      `chrome.developerPrivate.updateExtensionConfiguration(${JSON.stringify(extensionConfiguration)})`,
    );
    await waitUntil(() => fixture.getProfile()?.companionInfo.fileAccess === false, 45_000);

    await writeFile(join(fixture.workspaceDirectory, 'note.txt'), 'Hello');
    await fixture.openHtml('<input type=file id=it>');
    fixture.user.answers.push('Allow');
    await fixture.runSteps({ action: 'upload', target: '#it', paths: ['note.txt'] });
    assert.deepEqual(await fixture.evaluateInPage('[it.files[0].name, it.files[0].size]'), ['note.txt', 5]);
  });
});
