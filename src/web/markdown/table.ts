import { type ContentElement, createContentElement, findOutermostElements, type ContentNode } from './content-tree.ts';

/** Spans are ignored beyond this column, so that a few cells cannot allocate a very large grid. */
const maxSpannedColumnCount = 64;

const isRow = ({ tag }: ContentElement) => tag === 'tr';
const isCell = ({ tag }: ContentElement) => tag === 'td' || tag === 'th';
const isMultilineBlock = ({ tag }: ContentElement) => tag === 'table' || tag === 'pre';
const sumTextLength = (elements: ContentElement[]) => elements.reduce((sum, { textLength }) => sum + textLength, 0);

/** Whether a GFM table can represent all the content of the rows. Returns false for layout tables. */
export function isDataTable(table: ContentElement): boolean {
  if (
    ['presentation', 'none'].includes(table.attributes.role ?? '') ||
    findOutermostElements(table, isMultilineBlock).length > 0
  )
    return false;
  const rows = findOutermostElements(table, isRow);
  const cells = rows.flatMap((row) => findOutermostElements(row, isCell));
  if (cells.length <= rows.length || sumTextLength(cells) < sumTextLength(rows)) return false;
  return cells.some(({ tag }) => tag === 'th') || cells.every(({ proseLength }) => proseLength < 500);
}

/** Returns the caption and any other content of `parent` that is outside its rows. */
export function getNonRowContent(parent: ContentElement): ContentNode[] {
  return parent.children.flatMap<ContentNode>((child) => {
    if (typeof child === 'string') return child;
    return isRow(child) ? [] : createContentElement(child.tag, child.attributes, getNonRowContent(child));
  });
}

export function renderTable(table: ContentElement, renderCell: (cell: ContentElement) => string): string {
  const rows = findOutermostElements(table, isRow).map((row) => findOutermostElements(row, isCell));
  const grid = buildCellGrid(rows, (cell) => renderCell(cell).replaceAll('|', '\\|'));
  const columnCount = grid.reduce((maxLength, row) => Math.max(maxLength, row.length), 0);
  const [firstRow = []] = rows;
  const hasHeader = firstRow.every(({ tag, textLength }) => tag === 'th' || textLength === 0);
  const header = (hasHeader && grid.shift()) || [];
  const createRow = (getCellText: (column: number) => string) =>
    Array.from({ length: columnCount }, (_, column) => getCellText(column));
  return [
    createRow((column) => header[column] ?? ''),
    createRow(() => '---'),
    ...grid.filter((row) => row.some(Boolean)),
  ]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

/** A `rowspan` repeats text of at most 200 characters in each row. A `colspan` is padded with empty cells. */
function buildCellGrid(rows: ContentElement[][], renderCell: (cell: ContentElement) => string): string[][] {
  const rowSpans: { text: string; lastRow: number }[] = [];
  return rows.map((cells, rowIndex) => {
    const row: string[] = [];
    const fillRowSpans = () => {
      for (let span; (span = rowSpans[row.length]) && span.lastRow >= rowIndex;) row.push(span.text);
    };
    for (const cell of cells) {
      fillRowSpans();
      const lastRow = rowIndex + (Number(cell.attributes.rowspan) || 1) - 1;
      const endColumn = Math.min(row.length + (Number(cell.attributes.colspan) || 1), maxSpannedColumnCount);
      let text = renderCell(cell);
      do {
        if (row.length < maxSpannedColumnCount) rowSpans[row.length] = { text: text.length > 200 ? '' : text, lastRow };
        row.push(text);
        text = '';
      } while (row.length < endColumn);
    }
    fillRowSpans();
    return row;
  });
}
