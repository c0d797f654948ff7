import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import { buildSync } from 'esbuild';
import { jsonSerializerSource } from '../../../src/browser/cdp/evaluate/json-serializer-source.ts';

function buildMinifiedSource() {
  const entryUrl = new URL('../../../src/browser/cdp/evaluate/json-serializer-source.ts', import.meta.url);
  const { outputFiles } = buildSync({
    entryPoints: [fileURLToPath(entryUrl)],
    bundle: true,
    minify: true,
    target: 'node20',
    globalName: 'bundle',
    write: false,
  });
  return runInNewContext(`${outputFiles[0].text}; bundle.jsonSerializerSource`);
}

describe('jsonSerializerSource', () => {
  for (const [compiler, getSource] of Object.entries({
    tsx: () => jsonSerializerSource,
    'the minifier': buildMinifiedSource,
  })) {
    it(`runs without its module's scope when compiled by ${compiler}`, () => {
      const source = getSource();
      const serialize = (expression, limit) => runInNewContext(`(${source})(${expression}, ${limit})`);
      const expression = `{ map: new Map([['a', 1n]]), set: new Set([NaN]), get broken() { throw new Error('No value') },
        get self() { return this } }`;
      assert.deepEqual(JSON.parse(serialize(expression, 1000)), {
        map: { a: '1n' },
        set: ['[NaN]'],
        broken: '[throws Error: No value]',
        self: '[circular]',
      });
      assert.equal(serialize(expression, 10), null);
    });
  }
});
