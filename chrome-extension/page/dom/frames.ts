import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { BoundingBox } from '../../../src/protocol/messages/outline.ts';
import type { PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcParams } from '../../../src/protocol/rpc/rpc-connection.ts';
import { findElementAtPoint } from './flat-tree.ts';
import { requireElement, getElementId } from './element-ids.ts';
import { formatElement } from '../aria/outline-element.ts';
import { queryAll } from './shadow-roots.ts';
import { isElementVisible } from './visibility.ts';

export function isFrame(element: Element): boolean {
  return element.localName === 'iframe' || element.localName === 'frame';
}

/** Returns the viewport of `frame` in this document's viewport coordinates, and the scale of its CSS transform. */
export function getFrameContentBox(frame: Element): BoundingBox & { scale: number } {
  const { x, y, width } = frame.getBoundingClientRect();
  const scale = width / ((frame as HTMLElement).offsetWidth || 1) || 1;
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const [left, top] = [frame.clientLeft + parseFloat(paddingLeft), frame.clientTop + parseFloat(paddingTop)];
  return {
    x: x + left * scale,
    y: y + top * scale,
    width: frame.clientWidth * scale,
    height: frame.clientHeight * scale,
    scale,
  };
}

export function toVisibleFrameIds(elements: Element[]): number[] {
  return elements
    .filter((frame) => frame.clientWidth >= 4 && frame.clientHeight >= 4 && isElementVisible(frame))
    .map(getElementId);
}

export function getVisibleFrameIds(): number[] {
  return toVisibleFrameIds(queryAll('iframe, frame'));
}

/**
 * Input that is dispatched to a frame bypasses the parent's elements that cover it, so the parent is hit-tested here.
 */
export function mapBoxFromFrame({ id, box, shouldHitTest }: RpcParams<PageApi['mapBoxFromFrame']>): BoundingBox {
  const frame = requireElement(id);
  const computeMappedBox = (): BoundingBox => {
    const { x, y, scale } = getFrameContentBox(frame);
    return { x: x + box.x * scale, y: y + box.y * scale, width: box.width * scale, height: box.height * scale };
  };
  const findHitElement = (): Element | null => findElementAtPoint(computeMappedBox().x, computeMappedBox().y);
  if (shouldHitTest && findHitElement() !== frame)
    frame.scrollIntoView({ block: 'nearest', inline: 'nearest', behavior: 'instant' });
  if (shouldHitTest && findHitElement() !== frame)
    scrollBy({ top: computeMappedBox().y - innerHeight / 2, behavior: 'instant' });
  const hitElement = shouldHitTest ? findHitElement() : frame;
  if (hitElement === frame) return computeMappedBox();
  throw new LanyardError(
    'COVERED',
    `Its frame is covered by ${hitElement ? formatElement(hitElement) : 'the edge of the window'}.`,
    { remedy: 'Dismiss that element first.' },
  );
}

/**
 * Removes other extensions' frames, which prevent the debugger from attaching. Password managers put theirs in shadow
 * roots.
 */
export function removeExtensionFrames(): void {
  // Bypasses the root cache, because the hook does not observe another extension's `attachShadow` calls.
  for (const frame of queryAll('iframe', document.documentElement)) {
    const { src } = frame as HTMLIFrameElement;
    if (src && !/^(https?|about|data|blob|javascript):/.test(src)) frame.remove();
  }
}
