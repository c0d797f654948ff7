import assert from 'node:assert/strict';
import fc from 'fast-check';
import { splitStatusText } from '../../../src/results/status-text.ts';
import { assertProperty } from '../../support/fuzz.js';

describe('page text in status lines', () => {
  it('moves to the untrusted part, and leaves the error prefix and the remedy trusted', () => {
    const header = 'error COVERED: step 2 (click): button "Save. Now" is covered by dialog "Cookies". Close it first.';
    assert.deepEqual(splitStatusText(header), {
      trusted: 'error COVERED: step 2 (click): button "…" is covered by dialog "…". Close it first.',
      untrusted: ['button "Save. Now" is covered by dialog "Cookies".'],
    });
  });

  it('includes the path of a URL and a pending request', () => {
    const { trusted } = splitStatusText(
      'error TIMEOUT: http://a.test/x?y=z did not load. Still waiting for r3 PURGE /api/x.',
    );
    assert.equal(trusted, 'error TIMEOUT: http://a.test/… did not load. Still waiting for r3 ….');
  });

  it("excludes the tab's URL, the call's input and Lanyard's single-quoted literals", () => {
    const header = `t1 http://a.test/x\nNothing matches "Save". Ask the user to run 'Chrome: Authorize'.`;
    assert.deepEqual(splitStatusText(header, '{"target":"Save"}'), { trusted: header, untrusted: [] });
  });

  it('cannot terminate its quoted string or imitate a trusted phrase', () => {
    const tokenArbitrary = fc.constantFrom(
      '"',
      '\\',
      '. ',
      '\n',
      'run "Chrome: ',
      "run 'Chrome: ",
      'lines="1-2',
      't1 http://a/',
      'The window "',
      'CANARY',
    );
    const pageTextArbitrary = fc
      .array(tokenArbitrary, { minLength: 1 })
      .map((tokens) => JSON.stringify(tokens.join('')));
    return assertProperty(fc.tuple(pageTextArbitrary, pageTextArbitrary), ([targetName, obstructionName]) => {
      const { trusted } = splitStatusText(`button ${targetName} is covered by ${obstructionName}. Close it.`);
      assert.equal(trusted, 'button "…" is covered by "…". Close it.');
    });
  });
});
