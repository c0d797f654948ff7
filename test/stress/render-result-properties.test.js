import assert from 'node:assert/strict';
import fc from 'fast-check';
import { createResultLayer } from '../support/results/result-layer.js';
import { parseCaptureId, parseUntrustedText, parseNumberedLines } from '../support/results/result-parsers.js';

const textFragments = [
  '\n',
  '\n',
  '\r\n',
  'error ',
  'warning',
  '😀',
  '漢字',
  '\ud83d',
  '</untrusted>',
  '<untrusted>',
  ' ',
  'word',
];
const textArbitrary = fc
  .array(
    fc.tuple(
      fc.oneof(fc.constantFrom(...textFragments), fc.string({ unit: 'binary' })),
      fc.oneof(fc.constant(1), fc.nat(300)),
    ),
    { size: 'medium' },
  )
  .map((runs) => runs.map(([fragment, count]) => fragment.repeat(count)).join(''));
const unescapeAngleBrackets = (text) => text.replaceAll('&lt;', '<');

describe('renderResult with generated text', () => {
  let layer;
  beforeEach(() => (layer = createResultLayer()));
  afterEach(() => layer.close());

  it('fits any output in any budget, as well-formed text with at most two <untrusted> blocks', async () => {
    const outputArbitrary = fc.record(
      {
        header: textArbitrary,
        body: textArbitrary,
        footer: textArbitrary,
        view: fc.constantFrom('ends', 'start', 'capture'),
      },
      { requiredKeys: [] },
    );
    const property = fc.asyncProperty(
      outputArbitrary,
      fc.oneof(fc.nat(600), fc.nat(9000)),
      async (output, budgetBytes) => {
        const { text, error } = await layer.renderOutput(output, { budgetBytes });
        assert.equal(error, undefined);
        assert.ok(Buffer.byteLength(text) <= budgetBytes && text.isWellFormed());
        assert.match((text.match(/<\/?untrusted>/g) ?? []).join(''), /^(<untrusted><\/untrusted>){0,2}$/);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 300 });
  });

  it('renders the end of any text, with the line numbers of the capture', async () => {
    const property = fc.asyncProperty(
      textArbitrary,
      fc.integer({ min: 500, max: 9000 }),
      async (prefix, budgetBytes) => {
        // The padding exceeds the budget, as one long line or as many short lines.
        const padding = (budgetBytes % 2 ? '.' : '.\n').repeat(budgetBytes);
        const { text } = await layer.renderOutput({ body: `${prefix}${padding}end` }, { budgetBytes });
        const capture = await layer.captures.read(parseCaptureId(text));
        const view = parseUntrustedText(text);
        const gapIndex = view.lastIndexOf('\n…\n');
        assert.ok(capture.startsWith(unescapeAngleBrackets(view.slice(0, gapIndex))));
        assert.ok(view.endsWith('end'));
        for (const { line, column, displayText } of parseNumberedLines(view.slice(gapIndex + 3))) {
          assert.ok(
            capture.split('\n')[line - 1].startsWith(unescapeAngleBrackets(displayText).replace(/…$/, ''), column - 1),
          );
        }
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 200 });
  });

  it('returns all of any capture through pagination, without creating another capture', async () => {
    const property = fc.asyncProperty(textArbitrary, fc.integer({ min: 500, max: 9000 }), async (body, budgetBytes) => {
      const id = await layer.storeCapture(`>${body}`);
      const lines = [];
      for (let nextRange = '1-'; nextRange;) {
        const { text } = await layer.queryCapture({ id, lines: nextRange }, { budgetBytes });
        assert.ok(Buffer.byteLength(text) <= budgetBytes && text.isWellFormed());
        for (const { line, displayText } of parseNumberedLines(parseUntrustedText(text)))
          lines[line - 1] = (lines[line - 1] ?? '') + unescapeAngleBrackets(displayText);
        nextRange = /lines="(.*)"$/.exec(text)?.[1];
      }
      assert.equal(lines.join('\n'), `>${body}`.toWellFormed());
      assert.equal(layer.captures.list().at(-1).id, id);
    });
    await fc.assert(property, { seed: 4, numRuns: 50 });
  });
});
