import assert from 'node:assert/strict';
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { installCompanion } from '../../../src/bridge/companion-installer.ts';
import { writeWindowEntry } from '../../../src/bridge/window-registry.ts';
import { protocolVersion } from '../../../src/protocol/rpc/handshake.ts';
import { startChromium } from '../../support/chromium/start-chromium.js';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { buildBundlesOnce } from '../../support/build-bundles.js';
import { assertSuccess } from '../../support/results/result-parsers.js';

/** Returns a copy of the bundles whose companion has the version `version` and the protocol version `protocol`. */
function createVersionedDist(version, protocol = protocolVersion) {
  const dist = createTempDirectory('dist');
  cpSync(buildBundlesOnce(), dist, { recursive: true });
  const editCompanionFile = (name, transform) =>
    writeFileSync(join(dist, 'companion', name), transform(readFileSync(join(dist, 'companion', name), 'utf8')));
  const { hash } = JSON.parse(readFileSync(join(dist, 'companion/build.json'), 'utf8'));
  editCompanionFile('build.json', () => JSON.stringify({ version, hash: version }));
  editCompanionFile('worker.js', (text) => {
    const protocolPattern = new RegExp(`protocol:${protocolVersion}\\b`);
    assert.match(text, protocolPattern);
    return text.replace(hash, version).replace(protocolPattern, `protocol:${protocol}`);
  });
  editCompanionFile('manifest.json', (text) => JSON.stringify({ ...JSON.parse(text), version }));
  return dist;
}

