import { truncateText } from '../../../src/text/truncate.ts';
import type { PageOutline } from '../../../src/protocol/messages/outline.ts';
import type { PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { getViewportMetrics, getViewportBox } from '../dom/viewport.ts';
import { getRootElement } from '../dom/flat-tree.ts';
import { requireElement } from '../dom/element-ids.ts';
import { computeVisibleText } from '../aria/accessible-name.ts';
import { OutlineWalker } from './outline-walker.ts';

const maxHeadingCount = 4;

export function getOutline({ scope, id, clip }: RpcParams<PageApi['getOutline']>): RpcReply<PageApi['getOutline']> {
  const isViewportOnly = scope === 'viewport' && id === undefined;
  const walker = new OutlineWalker(isViewportOnly ? (clip ?? getViewportBox()) : undefined);
  const nodes = id === undefined ? walker.readPage(getRootElement()) : walker.readElement(requireElement(id));
  const { title, contentType } = document;
  const { frames, clips } = walker;
  return {
    title,
    contentType,
    nodes,
    viewport: getViewportMetrics(),
    frames,
    ...(isViewportOnly && { clips, headings: clip ? undefined : findOffscreenHeadings() }),
  };
}

function findOffscreenHeadings(): PageOutline['headings'] {
  const above: Element[] = [];
  const below: Element[] = [];
  for (const heading of document.querySelectorAll('h1, h2')) {
    const { top, bottom, height } = heading.getBoundingClientRect();
    if (height > 1 && bottom <= 0) above.push(heading);
    if (height > 1 && top >= innerHeight && below.push(heading) === maxHeadingCount) break;
  }
  const getHeadingTexts = (headings: Element[]): string[] =>
    headings.map((heading) => truncateText(computeVisibleText(heading), 40)).filter(Boolean);
  return { above: getHeadingTexts(above.slice(-1)), below: getHeadingTexts(below) };
}
