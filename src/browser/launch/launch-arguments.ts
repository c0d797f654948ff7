import type { SettingReader } from '../../protocol/rules/settings.ts';

const disableFeaturesPrefix = '--disable-features=';
const authAllowlistPrefix = '--auth-server-allowlist=';

const defaultArguments = [
  // Chrome exits when this pipe closes, so it cannot outlive a window that crashes.
  '--remote-debugging-pipe',
  '--enable-unsafe-extension-debugging',
  // On Windows the browser otherwise relaunches itself, and the new process does not inherit the pipe.
  '--do-not-de-elevate',
  '--edge-skip-compat-layer-relaunch',
  '--no-first-run',
  '--no-default-browser-check',
  '--no-service-autorun',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-default-apps',
  '--disable-edgeupdater',
  '--disable-updater-scheduler',
  '--disable-search-engine-choice-screen',
  '--disable-sync',
  '--disable-breakpad',
  '--allow-browser-signin=false',
  // Without an allowlist, Windows sends the user's NTLM or Kerberos credentials to every intranet host and localhost.
  `${authAllowlistPrefix}none.invalid`,
  '--password-store=basic',
  '--use-mock-keychain',
  '--deny-permission-prompts',
  '--silent-debugger-extension-api',
  '--window-size=1280,860',
];

const disabledFeatures = [
  // Edge signs a new profile in with the Windows account.
  'msImplicitSignin',
  'msForceBrowserSignIn',
  // Edge registers the running copy as the preferred one with macOS.
  'msEdgeUpdateLaunchServicesPreferredVersion',
];

/** Chrome uses the last occurrence of a switch, so those that `isolated.args` must not override follow it. */
export function buildLaunchArguments(readSetting: SettingReader, profileDirectory: string): string[] {
  const userArguments = readSetting('isolated.args');
  const userDisabledFeatures = userArguments
    .filter((argument) => argument.startsWith(disableFeaturesPrefix))
    .map((argument) => argument.slice(disableFeaturesPrefix.length));
  return [
    ...defaultArguments,
    ...(readSetting('isolated.headless') ? ['--headless'] : []),
    // Chrome refuses to start its sandbox as root.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    ...userArguments,
    disableFeaturesPrefix + [...disabledFeatures, ...userDisabledFeatures].join(','),
    `--user-data-dir=${profileDirectory}`,
    'about:blank',
  ];
}

/**
 * Returns the profile's initial `Local State`. The AuthServerAllowlist policy overrides the switch of that name, so
 * NTLM and Negotiate are disabled too, unless `isolated.args` has its own allowlist. This also applies to proxies.
 */
export function buildLocalState(readSetting: SettingReader): object {
  const hasUserAllowlist = readSetting('isolated.args').some((argument) => argument.startsWith(authAllowlistPrefix));
  return hasUserAllowlist ? {} : { auth: { schemes: 'basic,digest' } };
}
