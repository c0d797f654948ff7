import { lstat, mkdir, readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Returns a `WorkspaceFileSystem` on the local disk, whose workspace folders are `workspaceDirectories`. */
export function createLocalWorkspace(...workspaceDirectories) {
  return {
    getWorkspaceFolders: () => workspaceDirectories,
    isLocal: () => true,
    async stat(path) {
      const linkStats = await lstat(path).catch(() => undefined);
      if (!linkStats) return undefined;
      const targetStats = await stat(path).catch(() => linkStats);
      return {
        type: targetStats.isDirectory() ? 'directory' : 'file',
        isSymlink: linkStats.isSymbolicLink(),
        size: targetStats.size,
      };
    },
    async findFiles(glob) {
      const listDescendants = async (directory) =>
        (await readdir(directory, { recursive: true })).map((name) => join(directory, name));
      const paths = (await Promise.all(workspaceDirectories.map(listDescendants))).flat();
      const suffix = glob.replace('**', '');
      return paths.filter((path) => path.endsWith(suffix));
    },
    readFile: (path) => readFile(path),
    async writeFile(path, bytes) {
      await mkdir(dirname(path), { recursive: true });
      await writeFile(path, bytes);
    },
  };
}
