import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { downloadChrome } from '../../../../src/browser/launch/chrome-for-testing.ts';
import { serveChromeForTesting } from '../../../support/chromium/chrome-for-testing.js';
import { startFixtureServer } from '../../../support/fixture-server.js';
import { createTempDirectory } from '../../../support/temp-directory.js';

describe('downloading Chrome for Testing', () => {
  let server, directory, controller;
  const downloadBrowser = (indexUrl, overrides) =>
    downloadChrome({
      outputDirectory: directory,
      versionIndexUrl: indexUrl,
      system: 'linux-x64',
      signal: controller.signal,
      onProgress() {},
      ...overrides,
    });
  before(async () => (server = await startFixtureServer()));
  beforeEach(() => ([directory, controller] = [createTempDirectory('browsers'), new AbortController()]));
  after(() => server.close());

  it('extracts files and symlinks, and does not download the same version twice', async () => {
    const indexUrl = serveChromeForTesting(server, { chrome: 'program', 'lib/a': 'data', current: { linkTo: 'lib' } });
    const executablePath = await downloadBrowser(indexUrl);
    assert.equal(executablePath, join(directory, '150.0.1.2/chrome-linux64/chrome'));
    assert.equal(await readFile(join(executablePath, '../current/a'), 'utf8'), 'data');
    assert.equal(await downloadBrowser(indexUrl), executablePath);
    assert.equal(server.requests.filter((request) => request.path.endsWith('.zip')).length, 1);
    assert.deepEqual(await readdir(directory), ['150.0.1.2']);
  });

  const serveArchive = (handler) => {
    const indexUrl = serveChromeForTesting(server, {});
    server.addRoute('/linux64.zip', handler);
    return indexUrl;
  };
  const failingDownloads = {
    'the archive holds no browser': () => downloadBrowser(serveChromeForTesting(server, { readme: 'text' })),
    'a link leads out': () =>
      downloadBrowser(serveChromeForTesting(server, { chrome: 'x', up: { linkTo: '../../..' } })),
    'list of versions could not be read': () =>
      downloadBrowser(serveChromeForTesting(server, { chrome: 'x' }, '../up')),
    'no build for sunos-x64': () => downloadBrowser(serveChromeForTesting(server, {}), { system: 'sunos-x64' }),
    'HTTP 503': () => downloadBrowser(serveArchive((_request, response) => response.writeHead(503).end())),
    'central directory record signature not found': () =>
      downloadBrowser(serveArchive({ body: '<h1>Sign in to this network</h1>' })),
    'other side closed': () =>
      downloadBrowser(serveArchive((request, response) => response.write('PK', () => request.socket.end()))),
    aborted: () =>
      downloadBrowser(
        serveArchive((_request, response) => response.write('PK')),
        { onProgress: () => controller.abort() },
      ),
  };
  for (const [reason, startDownload] of Object.entries(failingDownloads)) {
    it(`rejects with "${reason}", and leaves the output directory empty`, async () => {
      await assert.rejects(startDownload, { message: new RegExp(`^Chrome was not downloaded: .*${reason}`) });
      assert.deepEqual(await readdir(directory), []);
    });
  }
});
