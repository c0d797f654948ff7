import assert from 'node:assert/strict';
import { createResultLayer } from '../support/results/result-layer.js';
import { parseUntrustedText, parseNumberedLines } from '../support/results/result-parsers.js';

describe('overflow_query at its size and time limits', () => {
  let layer;
  before(() => (layer = createResultLayer()));
  after(() => layer.close());
  const queryRows = async (input) => parseNumberedLines(parseUntrustedText((await layer.queryCapture(input)).text));

  it('queries a one-line 10 MB JSON body by pattern, column and JSONPath', async () => {
    const items = Array.from({ length: 100_000 }, (_, index) => ({
      id: index,
      name: `item ${index}`,
      note: 'n'.repeat(65),
    }));
    const body = JSON.stringify({ items });
    assert.ok(body.length > 10_000_000);
    const id = await layer.storeCapture(body, 'json');
    const [{ column, displayText }] = await queryRows({ id, pattern: 'item 76543"' });
    assert.ok(displayText.includes('"id":76543') && body.startsWith(displayText, column - 1));
    assert.equal((await queryRows({ id, lines: `1:${body.length - 99}-` }))[0].displayText, body.slice(-100));
    assert.equal((await queryRows({ id, jsonPath: 'items[?@.id == 99999].name' }))[0].displayText, '"item 99999"');
    assert.match(
      (await layer.queryCapture({ id, jsonPath: '$.items[*].id' })).text,
      /100000 values\. For the rest: the same call/,
    );
  });

  it('times out on catastrophic backtracking, and serves the next query', async () => {
    const backtrackingQuery = { id: await layer.storeCapture(`${'a'.repeat(60)}!`), pattern: '(a+)+$' };
    await assert.rejects(queryRows(backtrackingQuery), { code: 'TIMEOUT', message: /2 s/ });
    const rows = await queryRows({ id: await layer.storeCapture('Row 1\nRow 2'), lines: '1' });
    assert.deepEqual(
      rows.map(({ line }) => line),
      [1],
    );
  });
});
