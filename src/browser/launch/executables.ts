import { access, constants } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, join } from 'node:path';

export interface BrowserExecutable {
  name: string;
  path: string;
  extensionsPage: string;
  /** The only hidden directory in the user's home that a Snap or Flatpak can read. */
  sandboxDataDirectory?: string;
}

const knownBrowsers = [
  {
    name: 'Chrome',
    scheme: 'chrome',
    linux: ['google-chrome', 'google-chrome-stable'],
    flatpak: 'com.google.Chrome',
    mac: 'Google Chrome',
    windows: 'Google/Chrome/Application/chrome.exe',
  },
  {
    name: 'Chromium',
    scheme: 'chrome',
    linux: ['chromium', 'chromium-browser'],
    snap: 'chromium',
    flatpak: 'org.chromium.Chromium',
    mac: 'Chromium',
    windows: 'Chromium/Application/chrome.exe',
  },
  {
    name: 'Edge',
    scheme: 'edge',
    linux: ['microsoft-edge', 'microsoft-edge-stable'],
    flatpak: 'com.microsoft.Edge',
    mac: 'Microsoft Edge',
    windows: 'Microsoft/Edge/Application/msedge.exe',
  },
  {
    name: 'Brave',
    scheme: 'brave',
    linux: ['brave-browser', 'brave'],
    snap: 'brave',
    flatpak: 'com.brave.Browser',
    mac: 'Brave Browser',
    windows: 'BraveSoftware/Brave-Browser/Application/brave.exe',
  },
];

type KnownBrowser = (typeof knownBrowsers)[number];

export interface MachineEnvironment {
  platform: string;
  env: NodeJS.ProcessEnv;
  home: string;
  root: string;
}

export const getMachineEnvironment = (): MachineEnvironment => ({
  platform: process.platform,
  env: process.env,
  home: homedir(),
  root: '/',
});

function getMacAppPaths(appName: string, { root, home }: MachineEnvironment): string[] {
  return [root, home].map((baseDirectory) =>
    join(baseDirectory, 'Applications', `${appName}.app`, 'Contents/MacOS', appName),
  );
}

function getCandidatePaths({ linux, mac, windows }: KnownBrowser, machine: MachineEnvironment): string[] {
  const { platform, env } = machine;
  if (platform === 'darwin') return getMacAppPaths(mac, machine);
  if (platform === 'win32')
    return [env.PROGRAMFILES, env['PROGRAMFILES(X86)'], env.LOCALAPPDATA].flatMap((baseDirectory) =>
      baseDirectory ? join(baseDirectory, windows) : [],
    );
  const directories = (env.PATH ?? '')
    .split(delimiter)
    .filter((directory) => /^\/(?!(.*\/)?snap\/bin\/?$)/.test(directory));
  return linux.flatMap((command) => directories.map((directory) => join(directory, command)));
}

export function isExecutable(path: string): Promise<boolean> {
  return access(path, constants.X_OK).then(
    () => true,
    () => false,
  );
}

async function findFirstExecutable(candidatePaths: string[]): Promise<string | undefined> {
  return candidatePaths[(await Promise.all(candidatePaths.map(isExecutable))).indexOf(true)];
}

async function findInstallations(browser: KnownBrowser, machine: MachineEnvironment): Promise<BrowserExecutable[]> {
  const { name, scheme, snap = '', flatpak } = browser;
  const { platform, home, root } = machine;
  const findLinuxExecutable = (directories: string[], relativePath: string): Promise<string | undefined> =>
    findFirstExecutable(
      platform === 'linux' && relativePath ? directories.map((directory) => join(directory, relativePath)) : [],
    );
  const snapPath = await findLinuxExecutable([join(root, 'snap/bin'), join(root, 'var/lib/snapd/snap/bin')], snap);
  const flatpakPath = await findLinuxExecutable(
    [join(root, 'var/lib'), join(home, '.local/share')],
    `flatpak/exports/bin/${flatpak}`,
  );
  // On Ubuntu, chromium-browser is only a launcher for the Snap.
  const nativePaths = getCandidatePaths(browser, machine).filter(
    (candidatePath) => !snapPath || basename(candidatePath) !== 'chromium-browser',
  );
  return [
    { name, path: await findFirstExecutable(nativePaths) },
    { name: `${name} (Snap)`, path: snapPath, sandboxDataDirectory: join(home, 'snap', snap, 'common') },
    { name: `${name} (Flatpak)`, path: flatpakPath, sandboxDataDirectory: join(home, '.var/app', flatpak, 'data') },
  ].flatMap(({ path, ...rest }) => (path ? { ...rest, path, extensionsPage: `${scheme}://extensions` } : []));
}

/** Returns the installed browsers in order of preference. */
export async function findAllBrowsers(machine = getMachineEnvironment()): Promise<BrowserExecutable[]> {
  return (await Promise.all(knownBrowsers.map((browser) => findInstallations(browser, machine)))).flat();
}

/**
 * Returns the browsers that can run as the isolated browser, whose profile is in a hidden directory of the user's home.
 * On macOS that is Chrome for Testing only: the system routes links and Dock clicks by bundle id, even to a headless
 * process of the user's browser.
 */
export async function findIsolatedBrowserCandidates(machine = getMachineEnvironment()): Promise<BrowserExecutable[]> {
  if (machine.platform !== 'darwin')
    return (await findAllBrowsers(machine)).filter(({ sandboxDataDirectory }) => !sandboxDataDirectory);
  const path = await findFirstExecutable(getMacAppPaths('Google Chrome for Testing', machine));
  return path ? [{ name: 'Chrome for Testing', path, extensionsPage: 'chrome://extensions' }] : [];
}
