/**
 * File access through the editor, because the workspace may be on another machine.
 * Paths are absolute, in the format of the machine that hosts the workspace.
 */
export interface WorkspaceFileSystem {
  getWorkspaceFolders(): string[];
  /** Whether the workspace is on the machine that Lanyard runs on. */
  isLocal(): boolean;
  /** Does not follow a symlink in the last segment of `path`. Returns undefined if `path` does not exist. */
  stat(path: string): Promise<{ type: 'file' | 'directory'; isSymlink: boolean; size: number } | undefined>;
  /** Returns the files that match `glob`, excluding `node_modules`. */
  findFiles(glob: string): Promise<string[]>;
  readFile(path: string): Promise<Uint8Array>;
  /** Creates missing parent directories. */
  writeFile(path: string, bytes: Uint8Array): Promise<void>;
}
