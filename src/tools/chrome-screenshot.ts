import * as z from 'zod';
import { describeScreenshotDiff } from '../browser/reading/screenshots/screenshot-diff.ts';
import { type CapturedScreenshot, takeScreenshot } from '../browser/reading/screenshots/take-screenshot.ts';
import { parseTarget } from '../browser/reading/targets/parse-target.ts';
import { locateTargetForReading, computeScreenshotScale } from '../browser/reading/targets/locate-target.ts';
import { LanyardError, formatErrorForAgent } from '../protocol/rpc/errors.ts';
import { compareImagesJob } from '../results/images/comparison-job.ts';
import type { ToolCall } from './pipeline/tool-call.ts';
import { runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

/** Describes the parts of `requestedArea` that lie outside `area`, and the scroll deltas that reach them. */
function describeClippedArea({ area, requestedArea, viewport }: CapturedScreenshot): (string | false)[] {
  const bottom = area.y + area.height;
  const right = area.x + area.width;
  const clippedHeight = requestedArea.y + requestedArea.height - bottom;
  const clippedWidth = requestedArea.x + requestedArea.width - right;
  const toScrollDelta = (pixels: number): number => Math.round(pixels * computeScreenshotScale(viewport));
  return [
    clippedHeight > 1 &&
      `${Math.round(clippedHeight)} px remain below: scroll with dy ${toScrollDelta(bottom)} and take fullPage again.`,
    clippedWidth > 1 &&
      `${Math.round(clippedWidth)} px remain to the right: scroll with dx ${toScrollDelta(right)} and take the viewport.`,
  ];
}

/** Describes the image size and, if `isCropped`, how its pixels map to the `x,y` coordinates of targets. */
function describeGeometry({ tiles, area, scale, viewport }: CapturedScreenshot, isCropped: boolean): string {
  const viewportScale = computeScreenshotScale(viewport);
  const [firstTile] = tiles;
  const sizeLabel = `${tiles.length > 1 ? `${tiles.length} tiles, top to bottom, ` : ''}${firstTile?.width}x${firstTile?.height}`;
  if (!isCropped) return sizeLabel;
  const originLabel = `${Math.round(area.x * viewportScale)},${Math.round(area.y * viewportScale)}`;
  const relativeScale = Number((scale / viewportScale).toFixed(2));
  return `${sizeLabel}; its top left is the point ${originLabel}, at scale ${relativeScale}`;
}

async function readBaselineImage(
  idOrPath: string,
  { screenshots, files, agentId, signal }: ToolCall,
): Promise<Uint8Array> {
  if (/^s[\da-f]+$/.test(idOrPath)) return (await screenshots.read(idOrPath, agentId)).bytes;
  const file = await files.read(idOrPath, { purpose: 'compare it with a screenshot', maxBytes: 64 * 2 ** 20, signal });
  return file.bytes;
}

export const chromeScreenshotTool = defineTool({
  name: 'chrome_screenshot',
  title: 'Chrome Screenshot',
  description:
    'Screenshot of the viewport, a target or the fullPage. annotate draws refs. path saves it in the workspace. compare: an earlier id or image path, to get what changed.',
  input: z.strictObject({
    target: z.string().optional(),
    fullPage: z.boolean().optional(),
    annotate: z.boolean().optional(),
    path: z.string().optional(),
    compare: z.string().trim().optional(),
    tab: tabInputSchema,
  }),
  access: 'read',
  formatProgress: ({ target, fullPage }) =>
    `Taking a screenshot of ${target ?? (fullPage ? 'the whole page' : 'the page')}`,
  async run({ target, fullPage, annotate, path, compare, tab }, call) {
    const { screenshots, files, agentId, signal } = call;
    if (target) parseTarget(target);
    if (path) await files.checkSavePath(path);
    if (path && !/\.png["'\s]*$/i.test(path))
      throw new LanyardError('INVALID_INPUT', 'path: a screenshot is a PNG, so the name must end in .png.');
    if (compare && annotate)
      throw new LanyardError('INVALID_INPUT', 'compare: the labels of annotate would count as changes.', {
        remedy: 'Omit compare or annotate.',
      });
    const baselineImage = compare && (await readBaselineImage(compare, call));
    return runOnTab(call, tab, async (context) => {
      const element = target ? await locateTargetForReading(context, target) : undefined;
      const screenshot = await takeScreenshot(context, { element, fullPage, annotate });
      const { original } = screenshot;
      const comparison =
        baselineImage &&
        (await call.jobs.run(
          compareImagesJob,
          { before: baselineImage, after: original },
          { timeoutMs: 30_000, signal },
        ));
      const difference = comparison
        ? await describeScreenshotDiff(context, screenshot, comparison, compare)
        : undefined;
      const id = await screenshots
        .save(original, agentId, context.tab.url, signal)
        .catch((error: unknown) => `not kept: ${formatErrorForAgent(error)}`);
      const savedPath = path && (await files.save(path, original, signal));
      const headerNotes = [
        `Screenshot ${id}: ${describeGeometry(screenshot, !!element || !!fullPage)}.`,
        savedPath && `Saved as ${savedPath}.`,
        ...describeClippedArea(screenshot),
        difference?.summary,
      ];
      return {
        header: headerNotes.filter(Boolean).join(' '),
        body: (difference?.regions ?? screenshot.legend).join('\n'),
        images: [
          ...screenshot.tiles.map(({ bytes, mimeType }) => ({ bytes, mimeType })),
          ...(comparison && comparison.diffImage ? [comparison.diffImage] : []),
        ],
      };
    });
  },
});
