import type { WorkspaceFileSystem } from '../../../safety/files/workspace-file-system.ts';
import { findCandidateFiles, type WorkspaceSourceFile } from './source-files.ts';

/** Runs `start` unless `pending` has an unsettled promise for `key`. */
function sharePendingPromise<Value>(
  pending: Map<string, Promise<Value>>,
  key: string,
  start: () => Promise<Value>,
): Promise<Value> {
  const promise = pending.get(key) ?? start().finally(() => pending.delete(key));
  pending.set(key, promise);
  return promise;
}

/** Finds sources in the workspace. A console listing resolves many frames at once, so they share searches and reads. */
export class SourceLocator {
  private readonly pendingSearches = new Map<string, Promise<WorkspaceSourceFile[]>>();
  private readonly pendingReads = new Map<string, Promise<string | undefined>>();

  constructor(private readonly workspace: WorkspaceFileSystem) {}

  findCandidates(sourcePaths: string[]): Promise<WorkspaceSourceFile[]> {
    const key = JSON.stringify(sourcePaths);
    return sharePendingPromise(this.pendingSearches, key, () => findCandidateFiles(this.workspace, sourcePaths));
  }

  /** Returns the only one of `candidates` whose current text satisfies `matchesFile`. */
  async findMatchingFile(
    candidates: WorkspaceSourceFile[],
    matchesFile: (fileText: string) => boolean,
  ): Promise<WorkspaceSourceFile | undefined> {
    const texts = await Promise.all(candidates.map(({ path }) => this.readText(path)));
    const matches = candidates.filter((_file, index) => texts[index] !== undefined && matchesFile(texts[index]));
    return matches.length === 1 ? matches[0] : undefined;
  }

  /** Returns undefined if `path` is unreadable, such as after its deletion. */
  private readText(path: string): Promise<string | undefined> {
    return sharePendingPromise(this.pendingReads, path, () =>
      this.workspace.readFile(path).then(
        (bytes) => new TextDecoder().decode(bytes),
        () => undefined,
      ),
    );
  }
}
