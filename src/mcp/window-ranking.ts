import { realpath } from 'node:fs/promises';
import { isAbsolute, relative, sep } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { HomeDirectory } from '../bridge/home-directory.ts';
import { listLiveWindows, type WindowEntry } from '../bridge/window-registry.ts';

export interface RankedWindow extends WindowEntry {
  /** The path length of the deepest workspace folder that contains the working directory, or 0 if none does. */
  matchLength: number;
}

async function computeMatchLength(workspaceFolder: string, workingDirectory: string): Promise<number> {
  const realFolderPath = await realpath(workspaceFolder).catch(() => workspaceFolder);
  const relativePath = relative(realFolderPath, workingDirectory);
  return relativePath.split(sep)[0] === '..' || isAbsolute(relativePath) ? 0 : realFolderPath.length;
}

/** Returns the live windows, ordered by longest `matchLength` for `workingDirectory`, then by most recent focus. */
export async function rankWindows(home: HomeDirectory, workingDirectory: string): Promise<RankedWindow[]> {
  const windows = await listLiveWindows(home);
  const rankedWindows = await Promise.all(
    windows.map(async (entry) => {
      const matchLengths = await Promise.all(
        entry.folders.map((workspaceFolder) => computeMatchLength(workspaceFolder, workingDirectory)),
      );
      return { ...entry, matchLength: Math.max(0, ...matchLengths) };
    }),
  );
  return rankedWindows.sort((a, b) => b.matchLength - a.matchLength || b.focusedAt - a.focusedAt);
}

/** Whether `candidate` is `original`, or has its workspace. `closedAt` is when the connection to `original` ended. */
export function isSameWorkspace(candidate: RankedWindow, original: RankedWindow, closedAt: number): boolean {
  if (candidate.id === original.id) return true;
  const hasSameFolders = isDeepStrictEqual(candidate.folders, original.folders);
  const isNewWindow = (candidate.startedAt ?? 0) >= closedAt;
  // Empty windows all have the same folder list, so one that was already open is a different window.
  if (hasSameFolders) return original.folders.length > 0 || isNewWindow;
  // Adding or removing a workspace folder can restart the extension host, which then registers a different list.
  return isNewWindow && original.matchLength > 0 && candidate.matchLength === original.matchLength;
}
