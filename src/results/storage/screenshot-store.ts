import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { createPrivateDirectory, writePrivateFile } from '../../bridge/home-directory.ts';
import { ignoreError } from '../../async/promises.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';
import { createRandomHex } from '../../protocol/rpc/handshake.ts';
import type { EncodedImage } from '../tool-output.ts';

const maxTotalBytes = 512 * 1024 * 1024;

export interface ScreenshotInfo {
  id: string;
  agentId: string;
  url: string;
  takenAt: number;
  filePath: string;
  bytes: number;
}

/** Stores every screenshot at full resolution until the lease ends. */
export class ScreenshotStore {
  readonly changes = new TypedEmitter();
  private readonly entries = new Map<string, ScreenshotInfo>();

  constructor(readonly directory: string) {}

  /** Newest first. */
  list(): ScreenshotInfo[] {
    return [...this.entries.values()].reverse();
  }

  has(id: string): boolean {
    return this.entries.has(id);
  }

  /** Stores nothing if `signal` aborts before the file is written, as it does at the end of the lease. */
  async save(png: Uint8Array, agentId: string, url: string, signal: AbortSignal): Promise<string> {
    const id = `s${createRandomHex(3)}`;
    if (this.entries.has(id)) return this.save(png, agentId, url, signal);
    const filePath = join(this.directory, `${id}.png`);
    try {
      if (!this.entries.size) await createPrivateDirectory(this.directory);
      await writePrivateFile(filePath, png);
    } catch (error) {
      throw new LanyardError('FILE_ERROR', `The screenshot could not be stored (${getErrorMessage(error)}).`, {
        cause: error,
      });
    }
    if (signal.aborted) {
      await rm(filePath, { force: true });
      throw signal.reason;
    }
    this.entries.set(id, { id, agentId, url, takenAt: Date.now(), filePath, bytes: png.length });
    let totalBytes = 0;
    for (const screenshot of this.list())
      if ((totalBytes += screenshot.bytes) > maxTotalBytes && this.entries.delete(screenshot.id))
        rm(screenshot.filePath).catch(ignoreError);
    this.changes.emit();
    return id;
  }

  async read(id: string, agentId: string): Promise<EncodedImage> {
    const info = this.entries.get(id);
    if (info?.agentId !== agentId)
      throw new LanyardError('NOT_FOUND', `You have no screenshot ${id} under this lease.`, {
        remedy: 'Take a new one.',
      });
    return { bytes: await readFile(info.filePath), mimeType: 'image/png' };
  }

  /** Deletes every screenshot and its file. */
  async clear(): Promise<void> {
    const screenshots = this.list();
    this.entries.clear();
    this.changes.emit();
    await Promise.all(screenshots.map(({ filePath }) => rm(filePath, { force: true, maxRetries: 2 })));
  }
}
