import type { BoundingBox } from '../../protocol/messages/outline.ts';
import type { JobDefinition } from '../../jobs/job-definition.ts';
import type { EncodedImage } from '../tool-output.ts';

export interface ImageComparison {
  /** The size of the `after` image, which is the coordinate space of `regions`. */
  width: number;
  height: number;
  /** The size of the `before` image. */
  baselineSize: { width: number; height: number };
  /** Whether `before` had the same aspect ratio at another resolution, and was scaled to match. */
  isScaled: boolean;
  /** From 0 to 1. Pixels outside the overlap of the two images count as changed. */
  changedRatio: number;
  /** Sorted by area, largest first. */
  regions: BoundingBox[];
  omittedRegionCount: number;
  /** The `after` image, faded, with changed pixels in red. Undefined if none of its pixels changed. */
  diffImage?: EncodedImage;
}

export const compareImagesJob: JobDefinition<{ before: Uint8Array; after: Uint8Array }, ImageComparison> = {
  name: 'compareImages',
  formatTimeoutMessage: (timeoutSeconds) =>
    `Comparing the images took more than ${timeoutSeconds} s. Compare a target instead.`,
};
