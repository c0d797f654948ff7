import { hasOverlap } from '../../../protocol/rules/boxes.ts';
import type { ScreenshotSpec } from '../../../protocol/messages/companion.ts';
import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { BoundingBox, ViewportMetrics } from '../../../protocol/messages/outline.ts';
import type { PageApi } from '../../../protocol/messages/page.ts';
import type { RpcReply } from '../../../protocol/rpc/rpc-connection.ts';
import { computeFitScale } from '../../../results/images/model-image.ts';
import type { EncodedImage } from '../../../results/tool-output.ts';
import { formatOutlineElement } from '../snapshot/outline-renderer.ts';
import type { ElementHandle } from '../targets/ref-registry.ts';
import { computeScreenshotScale, toMainFrameBox } from '../targets/locate-target.ts';
import type { FrameResultTree, TabCallContext } from '../../tabs/tab-call-context.ts';

const maxTileCount = 4;
/** Below this scale, body text is illegible. */
const minLegibleScale = 0.55;
/** Chrome hides the scrollbar for a capture beyond the viewport, which can shift the layout by this width. */
const scrollbarWidth = 17;

export interface ScreenshotOptions {
  element?: ElementHandle;
  fullPage?: boolean;
  annotate?: boolean;
}

export interface CapturedScreenshot {
  /** A PNG at the display's native resolution. */
  original: Buffer;
  tiles: (EncodedImage & { width: number; height: number })[];
  /** The captured area, in CSS pixels relative to the viewport. */
  area: BoundingBox;
  /** The requested area, which contains `area`. */
  requestedArea: BoundingBox;
  /** Tile pixels per CSS pixel. */
  scale: number;
  viewport: ViewportMetrics;
  /** One snapshot line for each labelled control. Empty unless `annotate` is true. */
  legend: string[];
}

type ScreenshotRegionTree = FrameResultTree<RpcReply<PageApi['getScreenshotRegions']>>;

function transformBox(box: BoundingBox, x: number, y: number, scale = 1): BoundingBox {
  return { x: x + box.x * scale, y: y + box.y * scale, width: box.width * scale, height: box.height * scale };
}

/**
 * Collects the boxes of all frames in main frame viewport coordinates. An unreadable frame can display anything, so
 * `getUnreadableFrameItems` receives its entire box.
 */
function collectFrameBoxes<BoxedItem extends { box: BoundingBox }>(
  tree: ScreenshotRegionTree,
  getDocumentItems: (tree: ScreenshotRegionTree) => BoxedItem[],
  getUnreadableFrameItems: (box: BoundingBox) => BoxedItem[],
): BoxedItem[] {
  const frameItems = [...tree.frames].flatMap(([id, frame]) => {
    const box = tree.value.frameBoxes[id] as BoundingBox;
    if (frame instanceof LanyardError)
      return frame.code === 'NAVIGATION_FAILED' || frame.code === 'NOT_FOUND' ? [] : getUnreadableFrameItems(box);
    const scale = box.width / (frame.value.viewport.width || 1);
    return collectFrameBoxes(frame, getDocumentItems, getUnreadableFrameItems)
      .map((item) => ({ ...item, box: transformBox(item.box, box.x, box.y, scale) }))
      .filter((item) => hasOverlap(item.box, box));
  });
  return [...getDocumentItems(tree), ...frameItems];
}

function collectSecretBoxes(regions: ScreenshotRegionTree): BoundingBox[] {
  return collectFrameBoxes(
    regions,
    ({ value }) => value.secretBoxes.map((box) => ({ box })),
    (box) => [{ box }],
  ).map(({ box }) => box);
}

/** Returns the scale and tile height at which an area is legible within the models' image size limits. */
function computeTiling({ width, height }: BoundingBox): { scale: number; tileHeight: number } {
  const singleTileScale = computeFitScale(width, height);
  const portraitScale = Math.min(1, 768 / width);
  if (singleTileScale >= Math.min(portraitScale, 0.8) && singleTileScale >= minLegibleScale)
    return { scale: singleTileScale, tileHeight: height };
  const scale = portraitScale >= minLegibleScale ? portraitScale : Math.min(1, 1568 / width);
  return { scale, tileHeight: Math.floor((portraitScale >= minLegibleScale ? 1568 : 768) / scale) };
}

async function getElementArea(context: TabCallContext, element: ElementHandle): Promise<BoundingBox> {
  const { x, y, width, height } = await toMainFrameBox(
    context,
    element.doc,
    await context.callPageScript(element.doc, 'getBoundingBox', { id: element.id, shouldScrollIntoView: true }),
  );
  if (width < 1 || height < 1) throw new LanyardError('NOT_ACTIONABLE', 'The target is hidden or has no size.');
  return {
    x: Math.floor(x),
    y: Math.floor(y),
    width: Math.ceil(x + width) - Math.floor(x),
    height: Math.ceil(y + height) - Math.floor(y),
  };
}

