import assert from 'node:assert/strict';
import fc from 'fast-check';
import { truncateToLine } from '../../../src/browser/actions/report/format-events.ts';
import { truncateText, truncateUrl } from '../../../src/text/truncate.ts';
import { Redactor } from '../../../src/safety/redaction/redactor.ts';
import { assertProperty } from '../../support/fuzz.js';

/** Secrets consist of these characters and separators. No other text of a test contains one. */
const secretCharacters = /[QXZ7Ж]/;
const wordArbitrary = fc.string({ unit: fc.constantFrom('Q', 'X', 'Z', '7', 'Ж'), minLength: 1, maxLength: 9 });
const separatorArbitrary = fc.constantFrom(' ', '!', '#', ', ', '"', '/', '-', '&', ':', '\\', '@');
const passwordArbitrary = fc
  .tuple(wordArbitrary, fc.array(fc.tuple(separatorArbitrary, wordArbitrary), { maxLength: 5 }))
  .map((fragments) => fragments.flat(2).join(''))
  .filter((value) => value.length >= 8);

function createRedactor(value) {
  const redactor = new Redactor();
  redactor.registerSecrets([{ kind: 'field', name: 'password', value }]);
  return redactor;
}

describe('a secret in truncated text', () => {
  const truncators = {
    truncateText: (value, length) => truncateText(`some text ${value} more text`, length),
    'truncateText followed by JSON.stringify': (value, length) =>
      JSON.stringify(truncateText(`some text ${value} more text`, length)),
    truncateToLine: (value, length) => truncateToLine(`some\n\ntext ${value} more text`, length),
    truncateUrl: (value, length) => truncateUrl(`http://a/${value}/more/text`, length),
  };
  for (const [name, truncate] of Object.entries(truncators)) {
    it(`is redacted at every truncation position of ${name}`, () =>
      assertProperty(passwordArbitrary, (value) => {
        const redactor = createRedactor(value);
        for (let length = 1; length < value.length + 25; length++)
          assert.doesNotMatch(redactor.redact(truncate(value, length)), secretCharacters);
      }));
  }

  it('is redacted when its start, or both its ends, are truncated', () => {
    const redactor = createRedactor('correct horse battery staple and a dog');
    assert.equal(redactor.redact('…and a dog barks'), '…[redacted] barks');
    assert.equal(redactor.redact('…horse battery staple…'), '…[redacted]…');
  });

  it('is redacted by its label when the closing delimiter is truncated', () => {
    const texts = ['password="QX ZQ!X7"', '<password>QX ZQ!X7</password>', 'https://ann:QX!ZQ!X7@a.test/'];
    for (const text of [...texts, '<input type="password" value="QX ZQ!X7">'])
      for (let length = 1; length <= text.length; length++)
        assert.doesNotMatch(new Redactor().redact(truncateText(text, length)), secretCharacters);
  });

  it('leaves other truncated text unchanged', () => {
    const text = '"Loading…" incorrect a… is correct, http://localhost:3000… "a tor…"';
    assert.equal(createRedactor('or correct horse"').redact(text), text);
  });
});
