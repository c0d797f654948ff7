import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { launchIsolatedBrowser } from '../../../src/browser/launch/isolated-browser.ts';
import { checkPolicies } from '../../../src/editor/doctor/policy-check.ts';
import { findChromiumPath, offlineFlags } from '../../support/chromium/start-chromium.js';
import { writeShellScript } from '../../support/chromium/managed-chromium.js';
import { startEngine } from '../../support/engine.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { buildBundlesOnce } from '../../support/build-bundles.js';

// reg.exe, taskkill.exe and plutil are stub shell scripts. The browser is Chromium, wrapped to record its arguments.
describe('launching the isolated browser, by platform', () => {
  const windowsChromePath = 'Programs/Google/Chrome/Application/chrome.exe';
  const windowsEdgePath = 'Programs/Microsoft/Edge/Application/msedge.exe';
  const macChromePath = 'Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  let engine, root, argumentsPath;

  function createMachineEnvironment(platform) {
    const env = { PROGRAMFILES: join(root, 'Programs'), SYSTEMROOT: join(root, 'Windows'), USER: 'alice' };
    return { platform, env, root, home: join(root, 'home') };
  }

  function launchBrowser(platform) {
    const { profiles, readSetting, windowDirectory, bridge } = engine.lanyard;
    const launchDependencies = {
      profiles,
      readSetting,
      windowDirectory,
      distDirectory: buildBundlesOnce(),
      getPort: () => bridge.port,
    };
    return launchIsolatedBrowser(launchDependencies, createMachineEnvironment(platform));
  }

  function installBrowser(relativePath) {
    const script = `printf '%s\\n' "$@" > '${argumentsPath}'\nexec '${findChromiumPath()}' "$@"`;
    return writeShellScript(join(root, relativePath), script);
  }

  /** `lines` follow the header line of `key` in the output of `reg query`. Other policy keys do not exist. */
  async function installRegistryStub(key = 'none', lines = []) {
    const outputPath = join(root, 'registry.txt');
    await writeFile(outputPath, ['', key, ...lines, ''].join('\r\n'));
    const script = `case "$2" in '${key}') cat '${outputPath}';; *Policies*) exit 1;; esac`;
    await writeShellScript(join(root, 'Windows/System32/reg.exe'), script);
  }

  before(async function () {
    if (process.platform === 'win32') this.skip();
    engine = await startEngine();
  });
  beforeEach(() => {
    root = createTempDirectory('machine');
    argumentsPath = join(root, 'arguments.txt');
    Object.assign(engine.settings, { 'isolated.executablePath': '', 'isolated.args': offlineFlags });
  });
  after(() => engine?.close());

  it("does not start the user's Chrome on macOS", async () => {
    await installBrowser(macChromePath);
    await assert.rejects(launchBrowser('darwin'), {
      code: 'NOT_CONNECTED',
      message: /needs Chrome for Testing/,
      remedy: /Set Up Isolated Browser/,
    });
    assert.ok(!existsSync(argumentsPath));
  });

  it('starts no browser under the UserDataDir policy on macOS', async () => {
    engine.settings['isolated.executablePath'] = await installBrowser(macChromePath);
    const directory = join(root, 'Library/Managed Preferences/alice');
    await mkdir(directory, { recursive: true });
    await writeFile(join(directory, 'com.google.Chrome.plist'), '{"UserDataDir":"/Users/alice/Work"}');
    await writeShellScript(join(root, 'usr/bin/plutil'), 'cat "$5"');
    await assert.rejects(launchBrowser('darwin'), /was not started.*UserDataDir/);
    assert.ok(!existsSync(argumentsPath));
  });

  for (const [relativePath, hive, vendorKey, line] of [
    [windowsChromePath, 'HKEY_LOCAL_MACHINE', 'Google\\Chrome', 'UserDataDir    REG_SZ    D:\\Work Profile'],
    [windowsEdgePath, 'HKEY_CURRENT_USER', 'Microsoft\\Edge', 'UserDataDir    REG_EXPAND_SZ    %APPDATA%\\Edge'],
    [windowsEdgePath, 'HKEY_LOCAL_MACHINE', 'Microsoft\\Edge', 'BrowserSignin    REG_DWORD    0x2'],
    [windowsChromePath, 'HKEY_LOCAL_MACHINE', 'Google\\Chrome', 'CloudAPAuthEnabled    REG_DWORD    0x1'],
  ]) {
    const [policyName] = line.split(' ');
    it(`starts no browser under ${policyName} in ${hive} for ${vendorKey}`, async () => {
      await installBrowser(relativePath);
      await installRegistryStub(`${hive}\\SOFTWARE\\Policies\\${vendorKey}`, [`    ${line}`]);
      await assert.rejects(launchBrowser('win32'), new RegExp(`was not started.*${policyName}`));
      assert.ok(!existsSync(argumentsPath));
    });
  }

  it('starts only Chrome for Testing when the registry cannot be read', async () => {
    await installBrowser(windowsChromePath);
    await writeShellScript(join(root, 'Windows/System32/reg.exe'), 'exit 1');
    await assert.rejects(launchBrowser('win32'), /was not started.*could not be read/);
    assert.ok(!existsSync(argumentsPath));
    engine.settings['isolated.executablePath'] = await installBrowser('browsers/150.0.1.2/chrome-win64/chrome.exe');
    await (await launchBrowser('win32')).close();
  });

  it("starts Edge despite Chrome's policy, without sign-in or relaunch, and terminates its process tree with taskkill", async () => {
    await installBrowser(windowsEdgePath);
    await installRegistryStub('HKEY_LOCAL_MACHINE\\SOFTWARE\\Policies\\Google\\Chrome', [
      '    UserDataDir    REG_SZ    D:',
    ]);
    const taskkillLogPath = join(root, 'taskkill.txt');
    await writeShellScript(
      join(root, 'Windows/System32/taskkill.exe'),
      `echo "$1 $3 $4 $(ps -ww -o args= -p "$2")" > '${taskkillLogPath}'; kill "$2"`,
    );
    engine.settings['isolated.args'] = [...offlineFlags, '--disable-features=Translate'];
    const browser = await launchBrowser('win32');
    await browser.close();

    assert.match(await readFile(taskkillLogPath, 'utf8'), new RegExp(`^/pid /T /F .*${browser.profile.id}`));
    const args = (await readFile(argumentsPath, 'utf8')).split('\n');
    for (const expectedArgument of ['--do-not-de-elevate', '--edge-skip-compat-layer-relaunch'])
      assert.ok(args.includes(expectedArgument), expectedArgument);
    const effectiveFeatures = args.findLast((argument) => argument.startsWith('--disable-features='));
    assert.match(effectiveFeatures, /msImplicitSignin,msForceBrowserSignIn,.*Translate/);
  });

  it('keeps the temporary profile when isolated.args names another', async () => {
    const userProfileDirectory = createTempDirectory('user-profile');
    engine.settings['isolated.executablePath'] = findChromiumPath();
    engine.settings['isolated.args'] = [...offlineFlags, `--user-data-dir=${userProfileDirectory}`];
    await (await launchBrowser('linux')).close();
    assert.deepEqual(await readdir(userProfileDirectory), []);
  });

  it('closes a browser whose wrapper script selects another profile, before it loads the companion', async () => {
    const userProfileDirectory = createTempDirectory('user-profile');
    const script = `for argument; do shift; [ "$argument" = about:blank ] || set -- "$@" "$argument"; done
      exec '${findChromiumPath()}' "$@" --user-data-dir=${userProfileDirectory}`;
    engine.settings['isolated.executablePath'] = await writeShellScript(join(root, 'wrapper'), script);
    await assert.rejects(launchBrowser('linux'), /ignored --user-data-dir/);
    assert.ok(!existsSync(join(userProfileDirectory, 'Default/Local Extension Settings')));
  });

  it('reports the stderr of a browser that exits', async () => {
    const script = 'echo "libnss3.so: not found" >&2; exit 127';
    engine.settings['isolated.executablePath'] = await writeShellScript(join(root, 'wrapper'), script);
    await assert.rejects(launchBrowser('linux'), ({ message, details }) => {
      assert.match(message, /exited with code 127/);
      assert.match(details.join('\n'), /libnss3\.so: not found/);
      return true;
    });
  });

  it("lets Doctor parse the registry's list, number and dictionary policies", async () => {
    await installBrowser(windowsEdgePath);
    const key = 'HKEY_LOCAL_MACHINE\\SOFTWARE\\Policies\\Microsoft\\Edge';
    await installRegistryStub(key, [
      '    DeveloperToolsAvailability    REG_DWORD    0x2',
      '    ExtensionSettings    REG_SZ    {"*":{"installation_mode":"blocked"}}',
      '',
      `${key}\\ExtensionInstallBlocklist`,
      '    1    REG_SZ    *',
      '',
      `${key}\\Recommended`,
      '    DisableScreenshots    REG_DWORD    0x1',
    ]);
    const [{ text }] = await checkPolicies(createMachineEnvironment('win32'));
    assert.deepEqual(text.match(/(?<=^In Edge, )\w+/gm), [
      'ExtensionInstallBlocklist',
      'installation_mode',
      'DeveloperToolsAvailability',
    ]);
  });
});
