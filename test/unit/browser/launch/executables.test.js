import assert from 'node:assert/strict';
import { join, relative } from 'node:path';
import { findAllBrowsers, findIsolatedBrowserCandidates } from '../../../../src/browser/launch/executables.ts';
import { createFakeProgram } from '../../../support/editor/user-actions.js';
import { createTempDirectory } from '../../../support/temp-directory.js';

describe('browser discovery', () => {
  async function createMachine(platform, programPaths) {
    const root = createTempDirectory('machine');
    for (const programPath of programPaths) await createFakeProgram(join(root, programPath));
    const env = {
      PATH: `${root}/usr/bin:${root}/snap/bin`,
      PROGRAMFILES: join(root, 'Programs'),
      LOCALAPPDATA: join(root, 'Local'),
    };
    return { platform, env, root, home: join(root, 'home') };
  }
  const getBrowserNames = (browsers) => browsers.map(({ name }) => name);

  it('searches the system and user Applications directories on macOS', async () => {
    const machine = await createMachine('darwin', [
      'Applications/Brave Browser.app/Contents/MacOS/Brave Browser',
      'home/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    ]);
    assert.deepEqual(getBrowserNames(await findAllBrowsers(machine)), ['Chrome', 'Brave']);
  });

  it("selects only Chrome for Testing as the isolated browser on macOS, never the user's browser", async () => {
    const machine = await createMachine('darwin', [
      'Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      'Applications/Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing',
    ]);
    assert.deepEqual(getBrowserNames(await findIsolatedBrowserCandidates(machine)), ['Chrome for Testing']);
  });

  it('searches PROGRAMFILES and LOCALAPPDATA on Windows', async () => {
    const machine = await createMachine('win32', [
      'Programs/Microsoft/Edge/Application/msedge.exe',
      'Local/Chromium/Application/chrome.exe',
    ]);
    const browsers = await findIsolatedBrowserCandidates(machine);
    assert.deepEqual(getBrowserNames(browsers), ['Chromium', 'Edge']);
    assert.equal(browsers[1].extensionsPage, 'edge://extensions');
  });

  it('reports the sandbox data directory of a Snap and a Flatpak, and selects neither as the isolated browser', async function () {
    if (process.platform === 'win32') this.skip();
    const machine = await createMachine('linux', [
      'usr/bin/chromium-browser',
      'snap/bin/chromium',
      'usr/bin/brave-browser',
      'var/lib/flatpak/exports/bin/com.google.Chrome',
    ]);
    const browsers = await findAllBrowsers(machine);
    assert.deepEqual(
      browsers.map(({ name, sandboxDataDirectory }) => [
        name,
        sandboxDataDirectory && relative(machine.home, sandboxDataDirectory),
      ]),
      [
        ['Chrome (Flatpak)', '.var/app/com.google.Chrome/data'],
        ['Chromium (Snap)', 'snap/chromium/common'],
        ['Brave', undefined],
      ],
    );
    assert.deepEqual(getBrowserNames(await findIsolatedBrowserCandidates(machine)), ['Brave']);
  });
});
