import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { SoakAgent } from './soak-agent.js';
import { mountSmallDisk } from './small-disk.js';
import { InputDeliveryLog } from './input-delivery-log.js';
import { formPageHtml, workPageHtml } from './pages.js';
import { UserProfile } from './user-profile.js';
import { createRandomStream } from './random.js';
import { leaseDurationMs, WindowProcess } from './window-process.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { buildBundlesOnce } from '../../support/build-bundles.js';

/** `[profileIndex, tabModes]` for each window, with one tab mode per agent. */
const windowConfigurations = [
  [0, ['signed-in', 'signed-in', 'signed-in']],
  [1, ['signed-in', 'signed-in', 'claimed']],
  [0, ['signed-in', 'isolated']],
];

/** Three windows, two profiles, eight agents and the fixture server. */
export class SoakEnvironment {
  deliveryLog = new InputDeliveryLog();
  /** The hosts whose page enters an infinite loop at its next input. */
  loopingHosts = new Set();
  windows = [];
  profiles = [];

  constructor({ seed, hasMountNamespace, dist: distDirectory = buildBundlesOnce(), reportFailure, onCall }) {
    Object.assign(this, { seed, distDirectory, reportFailure, onCall });
    const rootDirectory = createTempDirectory('soak');
    this.disk = hasMountNamespace ? mountSmallDisk(rootDirectory) : undefined;
    this.home = join(rootDirectory, 'home');
  }

  async start() {
    const { home, reportFailure, deliveryLog, onCall } = this;
    const server = (this.server = await startFixtureServer());
    server.servePage(workPageHtml, { path: '/work' });
    server.servePage('<title>Elsewhere</title><p>Another page', { path: '/elsewhere' });
    server.addRoute('/input', (_request, response, { url: { hostname }, body }) => {
      deliveryLog.recordDelivery(hostname, body);
      this.agents.find(({ host }) => host === hostname).emit('inputDelivered');
      response.end(this.loopingHosts.delete(hostname) ? 'loop' : '');
    });

    const windowOptions = {
      home,
      distDirectory: this.distDirectory,
      workspaceDirectory: createTempDirectory('workspace'),
    };
    this.windows = windowConfigurations.map(
      (_, index) => new WindowProcess({ ...windowOptions, name: `window ${index + 1}` }, reportFailure),
    );
    await Promise.all(this.windows.map((window) => window.start()));
    const profileOptions = {
      companion: join(home, 'extension'),
      serveFormPage: () => server.servePage(formPageHtml, { host: 'user.test' }),
      reportFailure,
    };
    this.profiles = ['profile 1', 'profile 2'].map((name) => new UserProfile(name, profileOptions));
    await Promise.all(this.profiles.map((profile) => profile.launch().then(() => profile.openUserForm())));
    await Promise.all(
      this.windows.map((window, index) =>
        window.selectProfileAndGrantLease(this.profiles[windowConfigurations[index][0]]),
      ),
    );

    const agentConfigurations = windowConfigurations.flatMap(([, tabModes], index) =>
      tabModes.map((tabMode) => ({ tabMode, window: this.windows[index] })),
    );
    this.agents = agentConfigurations.map((configuration, index) => {
      const name = `agent${index + 1}`;
      const [url, random] = [server.getUrl('/work', `${name}.test`), createRandomStream(this.seed, name)];
      return new SoakAgent({ ...configuration, name, url, random, deliveryLog, onCall });
    });
    this.claimingAgent = this.agents.find(({ tabMode }) => tabMode === 'claimed');
    const { window, url } = this.claimingAgent;
    await window.profile.evaluateInWorker(`chrome.tabs.create({ url: '${url}', active: false })`);
    await waitUntil(async () => (await window.profile.findTabsByUrl(url))[0]?.status === 'complete', 60_000);
  }

  /** Resolves when every agent except `excludedAgent` has started and completed another call. */
  async waitForOtherAgents(excludedAgent) {
    const otherAgents = this.agents.filter((agent) => agent !== excludedAgent);
    await Promise.all(
      otherAgents.map((agent) => agent.waitForEvent('result').then(() => agent.waitForEvent('result'))),
    );
  }

  /** Grants a new lease first, because a window retains the current lease's calls for the dashboard and the export. */
  async measureHeaps() {
    const [[window], { profile }] = [this.windows, this.claimingAgent.window];
    await window.sendCommand('grantLease', leaseDurationMs);
    return {
      host: await window.sendCommand('measureHeapBytes'),
      worker: await profile.measureHeapBytes(profile.chrome.isWorker),
      page: await profile.measureHeapBytes(({ url }) => url === this.claimingAgent.url),
    };
  }

  /** Closes the windows gracefully, and reports residual browser state, files and processes as failures. */
  async closeWindows() {
    await Promise.all(this.windows.map((window) => window.terminate('close')));
    const listResidualState = async () => [
      ...(await Promise.all(this.profiles.map((profile) => profile.listResidualState()))).flat(),
      ...this.#listResidualFiles(),
      ...this.#listResidualProcesses(),
    ];
    await waitUntil(async () => !(await listResidualState()).length).catch(async () => {
      for (const residue of await listResidualState())
        this.reportFailure(`Residual state after closing all windows: ${residue}`);
    });
    for (const profile of this.profiles) await profile.verifyFormUnchanged();
    if (!(await this.claimingAgent.window.profile.findTabsByUrl(this.claimingAgent.url)).length)
      this.reportFailure('The tab that an agent had claimed was closed.');
  }

  async stop() {
    await Promise.all(this.windows.map((window) => window.terminate('kill')));
    await Promise.all([
      ...this.profiles.map(({ chrome }) => chrome?.close({ signal: 'SIGKILL' })),
      this.server?.close(),
    ]);
    this.disk?.unmount();
  }

  #listResidualFiles() {
    const companionFileNames = [...readdirSync(join(this.distDirectory, 'companion')), 'pairing.json', 'ports.json'];
    const persistentPaths = ['connected.json', 'extension', 'mcp.js', 'package.json', 'windows'];
    persistentPaths.push(...companionFileNames.map((name) => join('extension', name)));
    const ports = readFileSync(join(this.home, 'extension/ports.json'), 'utf8');
    const files = readdirSync(this.home, { recursive: true }).filter((name) => !persistentPaths.includes(name));
    return [...files.slice(0, 5).map((name) => `the file ${name}`), ...(ports === '[]' ? [] : [`the ports ${ports}`])];
  }

  /** Finds isolated browsers by their profile directory, which is inside a window's directory. */
  #listResidualProcesses() {
    if (process.platform === 'win32') return [];
    const lines = execFileSync('ps', ['-A', '-ww', '-o', 'pid,args'], { encoding: 'utf8' }).split('\n');
    return lines.filter((line) => line.includes(join(this.home, 'windows'))).map((line) => line.slice(0, 100));
  }
}
