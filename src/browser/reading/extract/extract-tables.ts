import { LanyardError } from '../../../protocol/rpc/errors.ts';
import { truncateToLine } from '../../actions/report/format-events.ts';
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
import { readContent, type MergedPageContent } from './read-content.ts';
import { toJsonRows } from './table-serialization.ts';

type DocumentTable = MergedPageContent['tables'][number];

async function readTables(context: TabCallContext, element?: ElementHandle): Promise<MergedPageContent> {
  const content = await readContent(context, 'table', element);
  if (content.tables.length) return content;
  throw new LanyardError('NOT_FOUND', `No table or grid is visible ${element ? 'in the target' : 'on the page'}.`, {
    remedy: 'Use another format.',
  });
}

function findLargestTable(tables: DocumentTable[]): DocumentTable {
  const countCells = ({ rows, columns }: DocumentTable): number => rows.length * columns.length;
  return tables.reduce((largestTable, table) => (countCells(table) > countCells(largestTable) ? table : largestTable));
}

function issueTableRef({ tab }: TabCallContext, { doc, id }: DocumentTable): string {
  return tab.refs.issueRef(doc, { role: 'table', id });
}

function createTableResult(table: DocumentTable, tableCount: number, note: string | false): ExtractionResult {
  const tableData = { columns: table.columns, rows: [...table.rows, ...table.footer] };
  const title = table.title && ` in ${JSON.stringify(truncateToLine(table.title, 120))}`;
  const selectionNote = tableCount > 1 && `It is the largest of ${tableCount} tables: give a target for another.`;
  return {
    text: toJsonRows(tableData),
    table: tableData,
    notes: [`${formatCount(tableData.rows.length, 'row')}${title}.`, selectionNote, note],
  };
}

async function collectRows(
  context: TabCallContext,
  options: ExtractOptions,
  next: string,
  dependencies: ExtractDependencies,
): Promise<ExtractionResult> {
  let table: DocumentTable | undefined;
  let tableCount = 0;
  const readPage = async (element?: ElementHandle): Promise<ExtractedPage> => {
    const [{ tables }] = await Promise.all([readTables(context, element), dependencies.onPage()]);
    const columns = table?.columns.join('\t');
    const matchingTables = tables.filter((other) => !table || other.columns.join('\t') === columns);
    if (!matchingTables.length)
      throw new LanyardError('NOT_FOUND', 'The next page has no table with the same columns.');
    tableCount ||= tables.length;
    table = findLargestTable(matchingTables);
    return { lines: table.rows.map((row) => JSON.stringify(row)), listElement: { doc: table.doc, id: table.id } };
  };
  const { lines, note } = await collectPages(context, dependencies.files, {
    ...options,
    next,
    includesBoilerplate: false,
    readPage,
  });
  return createTableResult(
    { ...(table as DocumentTable), rows: lines.map((line) => JSON.parse(line) as string[]) },
    tableCount,
    note,
  );
}

/** Returns one table as a JSON array of rows, and several tables as a JSON array of `{ref, title, rows}`. */
export async function extractTables(
  context: TabCallContext,
  options: ExtractOptions,
  dependencies: ExtractDependencies,
): Promise<ExtractionResult> {
  if (options.next) return collectRows(context, options, options.next, dependencies);
  const { tables, isVirtualized } = await readTables(
    context,
    options.target ? await locateTargetForReading(context, options.target) : undefined,
  );
  if (tables.length === 1 || options.isSingleTable)
    return createTableResult(findLargestTable(tables), tables.length, isVirtualized && virtualListNote);
  const entries = tables.map((table) => {
    const title = table.title && `"title":${JSON.stringify(table.title)},`;
    const ref = issueTableRef(context, table);
    const jsonRows = toJsonRows({ ...table, rows: [...table.rows, ...table.footer] });
    return `{"ref":"${ref}",${title}"rows":\n${jsonRows}}`;
  });
  return { text: `[${entries.join(',\n')}]`, notes: [`${tables.length} tables.`, isVirtualized && virtualListNote] };
}
