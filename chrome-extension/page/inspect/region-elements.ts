import { intersectBoxes, hasOverlap } from '../../../src/protocol/rules/boxes.ts';
import type { PageInspectionApi } from '../../../src/protocol/messages/page-inspection.ts';
import type { BoundingBox } from '../../../src/protocol/messages/outline.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getElementBox } from '../dom/viewport.ts';
import { isInclusiveAncestor } from '../dom/flat-tree.ts';
import { getFrameContentBox, toVisibleFrameIds, isFrame } from '../dom/frames.ts';
import { requireElement } from '../dom/element-ids.ts';
import { findClosestControl, toOutlineElement } from '../aria/outline-element.ts';
import { queryAll } from '../dom/shadow-roots.ts';
import { isElementVisible } from '../dom/visibility.ts';

const maxElementsPerRegion = 4;

interface PositionedElement {
  element: Element;
  box: BoundingBox;
}

function computeArea({ width, height }: BoundingBox): number {
  return width * height;
}

/** Returns the candidates with the highest intersection over union with `region`, none nested in another. */
function selectBestOverlaps(candidates: PositionedElement[], region: BoundingBox): Element[] {
  const ranked = candidates
    .filter(({ element, box }) => hasOverlap(box, region) && isElementVisible(element))
    .map(({ element, box }) => {
      const intersectionArea = computeArea(intersectBoxes(box, region));
      return { element, overlapRatio: intersectionArea / (computeArea(box) + computeArea(region) - intersectionArea) };
    })
    // Among nested elements with the same box, the innermost sorts first.
    .reverse()
    .sort((a, b) => b.overlapRatio - a.overlapRatio);
  const selected: Element[] = [];
  for (const { element, overlapRatio } of ranked) {
    if (selected.length === maxElementsPerRegion || overlapRatio < (ranked[0]?.overlapRatio ?? 0) / 4) break;
    const target = findClosestControl(element) ?? element;
    if (!selected.some((other) => isInclusiveAncestor(other, target) || isInclusiveAncestor(target, other)))
      selected.push(target);
  }
  return selected.filter((element) => !isFrame(element));
}

/** Returns the elements that best overlap each of `boxes`. */
export function findElementsInRegions({
  boxes,
}: RpcParams<PageInspectionApi['findElementsInRegions']>): RpcReply<PageInspectionApi['findElementsInRegions']> {
  const candidates = queryAll('body *, :host *')
    .map((element) => ({ element, box: getElementBox(element) }))
    .filter(({ box }) => computeArea(box) && boxes.some((region) => hasOverlap(box, region)));
  const frames = toVisibleFrameIds(candidates.map(({ element }) => element).filter(isFrame));
  const mapBoxesIntoFrame = (id: number): BoundingBox[] => {
    const { x, y, scale } = getFrameContentBox(requireElement(id));
    return boxes.map((box) => ({
      x: (box.x - x) / scale,
      y: (box.y - y) / scale,
      width: box.width / scale,
      height: box.height / scale,
    }));
  };
  return {
    items: boxes.map((region) => selectBestOverlaps(candidates, region).map((element) => toOutlineElement(element))),
    frames,
    boxesByFrame: Object.fromEntries(frames.map((id) => [id, mapBoxesIntoFrame(id)])),
  };
}
