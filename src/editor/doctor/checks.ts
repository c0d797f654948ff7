import { join } from 'node:path';
import { readJsonFile } from '../../bridge/home-directory.ts';
import { reconnectTimeoutMs } from '../../bridge/profile-registry.ts';
import { resolveIsolatedExecutable, launchIsolatedBrowser } from '../../browser/launch/isolated-browser.ts';
import type { Lanyard } from '../../lanyard.ts';
import type { CompanionBuildInfo } from '../../protocol/rpc/handshake.ts';
import { parseBlockedSites, parseSites } from '../../safety/lease/site-list.ts';
import { getOrderedProviders } from '../../web/search/provider-list.ts';
import { describeConnection, describeLease } from '../lease/status-text.ts';
import { checkEdgeDeveloperMode } from './edge-check.ts';
import { runCheck, type DoctorFinding, createNoteFinding } from './doctor-finding.ts';
import { checkPolicies } from './policy-check.ts';
import { checkTabAutomation } from './automation-check.ts';

export interface DoctorEnvironment {
  distDirectory: string;
  /** The settings whose values have the wrong type. */
  invalidSettings: string[];
}

/** Yields one finding per check. Also repairs the home directory, by calling `lanyard.start` again. */
export async function* runChecks(
  lanyard: Lanyard,
  { distDirectory, invalidSettings }: DoctorEnvironment,
): AsyncIterable<DoctorFinding> {
  const { home, profiles, lease } = lanyard;
  const homeDirectoryRemedy =
    'Make the directory writable, or set LANYARD_HOME to another. Then run Chrome: Doctor again.';
  yield runCheck('Home folder', homeDirectoryRemedy, () => lanyard.start().then(() => home.directory));
  yield runCheck('Settings', 'Correct it in your user settings.', () => checkSettings(lanyard, invalidSettings));
  yield runCheck('Port', 'Let VS Code use 127.0.0.1 in your firewall, then reload the window.', () =>
    checkPort(lanyard),
  );
  yield runCheck('Pairing', homeDirectoryRemedy, () => checkPairing(lanyard));
  if (await home.wasConnected())
    await profiles.changes.waitUntil(() => profiles.getConnectedUserProfiles().length, reconnectTimeoutMs);
  const updateRemedy =
    "Revoke in every window, or press the companion's Reload button on the browser's extensions page.";
  yield runCheck('Versions', updateRemedy, () => checkVersions(lanyard, distDirectory));
  yield checkProfiles(lanyard);
  yield* await checkPolicies();
  yield* await checkEdgeDeveloperMode(profiles);
  yield* checkFileAccess(lanyard);
  yield lease.grant
    ? { checkName: 'Lease', status: 'ok', text: describeLease(lanyard) }
    : createNoteFinding('Lease', describeLease(lanyard), 'Run Chrome: Authorize to grant agents access.');
  yield* checkTabAutomation(lanyard);
  yield runCheck('Isolated browser', 'Run Chrome: Set Up Isolated Browser, and check lanyard.isolated.args.', () =>
    checkIsolatedBrowser(lanyard, distDirectory),
  );
}

function checkSettings({ readSetting }: Lanyard, invalidSettings: string[]): string {
  if (invalidSettings.length)
    throw new Error(`Of the wrong type, so that the default applies: ${invalidSettings.join(', ')}.`);
  parseBlockedSites(readSetting('sites.blocked'));
  parseSites(readSetting('sites.preApproved'));
  getOrderedProviders(readSetting);
  return 'All settings are valid.';
}

async function checkPort({ bridge: { port }, readSetting }: Lanyard): Promise<string> {
  if (!port) throw new Error('This window listens on no port.');
  const response = await fetch(`http://127.0.0.1:${port}/alive`, { signal: AbortSignal.timeout(5000) }).catch(
    () => null,
  );
  if (response?.status !== 204) throw new Error(`127.0.0.1:${port} does not answer.`);
  const preferredPort = readSetting('port');
  const isFallbackPort = preferredPort && preferredPort !== port;
  const fallbackNote = isFallbackPort ? ` ${preferredPort} was in use, which is harmless.` : '';
  return `127.0.0.1:${port} answers.${fallbackNote}`;
}

async function checkPairing({ home, bridge }: Lanyard): Promise<string> {
  if (!(await home.readSecret())) throw new Error('There is no pairing secret.');
  const companionDirectories = await home.listCompanionDirectories();
  for (const directory of companionDirectories) {
    const ports = await readJsonFile<unknown>(join(directory, 'ports.json'));
    if (!Array.isArray(ports) || !ports.includes(bridge.port))
      throw new Error(`${directory} does not list this window.`);
  }
  return `The companion is in ${companionDirectories.join(' and ')}`;
}

async function checkVersions({ profiles, home }: Lanyard, distDirectory: string): Promise<string> {
  if (profiles.versionMismatchMessage) throw new Error(profiles.versionMismatchMessage);
  const [bundledBuild, installedBuild] = await Promise.all(
    [join(distDirectory, 'companion'), home.companionDirectory].map((directory) =>
      readJsonFile<CompanionBuildInfo>(join(directory, 'build.json')),
    ),
  );
  if (!installedBuild) throw new Error('The companion is missing from the home folder.');
  const outdatedProfile = profiles
    .getConnectedUserProfiles()
    .find(({ companionInfo }) => companionInfo.version !== installedBuild.version);
  if (outdatedProfile)
    throw new Error(
      `${outdatedProfile.name} runs companion ${outdatedProfile.companionInfo.version}, not ${installedBuild.version}.`,
    );
  return `Lanyard ${bundledBuild?.version}, companion ${installedBuild.version}.`;
}

async function checkProfiles(lanyard: Lanyard): Promise<DoctorFinding> {
  const { profiles, profileSelector, home } = lanyard;
  const text = describeConnection(lanyard);
  const createFailedFinding = (remedy: string): DoctorFinding => ({
    checkName: 'Profiles',
    status: 'FAILED',
    text,
    remedy,
  });
  if (profileSelector.currentProfile) return { checkName: 'Profiles', status: 'ok', text };
  if (profiles.getConnectedUserProfiles().length) return createFailedFinding('Run Chrome: Select Profile.');
  if (!(await home.wasConnected()))
    return createFailedFinding('Run Chrome: Set Up. Until then agents get the isolated browser.');
  return createFailedFinding(
    'Open the browser, and check that Lanyard is enabled on its extensions page. If it is not there, or was loaded from another directory, run Chrome: Set Up.',
  );
}

function checkFileAccess({ profiles }: Lanyard): DoctorFinding[] {
  return profiles
    .getConnectedUserProfiles()
    .map(({ name, companionInfo }) =>
      companionInfo.fileAccess
        ? { checkName: 'File access', status: 'ok', text: `On in ${name}.` }
        : createNoteFinding('File access', `Off in ${name}. Uploads do not need it.`),
    );
}

async function checkIsolatedBrowser(
  { profiles, readSetting, windowDirectory, bridge }: Lanyard,
  distDirectory: string,
): Promise<string> {
  const executablePath = await resolveIsolatedExecutable(readSetting);
  const getPort = (): number => bridge.port;
  const isolatedBrowser = await launchIsolatedBrowser({
    profiles,
    readSetting,
    distDirectory,
    windowDirectory,
    getPort,
  });
  await isolatedBrowser.close();
  return `${executablePath} starts and connects.`;
}
