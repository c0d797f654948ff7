import assert from 'node:assert/strict';
import { createResultLayer } from '../../support/results/result-layer.js';
import { parseUntrustedText, parseNumberedLines } from '../../support/results/result-parsers.js';

describe('overflow_query', () => {
  let layer, id;
  before(async () => {
    layer = createResultLayer();
    id = await layer.storeCapture(Array.from({ length: 3000 }, (_, index) => `Row ${index + 1} (ok)`).join('\n'));
  });
  after(() => layer.close());
  const queryRows = async (input) =>
    parseNumberedLines(parseUntrustedText((await layer.queryCapture({ id, ...input })).text));
  const queryLineNumbers = async (input) => (await queryRows(input)).map(({ line }) => line);

  async function queryAllPages(input) {
    const rows = [];
    for (let lines = '1-'; lines;) {
      const { text } = await layer.queryCapture({ ...input, lines });
      rows.push(...parseNumberedLines(parseUntrustedText(text)));
      lines = /lines="(.*)"$/.exec(text)?.[1];
    }
    return rows;
  }

  it('accepts the common notations of a line range', async () => {
    for (const lines of ['120-122', ' 120 – 122 ', '120..122', '120:122', '120 to 122', 'L120-L122', '[120, 122]']) {
      assert.deepEqual(await queryLineNumbers({ lines }), [120, 121, 122], lines);
    }
    for (const lines of ['2999-', '2999-9999', '2999-end', '-2'])
      assert.deepEqual(await queryLineNumbers({ lines }), [2999, 3000], lines);
    assert.deepEqual(await queryLineNumbers({ lines: '120' }), [120]);
    assert.deepEqual(await queryLineNumbers({ id: ` id=${id.toUpperCase()}`, lines: '0-1' }), [1]);
  });

  it('accepts the common notations of a pattern', async () => {
    for (const pattern of ['row 77 ', '/ROW 77 /i', '(?i)^row 77\\b', 'Row 77 (', '\\p{L} 77 ']) {
      assert.deepEqual(await queryLineNumbers({ pattern }), [77], pattern);
    }
    assert.equal((await layer.queryCapture({ id, pattern: '/row 77/' })).text, '0 matches in 3000 lines.');
  });

  it('merges overlapping context lines', async () => {
    assert.deepEqual(await queryLineNumbers({ pattern: 'row (1|7|9) ', context: 1 }), [1, 2, 6, 7, 8, 9, 10]);
  });

  it('names the parameter of invalid input', async () => {
    for (const input of [
      { lines: 'top' },
      { lines: '9-3' },
      { lines: '3001' },
      { pattern: '[x' },
      { jsonPath: '$[' },
      { jsonPath: '$' },
    ]) {
      await assert.rejects(queryRows(input), {
        code: 'INVALID_INPUT',
        message: new RegExp(`^${Object.keys(input)[0]}: `),
      });
    }
  });

  it("does not read another agent's capture", async () => {
    await assert.rejects(layer.queryCapture({ id }, { agentId: 'bob' }), { code: 'NOT_FOUND' });
  });

  it('paginates through all matches', async () => {
    assert.match((await layer.queryCapture({ id, pattern: 'ok' })).text, /3000 matches in 3000 lines\. For the rest/);
    assert.equal((await queryAllPages({ id, pattern: 'ok' })).length, 3000);
  });

  it('returns every match in one long line without truncation', async () => {
    const tokens = Array.from({ length: 1500 }, (_, index) => `hit${index};`);
    const id = await layer.storeCapture(tokens.map((token, index) => token + '.'.repeat((index * 37) % 300)).join(''));
    const matchedTokens = (await queryAllPages({ id, pattern: 'hit\\d+;' })).flatMap(
      (row) => row.displayText.match(/hit\d+;/g) ?? [],
    );
    assert.deepEqual(matchedTokens, tokens);
  });

  it('warns that long numbers may be rounded', async () => {
    const id = await layer.storeCapture('{"id":1234567890123456789}');
    assert.match((await layer.queryCapture({ id, jsonPath: '$.id' })).text, /may be rounded/);
  });

  it('redacts a secret that was registered after the capture was stored', async () => {
    const id = await layer.storeCapture('it is Zx81kQw0pLm3');
    layer.redactor.registerSecrets([{ kind: 'field', name: 'password', value: 'Zx81kQw0pLm3' }]);
    assert.equal((await queryRows({ id }))[0].displayText, 'it is [redacted]');
  });
});
