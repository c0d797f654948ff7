import { readlink, realpath } from 'node:fs/promises';
import { homedir } from 'node:os';
import path, { type PlatformPath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { WorkspaceFileSystem } from './workspace-file-system.ts';

const windowsRootPattern = /^(?:[a-z]:|\\\\)/i;
/** Windows interprets these names as an alternate data stream, a device, or an alias of another name. */
const windowsReservedNamePattern = /[:*?"<>|]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)/i;
const maxSymlinkDepth = 40;

/** Returns the `node:path` implementation for the machine that hosts `workspace`. */
export function getPlatformPath(workspace: WorkspaceFileSystem): PlatformPath {
  const [workspaceFolder] = workspace.getWorkspaceFolders();
  if (workspaceFolder === undefined) return path;
  return windowsRootPattern.test(workspaceFolder) ? path.win32 : path.posix;
}

/** Normalizes `rawPath`, which may be quoted, be a `file:` URL or start with `~`, to a relative or absolute path. */
export function normalizePath(rawPath: string, workspace: WorkspaceFileSystem): string {
  const platformPath = getPlatformPath(workspace);
  const isWindows = platformPath.sep === '\\';
  const createPathError = (reason: string) =>
    new LanyardError('INVALID_INPUT', `The path ${JSON.stringify(rawPath.slice(0, 200))} ${reason}.`, {
      remedy: 'Pass one such as out/report.csv.',
    });

  let normalizedPath = rawPath
    .trim()
    .replace(/^(["'`])(.*)\1$/, '$2')
    .trim();
  if (/^file:/i.test(normalizedPath)) {
    try {
      normalizedPath = fileURLToPath(normalizedPath, { windows: isWindows });
    } catch {
      throw createPathError('is not the URL of a file on this machine');
    }
  }
  if (!normalizedPath) throw createPathError('is empty');
  if (normalizedPath.length > 4096) throw createPathError('is too long');
  if (/[\p{Cc}\u202a-\u202e\u2066-\u2069]/u.test(normalizedPath)) throw createPathError('contains a control character');
  if (/^[a-z][a-z\d+.-]+:\/\//i.test(normalizedPath)) throw createPathError('is a URL');
  if (/^~(?:[\\/]|$)/.test(normalizedPath)) {
    if (!workspace.isLocal()) throw createPathError('starts with ~, which is unknown in a remote workspace');
    normalizedPath = homedir() + normalizedPath.slice(1);
  }
  if (!isWindows) {
    if (windowsRootPattern.test(normalizedPath))
      throw createPathError('is a Windows path, and the workspace is not on Windows');
    return platformPath.normalize(normalizedPath.replaceAll('\\ ', ' ').replaceAll('\\', '/'));
  }
  normalizedPath = platformPath.normalize(normalizedPath.replace(/^\/(?=[a-z]:)/i, ''));
  const segments = normalizedPath.slice(platformPath.parse(normalizedPath).root.length).split('\\');
  const isDriveRelative = /^[a-z]:(?!\\)/i.test(normalizedPath);
  const hasReservedName = segments.some(
    (segment) => !/^\.\.?$/.test(segment) && windowsReservedNamePattern.test(segment),
  );
  if (isDriveRelative || hasReservedName) throw createPathError('is not a plain Windows file name');
  // Even a stat of a UNC path sends the user's Windows credentials to its server.
  if (
    normalizedPath.startsWith('\\\\') &&
    !workspace
      .getWorkspaceFolders()
      .some((workspaceFolder) => getRelativeSegments(workspaceFolder, normalizedPath, platformPath))
  ) {
    throw createPathError('is a network or device path outside the workspace');
  }
  return normalizedPath;
}

/** Returns the segments of `filePath` relative to `directory`, or undefined if it is outside `directory`. */
export function getRelativeSegments(
  directory: string,
  filePath: string,
  platformPath: PlatformPath,
): string[] | undefined {
  const relativePath = platformPath.relative(directory, filePath);
  const segments = relativePath.split(platformPath.sep).filter(Boolean);
  return segments[0] === '..' || platformPath.isAbsolute(relativePath) ? undefined : segments;
}

/** Like `realpath`, but also resolves a `filePath`, or a symlink target, that does not exist yet. */
export async function resolveSymlinks(filePath: string, symlinkDepth = 0): Promise<string> {
  const realPath = await realpath(filePath).catch(() => undefined);
  if (realPath) return realPath;
  if (symlinkDepth > maxSymlinkDepth)
    throw new LanyardError('FILE_ERROR', `The symbolic links at ${filePath} form a cycle.`, {
      remedy: 'Use another path.',
    });
  if (path.dirname(filePath) === filePath) return filePath;
  const directory = await resolveSymlinks(path.dirname(filePath), symlinkDepth);
  const candidatePath = path.join(directory, path.basename(filePath));
  const linkTarget = await readlink(candidatePath).catch(() => undefined);
  return linkTarget === undefined
    ? candidatePath
    : resolveSymlinks(path.resolve(directory, linkTarget), symlinkDepth + 1);
}
