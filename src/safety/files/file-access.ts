import { createHash } from 'node:crypto';
import { stat } from 'node:fs/promises';
import { HomeDirectory } from '../../bridge/home-directory.ts';
import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';
import { resolveSymlinks, getRelativeSegments, getPlatformPath, normalizePath } from './path-resolution.ts';
import type { PromptQueue } from '../consent/prompt-queue.ts';
import type { WorkspaceFileSystem } from './workspace-file-system.ts';

const savableExtensionPattern = /\.(?:png|jpe?g|webp|gif|csv|json|md|txt)$/i;
const secretFilePattern =
  /^\.(?:env|npmrc|netrc|pypirc|pgpass|htpasswd|git-credentials|dev\.vars)|_history$|^id_(?:rsa|dsa|ecdsa|ed25519)(?!.*\.pub$)|\.(?:env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfvars)(?:\.|$)|(?:^|[._-])(?:secrets?|credentials?|passwords?|kubeconfig|service[_-]?account|private[_-]?key)(?![a-z])(?!.*\.(?:png|jpe?g|gif|webp)$)/i;
const secretDirectoryPattern = /^(?:\.(?:git|ssh|aws|azure|gnupg|kube|docker|config)|\.?secrets?)$/i;

/** A path that was resolved against the workspace. */
interface ResolvedFile {
  /** The absolute path, with symlinks unresolved. */
  absolutePath: string;
  /** `absolutePath` with local symlinks resolved. All reads and writes use this path. */
  realPath: string;
  /** The segments of `realPath` relative to its workspace folder. Undefined if it is outside the workspace. */
  workspaceSegments?: string[];
  /** Whether the path contains a remote symlink or Windows 8.3 short name, which cannot be resolved locally. */
  hasUnresolvedLink: boolean;
  /** Relative to the workspace if the file is inside it, and otherwise `realPath`. */
  displayPath: string;
}

/** Enforces the access rules for every file that a tool reads or writes. */
export class FileAccess {
  /** The digest of the last write, by `realPath`. Overwriting a file with another digest requires consent. */
  private readonly writtenDigests = new Map<string, string>();

  constructor(
    private readonly workspace: WorkspaceFileSystem,
    private readonly prompts: Pick<PromptQueue, 'showModal'>,
    private readonly homeDirectory: string,
  ) {}

  /** `purpose` is shown in the consent prompt, for example `upload it to example.com`. */
  async read(
    path: string,
    { purpose, maxBytes, signal }: { purpose: string; maxBytes: number; signal: AbortSignal },
  ): Promise<{ name: string; bytes: Uint8Array }> {
    const file = await this.resolveFile(path, 'read');
    const checkSize = (size: number) => {
      if (size <= maxBytes) return;
      throw new LanyardError('TOO_LARGE', `${file.displayPath} is over the limit of ${formatByteSize(maxBytes)}.`, {
        remedy: 'Use a smaller file.',
      });
    };
    const size = await this.getFileSize(file);
    if (size === undefined)
      throw new LanyardError('NOT_FOUND', `There is no file ${file.displayPath}.`, { remedy: 'Check the path.' });
    checkSize(size);
    const warning = this.getReadWarning(file);
    if (warning) {
      await this.confirmAccess(
        `Let the agent read ${file.displayPath}?`,
        `${warning}\nPurpose: ${purpose}`,
        file,
        signal,
      );
    }
    signal.throwIfAborted();
    const bytes = await wrapFileError(`read ${file.displayPath}`, this.workspace.readFile(file.realPath));
    checkSize(bytes.length);
    return { name: getPlatformPath(this.workspace).basename(file.absolutePath), bytes };
  }

  /** Writes `bytes` to `path`, and returns the path relative to the workspace. */
  async save(path: string, bytes: Uint8Array, signal: AbortSignal): Promise<string> {
    const file = await this.resolveSaveTarget(path);
    const size = await this.getFileSize(file);
    if (size !== undefined && !(await this.isWrittenByLanyard(file, size))) {
      await this.confirmAccess(
        `Let the agent replace ${file.displayPath}?`,
        'Lanyard did not write its current content.',
        file,
        signal,
      );
    }
    signal.throwIfAborted();
    await wrapFileError(`write ${file.displayPath}`, this.workspace.writeFile(file.realPath, bytes));
    this.writtenDigests.set(file.realPath, computeDigest(bytes));
    return file.displayPath;
  }

  /** Throws if `save` would reject `path`, so that a tool can fail early. Never prompts the user. */
  async checkSavePath(path: string): Promise<void> {
    await this.getFileSize(await this.resolveSaveTarget(path));
  }

