import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { findProgram } from './subprocess.js';

export const namespaceRequirements = 'Install iproute2 and util-linux, and allow user namespaces (`unshare -rn true`).';

export function hasOnlyLoopback() {
  return Object.values(networkInterfaces()).every((addresses) => addresses.every(({ internal }) => internal));
}

/** Wraps `command` to run in a loopback-only network namespace. Returns undefined if none can be created. */
export function wrapInNetworkNamespace(command) {
  const ipPath = findProgram('ip');
  if (process.platform !== 'linux' || !ipPath) return undefined;
  const args = [process.getuid() === 0 ? '-n' : '-rn', 'sh', '-c', '"$0" link set lo up && exec "$@"', ipPath];
  return spawnSync('unshare', [...args, 'true']).status === 0 ? ['unshare', ...args, ...command] : undefined;
}
