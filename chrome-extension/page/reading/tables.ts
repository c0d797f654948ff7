import type { PageTable } from '../../../src/protocol/messages/page.ts';
import { findClosest, collapseWhitespace } from '../dom/flat-tree.ts';
import { isFrame } from '../dom/frames.ts';
import { getElementId } from '../dom/element-ids.ts';
import { computeAuthorName } from '../aria/accessible-name.ts';
import { extractPlainText } from './plain-text.ts';
import { visitVisibleChildren } from './visible-content.ts';
import {
  sortByRowIndex,
  buildGrid,
  type TableGridRow,
  parseIntegerAttribute,
  type TableSourceRow,
} from './table-grid.ts';
import type { ElementVisibility } from '../dom/visibility.ts';

type TableElementKind = 'table' | 'group' | 'row' | 'cell';

const kindsByTag = new Map<string, TableElementKind>(
  Object.entries({ table: 'table', thead: 'group', tbody: 'group', tfoot: 'group', tr: 'row', td: 'cell', th: 'cell' }),
);
const kindsByRole = new Map<string, TableElementKind>(
  Object.entries({
    table: 'table',
    grid: 'table',
    treegrid: 'table',
    rowgroup: 'group',
    row: 'row',
    cell: 'cell',
    gridcell: 'cell',
    columnheader: 'cell',
    rowheader: 'cell',
  }),
);

interface TableCandidate {
  element: Element;
  rows: TableSourceRow[];
  hasNestedTable: boolean;
}

function getTableElementKind(element: Element): TableElementKind | undefined {
  const role = element.getAttribute('role') ?? '';
  if (element.localName === 'table' && (role === 'presentation' || role === 'none')) return undefined;
  return kindsByRole.get(role) ?? kindsByTag.get(element.localName);
}

function findTables(root: Element, onFrame: (frame: Element) => void): TableCandidate[] {
  const tables: TableCandidate[] = [];
  interface TableScanContext {
    table?: TableCandidate;
    group?: Element;
    row?: TableSourceRow;
    isInCell?: boolean;
  }
  function visitElement(element: Element, visibility: ElementVisibility, parentContext: TableScanContext): void {
    const kind = getTableElementKind(element);
    let context = parentContext;
    if (isFrame(element)) return onFrame(element);
    // An ARIA grid may consist of separate `table` elements for its header and its body.
    if (kind === 'table' && (!parentContext.table || parentContext.isInCell || element.hasAttribute('role'))) {
      if (parentContext.table) parentContext.table.hasNestedTable = true;
      context = { table: { element, rows: [], hasNestedTable: false }, group: element };
      tables.push(context.table as TableCandidate);
    } else if (parentContext.table && !parentContext.isInCell) {
      if (kind === 'group') context = { ...parentContext, group: element };
      if (kind === 'row') {
        context = { ...parentContext, row: { element, group: parentContext.group ?? element, cells: [] } };
        parentContext.table.rows.push(context.row as TableSourceRow);
      }
      if (kind === 'cell') {
        parentContext.row?.cells.push(element);
        context = { table: parentContext.table, isInCell: true };
      }
    }
    visitVisibleChildren(
      element,
      visibility,
      () => {},
      (child, childVisibility) => visitElement(child, childVisibility, context),
    );
  }
  visitElement(root, 'visible', {});
  return tables;
}

function isHeaderCell(cell: Element): boolean {
  const role = cell.getAttribute('role');
  return role ? role === 'columnheader' : cell.localName === 'th' && cell.getAttribute('scope') !== 'row';
}

function isHeader({ row, cells }: TableGridRow): boolean {
  if (row.group.localName === 'thead') return true;
  const [, ...remainingCells] = row.cells;
  // A row header followed by empty cells is a data row.
  const hasOnlyHeaderText = cells.every((cell) => !cell?.text || isHeaderCell(cell.element));
  return hasOnlyHeaderText && (remainingCells.length ? remainingCells : row.cells).some(isHeaderCell);
}

function isBold(gridRow?: TableGridRow): boolean {
  const isBoldCell = (cell: Element): boolean =>
    Number(getComputedStyle(cell.firstElementChild ?? cell).fontWeight) >= 600;
  return !!gridRow?.row.cells.every(isBoldCell);
}

/** Whether one cell spans all columns, as for a title or a section heading. */
function isFullWidthRow({ cells }: TableGridRow, columnCount: number): boolean {
  return columnCount > 1 && cells[0] === cells[columnCount - 1];
}