  private async resolveSaveTarget(path: string): Promise<ResolvedFile> {
    if (!this.workspace.getWorkspaceFolders().length) {
      throw new LanyardError('NOT_ALLOWED', 'No workspace folder is open, so the file cannot be saved.', {
        remedy: 'Omit path, or ask the user to open a workspace folder.',
        userRemedy: 'Open a workspace folder.',
      });
    }
    const file = await this.resolveFile(path, 'save');
    const createSaveError = (reason: string) =>
      new LanyardError('NOT_ALLOWED', `Cannot save to ${file.displayPath}: ${reason}.`);
    if (!file.workspaceSegments)
      throw createSaveError('it is outside the workspace. Pass a path such as out/report.csv');
    if (file.hasUnresolvedLink)
      throw createSaveError('a symbolic link in the path may resolve outside the workspace. Pass another path');
    if (file.workspaceSegments.some((name) => name.startsWith('.'))) {
      throw createSaveError('directories and files whose names start with a dot contain settings. Pass another path');
    }
    if (!savableExtensionPattern.test(file.realPath))
      throw createSaveError('the name must end in .png, .jpg, .webp, .gif, .csv, .json, .md or .txt');
    return file;
  }

  private async resolveFile(path: string, operation: 'read' | 'save'): Promise<ResolvedFile> {
    const platformPath = getPlatformPath(this.workspace);
    const absolutePath = await this.toAbsolutePath(normalizePath(path, this.workspace), operation);
    const realPath = await this.resolveLocalSymlinks(absolutePath);
    if (
      (await this.isInLanyardDirectory(realPath)) ||
      realPath.toLowerCase().split(platformPath.sep).includes('.lanyard')
    ) {
      throw new LanyardError('NOT_ALLOWED', "Agents cannot access Lanyard's own directory.", {
        remedy: 'Use a file in the workspace.',
      });
    }
    const workspaceFolders = this.workspace.getWorkspaceFolders();
    for (const workspaceFolder of workspaceFolders) {
      const workspaceSegments = getRelativeSegments(
        await this.resolveLocalSymlinks(workspaceFolder),
        realPath,
        platformPath,
      );
      if (!workspaceSegments) continue;
      const rootSegments = workspaceFolders.length > 1 ? [platformPath.basename(workspaceFolder)] : [];
      const displayPath = [...rootSegments, ...workspaceSegments].join('/') || '.';
      return {
        absolutePath,
        realPath,
        workspaceSegments,
        displayPath,
        hasUnresolvedLink: await this.hasRemoteLink(workspaceFolder, workspaceSegments),
      };
    }
    return { absolutePath, realPath, displayPath: realPath, hasUnresolvedLink: false };
  }

  /** Includes the companion's copies for Snap and Flatpak, which also contain the pairing secret. */
  private async isInLanyardDirectory(realPath: string): Promise<boolean> {
    if (!this.workspace.isLocal()) return false;
    const lanyardDirectories = [
      this.homeDirectory,
      ...(await new HomeDirectory(this.homeDirectory).listCompanionDirectories()),
    ];
    const realDirectories = await Promise.all(lanyardDirectories.map((directory) => resolveSymlinks(directory)));
    return realDirectories.some((directory) =>
      getRelativeSegments(directory.toLowerCase(), realPath.toLowerCase(), getPlatformPath(this.workspace)),
    );
  }

  /**
   * In a multi-root workspace, `normalizedPath` may start with the name of a workspace folder. A read uses the first
   * candidate that exists, and a save uses the first candidate.
   */
  private async toAbsolutePath(normalizedPath: string, operation: 'read' | 'save'): Promise<string> {
    const platformPath = getPlatformPath(this.workspace);
    const workspaceFolders = this.workspace.getWorkspaceFolders();
    const [firstWorkspaceFolder] = workspaceFolders;
    if (platformPath.isAbsolute(normalizedPath))
      return platformPath.resolve(firstWorkspaceFolder ?? '', normalizedPath);
    if (firstWorkspaceFolder === undefined)
      throw new LanyardError(
        'NOT_FOUND',
        `${normalizedPath} cannot be resolved, because no workspace folder is open.`,
        { remedy: 'Pass an absolute path.' },
      );
    const [firstSegment, ...remainingSegments] = normalizedPath.split(platformPath.sep);
    const matchingWorkspaceFolders =
      workspaceFolders.length > 1
        ? workspaceFolders.filter((workspaceFolder) => platformPath.basename(workspaceFolder) === firstSegment)
        : [];
    const candidates = [
      ...matchingWorkspaceFolders.map((workspaceFolder) => platformPath.resolve(workspaceFolder, ...remainingSegments)),
      ...workspaceFolders.map((workspaceFolder) => platformPath.resolve(workspaceFolder, normalizedPath)),
    ];
    for (const candidate of operation === 'read' ? candidates : []) {
      if (await this.workspace.stat(candidate)) return candidate;
    }
    return candidates[0] ?? firstWorkspaceFolder;
  }

