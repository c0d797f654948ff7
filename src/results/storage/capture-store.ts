import { randomInt } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ignoreError, SerialQueue } from '../../async/promises.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';
import type { CaptureFormat } from '../tool-output.ts';

export interface CaptureInfo {
  id: string;
  agentId: string;
  tool: string;
  format: CaptureFormat;
  bytes: number;
  /** Unix time in milliseconds. */
  createdAt: number;
  slot?: string;
}

const bytesPerMegabyte = 1024 * 1024;
const maxRemovalReasonCount = 1000;

/** Stores complete results in private files. A caller's id is only used as a map key, never to build a path. */
export class CaptureStore {
  /** Oldest first. */
  private readonly entries = new Map<string, CaptureInfo>();
  private readonly pendingWriteIds = new Set<string>();
  /** The reason for each recent removal, by capture id. */
  private readonly removalReasons = new Map<string, string>();
  private readonly changes = new TypedEmitter();
  private clearController = new AbortController();
  /** Serializes file writes and deletions in call order. */
  private readonly diskQueue = new SerialQueue();

  constructor(
    private readonly directory: string,
    private readonly limits = { captureBytes: 64 * bytesPerMegabyte, totalBytes: 512 * bytesPerMegabyte },
  ) {}

  /** Aborts on the next `clear()`. A caller reads it before preparing a capture, and passes it to `save`. */
  get clearSignal(): AbortSignal {
    return this.clearController.signal;
  }

  /** Oldest first. */
  list(): CaptureInfo[] {
    return [...this.entries.values()].filter(({ id }) => !this.pendingWriteIds.has(id));
  }

  checkSize(text: string): number {
    const { captureBytes } = this.limits;
    const bytes = text.length > captureBytes ? text.length : Buffer.byteLength(text);
    if (bytes <= captureBytes) return bytes;
    throw new LanyardError('TOO_LARGE', `The result is over the limit of ${captureBytes / bytesPerMegabyte} MB.`, {
      remedy: 'Request a part of it.',
    });
  }

  async save(
    text: string,
    metadata: Pick<CaptureInfo, 'agentId' | 'tool' | 'format' | 'slot'>,
    signal = this.clearSignal,
  ): Promise<CaptureInfo> {
    signal.throwIfAborted();
    const info = { ...metadata, id: this.generateId(), bytes: this.checkSize(text), createdAt: Date.now() };
    if (metadata.slot) this.invalidate(metadata.slot);
    this.evictOldest(info.bytes);
    this.entries.set(info.id, info);
    this.pendingWriteIds.add(info.id);
    try {
      await this.diskQueue.run(async () => {
        await mkdir(this.directory, { recursive: true, mode: 0o700 });
        await writeFile(this.buildFilePath(info), text, { mode: 0o600 });
      });
    } catch (error) {
      this.removeCaptures([info], 'could not be stored');
      throw new LanyardError('FILE_ERROR', `The whole result could not be stored: ${describeFileError(error)}.`, {
        cause: error,
      });
    } finally {
      this.pendingWriteIds.delete(info.id);
    }
    signal.throwIfAborted();
    this.changes.emit();
    return info;
  }

  /**
   * Returns the file path of capture `id` if `agentId` owns it. Without `agentId` the caller is the user, who may read
   * every capture.
   */
  getFilePath(id: string, agentId?: string): string {
    const info = this.entries.get(id);
    if (info && (agentId === undefined || agentId === info.agentId)) return this.buildFilePath(info);
    const reason = this.removalReasons.get(id);
    if (reason)
      throw new LanyardError('NOT_FOUND', `Capture ${id} ${reason}.`, { remedy: 'Repeat the call that created it.' });
    const agentCaptures = this.list().filter((capture) => capture.agentId === agentId);
    const recentLabels = agentCaptures.slice(-5).map((capture) => `${capture.id} (${capture.tool})`);
    const remedy = recentLabels.length
      ? `Your latest: ${recentLabels.join(', ')}.`
      : 'A result that is too long includes its capture id.';
    throw new LanyardError('NOT_FOUND', `There is no capture ${JSON.stringify(id.slice(0, 40))}.`, { remedy });
  }

  async read(id: string, agentId?: string): Promise<string> {
    return readCapture(this.getFilePath(id, agentId));
  }

  invalidate(slot: string): void {
    const staleCaptures = [...this.entries.values()].filter((info) => info.slot === slot);
    this.removeCaptures(staleCaptures, 'is out of date: the page was acted on or read again');
  }

  async clear(): Promise<void> {
    this.clearController.abort(new LanyardError('CANCELLED', 'The lease ended before the result was ready.'));
    this.clearController = new AbortController();
    this.removeCaptures([...this.entries.values()], 'was deleted when the lease ended');
    await this.diskQueue.run(() => Promise.resolve());
  }

  onChange(listener: () => void): () => void {
    return this.changes.on(listener);
  }

  /** Six digits cost two model tokens. Ids need not be unguessable, because `getFilePath` checks ownership. */
  private generateId(): string {
    const id = `c${randomInt(100_000, 1_000_000)}`;
    return this.entries.has(id) || this.removalReasons.has(id) ? this.generateId() : id;
  }

  private buildFilePath({ id, format }: CaptureInfo): string {
    return join(this.directory, `${id}.${format}`);
  }

  private evictOldest(requiredBytes: number): void {
    let totalBytes = requiredBytes;
    const evictedCaptures = [...this.entries.values()]
      .reverse()
      .filter((info) => (totalBytes += info.bytes) > this.limits.totalBytes);
    this.removeCaptures(
      evictedCaptures,
      `was evicted by newer captures (the limit is ${this.limits.totalBytes / bytesPerMegabyte} MB)`,
    );
  }

  private removeCaptures(captures: CaptureInfo[], reason: string): void {
    if (!captures.length) return;
    for (const info of captures) {
      this.entries.delete(info.id);
      this.removalReasons.set(info.id, reason);
      // A file that cannot be deleted now is removed later with the window's directory.
      this.diskQueue.run(() => rm(this.buildFilePath(info), { force: true, maxRetries: 2 })).catch(ignoreError);
    }
    for (const id of this.removalReasons.keys()) {
      if (this.removalReasons.size <= maxRemovalReasonCount) break;
      this.removalReasons.delete(id);
    }
    this.changes.emit();
  }
}

export async function readCapture(filePath: string): Promise<string> {
  try {
    return await readFile(filePath, 'utf8');
  } catch (error) {
    throw new LanyardError('NOT_FOUND', `The capture cannot be read: ${describeFileError(error)}.`, {
      remedy: 'Repeat the call that created it.',
      cause: error,
    });
  }
}

function describeFileError(error: unknown): string {
  const { code } = error as NodeJS.ErrnoException;
  if (code === 'ENOSPC' || code === 'EDQUOT') return 'the disk is full';
  return code === 'ENOENT' ? 'its file no longer exists' : getErrorMessage(error);
}