function countColumns({ row, cells }: TableGridRow): number {
  // A single cell with `colspan="99"` means "all columns", and does not increase the column count.
  const isSingleCell = row.cells.length === 1 && cells[0] === cells.at(-1);
  return isSingleCell ? 1 : cells.findLastIndex(Boolean) + 1;
}

function computeColumnNames(headers: TableGridRow[], columnCount: number): string[] {
  const usedNames = new Set<string>();
  return Array.from({ length: columnCount }, (_, column) => {
    const headerTexts = new Set(
      headers.map(({ cells }) => collapseWhitespace(cells[column]?.text ?? '')).filter(Boolean),
    );
    const name = [...headerTexts].join(' / ') || `column ${column + 1}`;
    let uniqueName = name;
    for (let suffix = 2; usedNames.has(uniqueName); suffix++) uniqueName = `${name} ${suffix}`;
    usedNames.add(uniqueName);
    return uniqueName;
  });
}

function readTable({ element, rows }: TableCandidate): PageTable {
  const gridRows = buildGrid(sortByRowIndex(rows)).filter(({ cells }) => cells.some((cell) => cell?.text));
  const columnCount = gridRows.reduce((maxCount, gridRow) => Math.max(maxCount, countColumns(gridRow)), 0);
  const caption = element instanceof HTMLTableElement && element.caption ? extractPlainText(element.caption) : '';
  const titles = [caption || computeAuthorName(element)];
  const headers: TableGridRow[] = [];
  let bodyStartIndex = 0;
  for (let gridRow; (gridRow = gridRows[bodyStartIndex]); bodyStartIndex++) {
    if (isFullWidthRow(gridRow, columnCount) && (!headers.length || gridRow.row.group.localName === 'thead'))
      titles.push(gridRow.cells[0]?.text ?? '');
    else if (isFullWidthRow(gridRow, columnCount)) break;
    else if (isHeader(gridRow) || (!headers.length && isBold(gridRow) && !isBold(gridRows[bodyStartIndex + 1])))
      headers.push(gridRow);
    else break;
  }

  const getCellTexts = (gridRow: TableGridRow): string[] =>
    Array.from({ length: columnCount }, (_, column) =>
      column > 0 && isFullWidthRow(gridRow, columnCount) ? '' : (gridRow.cells[column]?.text ?? ''),
    );
  const headerTexts = new Set(headers.map((gridRow) => getCellTexts(gridRow).join('\t')));
  const body = gridRows
    .slice(bodyStartIndex)
    .filter((gridRow) => !isHeader(gridRow) || !headerTexts.has(getCellTexts(gridRow).join('\t')));
  const isFooter = ({ row }: TableGridRow): boolean => row.group.localName === 'tfoot';
  return {
    id: getElementId(element),
    title: collapseWhitespace([...new Set(titles)].filter(Boolean).join(' / ')),
    columns: computeColumnNames(headers, columnCount),
    hasHeader: headers.length > 0,
    rows: body.filter((gridRow) => !isFooter(gridRow)).map(getCellTexts),
    footer: body.filter(isFooter).map(getCellTexts),
    isPartial: (parseIntegerAttribute(element, 'aria-rowcount') ?? 0) > rows.length,
  };
}

/** Returns the tables in `root` or, if there are none, the table that contains `root`. */
export function extractTables(root: Element, onFrame: (frame: Element) => void): PageTable[] {
  const innerTables = findTables(root, onFrame);
  const enclosingTable = innerTables.length
    ? null
    : findClosest(root, (element) => getTableElementKind(element) === 'table');
  const isLayout = ({ hasNestedTable, rows }: TableCandidate): boolean =>
    hasNestedTable && !rows.some(({ cells }) => cells.some(isHeaderCell));
  const candidates = enclosingTable ? findTables(enclosingTable, () => {}) : innerTables;
  const dataTables = candidates.filter((candidate) => !isLayout(candidate)).map(readTable);
  const tables: PageTable[] = [];
  for (const table of dataTables) {
    const previousTable = tables.at(-1);
    // Merges a sticky header, which is often a separate table, with the table of its body.
    if (
      previousTable?.hasHeader &&
      !previousTable.rows.length &&
      !table.hasHeader &&
      previousTable.columns.length === table.columns.length
    )
      Object.assign(previousTable, { id: table.id, rows: table.rows, footer: table.footer });
    else if (table.columns.length) tables.push(table);
  }
  return tables;
}
