import { convertHtmlToMarkdown, joinPdfPages, convertPdfToText } from '../../../web/conversion-jobs.ts';
import type { ElementHandle } from '../targets/ref-registry.ts';
import { locateTargetForReading } from '../targets/locate-target.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { collectPages, type ExtractedPage } from './collect-pages.ts';
import {
  formatCount,
  type ExtractionResult,
  type ExtractDependencies,
  virtualListNote,
  type ExtractOptions,
} from './extraction.ts';
import { readContent } from './read-content.ts';

const wholePageHint = "target 'body' gives all.";

async function readPdf(context: TabCallContext, { jobs }: ExtractDependencies): Promise<ExtractionResult> {
  const base64 = await context.callCompanion('getLoadedPdf', { tabId: context.tab.chromeTabId });
  if (!base64) {
    const text = (await context.callPageScript({}, 'readPdfViewerText', null)).replace(/\r\n/g, '\n');
    return { text, notes: ["A PDF, read from Chrome's viewer, which gives no page breaks."] };
  }
  const pages = await convertPdfToText(jobs, { bytes: Buffer.from(base64, 'base64') }, context.signal);
  return { text: joinPdfPages(pages), notes: [`A PDF of ${formatCount(pages.length, 'page')}.`] };
}

async function extractCurrentPage(
  context: TabCallContext,
  { format, next, includesWholePage }: ExtractOptions,
  dependencies: ExtractDependencies,
  element?: ElementHandle,
): Promise<ExtractionResult> {
  const content = await readContent(context, format, element, !element && !includesWholePage && format !== 'markdown');
  const { text, url, contentType, isMainContentOnly } = content;
  if (contentType === 'application/pdf') return readPdf(context, dependencies);
  const virtualListWarning = content.isVirtualized && !next && virtualListNote;
  if (format !== 'markdown')
    return { text, notes: [isMainContentOnly && `This is the main part; ${wholePageHint}`, virtualListWarning] };
  const { markdown, omittedCharCount } = await convertHtmlToMarkdown(
    dependencies.jobs,
    { html: text, url, shouldConvertAll: includesWholePage || !!element },
    context.signal,
  );
  const omissionNote =
    omittedCharCount > 0 &&
    `Left out ${formatCount(omittedCharCount, 'character')} of navigation and the like; ${wholePageHint}`;
  return { text: markdown, notes: [omissionNote, virtualListWarning] };
}

/** Extracts the page, or `options.target`, as Markdown, text or HTML. */
export async function extractText(
  context: TabCallContext,
  options: ExtractOptions,
  dependencies: ExtractDependencies,
): Promise<ExtractionResult> {
  const { target, next } = options;
  if (!next)
    return extractCurrentPage(
      context,
      options,
      dependencies,
      target ? await locateTargetForReading(context, target) : undefined,
    );
  const readPage = async (element?: ElementHandle): Promise<ExtractedPage> => {
    const [{ text }] = await Promise.all([
      extractCurrentPage(context, options, dependencies, element),
      dependencies.onPage(),
    ]);
    return { lines: text.split('\n') };
  };
  const { lines, note } = await collectPages(context, dependencies.files, {
    ...options,
    next,
    includesBoilerplate: true,
    readPage,
  });
  return { text: lines.join('\n'), notes: [note] };
}
