import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { downloadAndUnzipVSCode, runTests } from '@vscode/test-electron';
import { cacheDirectory } from '../../../scripts/code-server.js';
import { rootDirectory } from '../../../scripts/subprocess.js';

export const hostSuitePath = join(rootDirectory, 'test/editor/host/index.cjs');

async function resolveDesktopExecutable() {
  if (process.env.LANYARD_TEST_VSCODE) return process.env.LANYARD_TEST_VSCODE;
  return downloadAndUnzipVSCode({ cachePath: join(cacheDirectory, 'vscode') }).catch((cause) => {
    throw new Error('Could not download VS Code. Install it, and set LANYARD_TEST_VSCODE to its executable.', {
      cause,
    });
  });
}

export async function runHostSuiteOnDesktop(env = process.env) {
  const vscodeExecutablePath = await resolveDesktopExecutable();
  const stateDirectory = await mkdtemp(join(tmpdir(), 'lanyard-'));
  try {
    await runTests({
      vscodeExecutablePath,
      extensionDevelopmentPath: rootDirectory,
      extensionTestsPath: hostSuitePath,
      extensionTestsEnv: { ...env, ELECTRON_RUN_AS_NODE: undefined, LANYARD_HOME: join(stateDirectory, 'home') },
      launchArgs: [
        `--user-data-dir=${join(stateDirectory, 'data')}`,
        `--extensions-dir=${join(stateDirectory, 'extensions')}`,
      ],
    });
  } finally {
    await rm(stateDirectory, { recursive: true, force: true, maxRetries: 10 });
  }
}
