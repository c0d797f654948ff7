import { createReadStream } from 'node:fs';
import { LanyardError, getErrorMessage } from '../../../protocol/rpc/errors.ts';
import type { JobRunner } from '../../../jobs/job-runner.ts';
import { convertBodyToText } from '../../../web/conversion-jobs.ts';
import { readLimitedBody } from '../../../web/request-limits.ts';
import type { Agent } from '../../agent.ts';
import type { ExtractionResult } from './extraction.ts';

/** Returns the download id in `target`, such as `d1`, or undefined if `target` is not a download id. */
export function parseDownloadId(target = ''): string | undefined {
  return /^\s*[[@]?(d\d+)\]?\s*$/i.exec(target)?.[1]?.toLowerCase();
}

/** Extracts the text of the download `id` of `agent`. */
export async function extractDownload(
  agent: Agent,
  id: string,
  jobs: JobRunner,
  signal: AbortSignal,
): Promise<ExtractionResult> {
  const download = agent.downloads.find((candidate) => candidate.id === id);
  if (!download) {
    const downloadIds = agent.downloads.map((other) => other.id).join(', ');
    throw new LanyardError('NOT_FOUND', `You have no download ${id}.`, {
      remedy: downloadIds ? `Use one of ${downloadIds}.` : 'Start one with a click.',
    });
  }
  const { state, path, url, mimeType } = download;
  if (state === 'failed')
    throw new LanyardError('FILE_ERROR', `Download ${id} failed: ${download.error}.`, { remedy: 'Start it again.' });
  if (state !== 'done')
    throw new LanyardError('NOT_ACTIONABLE', `Download ${id} has not finished.`, { remedy: 'Wait, and try again.' });
  const bytes = await readLimitedBody(createReadStream(path, { signal })).catch((error: unknown) => {
    signal.throwIfAborted();
    throw error instanceof LanyardError
      ? error
      : new LanyardError('FILE_ERROR', `Cannot read ${id}: ${getErrorMessage(error)}.`, { cause: error });
  });
  const { text, guessedEncoding } = await convertBodyToText(jobs, { bytes, url, contentType: mimeType }, signal);
  const encodingNote = guessedEncoding ? `Decoded as ${guessedEncoding}, a guess from its bytes.` : false;
  return { text, notes: [`Download ${id}.`, encodingNote] };
}
