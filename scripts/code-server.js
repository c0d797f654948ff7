import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { logStep, findProgram, runNpm, runProcessOrThrow } from './subprocess.js';

const version = process.env.LANYARD_CODE_SERVER?.trim() || '4.139.1';
const quietOptions = { stdio: ['ignore', 'ignore', 'inherit'] };

export const cacheDirectory = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'lanyard');

/** Returns the cache directory `name`. If it is missing, `populate` fills a staging directory that is then renamed. */
async function ensureCached(name, populate) {
  const directory = join(cacheDirectory, name);
  if (existsSync(directory)) return directory;
  await mkdir(cacheDirectory, { recursive: true });
  const stagingDirectory = await mkdtemp(`${directory}.partial-`);
  try {
    await populate(join(stagingDirectory, 'package'), stagingDirectory);
    await rename(join(stagingDirectory, 'package'), directory).catch((error) => {
      const isCreatedByOtherProcess = existsSync(directory);
      if (!isCreatedByOtherProcess) throw error;
    });
  } finally {
    await rm(stagingDirectory, { recursive: true, force: true });
  }
  return directory;
}

/** Unpacks an npm package into `package/` under `cwd`, without running its lifecycle scripts. */
async function unpackNpmPackage(packageSpec, cwd) {
  await runNpm(['pack', packageSpec], { cwd, ...quietOptions });
  const [archive] = await readdir(cwd);
  await runProcessOrThrow('tar', ['-xzf', archive], { cwd });
}

async function installNode(majorVersion) {
  if (process.versions.node.startsWith(`${majorVersion}.`)) return process.execPath;
  const directory = await ensureCached(`node-${majorVersion}`, async (prefix, stagingDirectory) => {
    logStep(`Downloading Node ${majorVersion} for code-server (once)`);
    const micromamba = findProgram('micromamba');
    const platform = `${process.platform}-${process.arch}`;
    const download = micromamba
      ? runProcessOrThrow(micromamba, [
          'create',
          '-qy',
          '-p',
          prefix,
          '--override-channels',
          '-c',
          'conda-forge',
          `nodejs=${majorVersion}`,
        ])
      : unpackNpmPackage(
          `${platform === 'darwin-arm64' ? 'node-bin' : 'node'}-${platform}@${majorVersion}`,
          stagingDirectory,
        );
    await download.catch((cause) => {
      throw new Error(`Install Node ${majorVersion} and run this with it: code-server ${version} needs it.`, { cause });
    });
  });
  return join(directory, 'bin', 'node');
}

/** Returns the Node executable and the entry script of code-server, downloading them on first use. */
export async function installCodeServer() {
  if (!/^\d+\.\d+(\.\d+)?$/.test(version)) {
    throw new Error(`LANYARD_CODE_SERVER must be a version such as 4.114.1. Received "${version}".`);
  }
  const directory = await ensureCached(`code-server-${version}`, async (packageDirectory, stagingDirectory) => {
    logStep(`Downloading code-server ${version} into ${cacheDirectory} (once, 620 MB)`);
    await unpackNpmPackage(`code-server@${version}`, stagingDirectory);
    const packagePaths = ['.', 'lib/vscode', 'lib/vscode/extensions'];
    for (const [index, packagePath] of packagePaths.entries()) {
      logStep(`Installing code-server's packages (${index + 1} of ${packagePaths.length})`);
      await runNpm(['install', '--omit=dev', '--ignore-scripts', '--legacy-peer-deps'], {
        cwd: join(packageDirectory, packagePath),
      });
    }
  });
  const { engines } = JSON.parse(await readFile(join(directory, 'package.json'), 'utf8'));
  return { node: await installNode(engines.node), entry: join(directory, 'out/node/entry.js') };
}

/** Returns the command for a code-server that stores its state in `stateDirectory`, with no gallery or update check. */
export async function getCodeServerCommand(stateDirectory) {
  const { node, entry } = await installCodeServer();
  const userDataDirectory = join(stateDirectory, 'user-data');
  const extensionsDirectory = join(stateDirectory, 'extensions');
  const args = [
    entry,
    `--config=${join(stateDirectory, 'config.yaml')}`,
    `--user-data-dir=${userDataDirectory}`,
    `--extensions-dir=${extensionsDirectory}`,
    '--disable-telemetry',
    '--disable-update-check',
  ];
  // These variables make code-server forward its arguments to the parent editor, or listen on another port.
  const inheritedEnv = Object.entries(process.env).filter(([name]) => !/^(VSCODE_|CODE_SERVER_|PORT$)/.test(name));
  return {
    node,
    args,
    env: { ...Object.fromEntries(inheritedEnv), EXTENSIONS_GALLERY: '{}' },
    userDataDirectory,
    extensionsDirectory,
  };
}

/** Resolves to the URL that a starting code-server prints. Its `stdout` and `stderr` must be pipes. */
export function waitForListeningUrl(child) {
  return new Promise((resolve, reject) => {
    let output = '';
    const onOutput = (chunk) => {
      output += chunk;
      const url = /listening on (http:\S+)\s/.exec(output)?.[1];
      if (!url) return;
      for (const stream of [child.stdout, child.stderr]) stream.off('data', onOutput).resume();
      resolve(url);
    };
    for (const stream of [child.stdout, child.stderr]) stream.on('data', onOutput);
    child.on('error', reject).on('close', () => reject(new Error(`code-server did not start:\n${output}`)));
  });
}
