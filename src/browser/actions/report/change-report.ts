import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { PageChanges, OutlineNode, RemovedNode } from '../../../protocol/messages/outline.ts';
import type { WithFrameIds } from '../../../protocol/messages/page.ts';
import { type SettleTracker, isUnreadableDocumentError } from '../settling/settle-tracker.ts';
import { formatOutlineElement, OutlineRenderer } from '../../reading/snapshot/outline-renderer.ts';
import { escapePageText } from '../../reading/snapshot/escape-page-text.ts';
import type { StepRecorder } from '../../recording/step-recorder.ts';
import type { DocumentHandle } from '../../reading/targets/ref-registry.ts';
import { takeSnapshot, createOutlineSource } from '../../reading/snapshot/take-snapshot.ts';
import type { FrameResultTree, TabCallContext } from '../../tabs/tab-call-context.ts';

const maxRemovedLineCount = 8;

export interface ReportOptions {
  /** Report a snapshot of the viewport instead of a diff. Set if the last step scrolled. */
  includeViewport: boolean;
  /** Report the focused element. Set after a press step. */
  includeFocus: boolean;
  /** Report self-updating elements. Set after a wait step. */
  includeSelfUpdating: boolean;
}

export interface ChangeReport {
  /** The diff or the snapshot. Empty if nothing changed. */
  text: string;
  /** Lanyard's comment on `text`. It contains no page content. */
  remark?: string;
}

/** Reports the page changes since `settleTracker` began its observation. */
export async function buildChangeReport(
  context: TabCallContext,
  settleTracker: SettleTracker,
  options: ReportOptions,
  recorder?: StepRecorder,
): Promise<ChangeReport> {
  const { httpStatus } = context.tab.navigation;
  const buildSnapshotReport = async (remark?: string): Promise<ChangeReport> => ({
    text: await takeSnapshot(context),
    remark,
  });
  if (settleTracker.hasNavigated) {
    recorder?.recordAssertions();
    return buildSnapshotReport(httpStatus && httpStatus >= 300 ? `HTTP ${httpStatus}` : undefined);
  }
  let tree: FrameResultTree<PageChanges & WithFrameIds>;
  try {
    tree = await settleTracker.finishAction();
  } catch (error) {
    if (!isUnreadableDocumentError(error)) throw error;
    return buildSnapshotReport();
  }
  if (options.includeViewport || settleTracker.hasNavigated) return buildSnapshotReport();
  recorder?.recordAssertions(tree.value.needsFullSnapshot ? undefined : tree);
  if (tree.value.needsFullSnapshot) return buildSnapshotReport('Much of the page changed. The screen now:');

  const sections = await describeChanges(context, tree, settleTracker.observedDocs);
  const collectLines = (key: keyof ReportSections): string[] => sections.flatMap((section) => section[key]);
  const changedLines = collectLines('changed');
  const { hasCausedRequest, hasPossiblyCausedRequest } = settleTracker.activityTracker;
  const includesSelfUpdating =
    hasCausedRequest || options.includeSelfUpdating || (hasPossiblyCausedRequest && !changedLines.length);
  const lines = [
    ...changedLines,
    ...(includesSelfUpdating ? collectLines('selfUpdating') : []),
    ...(options.includeFocus ? collectLines('focus').slice(-1) : []),
  ];
  if (lines.length) return { text: lines.join('\n') };
  if (collectLines('restyled').length && !tree.value.hasScrolled)
    return { text: collectLines('restyled').join('\n'), remark: 'Only styling changed.' };
  return { text: '', remark: tree.value.hasScrolled ? 'The page scrolled.' : undefined };
}

function formatRemovedNode({ role, text }: RemovedNode): string {
  return [role, text && JSON.stringify(text)].filter(Boolean).join(' ');
}

interface ReportSections {
  changed: string[];
  selfUpdating: string[];
  restyled: string[];
  focus: string[];
}

async function describeChanges(
  context: TabCallContext,
  { doc, value, frames }: FrameResultTree<PageChanges>,
  observedDocs: DocumentHandle[],
): Promise<ReportSections[]> {
  const { refs } = context.tab;
  // A frame whose document is not in `observedDocs` has no diff, so its full outline is read.
  const needsFullOutline = (tree: FrameResultTree<PageChanges>): boolean =>
    tree.value.needsFullSnapshot || !observedDocs.some(({ documentId }) => documentId === tree.doc.documentId);
  const readableFrames = [...frames].flatMap(([id, tree]) => (tree instanceof LanyardError ? [] : [{ id, tree }]));
  const fullOutlines = await Promise.all(
    readableFrames
      .filter(({ tree }) => needsFullOutline(tree))
      .map(async ({ id, tree }) => {
        const outline = await context
          .callPageScriptInVisibleFrames('getOutline', { scope: 'page' }, tree.doc)
          .catch((error: LanyardError) => error);
        return [id, outline] as const;
      }),
  );
  const unreadableFrames = [...frames].filter(
    (entry): entry is [number, LanyardError] => entry[1] instanceof LanyardError,
  );
  const source = createOutlineSource(doc, new Map([...unreadableFrames, ...fullOutlines]));
  const renderWithPrefix = (prefix: string, nodes: OutlineNode[]): string[] =>
    nodes.length ? [new OutlineRenderer(refs).addNodes(nodes, source, prefix).toString()] : [];
  const hasElementId = (node: OutlineNode, id: number): boolean =>
    typeof node !== 'string' && (node.id === id || !!node.children?.some((child) => hasElementId(child, id)));
  const reloadedFrames = fullOutlines
    .filter(([id]) => ![...value.added, ...value.modified].some((node) => hasElementId(node, id)))
    .map(([id]) => ({ role: 'iframe', id }));

  const { removed, transient, title, focus } = value;
  const documentSections: ReportSections = {
    changed: [
      ...(title === undefined ? [] : [`title: ${escapePageText(title)}`]),
      ...removed.slice(0, maxRemovedLineCount).map((node) => `- ${formatRemovedNode(node)}`),
      ...(removed.length > maxRemovedLineCount ? [`- ${removed.length - maxRemovedLineCount} more`] : []),
      ...renderWithPrefix('+ ', value.added),
      ...renderWithPrefix('~ ', [...value.modified, ...reloadedFrames]),
      ...transient.slice(0, 3).map((node) => `shown briefly: ${formatRemovedNode(node)}`),
    ],
    selfUpdating: renderWithPrefix('~ ', value.selfUpdating),
    restyled: value.restyled.map((line) => `~ ${line}`),
    focus: focus && focus.role !== 'iframe' ? [`focus: ${formatOutlineElement(focus, doc, refs)}`] : [],
  };
  const frameSections = await Promise.all(
    readableFrames
      .filter(({ tree }) => !needsFullOutline(tree))
      .map(({ tree }) => describeChanges(context, tree, observedDocs)),
  );
  return [documentSections, ...frameSections.flat()];
}
