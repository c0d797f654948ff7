import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  buildKeyEvents,
  ModifierBit,
  parseChord,
  parseModifiers,
} from '../../../src/browser/actions/input/key-definitions.ts';
import { parseDestination } from '../../../src/browser/navigation/navigate.ts';
import { parseTarget } from '../../../src/browser/reading/targets/parse-target.ts';

const propertyOptions = { seed: 17318, numRuns: 1000 };
const syntaxTokens = [
  'e12',
  '"',
  "'",
  '[',
  ']',
  '@',
  ',',
  ' ',
  '+',
  '-',
  '\\',
  'button',
  'ctrl',
  'Shift',
  'a',
  '1',
  '.',
  '/',
  ':',
  'http',
  '//',
  '\n',
  '日',
  '__proto__',
  'constructor',
];
const fuzzTextArbitrary = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.array(fc.constantFrom(...syntaxTokens)).map((fragments) => fragments.join('')),
);

describe('step parameter parsers', () => {
  for (const [name, parse] of Object.entries({
    target: parseTarget,
    key: (text) => buildKeyEvents(parseChord(text, true)),
    modifiers: (text) => parseModifiers(text, false),
    url: (text) => parseDestination(text, 'http://app.test/a'),
  })) {
    it(`parses any ${name}, or throws INVALID_INPUT naming the parameter`, () => {
      const property = fc.property(fuzzTextArbitrary, (text) => {
        try {
          parse(text);
        } catch (error) {
          assert.equal(error.code, 'INVALID_INPUT', error.stack);
          assert.match(error.message, new RegExp(`^${name}: `));
        }
      });
      fc.assert(property, propertyOptions);
    });
  }

  it('round-trips any name that a snapshot quotes', () => {
    const nameArbitrary = fc.string({ unit: 'grapheme', minLength: 1 }).filter((name) => name.trim());
    fc.assert(
      fc.property(nameArbitrary, (name) =>
        assert.deepEqual(parseTarget(`button ${JSON.stringify(name)}`), {
          query: { text: name, role: 'button', mayBeSelector: false },
        }),
      ),
      propertyOptions,
    );
  });

  it('distinguishes ref, point and query targets', () => {
    for (const text of ['e12', '[e12]', '@e12', 'ref=e12', '[Edit e12]', 'button "Save" e12'])
      assert.deepEqual(parseTarget(text), { ref: 12 });
    for (const text of ['310,256', '(310, 256)', 'x=310, y=256'])
      assert.deepEqual(parseTarget(text), { point: { x: 310, y: 256 } });
    for (const text of ['a[href="x"]', 'Model e12', "Don't", '#e12'])
      assert.deepEqual(parseTarget(text), { query: { text, mayBeSelector: true } });
  });

  it('normalizes informal URLs, and rejects text that is not a URL', () => {
    const expectedUrls = {
      'localhost:3000': 'http://localhost:3000/',
      ' example.com/a b ': 'https://example.com/a%20b',
      'Example.com:8080?x=1': 'http://example.com:8080/?x=1',
      '127.0.0.1/x': 'http://127.0.0.1/x',
      '[::1]:5173': 'http://[::1]:5173/',
      '<https://bücher.example>': 'https://xn--bcher-kva.example/',
      '/orders': 'http://app.test/orders',
      ' Back': 'back',
    };
    for (const [text, url] of Object.entries(expectedUrls))
      assert.equal(parseDestination(text, 'http://app.test/a'), url);
    for (const text of ['', 'my orders', 'github', 'http://'])
      assert.throws(() => parseDestination(text), { code: 'INVALID_INPUT' }, text);
  });

  it('accepts key aliases in any case and with either separator', () => {
    const parseChordFields = (chordText) => {
      const { key, modifiers, text } = parseChord(chordText, false);
      return [key, modifiers, text];
    };
    assert.deepEqual(
      ['Esc', 'ctrl+A', 'Cmd+Enter', 'Control++', 'shift-tab', 'Shift+1', 'space', 'arrow_down'].map(parseChordFields),
      [
        ['Escape', 0, undefined],
        ['a', ModifierBit.Control, undefined],
        ['Enter', ModifierBit.Meta, undefined],
        ['+', ModifierBit.Control | ModifierBit.Shift, undefined],
        ['Tab', ModifierBit.Shift, undefined],
        ['!', ModifierBit.Shift, '!'],
        [' ', 0, ' '],
        ['ArrowDown', 0, undefined],
      ],
    );
  });

  it('sets the editing command on macOS, where Chrome does not derive it from the key event', () => {
    const expectedCommands = {
      'Control+A': 'selectAll',
      'Cmd+V': 'paste',
      'Cmd+Shift+Z': 'redo',
      'Alt+Shift+Left': 'moveWordLeftAndModifySelection',
      'Control+End': 'moveToEndOfDocument',
    };
    for (const [text, command] of Object.entries(expectedCommands))
      assert.deepEqual(parseChord(text, true).commands, [command]);
    assert.equal(parseChord('Control+A', true).modifiers, ModifierBit.Meta);
    assert.equal(parseChord('Cmd+A', false).modifiers, ModifierBit.Control);
  });
});
