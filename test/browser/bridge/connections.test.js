import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { protocolVersion } from '../../../src/protocol/rpc/handshake.ts';
import { startChromium } from '../../support/chromium/start-chromium.js';
import { startBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';
import { buildBundlesOnce } from '../../support/build-bundles.js';

describe('connections, windows and profiles', function () {
  this.timeout(180_000);
  let fixture;
  let url;
  const cleanupCallbacks = [];
  const waitForProfileCount = (engine, count = 1) => waitUntil(() => engine.listProfiles().length === count, 45_000);
  const listTabGroups = () => fixture.chrome.evaluateInWorker('chrome.tabGroups.query({})');

  async function startAdditionalEngine(options) {
    const engine = await startEngine({ home: fixture.home, ...options });
    cleanupCallbacks.push(() => engine.close());
    await waitForProfileCount(engine);
    await engine.grantLease();
    return engine;
  }

  /** Runs `injectFault`, and waits until the first profile's connection is closed or replaced. */
  async function injectFaultAndWaitForDisconnect(injectFault) {
    const profile = fixture.getProfile();
    const connection = fixture.getConnection(profile);
    await injectFault();
    await waitUntil(() => fixture.getConnection(profile) !== connection);
  }

  before(async () => {
    fixture = await startBrowserFixture();
    url = fixture.server.servePage('<title>Counter</title><button onclick="this.textContent++">0</button>');
    await fixture.navigateTo(url);
  });
  afterEach(() => Promise.all(cleanupCallbacks.splice(0).map((close) => close())));
  after(() => fixture.close());

  it('continues in the same tab after the service worker was stopped', async () => {
    // Clears the 30 s alarm, to show that the worker restarts without it.
    await fixture.chrome.evaluateInWorker(`chrome.alarms.clear('')`);
    await injectFaultAndWaitForDisconnect(async () =>
      fixture.chrome.sendCommand('Target.closeTarget', {
        targetId: (await fixture.chrome.waitForTarget(fixture.chrome.isWorker)).targetId,
      }),
    );
    await waitForProfileCount(fixture);
    assert.match(await fixture.runSteps({ action: 'click', target: 'button' }), /button "1"/);
  });

  it('continues in the same tab after the companion was reloaded', async () => {
    await injectFaultAndWaitForDisconnect(() =>
      fixture.chrome.evaluateInWorker('void setTimeout(() => chrome.runtime.reload())'),
    );
    assert.match(await fixture.runSteps({ action: 'click', target: 'button' }), /button "2"/);
    await waitUntil(async () => (await listTabGroups()).length === 1);
  });

  it('redacts content that was read immediately before the companion was reloaded', async () => {
    const token = 'k3Jd8sLq0Zx7Vb2Nm5Tg';
    await fixture.evaluateInPage(`document.cookie = 'session=${token}'; document.body.append('${token}')`);
    fixture.createFaultInjector().interceptNextCall('collectSecrets', async (forwardCall) => {
      await injectFaultAndWaitForDisconnect(() =>
        fixture.chrome.evaluateInWorker('void setTimeout(() => chrome.runtime.reload())'),
      );
      return forwardCall();
    });
    const result = await fixture.callToolForText('chrome_snapshot', {});
    assert.match(result, /button "2"/);
    assert.ok(!result.includes(token), result);
  });

  it('returns TAB_GONE after Chrome was killed and restarted, and does not substitute a tab with the same URL', async () => {
    const { profileDirectory } = fixture.chrome;
    const [{ name }] = fixture.listProfiles();
    await injectFaultAndWaitForDisconnect(() => fixture.chrome.close({ keepProfile: true, signal: 'SIGKILL' }));
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /^error NOT_CONNECTED/);
    fixture.chrome = await startChromium({
      companion: join(fixture.home, 'extension'),
      profile: profileDirectory,
      args: [url, url],
    });
    await waitForProfileCount(fixture);
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /^error TAB_GONE/);
    assert.match(await fixture.navigateTo(url), /button "0"/);
    assert.equal(fixture.getProfile().name, name);
  });

  it('keeps a new socket when the old one closes after it', async () => {
    const { profiles, home } = fixture.lanyard;
    const profile = fixture.getProfile();
    let closeStaleChannel;
    const staleChannel = {
      closed: new Promise((resolve) => (closeStaleChannel = resolve)),
      send() {},
      close() {},
      setMessageHandler: (handleMessage) =>
        handleMessage(JSON.stringify({ method: 'registerCompanion', params: profile.companionInfo })),
    };
    profiles.acceptConnection({ channel: staleChannel, secret: await home.readSecret(), protocol: protocolVersion });
    const staleConnection = fixture.getConnection(profile);
    await waitUntil(() => fixture.getConnection(profile) !== staleConnection && fixture.getConnection(profile));
    closeStaleChannel();
    await staleChannel.closed;
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /button "0"/);
  });

  it('listens on another port if the configured one is in use, and does not affect its server', async () => {
    const occupyingServer = createServer((_request, response) => response.end('mine'));
    await once(occupyingServer.listen(0, '127.0.0.1'), 'listening');
    cleanupCallbacks.push(() => occupyingServer.close());
    const { port } = occupyingServer.address();
    const engine = await startAdditionalEngine({ settings: { port } });
    assert.notEqual(engine.lanyard.bridge.port, port);
    assert.match(await engine.navigateTo(url), /button "0"/);
    assert.equal(await (await fetch(`http://127.0.0.1:${port}`)).text(), 'mine');
  });

  it("isolates the tabs of two windows, and keeps one window's connection when the other closes", async () => {
    const [firstEngine, secondEngine] = await Promise.all([
      startAdditionalEngine({ name: 'first' }),
      startAdditionalEngine({ name: 'second' }),
    ]);
    await Promise.all([firstEngine.navigateTo(`${url}?first`), secondEngine.navigateTo(`${url}?second`)]);
    assert.match(await secondEngine.callToolForText('chrome_tab', { action: 'list' }), /\?first \(held by first\)/);
    assert.match(
      await secondEngine.callToolForText('chrome_tab', { action: 'claim', tab: '?first' }),
      /^error TAB_BUSY.*first/,
    );
    const connection = secondEngine.getConnection();
    await firstEngine.close();
    assert.match(await secondEngine.runSteps({ action: 'click', target: 'button' }), /\?second\n[^]*button "1"/);
    assert.equal(secondEngine.getConnection(), connection);
    assert.ok(!(await fixture.listChromeTabs()).some((tab) => tab.url.endsWith('?first')));
  });

  it('detaches the debugger, removes the tab group and closes the opened tab of a killed window', async () => {
    fixture.revokeLease();
    await waitUntil(async () => !(await listTabGroups()).length);
    const script = `import { startEngine } from ${JSON.stringify(new URL('../../support/engine.js', import.meta.url))};
      const engine = await startEngine(${JSON.stringify({ home: fixture.home, workspaceDirectory: fixture.workspaceDirectory, distDirectory: buildBundlesOnce() })});
      await engine.grantLease();
      await engine.navigateTo(${JSON.stringify(`${url}?orphaned`)});`;
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script], {
      stdio: 'inherit',
    });
    cleanupCallbacks.push(() => child.kill('SIGKILL'));
    const findOrphanedTab = async () => (await fixture.listChromeTabs()).find((tab) => tab.url.endsWith('?orphaned'));
    const { id } = await waitUntil(async () => (await listTabGroups()).length && findOrphanedTab(), 60_000);
    child.kill('SIGKILL');
    await waitUntil(async () => !(await listTabGroups()).length && !(await fixture.isAttached(id)));
    await waitUntil(async () => !(await findOrphanedTab()), 30_000);
    await fixture.grantLease();
  });

  it('prompts once for one of two profiles, and never switches automatically', async () => {
    const secondChrome = await startChromium({
      companion: join(fixture.home, 'extension'),
      args: [`${url}?other-profile`],
    });
    let secondChromeClosed;
    cleanupCallbacks.push(() => secondChromeClosed ?? secondChrome.close());
    await waitForProfileCount(fixture, 2);
    const [firstProfile, otherProfile] = fixture.listProfiles();
    assert.notEqual(firstProfile.name, otherProfile.name);

    const memory = new Map();
    const startEngineWithSharedState = async () => {
      const engine = await startEngine({ home: fixture.home, memory });
      cleanupCallbacks.push(() => engine.close());
      await waitForProfileCount(engine, 2);
      await engine.grantLease();
      return engine;
    };
    const engine = await startEngineWithSharedState();
    const listTabs = (agent) => agent.callToolForText('chrome_tab', { action: 'list' });
    assert.match(await listTabs(engine), /^error DECLINED.*Select Profile/);
    engine.user.answers.push(otherProfile.name);
    assert.match(await listTabs(engine), /other-profile/);
    assert.deepEqual(engine.user.prompts.at(-1).buttons.toSorted(), [firstProfile.name, otherProfile.name].toSorted());

    const reopenedEngine = await startEngineWithSharedState();
    assert.match(await listTabs(reopenedEngine), /other-profile/);
    assert.deepEqual(reopenedEngine.user.prompts, []);
    await (secondChromeClosed = secondChrome.close());
    await waitForProfileCount(reopenedEngine, 1);
    assert.match(await reopenedEngine.navigateTo(url), new RegExp(`^error NOT_CONNECTED.*${otherProfile.name}`));
  });
});
