import { imageMeta } from 'image-meta';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { JobDefinition } from '../../jobs/job-definition.ts';
import type { JobRunner } from '../../jobs/job-runner.ts';
import type { EncodedImage } from '../tool-output.ts';

const maxShortSide = 768;
const maxLongSide = 1568;
export const maxMegapixels = 64;

const mimeTypes = new Map<string | undefined, ModelImage['mimeType']>([
  ['png', 'image/png'],
  ['jpg', 'image/jpeg'],
  ['gif', 'image/gif'],
  ['webp', 'image/webp'],
]);

/** An image in a format that language models accept. */
export interface ModelImage {
  bytes: Uint8Array;
  mimeType: EncodedImage['mimeType'] | 'image/gif' | 'image/webp';
}

export interface ImageHeader {
  width: number;
  height: number;
  mimeType: ModelImage['mimeType'];
  /** The EXIF orientation tag, from 1 to 8. */
  orientation?: number;
}

export const shrinkImageJob: JobDefinition<Uint8Array, EncodedImage> = {
  name: 'shrinkImage',
  formatTimeoutMessage: (timeoutSeconds) => `Scaling the image took more than ${timeoutSeconds} s. Use a smaller one.`,
};

/** Returns the scale factor, at most 1, that fits an image within `maxShortSide` and `maxLongSide`. */
export function computeFitScale(width: number, height: number): number {
  return Math.min(1, maxShortSide / Math.min(width, height), maxLongSide / Math.max(width, height));
}

export function readImageHeader(bytes: Uint8Array): ImageHeader {
  let metadata;
  try {
    metadata = imageMeta(bytes);
  } catch {
    throw new LanyardError('INVALID_INPUT', 'The file is not an image, or is corrupt.', {
      remedy: 'Use a PNG, JPEG, GIF or WebP.',
    });
  }
  const { type, width, height, orientation } = metadata;
  const mimeType = mimeTypes.get(type);
  if (!mimeType)
    throw new LanyardError('INVALID_INPUT', `Models cannot read ${type} images.`, {
      remedy: 'Convert it to PNG or JPEG.',
    });
  return { width, height, mimeType, orientation };
}

/** Returns `bytes` unchanged if the image is within the size limits, and otherwise a downscaled copy. */
export async function fitImageToModel(jobs: JobRunner, bytes: Uint8Array, signal?: AbortSignal): Promise<ModelImage> {
  const { width, height, mimeType } = readImageHeader(bytes);
  if (computeFitScale(width, height) === 1) return { bytes, mimeType };
  if (mimeType !== 'image/png' && mimeType !== 'image/jpeg') {
    throw new LanyardError(
      'TOO_LARGE',
      `The image is ${width}x${height}, over the limit of ${maxShortSide}x${maxLongSide}, and ${mimeType} cannot be scaled.`,
      { remedy: 'Convert it to PNG or JPEG.' },
    );
  }
  return jobs.run(shrinkImageJob, bytes, { timeoutMs: 30_000, signal });
}
