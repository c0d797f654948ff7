import * as z from 'zod';
import { isScrollPagination, maxPageCount } from '../browser/reading/extract/collect-pages.ts';
import { parseDownloadId, extractDownload } from '../browser/reading/extract/extract-download.ts';
import { formatCount, type ExtractionResult, type ExtractOptions } from '../browser/reading/extract/extraction.ts';
import { extractText } from '../browser/reading/extract/extract-text.ts';
import { type CsvDocument, type TableData, toCsv, toJsonRows } from '../browser/reading/extract/table-serialization.ts';
import { extractTables } from '../browser/reading/extract/extract-tables.ts';
import { truncateToLine } from '../browser/actions/report/format-events.ts';
import { parseTarget } from '../browser/reading/targets/parse-target.ts';
import { LanyardError } from '../protocol/rpc/errors.ts';
import { assertOperationAllowed } from '../protocol/rules/lease.ts';
import type { ContentFormat } from '../protocol/messages/page.ts';
import type { ToolOutput } from '../results/tool-output.ts';
import type { ToolCall } from './pipeline/tool-call.ts';
import { registerPageSecrets, runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const captureFormats = { markdown: 'md', text: 'txt', html: 'html', table: 'json' } as const;
const sampleLineCount = 3;

function getFileExtension(path = ''): string | undefined {
  return /\.(csv|json|md|txt)["'\s]*$/i.exec(path)?.[1]?.toLowerCase();
}

/** Returns `format`, or infers it from the extension of `path`. Throws `INVALID_INPUT` if they conflict. */
function resolveFormat(path?: string, format?: ContentFormat): ContentFormat {
  const extension = getFileExtension(path);
  if (path && !extension)
    throw new LanyardError('INVALID_INPUT', 'path: the name must end in .csv, .json, .md or .txt.');
  if (extension !== 'csv' && extension !== 'json') return format ?? (extension === 'txt' ? 'text' : 'markdown');
  if (format && format !== 'table')
    throw new LanyardError('INVALID_INPUT', `path: a .${extension} file needs format table.`, {
      remedy: `Save ${format} as .md or .txt.`,
    });
  return 'table';
}

/** Redacts the rows as JSON, so that a column name can mark its values as secret. */
async function createRedactedCsv({ columns, rows }: TableData, { redactor }: ToolCall): Promise<CsvDocument> {
  const indexedColumns = columns.map((column, index) => `${index}. ${column}`);
  const redactedRows = JSON.parse(
    await redactor.redactInChunks(toJsonRows({ columns: indexedColumns, rows })),
  ) as Record<string, string>[];
  return toCsv({ columns: columns.map((column) => redactor.redact(column)), rows: redactedRows.map(Object.values) });
}

async function createExtractionOutput(
  extraction: ExtractionResult,
  format: ContentFormat,
  path: string | undefined,
  call: ToolCall,
): Promise<ToolOutput> {
  const { text, table, notes } = extraction;
  const formatHeader = (...extraNotes: (string | false)[]): string =>
    [...notes, ...extraNotes].filter(Boolean).join(' ');
  if (!path || !text)
    return {
      header: formatHeader(!text && `It is hidden or empty${path ? ', so nothing was saved' : ''}.`),
      body: text,
      format: captureFormats[format],
      view: 'start',
    };
  call.captures.checkSize(text);
  const csv = table && getFileExtension(path) === 'csv' ? await createRedactedCsv(table, call) : undefined;
  const fileContent = csv?.text ?? `${await call.redactor.redactInChunks(text)}\n`;
  const savedPath = await call.files.save(path, Buffer.from(fileContent), call.signal);
  const lines = fileContent.split('\n').filter((line) => line.trim());
  const savedNote = `Saved ${table ? '' : `${formatCount(lines.length, 'line')} `}as ${savedPath}.`;
  const escapeNote = csv?.escapedCellCount
    ? `${formatCount(csv.escapedCellCount, 'cell')} that a spreadsheet could run as a formula got a leading apostrophe.`
    : false;
  return {
    header: formatHeader(savedNote, escapeNote, 'It starts:'),
    body: lines
      .slice(0, sampleLineCount)
      .map((line) => truncateToLine(line, 300))
      .join('\n'),
  };
}

export const chromeExtractTool = defineTool({
  name: 'chrome_extract',
  title: 'Chrome Extract',
  description:
    'Read the main content, a target, a PDF or a download (d1). table gives JSON rows. next ("scroll" or a Next button) collects up to limit pages. path saves to the workspace (.csv too).',
  input: z.strictObject({
    target: z.string().optional(),
    format: z.enum(['markdown', 'text', 'html', 'table']).optional(),
    next: z.string().optional(),
    limit: z.number().int().min(1).max(maxPageCount, `over the limit of ${maxPageCount} pages`).optional(),
    path: z.string().optional(),
    tab: tabInputSchema,
  }),
  access: 'read',
  formatProgress: ({ target, next }) => `Extracting ${target ?? 'the page'}${next ? ', page after page' : ''}`,
  async run({ target, format: requestedFormat, next, limit = 20, path, tab }, call) {
    const { agent, jobs, files, signal } = call;
    const format = resolveFormat(path, requestedFormat);
    if (path) await files.checkSavePath(path);
    const downloadId = parseDownloadId(target);
    if (downloadId && (next || format === 'table'))
      throw new LanyardError('INVALID_INPUT', 'A download is read as text.', {
        remedy: 'Omit next and format, and save as .md or .txt.',
      });
    if (downloadId)
      return createExtractionOutput(await extractDownload(agent, downloadId, jobs, signal), format, path, call);

    if (target) parseTarget(target);
    if (next && !isScrollPagination(next)) {
      parseTarget(next, 'next');
      assertOperationAllowed(call.lease.grant, 'act');
    }
    return runOnTab(call, tab, async (context) => {
      const onPageRead = (): Promise<void> => registerPageSecrets(context.tab, call, signal);
      // As a CSS selector, `body` would also match the body of every frame.
      const isWholePage = target?.trim() === 'body';
      const options: ExtractOptions = {
        target: isWholePage ? undefined : target,
        includesWholePage: isWholePage,
        format,
        next,
        limit,
        isSingleTable: getFileExtension(path) === 'csv',
      };
      if (next) call.captures.invalidate(context.tab.id);
      const extractContent = format === 'table' ? extractTables : extractText;
      const extraction = await extractContent(context, options, { jobs, files, onPage: onPageRead });
      if (path) await onPageRead();
      return createExtractionOutput(extraction, format, path, call);
    });
  },
});
