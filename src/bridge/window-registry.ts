import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreError } from '../async/promises.ts';
import { type HomeDirectory, readJsonFile, writePrivateFile } from './home-directory.ts';

export interface WindowEntry {
  /** The process id, a dash and a random suffix. It is also the name of the window's entry file and directory. */
  id: string;
  port: number;
  name: string;
  /** The paths of the workspace folders. The `mcp.js` of other versions reads this key. */
  folders: string[];
  focusedAt: number;
  /** Absent in the entries of version 0.1.1. */
  startedAt?: number;
}

function isOwnerProcessAlive(fileName: string): boolean {
  try {
    return process.kill(Number(/^[1-9]\d*(?=-)/.exec(fileName)?.[0]), 0);
  } catch {
    return false;
  }
}

export async function listLiveWindows(home: HomeDirectory): Promise<WindowEntry[]> {
  const fileNames = (await readdir(home.windowsDirectory).catch(() => [])).filter(
    (name) => name.endsWith('.json') && isOwnerProcessAlive(name),
  );
  const entries = await Promise.all(
    fileNames.map((name) => readJsonFile<WindowEntry>(join(home.windowsDirectory, name))),
  );
  return entries.filter((entry): entry is WindowEntry => Number.isInteger(entry?.port));
}

export function writeWindowEntry(home: HomeDirectory, entry: WindowEntry): Promise<void> {
  return writePrivateFile(join(home.windowsDirectory, `${entry.id}.json`), JSON.stringify(entry));
}

/**
 * Writes the ports of live windows to `ports.json`, which the companion reads. Windows write concurrently, so each
 * repeats the write until the list that it wrote is still current.
 */
export async function publishPorts(home: HomeDirectory): Promise<void> {
  const directories = await home.listCompanionDirectories();
  for (let writtenJson = ''; ;) {
    const portsJson = JSON.stringify((await listLiveWindows(home)).map(({ port }) => port).sort((a, b) => a - b));
    if (portsJson === writtenJson) return;
    await Promise.all(directories.map((directory) => writePrivateFile(join(directory, 'ports.json'), portsJson)));
    writtenJson = portsJson;
  }
}

function removeRegistryPath(home: HomeDirectory, name: string): Promise<void> {
  return rm(join(home.windowsDirectory, name), { recursive: true, force: true, maxRetries: 5 });
}

/** Removes the entry of window `id` and keeps its directory, so that the window can register again. */
export async function removeWindowEntry(home: HomeDirectory, id: string): Promise<void> {
  await removeRegistryPath(home, `${id}.json`);
  await publishPorts(home);
}

export async function unregisterWindow(home: HomeDirectory, id: string): Promise<void> {
  await Promise.all([removeWindowEntry(home, id), removeRegistryPath(home, id)]);
}

/** Removes the entries and directories of windows whose process has exited. */
export async function removeStaleWindows(home: HomeDirectory): Promise<void> {
  const staleNames = (await readdir(home.windowsDirectory)).filter((name) => !isOwnerProcessAlive(name));
  await Promise.all(staleNames.map((name) => removeRegistryPath(home, name).catch(ignoreError)));
}
