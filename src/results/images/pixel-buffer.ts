import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import { LanyardError, getErrorMessage } from '../../protocol/rpc/errors.ts';
import { computeFitScale, maxMegapixels, readImageHeader } from './model-image.ts';
import type { EncodedImage } from '../tool-output.ts';

/** RGBA pixels in row-major order. The functions in this module are CPU-intensive: call them in the worker thread. */
export interface PixelBuffer {
  width: number;
  height: number;
  data: Uint8Array;
}

export function decodeImage(bytes: Uint8Array): PixelBuffer {
  const { width, height, mimeType } = readImageHeader(bytes);
  if (width * height > maxMegapixels * 1e6) {
    throw new LanyardError('TOO_LARGE', `The image is ${width}x${height}, over ${maxMegapixels} megapixels.`, {
      remedy: 'Crop it.',
    });
  }
  try {
    if (mimeType === 'image/png') return PNG.sync.read(Buffer.from(bytes));
    return jpeg.decode(bytes, { useTArray: true, maxMemoryUsageInMB: 2048 });
  } catch (error) {
    throw new LanyardError('INVALID_INPUT', `The image is not a complete PNG or JPEG (${getErrorMessage(error)}).`, {
      remedy: 'Save it again.',
      cause: error,
    });
  }
}

export function encodeImage(pixels: PixelBuffer, mimeType: EncodedImage['mimeType']): EncodedImage {
  if (mimeType === 'image/jpeg') return { bytes: jpeg.encode(pixels, 90).data, mimeType };
  const png = new PNG({ width: pixels.width, height: pixels.height });
  png.data.set(pixels.data);
  // Using only the Paeth filter is several times faster than trying all five, and the file is slightly larger.
  return { bytes: PNG.sync.write(png, { filterType: 4, deflateLevel: 6 }), mimeType };
}

export function shrinkImage(bytes: Uint8Array): EncodedImage {
  const { mimeType, orientation = 1 } = readImageHeader(bytes);
  const pixels = decodeImage(bytes);
  const scale = computeFitScale(pixels.width, pixels.height);
  const scaleLength = (length: number) => Math.max(1, Math.round(length * scale));
  const resized = resizePixels(pixels, scaleLength(pixels.width), scaleLength(pixels.height));
  return encodeImage(applyOrientation(resized, orientation), mimeType === 'image/png' ? mimeType : 'image/jpeg');
}

/** Resizes by area averaging, so that thin text strokes fade instead of disappearing. */
export function resizePixels(
  { width: sourceWidth, height: sourceHeight, data: sourceData }: PixelBuffer,
  width: number,
  height: number,
): PixelBuffer {
  const data = new Uint8Array(width * height * 4);
  const [stepX, stepY] = [sourceWidth / width, sourceHeight / height];
  for (let pixelIndex = 0; pixelIndex < width * height; pixelIndex++) {
    const left = (pixelIndex % width) * stepX;
    const top = Math.floor(pixelIndex / width) * stepY;
    const right = Math.min(left + stepX, sourceWidth);
    const bottom = Math.min(top + stepY, sourceHeight);
    let [red, green, blue, alpha] = [0, 0, 0, 0];
    for (let y = Math.floor(top); y < bottom; y++) {
      const rowCoverage = Math.min(y + 1, bottom) - Math.max(y, top);
      for (let x = Math.floor(left); x < right; x++) {
        const sourceOffset = (y * sourceWidth + x) * 4;
        const weight = rowCoverage * (Math.min(x + 1, right) - Math.max(x, left)) * sourceData[sourceOffset + 3]!;
        red += sourceData[sourceOffset]! * weight;
        green += sourceData[sourceOffset + 1]! * weight;
        blue += sourceData[sourceOffset + 2]! * weight;
        alpha += weight;
      }
    }
    data[pixelIndex * 4] = Math.round(red / alpha);
    data[pixelIndex * 4 + 1] = Math.round(green / alpha);
    data[pixelIndex * 4 + 2] = Math.round(blue / alpha);
    data[pixelIndex * 4 + 3] = Math.round(alpha / (stepX * stepY));
  }
  return { width, height, data };
}

/** Encoding discards EXIF metadata, so `orientation` is applied to the pixels. */
function applyOrientation(pixels: PixelBuffer, orientation: number): PixelBuffer {
  if (orientation < 2 || orientation > 8) return pixels;
  const shouldSwapAxes = orientation >= 5;
  const shouldFlipX = [2, 3, 7, 8].includes(orientation);
  const shouldFlipY = [3, 4, 6, 7].includes(orientation);
  const [width, height] = shouldSwapAxes ? [pixels.height, pixels.width] : [pixels.width, pixels.height];
  const data = new Uint8Array(pixels.data.length);
  for (let pixelIndex = 0; pixelIndex < width * height; pixelIndex++) {
    const [column, row] = [pixelIndex % width, Math.floor(pixelIndex / width)];
    const [x, y] = shouldSwapAxes ? [row, column] : [column, row];
    const sourceX = shouldFlipX ? pixels.width - 1 - x : x;
    const sourceY = shouldFlipY ? pixels.height - 1 - y : y;
    const sourceOffset = (sourceY * pixels.width + sourceX) * 4;
    data.set(pixels.data.subarray(sourceOffset, sourceOffset + 4), pixelIndex * 4);
  }
  return { width, height, data };
}
