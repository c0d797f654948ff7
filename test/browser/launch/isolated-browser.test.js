import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { buildBundlesOnce } from '../../support/build-bundles.js';
import { assertSuccess } from '../../support/results/result-parsers.js';

describe('the isolated browser', function () {
  this.timeout(120_000);
  let server;
  let engine;
  const listBrowserProcesses = (home) =>
    execFileSync('ps', ['-eww', '-o', 'args'])
      .toString()
      .split('\n')
      .filter((line) => line.includes(`--user-data-dir=${home}`));
  const listProfileDirectories = () =>
    existsSync(engine.lanyard.windowDirectory)
      ? readdirSync(engine.lanyard.windowDirectory).filter((name) => name.startsWith('isolated'))
      : [];

  before(async () => {
    [server, engine] = await Promise.all([startFixtureServer(), startEngine()]);
    await engine.grantLease();
  });
  after(() => Promise.all([engine.close(), server.close()]));

  it('runs tools before the companion is set up, and identifies itself in the result', async () => {
    assert.match(
      await engine.navigateTo(server.servePage('<button onclick="this.textContent++">0</button>')),
      /isolated browser, signed in to nothing[^]*button "0"/,
    );
    assert.match(await engine.runSteps({ action: 'click', target: 'button' }), /button "1"/);
    assert.equal((await engine.callTool('chrome_screenshot', {})).images.length, 1);
    assert.match(await engine.callToolForText('chrome_tab', { action: 'list' }), /Chrome: Set Up/);
    assert.match(
      await engine.createAgentClient('new').callToolForText('chrome_tab', { action: 'claim' }),
      /^error NOT_CONNECTED.*Chrome: Set Up/,
    );
  });

  it('gives each agent its own profile', async () => {
    const url = server.servePage(
      `<script>document.write('Cookie: ' + (document.cookie || 'none')); document.cookie = 'visited=true'</script>`,
    );
    await engine.navigateTo(url);
    assert.match(await engine.navigateTo('reload'), /visited/);
    assert.match(await engine.createAgentClient('other').navigateTo(url), /none/);
    assert.equal(listProfileDirectories().length, 2);
  });

  it('denies permissions and downloads, and opens a popup in the same page', async () => {
    const popupUrl = server.servePage('<p>Popup</p>');
    const fileUrl = server.addRoute('/file', { body: 'x', headers: { 'content-disposition': 'attachment' } });
    const url =
      server.servePage(`<button onclick="navigator.geolocation.getCurrentPosition(() => {}, ({ code }) => (this.textContent = 'Error ' + code))">Locate</button>
      <a href="${fileUrl}">File</a><a href="${popupUrl}" target=_blank>Link</a><button onclick="window.open('${popupUrl}')">Script</button>`);
    const [tabId] = /^t\d+/.exec(await engine.navigateTo(url));
    assertSuccess(await engine.runSteps({ action: 'click', target: 'Locate' }, { action: 'wait', text: 'Error 1' }));
    assert.match(await engine.runSteps({ action: 'click', target: 'File' }), /download was denied/);
    for (const target of ['Link', 'Script']) {
      assert.match(
        await engine.runSteps({ action: 'navigate', url }, { action: 'click', target }),
        new RegExp(`^${tabId} ${popupUrl}[^]*Popup`),
      );
    }
  });

  it('closes the least recently used page above the limit of eight, and notifies its agent', async () => {
    for (let count = 0; count < 7; count++) await engine.navigateTo(server.servePage('<p>Page'), { newTab: true });
    assert.equal(engine.listAssignedTabs().length, 8);
    assert.match(
      await engine.createAgentClient('other').callToolForText('chrome_snapshot', {}),
      /was closed: a window has at most 8/,
    );
  });

  it('leaves no process or profile after Revoke', async () => {
    assert.ok(listBrowserProcesses(engine.home).length);
    engine.revokeLease();
    await waitUntil(() => !listBrowserProcesses(engine.home).length && !listProfileDirectories().length);
  });

  it('leaves no process after its window crashes, and no profile once the next one starts', async () => {
    const home = createTempDirectory('home');
    const script = `import { startEngine } from ${JSON.stringify(new URL('../../support/engine.js', import.meta.url))};
      const engine = await startEngine(${JSON.stringify({ home, workspaceDirectory: engine.workspaceDirectory, distDirectory: buildBundlesOnce() })});
      await engine.grantLease();
      console.log(await engine.navigateTo(${JSON.stringify(server.servePage('<p>Page'))}));`;
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const [childOutput] = await once(child.stdout, 'data').finally(() => child.kill('SIGKILL'));
    assert.match(String(childOutput), /Page/);
    await waitUntil(() => !listBrowserProcesses(home).length);
    await (await startEngine({ home })).close();
    assert.deepEqual(readdirSync(join(home, 'windows')), []);
  });

  it('names isolated.executablePath if that file does not exist', async () => {
    engine.settings['isolated.executablePath'] = join(engine.workspaceDirectory, 'missing');
    await engine.grantLease();
    assert.match(
      await engine.navigateTo(server.servePage('<p>Page')),
      /^error NOT_CONNECTED.*isolated\.executablePath/,
    );
  });
});
