import type { BoundingBox, OutlineNode } from '../../../src/protocol/messages/outline.ts';
import type { ControlMark, PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getPointerTarget } from '../actions/actionability.ts';
import { getElementBox, getViewportMetrics, getViewportBox } from '../dom/viewport.ts';
import { getRootElement } from '../dom/flat-tree.ts';
import { getFrameContentBox, getVisibleFrameIds } from '../dom/frames.ts';
import { requireElement } from '../dom/element-ids.ts';
import { findSecretFields } from '../risk/secret-scanner.ts';
import { OutlineWalker } from './outline-walker.ts';

function collectMarks(node: OutlineNode): ControlMark[] {
  if (typeof node === 'string') return [];
  const { children = [], ...item } = node;
  const nodeMarks =
    item.id && item.fingerprint ? [{ item, box: getElementBox(getPointerTarget(requireElement(item.id))) }] : [];
  return [...nodeMarks, ...children.flatMap(collectMarks)];
}

/** Returns the boxes that a screenshot masks or labels. */
export function getScreenshotRegions({
  controls,
  isFullPage,
}: RpcParams<PageApi['getScreenshotRegions']>): RpcReply<PageApi['getScreenshotRegions']> {
  const frames = getVisibleFrameIds();
  const frameBoxes: Record<number, BoundingBox> = Object.fromEntries(
    frames.map((id) => [id, getFrameContentBox(requireElement(id))]),
  );
  return {
    secretBoxes: findSecretFields()
      .filter((field) => field.checkVisibility())
      .map(getElementBox),
    controls: controls
      ? new OutlineWalker(isFullPage ? undefined : getViewportBox()).readPage(getRootElement()).flatMap(collectMarks)
      : [],
    viewport: getViewportMetrics(),
    frames,
    frameBoxes,
  };
}