export async function takeScreenshot(
  context: TabCallContext,
  options: ScreenshotOptions,
  remainingAttempts = 3,
): Promise<CapturedScreenshot> {
  const { element, fullPage = false, annotate = false } = options;
  const { tab } = context;
  await context.waitUntil(() => !tab.navigation.isAwaitingCommit, 5000);
  const { commitCount } = tab.navigation;
  const elementArea = element && (await getElementArea(context, element));
  const regions = await context.callPageScriptInVisibleFrames('getScreenshotRegions', {
    controls: annotate,
    isFullPage: fullPage || !!element,
  });
  const { viewport } = regions.value;
  const viewportArea = { x: 0, y: 0, width: viewport.width, height: viewport.height };

  const pageArea = {
    x: -viewport.scrollX,
    y: -viewport.scrollY,
    width: viewport.pageWidth,
    height: viewport.pageHeight,
  };
  const requestedArea = elementArea ?? (fullPage ? pageArea : viewportArea);
  let area =
    requestedArea === pageArea ? { ...pageArea, width: Math.min(pageArea.width, viewport.width * 2) } : requestedArea;
  const { scale, tileHeight } =
    area === viewportArea
      ? { scale: computeScreenshotScale(viewport), tileHeight: viewport.height }
      : computeTiling(area);
  // If the page exceeds `maxTileCount` tiles, the capture starts at the scroll position, so that scrolling exposes the
  // rest.
  if (area.height > tileHeight * maxTileCount && !elementArea)
    area = { ...area, y: 0, height: viewport.pageHeight - viewport.scrollY };
  area = { ...area, height: Math.min(area.height, tileHeight * maxTileCount) };
  const isInViewport =
    area.x >= 0 && area.y >= 0 && area.x + area.width <= viewport.width && area.y + area.height <= viewport.height;
  const captureArea = isInViewport ? viewportArea : area;
  const toCaptureCoordinates = (box: BoundingBox): BoundingBox => transformBox(box, -captureArea.x, -captureArea.y);

  const controls = collectFrameBoxes(
    regions,
    ({ doc, value }) => value.controls.map((control) => ({ ...control, doc })),
    () => [],
  ).filter(({ box }) => box.width && hasOverlap(box, area));
  const secretBoxes = collectSecretBoxes(regions);
  const maskPadding = isInViewport ? 0 : scrollbarWidth;
  const crop = toCaptureCoordinates(area);
  const spec: ScreenshotSpec = {
    clip: isInViewport
      ? undefined
      : { ...transformBox(area, viewport.scrollX, viewport.scrollY), pixelRatio: viewport.pixelRatio },
    width: captureArea.width,
    height: captureArea.height,
    crop,
    masks: secretBoxes
      .filter((box) => hasOverlap(box, area))
      .map((box) => toCaptureCoordinates({ ...box, x: box.x - maskPadding, width: box.width + 2 * maskPadding })),
    labels: controls.map(({ item, doc, box }) => ({
      text: tab.refs.issueRef(doc, item),
      box: toCaptureCoordinates(box),
    })),
    tiles: Array.from({ length: Math.ceil(area.height / tileHeight) }, (_, index) => {
      const box = {
        ...crop,
        y: crop.y + index * tileHeight,
        height: Math.min(tileHeight, area.height - index * tileHeight),
      };
      return {
        box,
        width: Math.max(1, Math.round(box.width * scale)),
        height: Math.max(1, Math.round(box.height * scale)),
      };
    }),
  };
  const { data, tiles } = await context.callCompanion('captureScreenshot', { tabId: tab.chromeTabId, spec });

  const regionsAfterCapture = tab.navigation.isAwaitingCommit
    ? undefined
    : await context
        .callPageScriptInVisibleFrames('getScreenshotRegions', { controls: false, isFullPage: false })
        .catch((error: unknown) => {
          if (tab.navigation.commitCount === commitCount) throw error;
        });
  if (!regionsAfterCapture || regionsAfterCapture.doc.documentId !== regions.doc.documentId)
    throw new LanyardError('PAGE_CHANGED', 'The page navigated during the capture.', {
      reason: 'documentReplaced',
      remedy: 'Take the screenshot again.',
    });
  if (JSON.stringify(collectSecretBoxes(regionsAfterCapture)) !== JSON.stringify(secretBoxes)) {
    if (remainingAttempts > 1) return takeScreenshot(context, options, remainingAttempts - 1);
    throw new LanyardError('PAGE_CHANGED', 'A secret field keeps moving, so it cannot be masked.', {
      reason: 'unstable',
      remedy: 'Wait, then take the screenshot again.',
    });
  }
  const original = Buffer.from(data, 'base64');
  return {
    original,
    tiles: spec.tiles.map(({ width, height }, index) => {
      const tileData = tiles[index]?.data;
      return {
        width,
        height,
        bytes: tileData ? Buffer.from(tileData, 'base64') : original,
        mimeType: tileData?.startsWith('/9j/') ? 'image/jpeg' : 'image/png',
      };
    }),
    area,
    requestedArea,
    scale,
    viewport,
    legend: controls.map(({ item, doc }) =>
      formatOutlineElement({ ...item, states: undefined, value: undefined }, doc, tab.refs),
    ),
  };
}
