export interface TableData {
  columns: string[];
  rows: string[][];
}

/** Formats one row per line. Serializes manually, because an object would reorder integer-like keys such as "2024". */
export function toJsonRows({ columns, rows }: TableData): string {
  const keys = columns.map((column) => `${JSON.stringify(column)}:`);
  const lines = rows.map((row) => `{${keys.map((key, index) => key + JSON.stringify(row[index] ?? '')).join(',')}}`);
  return `[${lines.join(',\n')}]`;
}

const formulaPattern = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
const digitsPattern = String.raw`(?:\p{Nd}+(?:[.,'’\p{Zs}]\p{Nd}+)*\.?|[.,]\p{Nd}+)(?:[eE][+-]?\d+)?`;
/** `€`, `CHF ` or `US$`. The lookahead excludes a cell reference such as `A$1`. */
const currencyPrefixPattern = String.raw`(?![A-Z]+\$\d+$)(?:[A-Z]{0,3}\p{Sc}\p{Zs}?|[A-Z]{3}\p{Zs})`;
/** `%`, `EUR`, `°C` or `km/h`. Without digits, parentheses, `|` or `!` it cannot name a cell, a call or a DDE link. */
const unitPattern = String.raw`[\p{L}\p{Sc}%‰°²³]{1,12}(?:\.?[/ ][\p{L}²³]{1,12})?\.?`;
const signedNumberPattern = new RegExp(
  String.raw`^[+-](?:${currencyPrefixPattern}${digitsPattern}|${digitsPattern}(?:\p{Zs}?${unitPattern})?)?$`,
  'u',
);

export interface CsvDocument {
  text: string;
  /** The number of cells, including headers, that were prefixed with an apostrophe. */
  escapedCellCount: number;
}

function isFormula(text: string): boolean {
  return formulaPattern.test(text) && !signedNumberPattern.test(text);
}

/** A leading apostrophe prevents a spreadsheet from evaluating the cell as a formula. */
function formatCsvCell(text: string): string {
  const escapedText = isFormula(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(escapedText) ? `"${escapedText.replaceAll('"', '""')}"` : escapedText;
}

export function toCsv({ columns, rows }: TableData): CsvDocument {
  const records = [columns, ...rows];
  return {
    text: records.map((record) => `${record.map(formatCsvCell).join(',')}\r\n`).join(''),
    escapedCellCount: records.flat().filter(isFormula).length,
  };
}
