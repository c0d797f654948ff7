import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { createTempDirectory } from './temp-directory.js';

let builtDistDirectory;
/** Builds the bundles from the current source, once per process. Returns their directory. */
export function buildBundlesOnce() {
  if (builtDistDirectory) return builtDistDirectory;
  const directory = createTempDirectory('dist');
  const buildScriptPath = fileURLToPath(new URL('../../scripts/build.js', import.meta.url));
  execFileSync(process.execPath, [buildScriptPath], {
    env: { ...process.env, LANYARD_DIST: directory },
    stdio: 'inherit',
  });
  return (builtDistDirectory = directory);
}
