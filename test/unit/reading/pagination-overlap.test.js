import assert from 'node:assert/strict';
import fc from 'fast-check';
import { PageMerger } from '../../../src/browser/reading/extract/page-merger.ts';

function mergePages(pages) {
  const merger = new PageMerger(true);
  for (const page of pages) merger.addPage(page);
  return merger.lines;
}

describe('PageMerger', () => {
  it('keeps every item exactly once, for any shared lines and page overlap', () => {
    const sharedLinesArbitrary = fc.uniqueArray(
      fc.constantFrom('In stock', 'Add to cart', 'Compare', 'New', '', '5 euros'),
    );
    const layoutArbitrary = fc.record({
      pageSize: fc.integer({ min: 2, max: 6 }),
      overlap: fc.nat(1),
      pageCount: fc.integer({ min: 2, max: 4 }),
    });
    const property = fc.property(
      sharedLinesArbitrary,
      fc.nat(3),
      layoutArbitrary,
      (lines, titleIndex, { pageSize, overlap, pageCount }) => {
        const createItemLines = (number) => lines.toSpliced(titleIndex, 0, `Item ${number}`);
        const createPageLines = (index) =>
          Array.from({ length: pageSize }, (_, row) => createItemLines(index * (pageSize - overlap) + row)).flat();
        const titles = mergePages(
          Array.from({ length: pageCount }, (_, index) => ['Shop', ...createPageLines(index), 'Imprint']),
        ).filter((line) => line.startsWith('Item'));
        const itemCount = pageCount * (pageSize - overlap) + overlap;
        assert.deepEqual(
          titles,
          Array.from({ length: itemCount }, (_, number) => `Item ${number}`),
        );
      },
    );
    fc.assert(property, { seed: 17318, numRuns: 2000 });
  });

  it('keeps an item that shares its last lines only with the previous item', () => {
    const soldOutLines = ['Sold out', 'Notify me', 'Details'];
    const lines = mergePages([
      ['Assam', 'In stock', 'Oolong', ...soldOutLines],
      ['Sencha', ...soldOutLines, 'Mint', 'On sale'],
    ]);
    assert.ok(lines.includes('Sencha'));
  });

  it('detects an overlap despite a changing counter above the list and a loading indicator below it', () => {
    const createRows = (firstNumber) => Array.from({ length: 9 }, (_, index) => `Row ${firstNumber + index}`);
    const lines = mergePages([
      ['From 1', ...createRows(1), 'Loading 10'],
      ['From 4', ...createRows(4), 'Loading 13'],
    ]);
    assert.deepEqual(lines, ['From 1', ...createRows(1), 'Row 10', 'Row 11', 'Row 12', 'Loading 13']);
  });
});
