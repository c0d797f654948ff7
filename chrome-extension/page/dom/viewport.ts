import { hasOverlap } from '../../../src/protocol/rules/boxes.ts';
import { isSecretChar } from '../../../src/text/truncate.ts';
import type { BoundingBox, ViewportMetrics } from '../../../src/protocol/messages/outline.ts';
import { getFlatTreeParent, getRootElement } from './flat-tree.ts';

/** Queried separately: Chrome resolves a simple selector from an index, but tests every element for a selector list. */
const overlayCandidateSelectors =
  'div aside nav section header footer form dialog iframe button ul[class] a[id] a[class] [style*="fixed"] [popover]'.split(
    ' ',
  );

export function getViewportMetrics(): ViewportMetrics {
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? getRootElement();
  return {
    width: innerWidth,
    height: innerHeight,
    scrollX,
    scrollY,
    pageWidth: scrollWidth,
    pageHeight: scrollHeight,
    pixelRatio: devicePixelRatio,
  };
}

export function getViewportBox(): BoundingBox {
  return { x: 0, y: 0, width: innerWidth, height: innerHeight };
}

export function getElementBox(element: Element): BoundingBox {
  const { x, y, width, height } = element.getBoundingClientRect();
  return { x, y, width, height };
}

/**
 * Returns the ancestors of positioned elements that overlap `clip`. Such an ancestor may itself be outside `clip`, such
 * as a footer that contains a cookie banner.
 */
export function findOverlayAncestors(clip: BoundingBox): Set<Element> {
  const ancestors = new Set<Element>();
  const { body } = document;
  for (const selector of overlayCandidateSelectors) {
    const elements = document.querySelectorAll<HTMLElement>(selector);
    for (let index = 0; index < elements.length; index++) {
      const element = elements[index] as HTMLElement;
      // `offsetParent` is cheaper than `getComputedStyle`, and excludes most elements: those with a positioned
      // ancestor.
      if ((element.offsetParent ?? body) !== body) continue;
      const { position } = getComputedStyle(element);
      const isOutOfFlow = position === 'fixed' || position === 'absolute';
      if (!isOutOfFlow || !hasOverlap(element.getBoundingClientRect(), clip)) continue;
      let ancestor = getFlatTreeParent(element);
      while (ancestor && !ancestors.has(ancestor)) {
        ancestors.add(ancestor);
        ancestor = getFlatTreeParent(ancestor);
      }
    }
  }
  return ancestors;
}

/** Returns the substring of `node` that is rendered between the top and the bottom of `clip`. */
export function clipTextNode(node: Text, clip: BoundingBox): string {
  const { data } = node;
  if (!/\S/.test(data)) return data;
  const range = new Range();
  range.selectNodeContents(node);
  const textBox = range.getBoundingClientRect();
  if (!hasOverlap(textBox, clip)) return '';
  const clipBottom = clip.y + clip.height;
  if (data.length < 100 || (textBox.top >= clip.y && textBox.bottom <= clipBottom)) return data;

  const findFirstOffset = (isPast: (box: DOMRect) => boolean): number => {
    let [low, high] = [0, data.length];
    while (high - low > 8) {
      const middle = (low + high) >> 1;
      range.setStart(node, middle);
      range.setEnd(node, Math.min(data.length, middle + 8));
      if (isPast(range.getBoundingClientRect())) high = middle;
      else low = middle;
    }
    return low;
  };
  let start = textBox.top >= clip.y ? 0 : findFirstOffset((box) => box.bottom > clip.y);
  let end = textBox.bottom <= clipBottom ? data.length : findFirstOffset((box) => box.top >= clipBottom) + 8;
  // Extends to word boundaries, because the redactor would not recognize a partial secret.
  while (start > 0 && isSecretChar(data[start - 1])) start--;
  while (end < data.length && isSecretChar(data[end])) end++;
  return `${start ? '…' : ''}${data.slice(start, end)}${end < data.length ? '…' : ''}`;
}
