import * as vscode from 'vscode';
import type { WorkspaceFileSystem } from '../safety/files/workspace-file-system.ts';

const getRootUris = (): vscode.Uri[] => (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
const isLocal = (): boolean => getRootUris().every(({ scheme }) => scheme === 'file');

/** `fsPath` uses this machine's path format, which may differ from that of a remote workspace. */
function toWorkspacePath({ path, fsPath }: vscode.Uri): string {
  if (isLocal()) return fsPath;
  return /^\/[a-z]:/i.test(path) ? path.slice(1).replaceAll('/', '\\') : path;
}

export function toWorkspaceUri(path: string): vscode.Uri {
  const [firstRoot] = getRootUris();
  if (!firstRoot || isLocal()) return vscode.Uri.file(path);
  const uriPath = /^[a-z]:/i.test(path) ? `/${path.replaceAll('\\', '/')}` : path;
  const root = getRootUris().find((rootUri) => `${uriPath}/`.startsWith(rootUri.path.replace(/\/?$/, '/')));
  return (root ?? firstRoot).with({ path: uriPath });
}

export const workspaceAdapter: WorkspaceFileSystem = {
  getWorkspaceFolders: () => getRootUris().map(toWorkspacePath),
  isLocal,
  async stat(path) {
    try {
      const { type, size } = await vscode.workspace.fs.stat(toWorkspaceUri(path));
      const isSymlink = (type & vscode.FileType.SymbolicLink) !== 0;
      return { type: type & vscode.FileType.Directory ? 'directory' : 'file', isSymlink, size };
    } catch (error) {
      if (error instanceof vscode.FileSystemError && ['FileNotFound', 'FileNotADirectory'].includes(error.code))
        return undefined;
      throw error;
    }
  },
  findFiles: async (glob) => (await vscode.workspace.findFiles(glob, '**/node_modules/**')).map(toWorkspacePath),
  readFile: async (path) => vscode.workspace.fs.readFile(toWorkspaceUri(path)),
  writeFile: async (path, bytes) => vscode.workspace.fs.writeFile(toWorkspaceUri(path), bytes),
};
