import { LanyardError } from '../../../src/protocol/rpc/errors.ts';

/** Reads the body of `response`. Throws on an HTTP error, and stops with `TOO_LARGE` after `maxBytes`. */
export async function readBodyWithLimit(response: Response, maxBytes: number): Promise<Blob> {
  if (!response.ok)
    throw new LanyardError(
      'NAVIGATION_FAILED',
      `The repeated request for the document returned HTTP ${response.status}.`,
    );
  let byteCount = 0;
  const sizeLimiter = new TransformStream<Uint8Array>({
    transform(chunk, controller) {
      if ((byteCount += chunk.length) <= maxBytes) return controller.enqueue(chunk);
      controller.terminate();
    },
  });
  const blob = await new Response(response.body?.pipeThrough(sizeLimiter)).blob();
  if (byteCount > maxBytes)
    throw new LanyardError('TOO_LARGE', `The document is over the limit of ${Math.round(maxBytes / 2 ** 20)} MB.`);
  return blob;
}
