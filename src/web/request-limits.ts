import { raceWithSignal } from '../async/promises.ts';
import { LanyardError } from '../protocol/rpc/errors.ts';

const maxBodyMb = 25;

export function checkBodySize(byteCount: number): void {
  if (byteCount > maxBodyMb * 2 ** 20)
    throw new LanyardError('TOO_LARGE', `The body is over the limit of ${maxBodyMb} MB.`);
}

export async function readLimitedBody(body: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let byteCount = 0;
  for await (const chunk of body) {
    checkBodySize((byteCount += chunk.length));
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Runs `callback` with a signal that aborts with `parentSignal`, after `timeoutMs`, or when `callback` settles. */
export async function withDeadline<Value>(
  timeoutMs: number,
  parentSignal: AbortSignal,
  callback: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  parentSignal.throwIfAborted();
  const controller = new AbortController();
  const timeoutError = new LanyardError('TIMEOUT', `The response did not complete within ${timeoutMs / 1000} s.`, {
    remedy: 'Try again later.',
  });
  const timer = setTimeout(() => controller.abort(timeoutError), timeoutMs);
  const signal = AbortSignal.any([parentSignal, controller.signal]);
  try {
    return await raceWithSignal(callback(signal), signal);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}
