import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createPrivateDirectory, writePrivateFile } from '../../bridge/home-directory.ts';
import { installIsolatedCompanion } from '../../bridge/companion-installer.ts';
import type { Profile, ProfileRegistry } from '../../bridge/profile-registry.ts';
import { ignoreError } from '../../async/promises.ts';
import { LanyardError, getErrorMessage, requestUserAction } from '../../protocol/rpc/errors.ts';
import { createPolicyError } from '../../protocol/rules/policy-error.ts';
import type { SettingReader } from '../../protocol/rules/settings.ts';
import { BrowserProcess } from './browser-process.ts';
import {
  findIsolatedBrowserCandidates,
  isExecutable,
  type MachineEnvironment,
  getMachineEnvironment,
} from './executables.ts';
import { buildLaunchArguments, buildLocalState } from './launch-arguments.ts';
import { findIsolationConflicts } from './policies/policy-conflicts.ts';
import { readPolicies } from './policies/read-policies.ts';

const launchTimeoutMs = 30_000;
const setUpRemedies = requestUserAction("run 'Chrome: Set Up Isolated Browser'");

export interface IsolatedBrowser {
  profile: Profile;
  /** Settles when the process has exited and its directory has been deleted. */
  closed: Promise<void>;
  close(): Promise<void>;
}

export interface IsolatedLaunchDependencies {
  profiles: ProfileRegistry;
  readSetting: SettingReader;
  /** The directory that contains the built companion. */
  distDirectory: string;
  /** The window's private directory, in which each isolated browser gets a subdirectory. */
  windowDirectory: string;
  getPort: () => number;
}

export async function resolveIsolatedExecutable(
  readSetting: SettingReader,
  machine = getMachineEnvironment(),
): Promise<string> {
  const configuredPath = readSetting('isolated.executablePath')
    .trim()
    .replace(/^"(.*)"$/, '$1');
  if (configuredPath && !(await isExecutable(configuredPath))) {
    throw new LanyardError(
      'NOT_CONNECTED',
      `The setting lanyard.isolated.executablePath is ${configuredPath}, which is not an executable.`,
      requestUserAction('correct it'),
    );
  }
  const path = configuredPath || (await findIsolatedBrowserCandidates(machine))[0]?.path;
  if (path) return path;
  const reason =
    machine.platform === 'darwin'
      ? "On macOS the isolated browser needs Chrome for Testing: a second process of the user's browser would receive their links and Dock clicks."
      : 'No Chrome, Chromium, Edge or Brave was found.';
  throw new LanyardError('NOT_CONNECTED', reason, setUpRemedies);
}

/** Launches a browser with a temporary profile and a companion that is paired with this window only. */
export async function launchIsolatedBrowser(
  { profiles, readSetting, distDirectory, windowDirectory, getPort }: IsolatedLaunchDependencies,
  machine = getMachineEnvironment(),
): Promise<IsolatedBrowser> {
  const executablePath = await resolveIsolatedExecutable(readSetting, machine);
  await assertPoliciesAllowIsolation(executablePath, machine);
  const pairing = profiles.issuePairingSecret();
  const browserDirectory = join(windowDirectory, pairing.id);
  const companionDirectory = join(browserDirectory, 'companion');
  const profileDirectory = join(browserDirectory, 'profile');
  await installIsolatedCompanion(distDirectory, companionDirectory, pairing.secret, getPort());
  await createPrivateDirectory(profileDirectory);
  await writePrivateFile(join(profileDirectory, 'Local State'), JSON.stringify(buildLocalState(readSetting)));

  const browserProcess = new BrowserProcess(
    executablePath,
    buildLaunchArguments(readSetting, profileDirectory),
    machine,
  );
  const closed = browserProcess.exited.then(async () => {
    profiles.revokePairingSecret(pairing);
    await rm(browserDirectory, { recursive: true, force: true, maxRetries: 10 }).catch(ignoreError);
  });
  const closeBrowser = async (): Promise<void> => {
    await browserProcess.close();
    await closed;
  };

  const launchController = new AbortController();
  const abortLaunch = (error: unknown): void => launchController.abort(error);
  browserProcess.failed.catch(abortLaunch);
  loadCompanion(browserProcess, companionDirectory, profileDirectory).catch(abortLaunch);
  try {
    await profiles.changes.waitUntil(() => profiles.get(pairing.id), launchTimeoutMs, launchController.signal);
    const profile = profiles.get(pairing.id);
    if (!profile) throw browserProcess.createLaunchError(`did not connect within ${launchTimeoutMs} ms`);
    return { profile, closed, close: closeBrowser };
  } catch (error) {
    await closeBrowser();
    throw error;
  }
}

/** Runs before the launch, because under UserDataDir the launch itself opens the user's profile. */
async function assertPoliciesAllowIsolation(executablePath: string, machine: MachineEnvironment): Promise<void> {
  const createNotAllowedError = (reason: string): LanyardError =>
    new LanyardError(
      'NOT_ALLOWED',
      `${executablePath} was not started as the isolated browser: ${reason}. Chrome for Testing is not affected.`,
      setUpRemedies,
    );
  const policies = await readPolicies(executablePath, machine).catch((error: unknown) => {
    throw createNotAllowedError(
      `its policies, which can select the user's profile, could not be read (${getErrorMessage(error)})`,
    );
  });
  const [conflict] = findIsolationConflicts(policies, machine.platform);
  if (conflict) throw createNotAllowedError(`the policy ${conflict}`);
}

async function loadCompanion(
  browserProcess: BrowserProcess,
  companionDirectory: string,
  profileDirectory: string,
): Promise<void> {
  // The browser responds only after it has opened its profile. A wrapper script can have selected another one.
  await browserProcess.sendCommand('Browser.getVersion');
  const profileEntries = await readdir(profileDirectory);
  if (profileEntries.every((name) => name === 'Local State'))
    throw browserProcess.createLaunchError('ignored --user-data-dir, so its profile is not isolated');

  void browserProcess.sendCommand('Browser.setDownloadBehavior', { behavior: 'deny' });
  const loadError = await browserProcess.sendCommand('Extensions.loadUnpacked', { path: companionDirectory });
  if (!loadError) return;
  if (!/administrator/i.test(loadError))
    throw browserProcess.createLaunchError(`refused to load the companion (${loadError.trim()})`);
  throw createPolicyError(
    `ExtensionInstallBlocklist, ExtensionAllowedTypes or ExtensionSettings forbids loading the companion (${loadError.trim()})`,
  );
}
