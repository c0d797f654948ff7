import { LanyardError, hasErrorCode, toLanyardError, formatErrorForAgent } from '../../../protocol/rpc/errors.ts';
import type { FileAccess } from '../../../safety/files/file-access.ts';
import { SettleTracker } from '../../actions/settling/settle-tracker.ts';
import { StepContext } from '../../actions/step-context.ts';
import type { ElementHandle } from '../targets/ref-registry.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { PageMerger } from './page-merger.ts';
import { createButtonPaginator, createScrollPaginator, createTargetRelocator, scrollList } from './pagination.ts';

export const maxPageCount = 500;
const maxCollectedMb = 64;
/** The limit of consecutive scrolls without new lines, as occur over images or endless blank space. */
const maxEmptyScrollCount = 20;

export interface ExtractedPage {
  lines: string[];
  /** The list's container element, if known. */
  listElement?: ElementHandle;
}

export interface PaginationOptions {
  target?: string;
  /** `scroll`, or the target of a Next button. */
  next: string;
  limit: number;
  /** Whether a page's `lines` include the header and footer around the list. */
  includesBoilerplate: boolean;
  readPage(element?: ElementHandle): Promise<ExtractedPage>;
}

export const isScrollPagination = (next: string): boolean => /^\s*scroll\s*$/i.test(next);

async function runPaginationLoop(
  stepContext: StepContext,
  options: PaginationOptions,
): Promise<{ lines: string[]; pageCount: number; stopReason: string }> {
  const { target, next, limit } = options;
  const usesScrolling = isScrollPagination(next);
  const advancePage = usesScrolling ? createScrollPaginator(stepContext) : createButtonPaginator(stepContext, next);
  const findTarget = target ? createTargetRelocator(stepContext.context, target, false) : undefined;
  const readCurrentPage = async (): Promise<ExtractedPage> => {
    const element = await findTarget?.();
    if (findTarget && !element) throw new LanyardError('NOT_FOUND', 'The target is not on the next page.');
    return { listElement: element, ...(await options.readPage(element)) };
  };

  let page = await readCurrentPage();
  // Scrolls to the top first, because a virtualized list has removed the rows above the viewport.
  if (usesScrolling && (await scrollList(stepContext, page.listElement, -1e9))) page = await readCurrentPage();
  const merger = new PageMerger(options.includesBoilerplate);
  const { lines } = merger;
  merger.addPage(page.lines);
  let pageCount = 1;
  let emptyScrollCount = 0;
  let measuredLineCount = 0;
  let characterCount = 0;
  const createResult = (stopReason: string) => ({ lines, pageCount, stopReason });
  try {
    while (pageCount < limit) {
      const hasAdvanced = await advancePage(page.listElement);
      if (!hasAdvanced && !usesScrolling) return createResult('the Next button is disabled or gone');
      page = await readCurrentPage();
      if (merger.addPage(page.lines)) [pageCount, emptyScrollCount] = [pageCount + 1, 0];
      else if (!hasAdvanced) return createResult('the end of the list');
      else if (!usesScrolling || ++emptyScrollCount === maxEmptyScrollCount)
        return createResult(`${usesScrolling ? 'scrolling' : 'Next'} brought nothing new`);
      while (measuredLineCount < lines.length) characterCount += lines[measuredLineCount++]?.length ?? 0;
      if (characterCount > (maxCollectedMb * 2 ** 20) / 2)
        return createResult(`more would pass the limit of ${maxCollectedMb} MB`);
    }
    return createResult(`the limit of ${limit}; there may be more`);
  } catch (error) {
    // Returns the partial result, unless the first advance failed, which indicates a fault in the call's input.
    if (pageCount === 1 || stepContext.context.signal.aborted || hasErrorCode(error, 'INTERNAL')) throw error;
    const { code } = toLanyardError(error);
    return createResult(`${code}: ${formatErrorForAgent(error).replace(/\.$/, '')}`);
  }
}

/** Returns the merged lines of up to `options.limit` pages, and a `note` with the reason for stopping. */
export async function collectPages(
  context: TabCallContext,
  files: FileAccess,
  options: PaginationOptions,
): Promise<{ lines: string[]; note: string }> {
  const settleTracker = new SettleTracker(context);
  const stepContext = new StepContext(context, settleTracker, files);
  try {
    const { lines, pageCount, stopReason } = await runPaginationLoop(stepContext, options);
    const pendingWorkNote = settleTracker.pendingWorkDescription
      ? ` The page was still waiting for ${settleTracker.pendingWorkDescription}.`
      : '';
    return {
      lines,
      note: `Collected ${pageCount} ${pageCount === 1 ? 'page' : 'pages'}. Stopped: ${stopReason}.${pendingWorkNote}`,
    };
  } finally {
    stepContext.dispose();
    settleTracker.dispose();
  }
}
