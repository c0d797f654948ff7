import type { PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { isInclusiveAncestor, getRootElement } from '../dom/flat-tree.ts';
import { toVisibleFrameIds } from '../dom/frames.ts';
import { requireElement } from '../dom/element-ids.ts';
import { serializeHtml } from './html-serializer.ts';
import { extractPlainText } from './plain-text.ts';
import { queryAll } from '../dom/shadow-roots.ts';
import { isVirtualizedList, findScrollContainer } from '../dom/scrolling.ts';
import { extractTables } from './tables.ts';
import { isElementVisible, findModalDialog } from '../dom/visibility.ts';

/** Returns the outermost visible `main` landmarks, and the modal dialog if it is outside them. */
function findMainElements(): Element[] {
  const visibleMains = queryAll('main, [role="main"]').filter(
    (main) => isElementVisible(main) && main.clientHeight > 0,
  );
  const mainElements = visibleMains.filter(
    (main) => !visibleMains.some((other) => other !== main && isInclusiveAncestor(other, main)),
  );
  const dialog = mainElements.length ? findModalDialog() : undefined;
  return dialog && !mainElements.some((main) => isInclusiveAncestor(main, dialog))
    ? [...mainElements, dialog]
    : mainElements;
}

export function readContent({
  id,
  format,
  isMainContentOnly,
}: RpcParams<PageApi['readContent']>): RpcReply<PageApi['readContent']> {
  const target = id === undefined ? undefined : requireElement(id);
  const mainElements = isMainContentOnly ? findMainElements() : [];
  const roots = mainElements.length ? mainElements : [target ?? getRootElement()];
  const frames: number[] = [];
  // The host replaces each marker with the content of that frame.
  const formatFrameMarker = (frame: Element): string => {
    const [frameId] = toVisibleFrameIds([frame]);
    if (frameId === undefined) return '';
    frames.push(frameId);
    return `\0${frameId}\0`;
  };
  const serializeRoot = (root: Element): string =>
    format === 'text'
      ? extractPlainText(root, formatFrameMarker)
      : serializeHtml(root, format === 'markdown', formatFrameMarker);

  const tables = format === 'table' ? roots.flatMap((root) => extractTables(root, formatFrameMarker)) : [];
  const lists = tables.length ? tables.slice(0, 5).map((table) => requireElement(table.id)) : [target];
  return {
    text: format === 'table' ? '' : roots.map(serializeRoot).join('\n'),
    tables,
    isMainContentOnly: mainElements.length > 0,
    url: location.href,
    contentType: document.contentType,
    isVirtualized:
      tables.some(({ isPartial }) => isPartial) ||
      lists.some((list) => isVirtualizedList(findScrollContainer(list, 'y'))),
    frames,
  };
}

export function computeScrollDistance({ id }: RpcParams<PageApi['computeScrollDistance']>): number {
  const scroller = findScrollContainer(id === undefined ? undefined : requireElement(id), 'y');
  const { clientHeight } = scroller;
  const top = scroller === document.scrollingElement ? 0 : scroller.getBoundingClientRect().top;
  const leafBoxes = queryAll('*', scroller)
    .filter((element) => !element.firstElementChild && element.firstChild)
    .map((element) => element.getBoundingClientRect())
    .sort((a, b) => a.top - b.top);
  let renderedBottom = top;
  for (const box of leafBoxes)
    if (box.top < renderedBottom + clientHeight / 4) renderedBottom = Math.max(renderedBottom, box.bottom);
  // Consecutive positions overlap, so that a row at the edge is read completely.
  return Math.max(clientHeight * 0.85, renderedBottom - top - clientHeight / 2);
}
