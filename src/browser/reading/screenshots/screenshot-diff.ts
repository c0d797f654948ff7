import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { BoundingBox } from '../../../protocol/messages/outline.ts';
import type { ImageComparison } from '../../../results/images/comparison-job.ts';
import { formatOutlineElement } from '../snapshot/outline-renderer.ts';
import type { CapturedScreenshot } from './take-screenshot.ts';
import { computeScreenshotScale } from '../targets/locate-target.ts';
import { flattenFrameResults, type TabCallContext } from '../../tabs/tab-call-context.ts';

const maxElementsPerRegion = 4;

/**
 * Describes the elements in each of `boxes`, in main frame viewport coordinates. The lists are empty if the page is no
 * longer readable.
 */
async function describeElementsInRegions(context: TabCallContext, boxes: BoundingBox[]): Promise<string[][]> {
  const trees = await context
    .callPageScriptInVisibleFrames('findElementsInRegions', { boxes }, {}, ({ boxesByFrame }, id) => ({
      boxes: boxesByFrame[id] ?? [],
    }))
    .then(flattenFrameResults, (error: unknown) => {
      context.throwIfUnavailable();
      if (!(error instanceof LanyardError)) throw error;
      return [];
    });
  return boxes.map((_box, index) =>
    trees
      .flatMap(({ doc, value }) => (value.items[index] ?? []).map((item) => ({ doc, item })))
      .slice(0, maxElementsPerRegion)
      .map(({ doc, item }) => formatOutlineElement({ ...item, states: undefined }, doc, context.tab.refs)),
  );
}

/** Describes the differences between a screenshot and the baseline image `baselineName`. */
export async function describeScreenshotDiff(
  context: TabCallContext,
  { area, viewport }: CapturedScreenshot,
  comparison: ImageComparison,
  baselineName: string,
): Promise<{ summary: string; regions: string[] }> {
  const { width, height, baselineSize, isScaled, changedRatio, omittedRegionCount, diffImage } = comparison;
  const sizeNote =
    (baselineSize.width !== width || baselineSize.height !== height) &&
    `It was ${baselineSize.width}x${baselineSize.height} and is ${width}x${height}${isScaled ? ', so it was scaled, which hides faint changes' : ''}.`;
  const changedPercentage = changedRatio < 0.0001 ? 'Under 0.01' : Number((changedRatio * 100).toFixed(2));
  const summary = [
    changedRatio
      ? `${changedPercentage}% of the pixels changed since ${baselineName}.`
      : `No pixel changed since ${baselineName}.`,
    sizeNote,
    diffImage && 'The last image shows them in red.',
  ];
  const cssPixelsPerImagePixel = area.width / width;
  const boxes = comparison.regions.map((box) => ({
    x: area.x + box.x * cssPixelsPerImagePixel,
    y: area.y + box.y * cssPixelsPerImagePixel,
    width: box.width * cssPixelsPerImagePixel,
    height: box.height * cssPixelsPerImagePixel,
  }));
  const elements = boxes.length ? await describeElementsInRegions(context, boxes) : [];
  const toScreenshotPixels = (length: number): number => Math.round(length * computeScreenshotScale(viewport));
  const regions = boxes.map((box, index) => {
    const [x, y, regionWidth, regionHeight] = [box.x, box.y, box.width, box.height].map(toScreenshotPixels);
    return `changed ${regionWidth}x${regionHeight} at ${x},${y}: ${elements[index]?.join(', ') || 'background'}`;
  });
  return {
    summary: summary.filter(Boolean).join(' '),
    regions: omittedRegionCount ? [...regions, `${omittedRegionCount} smaller regions`] : regions,
  };
}
