import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { sharedDataDirectory, describeWithSharedData } from '../support/shared-data.js';
import { createResultLayer } from '../support/results/result-layer.js';
import { parseUntrustedText, parseNumberedLines } from '../support/results/result-parsers.js';

describeWithSharedData('the jsonPath parameter of overflow_query', () => {
  let layer;
  before(() => (layer = createResultLayer()));
  after(() => layer.close());
  const queryRows = async (input) => parseNumberedLines(parseUntrustedText((await layer.queryCapture(input)).text));

  it('passes the RFC 9535 compliance suite', async () => {
    const { tests } = JSON.parse(readFileSync(join(sharedDataDirectory, 'jsonpath-cts.json'), 'utf8'));
    const failedTestNames = [];
    for (const { name, selector, document = {}, result, results = [result], invalid_selector } of tests) {
      const actual = await queryRows({
        id: await layer.storeCapture(JSON.stringify(document), 'json'),
        jsonPath: selector,
      }).then(
        (rows) => rows.map(({ displayText }) => JSON.parse(displayText)),
        (error) => error.code,
      );
      const acceptedResults = invalid_selector ? ['INVALID_INPUT'] : JSON.parse(JSON.stringify(results));
      if (!acceptedResults.some((expected) => isDeepStrictEqual(actual, expected))) failedTestNames.push(name);
    }
    assert.deepEqual(failedTestNames, []);
  });
});
