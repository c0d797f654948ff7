import { unescape } from 'node:querystring';
import { resolveSymlinks, getRelativeSegments, getPlatformPath } from '../../../safety/files/path-resolution.ts';
import type { WorkspaceFileSystem } from '../../../safety/files/workspace-file-system.ts';

export interface WorkspaceSourceFile {
  /** Absolute. */
  path: string;
  /** Relative to the workspace. */
  displayPath: string;
}

const maxPathSegmentCount = 20;

/** Returns the path segments of the URL or path `source`, without any that could traverse to a parent directory. */
export function getPathSegments(source: string): string[] {
  const path = unescape(source.replace(/^[\w-]{2,}:\/\/[^/]*|[?#].*/g, ''));
  return path
    .split(/[\\/]/)
    .filter((segment) => !/^[. ]*$|[:\0]/.test(segment))
    .slice(-maxPathSegmentCount);
}

async function findFileInWorkspaceFolder(
  workspace: WorkspaceFileSystem,
  workspaceFolder: string,
  segments: string[],
): Promise<WorkspaceSourceFile | undefined> {
  const paths = getPlatformPath(workspace);
  const path = paths.join(workspaceFolder, ...segments);
  const fileStat = await workspace.stat(path).catch(() => undefined);
  if (fileStat?.type !== 'file') return undefined;
  const isOutsideWorkspace = workspace.isLocal()
    ? !getRelativeSegments(await resolveSymlinks(workspaceFolder), await resolveSymlinks(path), paths)
    : fileStat.isSymlink;
  const folderPrefix = workspace.getWorkspaceFolders().length > 1 ? [paths.basename(workspaceFolder)] : [];
  return isOutsideWorkspace ? undefined : { path, displayPath: [...folderPrefix, ...segments].join('/') };
}

/**
 * Finds the file for the longest existing suffix of `source`, because servers and bundlers prepend their own
 * directories.
 */
export async function findSourceFile(
  workspace: WorkspaceFileSystem,
  source: string,
): Promise<WorkspaceSourceFile | undefined> {
  const segments = getPathSegments(source);
  const nodeModulesIndex = segments.indexOf('node_modules');
  const suffixes = segments
    .slice(0, nodeModulesIndex < 0 ? undefined : nodeModulesIndex + 1)
    .map((_segment, start) => segments.slice(start));
  const lookups = suffixes.flatMap((suffix) =>
    workspace
      .getWorkspaceFolders()
      .map((workspaceFolder) => findFileInWorkspaceFolder(workspace, workspaceFolder, suffix)),
  );
  return (await Promise.all(lookups)).find(Boolean);
}

/** Returns the files named `fileName` in any directory, such as those of the applications in a monorepo. */
async function searchFiles(
  workspace: WorkspaceFileSystem,
  fileName: string,
): Promise<(WorkspaceSourceFile | undefined)[]> {
  if (/[*?[\]{}]/.test(fileName)) return [];
  const paths = await workspace.findFiles(`**/${fileName}`);
  const lookups = paths.flatMap((path) =>
    workspace.getWorkspaceFolders().flatMap((workspaceFolder) => {
      const segments = getRelativeSegments(workspaceFolder, path, getPlatformPath(workspace));
      return segments ? [findFileInWorkspaceFolder(workspace, workspaceFolder, segments)] : [];
    }),
  );
  return Promise.all(lookups);
}

function countCommonSuffix(segments: string[], otherSegments: string[]): number {
  const mismatchIndex = segments.toReversed().findIndex((segment, index) => segment !== otherSegments.at(-1 - index));
  return mismatchIndex < 0 ? segments.length : mismatchIndex;
}

/** Returns the files whose paths share the longest suffix with any of `sourcePaths`, which all name one source. */
export async function findCandidateFiles(
  workspace: WorkspaceFileSystem,
  sourcePaths: string[],
): Promise<WorkspaceSourceFile[]> {
  const segmentLists = sourcePaths.map(getPathSegments);
  const isLibrary = segmentLists.some((segments) => segments.includes('node_modules'));
  const fileName = segmentLists[0]?.at(-1);
  const lookups = await Promise.all([
    Promise.all(sourcePaths.map((sourcePath) => findSourceFile(workspace, sourcePath))),
    fileName && !isLibrary ? searchFiles(workspace, fileName) : [],
  ]);
  const files = lookups.flat().filter((file) => !!file);
  const uniqueFiles = [...new Map(files.map((file) => [file.path, file])).values()];
  const suffixLengths = uniqueFiles.map(({ path }) =>
    Math.max(...segmentLists.map((segments) => countCommonSuffix(segments, getPathSegments(path)))),
  );
  const maxSuffixLength = Math.max(...suffixLengths);
  return uniqueFiles.filter((_file, index) => suffixLengths[index] === maxSuffixLength);
}

/** Whether `source` could be mistaken for `file`, because one path is a suffix of the other. */
export function isSimilarPath(source: string, file: WorkspaceSourceFile): boolean {
  const [sourceSegments, fileSegments] = [getPathSegments(source), getPathSegments(file.displayPath)];
  return countCommonSuffix(sourceSegments, fileSegments) === Math.min(sourceSegments.length, fileSegments.length);
}
