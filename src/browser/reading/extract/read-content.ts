import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { PageContent, ContentFormat, PageTable } from '../../../protocol/messages/page.ts';
import { formatUnreadableFrame } from '../snapshot/outline-renderer.ts';
import type { DocumentHandle, ElementHandle } from '../targets/ref-registry.ts';
import { flattenFrameResults, type FrameResultTree, type TabCallContext } from '../../tabs/tab-call-context.ts';

export interface MergedPageContent extends Omit<PageContent, 'tables'> {
  tables: (PageTable & { doc: DocumentHandle })[];
}

function inlineFrameText({ value, frames }: FrameResultTree<PageContent>): string {
  return value.text.replace(/\0(\d+)\0/g, (_placeholder, id: string) => {
    const frame = frames.get(Number(id));
    if (frame instanceof LanyardError) return `frame ${formatUnreadableFrame(frame)}`;
    if (frame?.value.contentType === 'application/pdf') return '(a PDF in a frame: navigate to its URL to read it)';
    return frame ? inlineFrameText(frame) : '';
  });
}

/** Reads the visible content of `element` or of the page, with the content of frames inlined. */
export async function readContent(
  context: TabCallContext,
  format: ContentFormat,
  element?: ElementHandle,
  isMainContentOnly = false,
): Promise<MergedPageContent> {
  const tree = await context.retryOnPageChange(() =>
    context.callPageScriptInVisibleFrames(
      'readContent',
      { id: element?.id, format, isMainContentOnly },
      element?.doc,
      () => ({ format }),
    ),
  );
  const documentResults = flattenFrameResults(tree);
  return {
    ...tree.value,
    text: inlineFrameText(tree),
    tables: documentResults.flatMap(({ doc, value }) => value.tables.map((table) => ({ ...table, doc }))),
    isVirtualized: documentResults.some(({ value }) => value.isVirtualized),
  };
}
