import type { PolicyValues } from './read-policies.ts';

interface ExtensionDefaults {
  installation_mode?: string;
  runtime_blocked_hosts?: unknown;
  blocked_permissions?: unknown;
}

/** Describes each policy under which a browser with a temporary profile would still act as the user. */
export function findIsolationConflicts(policies: PolicyValues, platform: string): string[] {
  const allowsIntegratedSchemes =
    /ntlm|negotiate/i.test(String(policies.get('authschemes'))) ||
    getListItems(policies.get('allhttpauthschemesallowedfororigins')).length > 0;
  return selectDescriptions({
    // Chromium ignores this policy on Linux.
    "UserDataDir replaces the temporary profile with the user's own":
      platform !== 'linux' && !!policies.get('userdatadir'),
    "AuthServerAllowlist, with NTLM or Negotiate enforced, signs in to servers with the user's system account":
      !!policies.get('authserverallowlist') && allowsIntegratedSchemes,
    'BrowserSignin forces every profile to sign in': hasValue(policies, 'BrowserSignin', 2),
    "CloudAPAuthEnabled signs in to sites with the user's system account": hasValue(policies, 'CloudAPAuthEnabled', 1),
  });
}

/** Describes each policy that keeps the companion from being installed or from using the debugger. */
export function findCompanionConflicts(policies: PolicyValues): string[] {
  const extensionSettings = policies.get('extensionsettings') as Record<string, ExtensionDefaults> | undefined;
  const defaults = extensionSettings?.['*'] ?? {};
  const blocklist = getListItems(policies.get('extensioninstallblocklist'));
  return selectDescriptions({
    'ExtensionInstallBlocklist forbids loading the companion': blocklist.includes('*'),
    'installation_mode in ExtensionSettings forbids loading the companion':
      defaults.installation_mode === 'blocked' || defaults.installation_mode === 'removed',
    'blocked_permissions in ExtensionSettings forbids the debugger permission': getListItems(
      defaults.blocked_permissions,
    ).includes('debugger'),
    'runtime_blocked_hosts in ExtensionSettings denies extensions the debugger':
      getListItems(defaults.runtime_blocked_hosts).length > 0,
    'ExtensionDeveloperModeSettings forbids Developer mode': hasValue(policies, 'ExtensionDeveloperModeSettings', 1),
    'DeveloperToolsAvailability denies extensions the debugger': hasValue(policies, 'DeveloperToolsAvailability', 2),
    'DisableScreenshots denies extensions the debugger': hasValue(policies, 'DisableScreenshots', 1),
  });
}

function selectDescriptions(conditionsByDescription: Record<string, boolean>): string[] {
  return Object.keys(conditionsByDescription).filter((description) => conditionsByDescription[description]);
}

/** The registry stores a boolean as 0 or 1. */
function hasValue(policies: PolicyValues, name: string, expectedValue: number): boolean {
  return Number(policies.get(name.toLowerCase())) === expectedValue;
}

/** The registry stores a list as a key with numbered values. */
function getListItems(list: unknown): unknown[] {
  return Object.values(list ?? []);
}
