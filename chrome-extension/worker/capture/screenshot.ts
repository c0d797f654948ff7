import type { CompanionApi, ScreenshotSpec } from '../../../src/protocol/messages/companion.ts';
import { resolveWithFallback } from '../../../src/async/promises.ts';
import type { BoundingBox } from '../../../src/protocol/messages/outline.ts';
import type { RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import type { DebuggerAttachment } from '../cdp/debugger-attachment.ts';
import { encodeBlobAsBase64 } from './base64.ts';

const labelColor = '#d0006f';
/** Copilot accepts 2.5 MiB of images per result. A tile whose base64 PNG exceeds its share is encoded as JPEG. */
const maxResultChars = 2_400_000;
const maxTextureSide = 16_000;
const captureRetryDelayMs = 2000;

/** A CDP clip is in CSS pixels multiplied by the zoom factor. */
async function computeDeviceClip(
  attachment: DebuggerAttachment,
  { x, y, width, height, pixelRatio }: BoundingBox & { pixelRatio: number },
): Promise<BoundingBox & { scale: number }> {
  const { zoom = 1 } = (await attachment.send('Page.getLayoutMetrics')).cssVisualViewport;
  const scale = Math.min(1, maxTextureSide / (Math.max(width, height) * pixelRatio));
  return { x: x * zoom, y: y * zoom, width: width * zoom, height: height * zoom, scale };
}

/**
 * Chrome may never respond for a hidden tab, so the command is repeated after `captureRetryDelayMs`. A capture with a
 * `clip` is not repeated: each resizes the page, so two concurrent ones would interfere.
 */
async function captureWithRetry(
  attachment: DebuggerAttachment,
  clip?: BoundingBox & { scale: number },
): Promise<{ data: string }> {
  const requestScreenshot = (): Promise<{ data: string }> =>
    attachment.send('Page.captureScreenshot', {
      format: 'png',
      optimizeForSpeed: true,
      clip,
      captureBeyondViewport: !!clip,
    });
  const firstAttempt = requestScreenshot();
  if (clip || (await resolveWithFallback(firstAttempt, captureRetryDelayMs, undefined))) return firstAttempt;
  return Promise.race([firstAttempt, requestScreenshot()]);
}

/** Captures a tab. `spec.masks` and `spec.labels` are drawn on the image, so the page is not modified. */
export async function captureScreenshot(
  attachment: DebuggerAttachment,
  spec: ScreenshotSpec,
): Promise<RpcReply<CompanionApi['captureScreenshot']>> {
  const { clip, crop, tiles, masks, labels } = spec;
  const { data } = await captureWithRetry(attachment, clip && (await computeDeviceClip(attachment, clip)));
  const pngHeader = new DataView(Uint8Array.from(atob(data.slice(0, 32)), (char) => char.charCodeAt(0)).buffer);
  const pixelRatio = pngHeader.getUint32(16) / spec.width;
  const toPixelSize = (box: BoundingBox): { width: number; height: number } => ({
    width: Math.round(box.width * pixelRatio),
    height: Math.round(box.height * pixelRatio),
  });
  const isUnmodified = !masks.length && !labels.length && crop.width === spec.width && crop.height === spec.height;
  const isOriginal = (tile: ScreenshotSpec['tiles'][number]): boolean =>
    data.length < maxResultChars &&
    tiles.length === 1 &&
    tile.width === toPixelSize(crop).width &&
    tile.box.height === crop.height;
  if (isUnmodified && tiles.every(isOriginal)) return { data, tiles: [{ data: '' }] };

  const bitmap = await createImageBitmap(await (await fetch(`data:image/png;base64,${data}`)).blob());
  const renderRegion = async (
    box: BoundingBox,
    { width, height }: { width: number; height: number },
    maxChars = Infinity,
  ): Promise<string> => {
    const canvas = new OffscreenCanvas(Math.max(1, width), Math.max(1, height));
    const context = canvas.getContext('2d', { willReadFrequently: true }) as OffscreenCanvasRenderingContext2D;
    context.imageSmoothingQuality = 'high';
    context.scale(width / box.width, height / box.height);
    context.translate(-box.x, -box.y);
    context.drawImage(bitmap, 0, 0, bitmap.width / pixelRatio, bitmap.height / pixelRatio);
    drawOverlays(context, spec);
    const png = await encodeBlobAsBase64(await canvas.convertToBlob({ type: 'image/png' }));
    return png.length <= maxChars
      ? png
      : encodeBlobAsBase64(await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.8 }));
  };
  try {
    const [originalData, ...scaledTiles] = await Promise.all([
      isUnmodified ? Promise.resolve(data) : renderRegion(crop, toPixelSize(crop)),
      ...tiles.map(async (tile) =>
        isOriginal(tile) ? '' : renderRegion(tile.box, tile, maxResultChars / tiles.length),
      ),
    ]);
    return { data: originalData, tiles: scaledTiles.map((tile) => ({ data: tile })) };
  } finally {
    bitmap.close();
  }
}

function drawOverlays(context: OffscreenCanvasRenderingContext2D, { masks, labels }: ScreenshotSpec): void {
  context.fillStyle = '#333';
  for (const { x, y, width, height } of masks) context.fillRect(x - 1, y - 1, width + 2, height + 2);
  context.font = 'bold 11px sans-serif';
  context.textBaseline = 'top';
  context.strokeStyle = labelColor;
  for (const { text, box } of labels) {
    const top = Math.max(0, box.y - 9);
    context.strokeRect(box.x, box.y, box.width, box.height);
    context.fillStyle = labelColor;
    context.fillRect(box.x, top, context.measureText(text).width + 4, 12);
    context.fillStyle = '#fff';
    context.fillText(text, box.x + 2, top + 1);
  }
}
