import { spawnSync } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findChromiumPath } from './start-chromium.js';
import { createTempDirectory } from '../temp-directory.js';

const policyDirectory = '/etc/chromium/policies/managed';
const unshareOption = process.getuid?.() === 0 ? '-m' : '-rm';

export async function writeShellScript(path, body) {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** Returns an executable that runs its arguments in a mount namespace where Chromium has exactly `policies`. */
export async function createPolicyLauncher(policies) {
  const directory = createTempDirectory('policies');
  await mkdir(join(directory, 'managed'));
  await writeFile(join(directory, 'managed/test.json'), JSON.stringify(policies));
  const mountAndRun = `mount --bind "$0" ${policyDirectory} && exec "$@"`;
  return writeShellScript(
    join(directory, 'launcher'),
    `exec unshare ${unshareOption} sh -c '${mountAndRun}' '${directory}/managed' "$@"`,
  );
}

/** Returns a Chromium executable under `policies`. Like cloud policies, they are invisible to the test's process. */
export async function createManagedChromium(policies) {
  const launcherPath = await createPolicyLauncher(policies);
  // Chromium runs as root in the namespace, where its sandbox does not start.
  return writeShellScript(
    join(dirname(launcherPath), 'chromium'),
    `exec '${launcherPath}' '${findChromiumPath()}' --no-sandbox "$@"`,
  );
}

export function skipWithoutMountNamespace(mochaContext) {
  const { status } = spawnSync('unshare', [unshareOption, 'mount', '--bind', policyDirectory, policyDirectory]);
  if (status === 0) return;
  console.log(`Skipped: policy tests need the directory ${policyDirectory}, and \`unshare ${unshareOption}\` to work.`);
  mochaContext.skip();
}
