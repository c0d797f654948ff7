import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const buildMountCommand = (directory) => ['mount', '-t', 'tmpfs', '-o', 'size=128m,mode=700', 'tmpfs', directory];

/**
 * Returns the soak's command line. If the system allows it, the soak runs in a mount namespace, so its mounts end with
 * it.
 */
export function buildSoakCommand(args) {
  const command = [process.execPath, '--import=tsx', fileURLToPath(new URL('./main.js', import.meta.url)), ...args];
  const flags = process.getuid?.() === 0 ? '-m' : '-rm';
  const canUnshareMounts = spawnSync('unshare', [flags, ...buildMountCommand(tmpdir())]).status === 0;
  return canUnshareMounts ? ['unshare', flags, ...command, '--mount-namespace'] : command;
}

/** Mounts a 128 MB tmpfs on `directory`, for the "disk full" fault. */
export function mountSmallDisk(directory) {
  const [program, ...args] = buildMountCommand(directory);
  execFileSync(program, args);
  const fillerPath = join(directory, 'filler');
  return {
    fillToCapacity() {
      try {
        for (const chunk = Buffer.alloc(2 ** 20); ;) appendFileSync(fillerPath, chunk);
      } catch (error) {
        if (error.code !== 'ENOSPC') throw error;
      }
    },
    freeSpace: () => rmSync(fillerPath),
    unmount: () => execFileSync('umount', ['--lazy', directory]),
  };
}
