import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { readJsonFile } from '../../../bridge/home-directory.ts';
import type { MachineEnvironment } from '../executables.ts';
import { parseRegistryPolicies } from './registry-output.ts';

/** Mandatory policies by lower-case name, because registry names are case-insensitive. */
export type PolicyValues = Map<string, unknown>;

type PolicyDocument = Record<string, unknown>;

interface PolicySource {
  /** Matches the end of an executable path that has forward slashes. */
  executablePattern: RegExp;
  registryKey: string;
  bundleId: string;
  linuxDirectory: string;
}

const policySources: PolicySource[] = [
  {
    executablePattern: /(google.chrome[^/]*|\/chrome[^/]*\/(application\/chrome\.exe|chrome))$/i,
    registryKey: 'Google\\Chrome',
    bundleId: 'com.google.Chrome',
    linuxDirectory: 'etc/opt/chrome',
  },
  {
    executablePattern: /chromium([^/]*|\/application\/chrome\.exe)$/i,
    registryKey: 'Chromium',
    bundleId: 'org.chromium.Chromium',
    linuxDirectory: 'etc/chromium',
  },
  {
    executablePattern: /edge[^/]*$/i,
    registryKey: 'Microsoft\\Edge',
    bundleId: 'com.microsoft.Edge',
    linuxDirectory: 'etc/opt/edge',
  },
  {
    executablePattern: /brave[^/]*$/i,
    registryKey: 'BraveSoftware\\Brave',
    bundleId: 'com.brave.Browser',
    linuxDirectory: 'etc/brave',
  },
];

const chromeForTestingPattern = /(\/chrome-(linux|win)[^/]*\/chrome(\.exe)?|Chrome for Testing)$/;
const commandTimeoutMs = 10_000;

/**
 * Reads the operating system's policies for the browser at `executablePath`, without starting it. Cloud policies are
 * not included. Throws if the registry or a property list cannot be read.
 */
export async function readPolicies(executablePath: string, machine: MachineEnvironment): Promise<PolicyValues> {
  const sources = findPolicySources(executablePath.replaceAll('\\', '/'));
  const documents = await Promise.all(sources.map((source) => readPolicyDocuments(source, machine)));
  const entries = documents.flat().flatMap((document) => Object.entries(document));
  return new Map(entries.map(([name, value]) => [name.toLowerCase(), value]));
}

function findPolicySources(executablePath: string): PolicySource[] {
  // Chrome for Testing does not read Chrome's policies.
  if (chromeForTestingPattern.test(executablePath)) return [];
  const source = policySources.find(({ executablePattern }) => executablePattern.test(executablePath));
  // An unrecognized executable, such as a wrapper script, can start any of the browsers.
  return source ? [source] : policySources;
}

/** Returns the documents in ascending order of precedence. */
function readPolicyDocuments(source: PolicySource, machine: MachineEnvironment): Promise<PolicyDocument[]> {
  if (machine.platform === 'win32') return readRegistry(source.registryKey, machine);
  if (machine.platform === 'darwin') return readManagedPreferences(source.bundleId, machine);
  return readPolicyDirectory(join(machine.root, source.linuxDirectory, 'policies/managed'));
}

function readRegistry(registryKey: string, { env }: MachineEnvironment): Promise<PolicyDocument[]> {
  const regPath = join(env.SYSTEMROOT ?? 'C:\\Windows', 'System32/reg.exe');
  return Promise.all(
    ['HKEY_CURRENT_USER', 'HKEY_LOCAL_MACHINE'].map(async (hive) => {
      const policyKey = `${hive}\\SOFTWARE\\Policies\\${registryKey}`;
      try {
        return parseRegistryPolicies(await runCommand(regPath, ['query', policyKey, '/s']), policyKey);
      } catch (error) {
        if ((error as { code?: unknown }).code !== 1) throw error;
        // Exit code 1 means a missing key, or that reg.exe is disabled. This key always exists.
        await runCommand(regPath, ['query', `${hive}\\SOFTWARE`]);
        return {};
      }
    }),
  );
}

function readManagedPreferences(bundleId: string, { root, home, env }: MachineEnvironment): Promise<PolicyDocument[]> {
  const directory = join(root, 'Library/Managed Preferences');
  const plistPaths = ['', env.USER ?? basename(home)].map((user) => join(directory, user, `${bundleId}.plist`));
  return Promise.all(
    plistPaths.filter(existsSync).map(async (plistPath) => {
      const json = await runCommand(join(root, 'usr/bin/plutil'), ['-convert', 'json', '-o', '-', plistPath]);
      return JSON.parse(json) as PolicyDocument;
    }),
  );
}

async function readPolicyDirectory(directory: string): Promise<PolicyDocument[]> {
  const fileNames = await readdir(directory).catch((): string[] => []);
  const documents = await Promise.all(
    fileNames.sort().map((name) => readJsonFile<PolicyDocument>(join(directory, name))),
  );
  return documents.map((document) => document ?? {});
}

async function runCommand(path: string, args: string[]): Promise<string> {
  return (await promisify(execFile)(path, args, { timeout: commandTimeoutMs, windowsHide: true })).stdout;
}
