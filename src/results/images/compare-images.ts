import type { BoundingBox } from '../../protocol/messages/outline.ts';
import type { ImageComparison } from './comparison-job.ts';
import { computeFitScale, readImageHeader } from './model-image.ts';
import { decodeImage, encodeImage, type PixelBuffer, resizePixels } from './pixel-buffer.ts';

/** The side of a grid cell in pixels. Changes in adjacent cells are merged into one region. */
const cellSize = 16;
const maxRegionCount = 10;
/** The maximum difference per color channel. Chrome renders deterministically, but JPEG and scaling blur edges. */
const channelTolerances = { exact: 2, lossy: 48 };

interface PixelBounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

function expandBounds(bounds: PixelBounds, left: number, top: number, right: number, bottom: number): void {
  bounds.left = Math.min(bounds.left, left);
  bounds.top = Math.min(bounds.top, top);
  bounds.right = Math.max(bounds.right, right);
  bounds.bottom = Math.max(bounds.bottom, bottom);
}

/**
 * Merges adjacent `cells` into regions, largest first. `columnCount` includes one empty column, so that the last cell
 * of a row is not adjacent to the first cell of the next.
 */
function mergeAdjacentCells(cells: Map<number, PixelBounds>, columnCount: number): BoundingBox[] {
  const neighborOffsets = [-1, 1, ...[-columnCount, columnCount].flatMap((row) => [row - 1, row, row + 1])];
  const regions: BoundingBox[] = [];
  for (const [firstKey, bounds] of cells) {
    cells.delete(firstKey);
    const regionKeys = [firstKey];
    for (const cellKey of regionKeys) {
      for (const offset of neighborOffsets) {
        const neighborBounds = cells.get(cellKey + offset);
        if (!neighborBounds) continue;
        expandBounds(bounds, neighborBounds.left, neighborBounds.top, neighborBounds.right, neighborBounds.bottom);
        cells.delete(cellKey + offset);
        regionKeys.push(cellKey + offset);
      }
    }
    const { left, top, right, bottom } = bounds;
    regions.push({ x: left, y: top, width: right - left, height: bottom - top });
  }
  return regions.sort((a, b) => b.width * b.height - a.width * a.height);
}

/** Modifies `current` in place: pixels that differ from `baseline` by more than `tolerance` become red, others fade. */
function highlightDifferences(
  baseline: PixelBuffer,
  current: PixelBuffer,
  tolerance: number,
): { changedPixelCount: number; regions: BoundingBox[] } {
  const { width, height, data } = current;
  const columnCount = Math.ceil(width / cellSize) + 1;
  const cells = new Map<number, PixelBounds>();
  let changedPixelCount = 0;
  for (let y = 0, currentOffset = 0; y < height; y++) {
    for (let x = 0; x < width; x++, currentOffset += 4) {
      const baselineOffset = (y * baseline.width + x) * 4;
      let isDifferent = x >= baseline.width || y >= baseline.height;
      for (let channel = 0; channel < 3; channel++)
        isDifferent ||= Math.abs(data[currentOffset + channel]! - baseline.data[baselineOffset + channel]!) > tolerance;
      const fadedValue = 204 + (data[currentOffset]! + data[currentOffset + 1]! + data[currentOffset + 2]!) / 15;
      data[currentOffset] = isDifferent ? 255 : fadedValue;
      data[currentOffset + 1] = data[currentOffset + 2] = isDifferent ? 0 : fadedValue;
      if (!isDifferent) continue;
      changedPixelCount++;
      const key = Math.floor(y / cellSize) * columnCount + Math.floor(x / cellSize);
      const bounds = cells.get(key);
      if (bounds) expandBounds(bounds, x, y, x + 1, y + 1);
      else cells.set(key, { left: x, top: y, right: x + 1, bottom: y + 1 });
    }
  }
  return { changedPixelCount, regions: mergeAdjacentCells(cells, columnCount) };
}

export function compareImages({ before, after }: { before: Uint8Array; after: Uint8Array }): ImageComparison {
  const [original, current] = [decodeImage(before), decodeImage(after)];
  const { width, height } = current;
  const isScaled = original.width !== width && Math.abs((original.height * width) / original.width - height) < 2;
  const baseline = isScaled ? resizePixels(original, width, height) : original;
  const isLossy = isScaled || readImageHeader(before).mimeType !== 'image/png';
  const { changedPixelCount, regions } = highlightDifferences(
    baseline,
    current,
    isLossy ? channelTolerances.lossy : channelTolerances.exact,
  );
  const removedPixelCount =
    baseline.width * baseline.height - Math.min(baseline.width, width) * Math.min(baseline.height, height);
  const scale = computeFitScale(width, height);
  const scaleLength = (length: number): number => Math.max(1, Math.round(length * scale));
  return {
    width,
    height,
    baselineSize: { width: original.width, height: original.height },
    isScaled,
    changedRatio: (changedPixelCount + removedPixelCount) / (width * height + removedPixelCount),
    regions: regions.slice(0, maxRegionCount),
    omittedRegionCount: Math.max(0, regions.length - maxRegionCount),
    diffImage: changedPixelCount
      ? encodeImage(scale < 1 ? resizePixels(current, scaleLength(width), scaleLength(height)) : current, 'image/png')
      : undefined,
  };
}
