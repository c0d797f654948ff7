import { intersectBoxes } from '../../../src/protocol/rules/boxes.ts';
import type { PageApi, ScrollState } from '../../../src/protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getElementBox, getViewportBox } from './viewport.ts';
import { findClosest, findElementAtPoint } from './flat-tree.ts';
import { requireElement } from './element-ids.ts';
import { queryAll } from './shadow-roots.ts';
import { waitForNextFrame } from '../actions/waits.ts';

export function getScrollState(element: Element): ScrollState {
  const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = element;
  return {
    x: Math.round(scrollLeft),
    y: Math.round(scrollTop),
    maxX: scrollWidth - clientWidth,
    maxY: scrollHeight - clientHeight,
  };
}

export function isScrollable(element: Element, axis: 'x' | 'y'): boolean {
  const scrollRange =
    axis === 'y' ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
  if (scrollRange < 3 || element === document.documentElement) return false;
  // The body's `overflow` propagates to the viewport, unless the root element sets its own.
  if (element === document.body && getComputedStyle(document.documentElement).overflow === 'visible') return false;
  return /auto|scroll/.test(getComputedStyle(element)[axis === 'y' ? 'overflowY' : 'overflowX']);
}

/** Whether `scroller` renders only the rows near the viewport: its text spans less than half its scroll height. */
export function isVirtualizedList(scroller: Element): boolean {
  if (scroller.scrollHeight < scroller.clientHeight * 3) return false;
  const walker = document.createTreeWalker(scroller, NodeFilter.SHOW_TEXT, (node) =>
    /\S/.test(node.nodeValue ?? '') ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP,
  );
  const firstTextParent = walker.firstChild()?.parentElement;
  walker.currentNode = scroller;
  const lastTextParent = walker.lastChild()?.parentElement;
  if (!firstTextParent || !lastTextParent || !lastTextParent.checkVisibility()) return false;
  const textHeight = Math.abs(
    lastTextParent.getBoundingClientRect().bottom - firstTextParent.getBoundingClientRect().top,
  );
  return textHeight < scroller.scrollHeight / 2;
}

function findLargestElement(elements: Element[]): Element | undefined {
  const computeArea = (element: Element): number => element.clientWidth * element.clientHeight;
  return elements.sort((a, b) => computeArea(b) - computeArea(a))[0];
}

/**
 * Returns the container to scroll: `target`, a large scrollable descendant, or its nearest scrollable ancestor. Without
 * `target`, returns the document's scroller or the container at the center of the viewport.
 */
export function findScrollContainer(target: Element | undefined, axis: 'x' | 'y'): Element {
  const pageScroller = document.scrollingElement ?? document.documentElement;
  const canScroll = (element: Element): boolean => isScrollable(element, axis);
  if (target) {
    const innerScroller = canScroll(target) ? target : findLargestElement(queryAll('*', target).filter(canScroll));
    if (innerScroller && innerScroller.clientHeight * 2 > target.clientHeight) return innerScroller;
    return findClosest(target, canScroll) ?? innerScroller ?? pageScroller;
  }
  const { maxX, maxY } = getScrollState(pageScroller);
  const centerScroller = findClosest(findElementAtPoint(innerWidth / 2, innerHeight / 2), canScroll);
  if (centerScroller?.closest('dialog, [aria-modal="true"]')) return centerScroller;
  const pageScrollRange = axis === 'y' ? maxY : maxX;
  if (pageScrollRange > 2) return pageScroller;
  return centerScroller ?? findLargestElement(queryAll('*').filter(canScroll)) ?? pageScroller;
}

export async function scrollContainer({
  id,
  dx = 0,
  dy,
  isInnerOnly,
}: RpcParams<PageApi['scrollContainer']>): Promise<RpcReply<PageApi['scrollContainer']>> {
  const target = id === undefined ? undefined : requireElement(id);
  const scroller = findScrollContainer(target, dx && !dy ? 'x' : 'y');
  const before = getScrollState(scroller);
  const isInnerScroller = scroller !== document.scrollingElement;
  if (isInnerScroller || !isInnerOnly) {
    const defaultDy = dx ? 0 : scroller.clientHeight * 0.85;
    scroller.scrollBy({ left: dx, top: dy ?? defaultDy, behavior: 'instant' });
  }
  const after = getScrollState(scroller);
  const hasMoved = after.x !== before.x || after.y !== before.y;
  // Scroll events and the observers that trigger lazy loading run in the next animation frame.
  if (hasMoved) await waitForNextFrame();
  const { x, y, width, height } = target ? intersectBoxes(getElementBox(target), getViewportBox()) : getViewportBox();
  return { ...after, hasMoved, isInnerScroller, point: { x: x + width / 2, y: y + height / 2 } };
}