  private async resolveLocalSymlinks(path: string): Promise<string> {
    return this.workspace.isLocal() ? resolveSymlinks(path) : path;
  }

  private async hasRemoteLink(workspaceFolder: string, segments: string[]): Promise<boolean> {
    if (this.workspace.isLocal()) return false;
    const platformPath = getPlatformPath(this.workspace);
    if (platformPath.sep === '\\' && segments.some((segment) => /~\d/.test(segment))) return true;
    const statPromises = segments.map((_, index) =>
      this.workspace.stat(platformPath.join(workspaceFolder, ...segments.slice(0, index + 1))),
    );
    return (await Promise.all(statPromises)).some((stats) => stats?.isSymlink);
  }

  /** Returns undefined if the file does not exist. Throws `INVALID_INPUT` for a directory, pipe or device. */
  private async getFileSize({ realPath, displayPath }: ResolvedFile): Promise<number | undefined> {
    const stats = await wrapFileError(`look at ${displayPath}`, this.workspace.stat(realPath));
    if (!stats) return undefined;
    if (stats.type === 'file' && (!this.workspace.isLocal() || (await stat(realPath)).isFile())) return stats.size;
    throw new LanyardError(
      'INVALID_INPUT',
      `${displayPath} is ${stats.type === 'directory' ? 'a directory' : 'not a regular file'}.`,
      { remedy: 'Pass the path of a file.' },
    );
  }

  private getReadWarning({
    absolutePath,
    realPath,
    workspaceSegments,
    hasUnresolvedLink,
  }: ResolvedFile): string | undefined {
    const platformPath = getPlatformPath(this.workspace);
    if (!workspaceSegments) return 'It is outside the workspace.';
    if (hasUnresolvedLink) return 'Its path contains a symbolic link, which may resolve outside the workspace.';
    const hasSecretName = [absolutePath, realPath].some((path) => secretFilePattern.test(platformPath.basename(path)));
    const isInSecretDirectory = workspaceSegments.some((name) => secretDirectoryPattern.test(name));
    return hasSecretName || isInSecretDirectory ? 'It may contain secrets.' : undefined;
  }

  private async isWrittenByLanyard({ realPath, displayPath }: ResolvedFile, size: number): Promise<boolean> {
    const writtenDigest = this.writtenDigests.get(realPath);
    return (
      !!writtenDigest?.startsWith(`${size} `) &&
      writtenDigest === computeDigest(await wrapFileError(`read ${displayPath}`, this.workspace.readFile(realPath)))
    );
  }

  private async confirmAccess(
    question: string,
    detail: string,
    file: ResolvedFile,
    signal: AbortSignal,
  ): Promise<void> {
    signal.throwIfAborted();
    const answer = await this.prompts.showModal(question, detail, ['Deny', 'Allow'], signal);
    signal.throwIfAborted();
    if (answer !== 'Allow') {
      throw new LanyardError('DECLINED', `The user did not allow the use of ${file.displayPath}.`, {
        remedy: 'Use another path, or ask them.',
      });
    }
    const currentFile = await this.resolveFile(file.realPath, 'read');
    if (currentFile.realPath !== file.realPath || currentFile.hasUnresolvedLink !== file.hasUnresolvedLink) {
      throw new LanyardError('FILE_ERROR', `${file.displayPath} became a symbolic link while the prompt was open.`, {
        remedy: 'Check it and try again.',
      });
    }
  }
}

function computeDigest(bytes: Uint8Array): string {
  return `${bytes.length} ${createHash('sha256').update(bytes).digest('hex')}`;
}

function formatByteSize(byteCount: number): string {
  const bytesPerMegabyte = byteCount % 1000 === 0 ? 1e6 : 2 ** 20;
  return byteCount < bytesPerMegabyte ? `${byteCount} bytes` : `${Math.round(byteCount / bytesPerMegabyte)} MB`;
}

async function wrapFileError<Value>(operationLabel: string, promise: Promise<Value>): Promise<Value> {
  try {
    return await promise;
  } catch (error) {
    throw new LanyardError('FILE_ERROR', `Could not ${operationLabel}: ${getErrorMessage(error)}.`, {
      remedy: 'Try another path.',
      cause: error,
    });
  }
}
