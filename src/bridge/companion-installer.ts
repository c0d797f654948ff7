import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { CompanionBuildInfo, PairingFile } from '../protocol/rpc/handshake.ts';
import { type HomeDirectory, createPrivateDirectory, readJsonFile, writePrivateFile } from './home-directory.ts';

/** Copies the companion and `mcp.js` from `distDirectory` to `home`, unless a newer version is installed there. */
export async function installCompanion(home: HomeDirectory, distDirectory: string): Promise<void> {
  const sourceDirectory = join(distDirectory, 'companion');
  const bundledBuild = await readJsonFile<CompanionBuildInfo>(join(sourceDirectory, 'build.json'));
  const installedBuild = await readJsonFile<CompanionBuildInfo>(join(home.companionDirectory, 'build.json'));
  const installedVersion = String(installedBuild?.version ?? '0');
  if (bundledBuild && installedVersion.localeCompare(bundledBuild.version, 'en', { numeric: true }) > 0) return;

  const pairing = await readFile(join(home.companionDirectory, 'pairing.json'));
  for (const directory of await home.listCompanionDirectories()) {
    await createPrivateDirectory(directory);
    if (directory !== home.companionDirectory) await writePrivateFile(join(directory, 'pairing.json'), pairing);
    await copyCompanion(sourceDirectory, directory);
  }
  await copyFileIfChanged(join(distDirectory, 'mcp.cjs'), home.mcpScriptPath);
  // Without this file, Node would take the module type of mcp.js from a package.json in an ancestor directory.
  if (!(await readJsonFile(join(home.directory, 'package.json')))) {
    await writePrivateFile(join(home.directory, 'package.json'), '{"type":"commonjs"}');
  }
}

/** Installs a companion for one isolated browser in `directory`. It connects only to `port`, with `secret`. */
export async function installIsolatedCompanion(
  distDirectory: string,
  directory: string,
  secret: string,
  port: number,
): Promise<void> {
  await createPrivateDirectory(directory);
  await Promise.all([
    copyCompanion(join(distDirectory, 'companion'), directory),
    writePrivateFile(
      join(directory, 'pairing.json'),
      JSON.stringify({ version: 1, secret, isolated: true } satisfies PairingFile),
    ),
    writePrivateFile(join(directory, 'ports.json'), JSON.stringify([port])),
  ]);
}

async function copyCompanion(sourceDirectory: string, directory: string): Promise<void> {
  const fileNames = (await readdir(sourceDirectory)).filter((fileName) => fileName !== 'build.json');
  await Promise.all(
    fileNames.map((fileName) => copyFileIfChanged(join(sourceDirectory, fileName), join(directory, fileName))),
  );
  // Copied last, because the companion reloads when `build.json` changes.
  await copyFileIfChanged(join(sourceDirectory, 'build.json'), join(directory, 'build.json'));
}

/** Compares file contents, so a missing or corrupt `destinationPath` is also repaired. */
async function copyFileIfChanged(sourcePath: string, destinationPath: string): Promise<void> {
  const [expectedBytes, actualBytes] = await Promise.all([
    readFile(sourcePath),
    readFile(destinationPath).catch(() => undefined),
  ]);
  if (!actualBytes?.equals(expectedBytes)) await writePrivateFile(destinationPath, expectedBytes);
}