describe('the home directory', function () {
  this.timeout(120_000);
  const cleanupCallbacks = [];
  let home;
  let server;
  const startTrackedEngine = async (options) => {
    const engine = await startEngine({ home, ...options });
    cleanupCallbacks.push(() => engine.close());
    return engine;
  };
  const startTrackedChromium = async () => {
    const chrome = await startChromium({ companion: join(home, 'extension') });
    cleanupCallbacks.push(() => chrome.close());
    return chrome;
  };
  const waitForProfile = (engine) => waitUntil(() => engine.getProfile(), 30_000);
  const getInstalledVersion = () => JSON.parse(readFileSync(join(home, 'extension/manifest.json'), 'utf8')).version;

  const serveCounterPage = () => server.servePage('<button onclick="this.textContent++">0</button>');
  const clickStep = { action: 'click', target: 'button' };

  before(async () => (server = await startFixtureServer()));
  after(() => server.close());
  beforeEach(() => (home = join(createTempDirectory('home'), 'Zoë and co', '.lanyard')));
  afterEach(() => Promise.all(cleanupCallbacks.splice(0).map((close) => close())));

  it('gives ten concurrently started windows one pairing secret, and has owner-only permissions', async () => {
    const engines = await Promise.all(
      Array.from({ length: 10 }, () => startTrackedEngine({ settings: { port: 17399 } })),
    );
    await startTrackedChromium();
    await Promise.all(engines.map(waitForProfile));
    for (const name of ['', ...readdirSync(home, { recursive: true })]) {
      const stat = statSync(join(home, name));
      assert.equal(stat.mode & 0o777, stat.isDirectory() ? 0o700 : 0o600, name);
    }
  });

  it('updates the companion once no lease is active, keeps its name and vault, serves both windows, and never downgrades it', async () => {
    const olderEngine = await startTrackedEngine();
    const chrome = await startTrackedChromium();
    const profile = await waitForProfile(olderEngine);
    const { id, companionInfo } = profile;
    const secret = await olderEngine.lanyard.home.readSecret();
    await chrome.evaluateInWorker(
      `chrome.storage.local.get('profile').then(({ profile }) => chrome.storage.local.set({ profile: { ...profile, name: 'Work' } }))`,
    );
    await olderEngine.grantLease();
    const login = { url: server.getUrl('/') };
    const pendingStoreResult = olderEngine.callToolForText('chrome_credentials', { action: 'store', ...login });
    await waitUntil(() => chrome.evaluateInPage('login.html', '!!document.forms[0]?.onsubmit'));
    await chrome.evaluateInPage(
      'login.html',
      `void setTimeout(() => { username.value = 'ana'; password.value = 'kept-secret'; document.forms[0].requestSubmit() })`,
    );
    assert.match(await pendingStoreResult, /^The user has stored/);

    const newerEngine = await startTrackedEngine({ distDirectory: createVersionedDist('0.10.0') });
    await waitForProfile(newerEngine);
    // The companion checks for an update every 5 s.
    await new Promise((resolve) => setTimeout(resolve, 6000));
    assert.equal(profile.companionInfo.epoch, companionInfo.epoch);
    olderEngine.revokeLease();
    await waitUntil(() => profile.companionInfo.version === '0.10.0' && olderEngine.getConnection(profile), 30_000);
    assert.deepEqual([profile.id, profile.name, await olderEngine.lanyard.home.readSecret()], [id, 'Work', secret]);

    for (const engine of [olderEngine, newerEngine]) {
      await engine.grantLease();
      await engine.navigateTo(serveCounterPage());
    }
    for (const engine of [olderEngine, newerEngine]) assert.match(await engine.runSteps(clickStep), /button "1"/);
    await newerEngine.navigateTo(
      server.servePage('<input autocomplete=username><input type=password oninput="record(value)">'),
    );
    newerEngine.user.answers.push('Allow');
    await newerEngine.callToolForText('chrome_credentials', { action: 'fill' });
    assert.equal(await waitUntil(() => server.records[0]), 'kept-secret');

    await waitForProfile(await startTrackedEngine({ distDirectory: createVersionedDist('0.9.0') }));
    assert.equal(getInstalledVersion(), '0.10.0');
  });

  it('reports which side to update on a protocol version mismatch, also to an agent that owns a tab', async () => {
    const engine = await startTrackedEngine();
    await startTrackedChromium();
    const profile = await waitForProfile(engine);
    await engine.grantLease();
    await engine.navigateTo(serveCounterPage());
    for (const [version, protocol, expectedErrorPattern] of [
      ['0.10.0', protocolVersion + 1, /^error NOT_CONNECTED.*newer than this window: update Lanyard/],
      ['0.11.0', protocolVersion - 1, /^error NOT_CONNECTED.*older than this window: it updates itself/],
    ]) {
      const previousMessage = engine.getVersionMismatchMessage();
      // Expires the lease: unlike revocation, expiry leaves the agent's tabs assigned.
      engine.expireLease();
      await installCompanion(engine.lanyard.home, createVersionedDist(version, protocol));
      await waitUntil(() => engine.getVersionMismatchMessage() !== previousMessage, 30_000);
      await engine.grantLease();
      const results = [engine.callToolForText('chrome_tab', { action: 'list' }), engine.runSteps(clickStep)];
      for (const result of await Promise.all(results)) assert.match(result, expectedErrorPattern);
    }
    assert.equal(engine.getConnection(profile), undefined);
  });

  it('keeps one connection if a crashed window had the same port and its process id was reused', async () => {
    const engine = await startTrackedEngine();
    const entry = { id: `${process.ppid}-00`, port: engine.lanyard.bridge.port, name: '', folders: [], focusedAt: 0 };
    await writeWindowEntry(engine.lanyard.home, entry);
    await engine.lanyard.start();
    let connectionCount = 0;
    const { profiles } = engine.lanyard;
    const acceptConnection = profiles.acceptConnection.bind(profiles);
    profiles.acceptConnection = (client) => {
      connectionCount++;
      acceptConnection(client);
    };
    await startTrackedChromium();
    await waitForProfile(engine);
    await engine.grantLease();
    await engine.navigateTo(serveCounterPage());
    assert.match(await engine.runSteps(clickStep), /button "1"/);
    assert.equal(connectionCount, 1);
  });

  it('repairs missing, truncated and corrupt files', async () => {
    await (await startEngine({ home })).close();
    rmSync(join(home, 'extension/page.js'));
    for (const name of [
      'extension/pairing.json',
      'extension/worker.js',
      'extension/ports.json',
      'copies.json',
      `windows/${process.pid}-00.json`,
    ])
      writeFileSync(join(home, name), '{"cut');
    const engine = await startTrackedEngine();
    await startTrackedChromium();
    await waitForProfile(engine);
    assert.equal(
      statSync(join(home, 'extension/page.js')).size,
      statSync(join(buildBundlesOnce(), 'companion/page.js')).size,
    );
  });

  it('repairs files that have the correct size but are zero-filled, as after a power failure', async () => {
    const engine = await startTrackedEngine();
    const files = ['mcp.js', 'extension/worker.js', 'extension/manifest.json'].map((name) => join(home, name));
    const originalContents = files.map((file) => readFileSync(file));
    for (const file of files) writeFileSync(file, Buffer.alloc(statSync(file).size));
    await engine.lanyard.start();
    for (const [index, file] of files.entries()) assert.ok(readFileSync(file).equals(originalContents[index]), file);
  });

  it('ignores invalid entries of copies.json', async () => {
    const engine = await startTrackedEngine();
    writeFileSync(join(home, 'copies.json'), '[null, 7, {}, "relative"]');
    assert.deepEqual(await engine.lanyard.home.listCompanionDirectories(), [join(home, 'extension')]);
  });

  it('is recreated if it was deleted while a window is running', async () => {
    const engine = await startTrackedEngine();
    await engine.grantLease();
    await startTrackedChromium();
    await waitForProfile(engine);
    await engine.navigateTo(serveCounterPage());
    const assertScreenshotSucceeds = async () => assertSuccess(await engine.callToolForText('chrome_screenshot', {}));
    await assertScreenshotSucceeds();
    rmSync(home, { recursive: true });
    await engine.lanyard.start();
    await assertScreenshotSucceeds();
    assert.ok(existsSync(join(home, 'mcp.js')));
    await waitForProfile(await startTrackedEngine());
  });

  it('names a file that occupies the path of a directory, and starts after it is removed', async () => {
    const engine = await startTrackedEngine();
    rmSync(join(home, 'extension'), { recursive: true });
    writeFileSync(join(home, 'extension'), '');
    await assert.rejects(engine.lanyard.start(), ({ message }) => message.includes(join(home, 'extension')));
    rmSync(join(home, 'extension'));
    await engine.lanyard.start();
    assert.ok(await engine.lanyard.home.readSecret());
  });
});
