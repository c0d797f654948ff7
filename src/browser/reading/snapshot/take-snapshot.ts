import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { PageOutline, OutlineNode } from '../../../protocol/messages/outline.ts';
import { OutlineRenderer, type OutlineSource, formatUnreadableFrame } from './outline-renderer.ts';
import { escapePageText } from './escape-page-text.ts';
import type { DocumentHandle, ElementHandle, RefRegistry } from '../targets/ref-registry.ts';
import type { FrameResultTree, TabCallContext } from '../../tabs/tab-call-context.ts';

export type SnapshotScope = 'viewport' | 'page';

export function createOutlineSource(
  doc: DocumentHandle,
  frames: FrameResultTree<PageOutline>['frames'],
): OutlineSource {
  return {
    doc,
    getFrameContent(id) {
      const tree = frames.get(id);
      return !tree || tree instanceof LanyardError
        ? tree
        : { source: createOutlineSource(tree.doc, tree.frames), nodes: tree.value.nodes };
    },
  };
}

function readOutline(
  context: TabCallContext,
  scope: SnapshotScope,
  element?: ElementHandle,
): Promise<FrameResultTree<PageOutline>> {
  return context.retryOnPageChange(() =>
    context.callPageScriptInVisibleFrames('getOutline', { scope, id: element?.id }, element?.doc, ({ clips }, id) =>
      clips ? { scope, clip: clips[id] } : { scope: 'page' },
    ),
  );
}

function formatOffscreenSummary(
  direction: string,
  pixels: number,
  viewportHeight: number,
  headings: string[] = [],
): string {
  const screenCount = pixels / viewportHeight;
  if (pixels < 20) return '';
  const roundedCount = screenCount < 10 ? Math.max(0.1, Number(screenCount.toFixed(1))) : Math.round(screenCount);
  const headingList = headings.length ? `: ${headings.map(escapePageText).join('; ')}` : '';
  return `(${roundedCount} screens ${direction}${headingList})`;
}

/** Returns the outline of the page, or of `element`, as text. */
export async function takeSnapshot(
  context: TabCallContext,
  scope: SnapshotScope = 'viewport',
  element?: ElementHandle,
): Promise<string> {
  const { tab } = context;
  if (tab.url === 'about:blank' && !tab.opener) return 'The page is blank.';
  const { doc, frames, value } = await readOutline(context, scope, element);
  const { title, contentType, nodes, viewport, headings } = value;
  if (contentType === 'application/pdf') return 'This is a PDF. Read it with chrome_extract.';
  const text = new OutlineRenderer(tab.refs).addNodes(nodes, createOutlineSource(doc, frames)).toString();
  if (element) return text || 'It is hidden or empty.';
  return [
    title && `title: ${escapePageText(title)}`,
    headings && formatOffscreenSummary('above', viewport.scrollY, viewport.height, headings.above),
    text || 'Nothing shows.',
    headings &&
      formatOffscreenSummary(
        'below',
        viewport.pageHeight - viewport.scrollY - viewport.height,
        viewport.height,
        headings.below,
      ),
  ]
    .filter(Boolean)
    .join('\n');
}

function toJsonNode(node: OutlineNode, source: OutlineSource, refs: RefRegistry): object {
  if (typeof node === 'string') return { role: 'text', name: node };
  const { role, name, id, value, states, level } = node;
  const ref = id ? refs.issueRef(source.doc, node) : undefined;
  const frame = role === 'iframe' ? source.getFrameContent(id ?? 0) : undefined;
  if (frame instanceof LanyardError) return { role, name, ref, states: [formatUnreadableFrame(frame)] };
  const children = (frame?.nodes ?? node.children)?.map((child) => toJsonNode(child, frame?.source ?? source, refs));
  const displayName =
    role === 'heading'
      ? node.children?.map((child) => (typeof child === 'string' ? child : child.name)).join(' ')
      : name;
  return { role, name: displayName || undefined, ref, value, states, level, children };
}

/**
 * Returns the outline as JSON with one node per line, so that the capture queries `pattern` and `lines` apply to it.
 */
export async function takeJsonSnapshot(
  context: TabCallContext,
  scope: SnapshotScope,
  element?: ElementHandle,
): Promise<string> {
  const { doc, frames, value } = await readOutline(context, scope, element);
  const children = value.nodes.map((node) => toJsonNode(node, createOutlineSource(doc, frames), context.tab.refs));
  return JSON.stringify({ role: 'document', name: value.title, children }).replace(/(?<=[[,])\{"role":/g, '\n$&');
}
