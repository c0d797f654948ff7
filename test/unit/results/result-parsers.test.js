import assert from 'node:assert/strict';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { createErrorOutput } from '../../../src/results/error-output.ts';
import { phrases } from '../../support/results/phrases.js';
import { createResultLayer } from '../../support/results/result-layer.js';
import { assertSuccess, parseCaptureId, parseUntrustedText } from '../../support/results/result-parsers.js';

describe("the tests' result parsers", () => {
  let layer;
  before(() => (layer = createResultLayer()));
  after(() => layer.close());
  const renderText = async (output) => (await layer.renderOutput(output)).text;

  it('distinguish a rendered error from a successful result', async () => {
    const errorText = await renderText(createErrorOutput(new LanyardError('TIMEOUT', 'No response.')));
    assert.throws(() => assertSuccess(errorText), assert.AssertionError);
    assert.match(errorText, phrases.errorLine);
    assertSuccess(await renderText({ body: 'error in the page' }));
  });

  it('find the capture id of a truncated result', async () => {
    const body = 'row\n'.repeat(5000).trim();
    assert.equal(await layer.captures.read(parseCaptureId(await renderText({ body }))), body);
  });

  it('return the content of every <untrusted> block', async () => {
    assert.equal(parseUntrustedText(await renderText({ events: 'event', body: 'body' })), 'event\nbody');
    assert.equal(parseUntrustedText(await renderText({ header: 'Done.' })), undefined);
  });
});
