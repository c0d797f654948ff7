import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';

/** Chrome's MIME type for these extensions does not depend on the operating system's MIME database. */
const extensions = `xlsx docx pptx xls doc ppt csv pdf json xml txt html js flac wav mp3 m4a ogg mp4 m4v mkv webm
  jpg jfif PNG webp avif svg epub apk mhtml unregistered`.split(/\s+/);

describe('MIME types of uploads', () => {
  const fixture = useBrowserFixture({ settings: { 'sites.preApproved': ['app.test'] } });
  const readFileTypes = (inputId) =>
    fixture.evaluateInPage(`[...${inputId}.files].map(({ name, type }) => [name, type])`);

  it('equal those that Chrome reports for the same files', async () => {
    const fileNames = [...extensions.map((extension) => `sample.${extension}`), 'json'];
    const files = fileNames.map((fileName) => join(fixture.workspaceDirectory, fileName));
    for (const file of files) writeFileSync(file, 'content');
    const url = fixture.server.servePage(
      '<input type="file" id="byAgent" multiple><input type="file" id="byChrome" multiple>',
    );
    await fixture.navigateTo(url);
    await fixture.chrome.withTarget(
      (target) => target.url === url,
      async (sendCommand) => {
        const { result } = await sendCommand('Runtime.evaluate', { expression: 'byChrome' });
        await sendCommand('DOM.setFileInputFiles', { files, objectId: result.objectId });
      },
    );
    await fixture.runSteps({ action: 'upload', target: '#byAgent', paths: fileNames });
    const expectedTypes = await readFileTypes('byChrome');
    assert.equal(expectedTypes.length, fileNames.length);
    assert.deepEqual(await readFileTypes('byAgent'), expectedTypes);
  });
});
