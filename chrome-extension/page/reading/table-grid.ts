import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { collapseWhitespace } from '../dom/flat-tree.ts';
import { extractPlainText } from './plain-text.ts';

/** With `rowspan` and `colspan`, a few cells can define a very large grid. */
const maxCellCount = 5_000_000;
const maxColumnCount = 1000;

export interface TableSourceRow {
  element: Element;
  /** The row group, such as a `thead` or `tbody`. A `rowspan` does not extend beyond it. */
  group: Element;
  cells: Element[];
}

export interface TableGridCell {
  element: Element;
  text: string;
}

/** A row with one entry per column. A spanning cell appears at every index that it covers. */
export interface TableGridRow {
  row: TableSourceRow;
  cells: (TableGridCell | undefined)[];
}

export function parseIntegerAttribute(element: Element, ...attributeNames: string[]): number | undefined {
  for (const name of attributeNames) {
    const number = Number.parseInt(element.getAttribute(name) ?? '');
    if (number >= 0) return number;
  }
  return undefined;
}

function readCell(element: Element): TableGridCell {
  const text = extractPlainText(element).trim();
  const icon = text ? null : element.querySelector('img[alt], [aria-label]');
  return {
    element,
    text: text || collapseWhitespace(icon?.getAttribute('aria-label') ?? icon?.getAttribute('alt') ?? ''),
  };
}

/**
 * Sorts `rows` by `aria-rowindex` and merges rows with the same index. Grids that recycle rows or pin columns have a
 * different DOM order, and may split a row across elements.
 */
export function sortByRowIndex(rows: TableSourceRow[]): TableSourceRow[] {
  const rowsByIndex = new Map<number, TableSourceRow>();
  for (const row of rows) {
    const index = parseIntegerAttribute(row.element, 'aria-rowindex');
    if (index === undefined) return rows;
    const existingRow = rowsByIndex.get(index);
    if (existingRow && !row.cells.every((cell) => cell.hasAttribute('aria-colindex'))) return rows;
    rowsByIndex.set(index, existingRow ? { ...existingRow, cells: [...existingRow.cells, ...row.cells] } : row);
  }
  return [...rowsByIndex].sort(([a], [b]) => a - b).map(([, row]) => row);
}

export function buildGrid(rows: TableSourceRow[]): TableGridRow[] {
  let activeRowSpans: { cell: TableGridCell; lastRow: number }[] = [];
  let cellCount = 0;
  return rows.map((row, index) => {
    if (row.group !== rows[index - 1]?.group) activeRowSpans = [];
    const cells = Array.from(activeRowSpans, (span) => (span?.lastRow >= index ? span.cell : undefined));
    let column = 0;
    for (const element of row.cells) {
      while (cells[column]) column++;
      column = (parseIntegerAttribute(element, 'aria-colindex') || column + 1) - 1;
      const cell = readCell(element);
      const rowSpan = parseIntegerAttribute(element, 'rowspan', 'aria-rowspan') ?? 1;
      const endColumn = Math.min(
        column + (parseIntegerAttribute(element, 'colspan', 'aria-colspan') || 1),
        maxColumnCount + 1,
      );
      for (; column < endColumn; column++) {
        cells[column] = cell;
        if (rowSpan !== 1) activeRowSpans[column] = { cell, lastRow: rowSpan ? index + rowSpan - 1 : Infinity };
      }
      if (column > maxColumnCount && cells[maxColumnCount - 1] !== cell)
        throw new LanyardError('TOO_LARGE', `The table is over the limit of ${maxColumnCount} columns.`, {
          remedy: 'Use format text.',
        });
    }
    cellCount += cells.length;
    if (cellCount > maxCellCount)
      throw new LanyardError('TOO_LARGE', `The table is over the limit of ${maxCellCount} cells.`, {
        remedy: 'Use format text.',
      });
    return { row, cells };
  });
}
