import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { toCsv } from '../../../src/browser/reading/extract/table-serialization.ts';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { phrases } from '../../support/results/phrases.js';

const assertProperty = (...args) => fc.assert(fc.property(...args), { seed: 3, numRuns: 500 });

/** Serializes `cell` as CSV, and returns the unquoted field and `escapedCellCount`. */
function serializeAndParseCell(cell) {
  const { text, escapedCellCount } = toCsv({ columns: [cell], rows: [] });
  const field = text.slice(0, -2);
  return [field.startsWith('"') ? field.slice(1, -1).replaceAll('""', '"') : field, escapedCellCount];
}

describe('CSV cells', () => {
  it('keep signed numbers as Intl.NumberFormat formats them', () => {
    const locale = fc.constantFrom('en-US', 'en-GB', 'en-IN', 'de-DE', 'de-CH', 'fr-FR', 'pt-BR', 'pl-PL', 'ja-JP');
    const format = fc.constantFrom(
      {},
      { notation: 'scientific' },
      { style: 'percent' },
      ...['EUR', 'USD', 'CHF', 'BRL', 'PLN'].map((currency) => ({ style: 'currency', currency })),
      ...['celsius', 'kilogram', 'kilometer-per-hour'].map((unit) => ({ style: 'unit', unit })),
    );
    assertProperty(locale, format, fc.integer(), (localeName, options, cents) => {
      const cell = (cents / 100).toLocaleString(localeName, { ...options, signDisplay: 'always' });
      assert.deepEqual(serializeAndParseCell(cell), [cell, 0]);
    });
  });

  it('escape function calls, references, arithmetic and DDE links, also after a number', () => {
    const trigger = fc.constantFrom('=', '+', '-', '@', ' =', '\t', '\r', '＝', '－');
    const prefix = fc.constantFrom('', '1+', '1 ', '2.5*', '$5&', '1e3-', '5 EUR+', '1,');
    const expression = fc.constantFrom('SUM(1)', 'A1', 'A$1', '$A$1', '1+1', '6/2', "cmd|' /C calc'!A0", 'Sheet!B2');
    assertProperty(trigger, prefix, expression, (...args) => {
      const cell = args.join('');
      assert.deepEqual(serializeAndParseCell(cell), [`'${cell}`, 1]);
    });
  });

  it('change only by a leading apostrophe, which escapedCellCount counts', () => {
    assertProperty(fc.string({ unit: fc.constantFrom(...'=+-@ 1.,;"\'\n€a('.split('')) }), (cell) => {
      const [savedCell, escapedCellCount] = serializeAndParseCell(cell);
      assert.equal(savedCell, "'".repeat(escapedCellCount) + cell);
    });
  });
});

describe('a table saved as CSV', () => {
  const fixture = useBrowserFixture();

  async function saveColumn(path, cells) {
    await fixture.openHtml(
      `<table><tr><th>Id<th>Change${cells.map((cell) => `<tr><td>1<td>${cell}`).join('')}</table>`,
    );
    const result = await fixture.callToolForText('chrome_extract', { path });
    const lines = (await readFile(join(fixture.workspaceDirectory, path), 'utf8')).split('\r\n');
    return { result, savedCells: lines.slice(1, -1).map((line) => line.slice(2)) };
  }

  it('keeps its numbers, and reports no change', async () => {
    const cells = ['-.25', '-7.10 USD', '-2 500', '+0.5 pp', '+49 30 901820'];
    const { result, savedCells } = await saveColumn('numbers.csv', cells);
    assert.deepEqual(savedCells, cells);
    assert.doesNotMatch(result, phrases.escapedCells);
  });

  it('counts the cells that were escaped', async () => {
    const { result, savedCells } = await saveColumn('formulas.csv', ['=A1', '-4', '@name']);
    assert.deepEqual(savedCells, ["'=A1", '-4', "'@name"]);
    assert.match(result, /2 cells that a spreadsheet could run as a formula/);
    assert.match(result, phrases.escapedCells);
  });
});
