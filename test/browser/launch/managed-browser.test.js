import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { offlineFlags } from '../../support/chromium/start-chromium.js';
import { createKerberosEnvironment } from '../../support/chromium/kerberos.js';
import {
  createManagedChromium,
  createPolicyLauncher,
  skipWithoutMountNamespace,
} from '../../support/chromium/managed-chromium.js';
import { startBrowserFixture } from '../../support/browser-fixture.js';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';
import { buildBundlesOnce } from '../../support/build-bundles.js';

// Chrome 155 enables this feature through a field trial, which Chromium builds do not receive.
const strictPolicyFeature = 'ExtensionDebuggerStrictPolicyRestrictions';
const blockedHostsPolicies = { ExtensionSettings: { '*': { runtime_blocked_hosts: ['*://blocked.test'] } } };

describe('a managed browser', () => {
  let server, engine;

  async function startEngineUnderPolicies(policies, args = []) {
    const executablePath = await createManagedChromium(policies);
    engine = await startEngine({
      settings: { 'isolated.executablePath': executablePath, 'isolated.args': [...offlineFlags, ...args] },
    });
    await engine.grantLease();
  }

  async function assertNavigationNamesPolicy(url, policyName) {
    const startedAt = performance.now();
    const result = await engine.navigateTo(url);
    assert.match(result, new RegExp(`^error NOT_ALLOWED: Blocked by browser policy: .*${policyName}.*chrome://policy`));
    assert.ok(performance.now() - startedAt < 15_000, 'Expected the policy error within 15000 ms, before any timeout.');
  }

  before(async function () {
    skipWithoutMountNamespace(this);
    server = await startFixtureServer();
  });
  afterEach(async () => {
    await engine?.close();
    engine = undefined;
  });
  after(() => server?.close());

  describe('as the signed-in browser', () => {
    for (const { policyName, policies, isStrict = true, host = 'app.test' } of [
      { policyName: 'runtime_blocked_hosts', policies: blockedHostsPolicies },
      { policyName: 'runtime_blocked_hosts', policies: blockedHostsPolicies, isStrict: false, host: 'blocked.test' },
      { policyName: 'DisableScreenshots', policies: { DisableScreenshots: true } },
      { policyName: 'DeveloperToolsAvailability', policies: { DeveloperToolsAvailability: 2 } },
      {
        policyName: 'DeveloperToolsAvailability',
        policies: { DeveloperToolsAvailabilityBlocklist: ['blocked.test'] },
        host: 'blocked.test',
      },
    ]) {
      it(`names ${policyName} on ${host}, ${isStrict ? 'with' : 'without'} Chrome 155's restrictions`, async () => {
        const executablePath = await createManagedChromium(policies);
        const args = [`--${isStrict ? 'enable' : 'disable'}-features=${strictPolicyFeature}`];
        engine = await startBrowserFixture({ chromium: { executablePath, args } });
        await assertNavigationNamesPolicy(server.servePage('<p>Page', { host }), policyName);
      });
    }
  });

  describe('as the isolated browser', () => {
    for (const [policyName, value] of Object.entries({
      RemoteDebuggingAllowed: false,
      HeadlessMode: 2,
      DeveloperToolsAvailability: 2,
      ExtensionInstallBlocklist: ['*'],
      ExtensionSettings: { '*': { blocked_permissions: ['debugger'] } },
    })) {
      it(`names ${policyName}`, async () => {
        await startEngineUnderPolicies({ [policyName]: value });
        await assertNavigationNamesPolicy(server.servePage('<p>Page'), policyName);
      });
    }
  });

  describe('with a Kerberos ticket', () => {
    const maxChallengeCount = 20;
    let environment;

    /** Challenges a page's requests repeatedly, because Chromium on Linux loads Kerberos only after the first challenge. */
    async function findAuthorizationHeader() {
      const headers = [];
      server.addRoute('/intranet', (request, response) => {
        headers.push(request.headers.authorization);
        response.writeHead(request.headers.authorization ? 200 : 401, { 'www-authenticate': 'Negotiate' }).end();
      });
      const html = `<script>(function poll() { fetch('/intranet').finally(() => setTimeout(poll, 200)) })()</script>`;
      await engine.navigateTo(server.servePage(html, { host: 'localhost' }));
      await waitUntil(() => headers.some(Boolean) || headers.length >= maxChallengeCount, 40_000);
      return headers.find(Boolean);
    }

    before(async () => {
      environment = await createKerberosEnvironment('localhost');
      Object.assign(process.env, environment);
    });
    after(() => Object.keys(environment).forEach((name) => delete process.env[name]));

    it('authenticates when isolated.args has an allowlist, which shows that the ticket is usable', async () => {
      await startEngineUnderPolicies({}, ['--auth-server-allowlist=localhost']);
      assert.match(await findAuthorizationHeader(), /^Negotiate /);
    });

    it('sends no credentials to a server in the AuthServerAllowlist policy', async () => {
      await startEngineUnderPolicies({ AuthServerAllowlist: 'localhost' });
      assert.equal(await findAuthorizationHeader(), undefined);
    });
  });

  describe("with policies in the system's policy directory", () => {
    const resolveUrl = (path) => JSON.stringify(new URL(path, import.meta.url));

    async function runUnderPolicies(policies, script) {
      const nodeCommand = [process.execPath, '--import', 'tsx', '--input-type=module', '-e', script];
      return (await promisify(execFile)(await createPolicyLauncher(policies), nodeCommand)).stdout;
    }

    it('is not started as the isolated browser when they enforce Kerberos', async () => {
      const script = `import { startEngine } from ${resolveUrl('../../support/engine.js')};
        const engine = await startEngine({ distDirectory: ${JSON.stringify(buildBundlesOnce())} });
        await engine.grantLease();
        console.log(await engine.navigateTo(${JSON.stringify(server.servePage('<p>Page'))}));
        await engine.close();`;
      const output = await runUnderPolicies({ AuthServerAllowlist: '*.test', AuthSchemes: 'ntlm,negotiate' }, script);
      assert.match(output, /^error NOT_ALLOWED: .*was not started.*AuthServerAllowlist/);
    });

    it('has Doctor report each policy that blocks the companion, with no companion connected', async () => {
      const policies = {
        ...blockedHostsPolicies,
        ExtensionInstallBlocklist: ['*'],
        ExtensionDeveloperModeSettings: 1,
        DeveloperToolsAvailability: 2,
        DisableScreenshots: true,
      };
      const script = `import { checkPolicies } from ${resolveUrl('../../../src/editor/doctor/policy-check.ts')};
        console.log(JSON.stringify(await checkPolicies()));`;
      const [finding] = JSON.parse(await runUnderPolicies(policies, script));
      for (const policyName of Object.keys(policies)) assert.ok(finding.text.includes(policyName), policyName);
      assert.match(finding.remedy, /administrator/);
    });
  });
});
