import type { Protocol } from 'devtools-protocol';
import { LanyardError } from '../../../protocol/rpc/errors.ts';

/** The bits of the `modifiers` field in CDP input events. */
export const ModifierBit = { Alt: 1, Control: 2, Meta: 4, Shift: 8 } as const;
type ModifierName = keyof typeof ModifierBit;

export interface KeyDefinition {
  key: string;
  code: string;
  keyCode: number;
  /** The text that the key inserts. */
  text?: string;
}

export interface KeyChord extends KeyDefinition {
  modifiers: number;
  /** On macOS the operating system, not Chrome, maps shortcuts to edit commands, so the CDP event must name them. */
  commands?: string[];
}

const modifierNames: [RegExp, ModifierName | 'primary'][] = [
  [/^(alt|option|opt|⌥)$/, 'Alt'],
  [/^(control|ctrl|ctl|strg|⌃)$/, 'Control'],
  [/^(meta|cmd|command|super|win|windows|⌘)$/, 'Meta'],
  [/^(shift|⇧)$/, 'Shift'],
  [/^(mod|controlormeta|cmdorctrl|commandorcontrol)$/, 'primary'],
];

const keyCodes = {
  Backspace: 8,
  Tab: 9,
  Enter: 13,
  Shift: 16,
  Control: 17,
  Alt: 18,
  CapsLock: 20,
  Escape: 27,
  PageUp: 33,
  PageDown: 34,
  End: 35,
  Home: 36,
  ArrowLeft: 37,
  ArrowUp: 38,
  ArrowRight: 39,
  ArrowDown: 40,
  Insert: 45,
  Delete: 46,
  Meta: 91,
  ContextMenu: 93,
};
const keyAliases = new Map(
  Object.entries({
    esc: 'Escape',
    return: 'Enter',
    del: 'Delete',
    ins: 'Insert',
    up: 'ArrowUp',
    down: 'ArrowDown',
    left: 'ArrowLeft',
    right: 'ArrowRight',
    pgup: 'PageUp',
    pgdn: 'PageDown',
    space: ' ',
    spacebar: ' ',
    plus: '+',
    minus: '-',
    comma: ',',
    period: '.',
    slash: '/',
    backquote: '`',
    ctrl: 'Control',
    cmd: 'Meta',
  }),
);

/** The punctuation keys of the US layout: unshifted and shifted character, `code` and `keyCode`. */
const punctuationKeys: [string, string, number][] = [
  ['  ', 'Space', 32],
  [';:', 'Semicolon', 186],
  ['=+', 'Equal', 187],
  [',<', 'Comma', 188],
  ['-_', 'Minus', 189],
  ['.>', 'Period', 190],
  ['/?', 'Slash', 191],
  ['`~', 'Backquote', 192],
  ['[{', 'BracketLeft', 219],
  ['\\|', 'Backslash', 220],
  [']}', 'BracketRight', 221],
  ['\'"', 'Quote', 222],
];
const usKeyboardLayout: [string, string, number][] = [
  ...punctuationKeys,
  ...Array.from(')!@#$%^&*(', (shifted, digit): [string, string, number] => [
    `${digit}${shifted}`,
    `Digit${digit}`,
    48 + digit,
  ]),
  ...Array.from('ABCDEFGHIJKLMNOPQRSTUVWXYZ', (letter): [string, string, number] => [
    letter.toLowerCase() + letter,
    `Key${letter}`,
    letter.charCodeAt(0),
  ]),
];

const editCommands: Record<string, string | undefined> = {
  a: 'selectAll',
  c: 'copy',
  v: 'paste',
  x: 'cut',
  z: 'undo',
  y: 'redo',
};
const macMovementCommands: Record<string, string | undefined> = {
  'Meta ArrowLeft': 'moveToLeftEndOfLine',
  'Meta ArrowRight': 'moveToRightEndOfLine',
  'Meta ArrowUp': 'moveToBeginningOfDocument',
  'Meta ArrowDown': 'moveToEndOfDocument',
  'Alt ArrowLeft': 'moveWordLeft',
  'Alt ArrowRight': 'moveWordRight',
  'Control ArrowLeft': 'moveWordLeft',
  'Control ArrowRight': 'moveWordRight',
  'Control Home': 'moveToBeginningOfDocument',
  'Control End': 'moveToEndOfDocument',
  'Alt Backspace': 'deleteWordBackward',
  'Control Backspace': 'deleteWordBackward',
  'Meta Backspace': 'deleteToBeginningOfLine',
  Home: 'moveToBeginningOfLine',
  End: 'moveToEndOfLine',
};

export function getPrimaryModifier(isMac: boolean): number {
  return isMac ? ModifierBit.Meta : ModifierBit.Control;
}

function findModifierBit(token: string, isMac: boolean): number | undefined {
  const name = modifierNames.find(([pattern]) => pattern.test(token.toLowerCase()))?.[1];
  return name === 'primary' ? getPrimaryModifier(isMac) : name && ModifierBit[name];
}

export function parseModifiers(rawModifiers: string | undefined, isMac: boolean, fieldName = 'modifiers'): number {
  return (rawModifiers ?? '')
    .split(/[\s+,-]+/)
    .filter(Boolean)
    .reduce((bits, token) => {
      const bit = findModifierBit(token, isMac);
      if (!bit)
        throw new LanyardError(
          'INVALID_INPUT',
          `${fieldName}: ${JSON.stringify(token.slice(0, 40))} is not a modifier.`,
          { remedy: 'Use Control, Shift, Alt or Meta, as in Control+Shift.' },
        );
      return bits | bit;
    }, 0);
}

/** Returns the chord that types `char`. A character outside the US layout has an empty `code` and `keyCode` 0. */
export function getCharacterChord(char: string): KeyChord {
  const [chars = '', code = '', keyCode = 0] =
    usKeyboardLayout.find(([keyCharacters]) => char.length === 1 && keyCharacters.includes(char)) ?? [];
  return {
    key: char,
    code,
    keyCode,
    text: char,
    modifiers: chars[0] !== char && chars[1] === char ? ModifierBit.Shift : 0,
  };
}

function findKeyDefinition(token: string): KeyDefinition | undefined {
  const normalizedName = token.toLowerCase().replace(/[\s_]/g, '');
  const name = keyAliases.get(normalizedName) ?? /^(?:key|digit)([a-z\d])$/.exec(normalizedName)?.[1] ?? token;
  if (Array.from(name).length === 1) return getCharacterChord(name);
  const functionKeyNumber = Number(/^f(\d\d?)$/.exec(normalizedName)?.[1]);
  if (functionKeyNumber >= 1 && functionKeyNumber <= 24)
    return { key: `F${functionKeyNumber}`, code: `F${functionKeyNumber}`, keyCode: 111 + functionKeyNumber };
  const searchName = keyAliases.has(normalizedName) ? name.toLowerCase() : normalizedName;
  const [key, keyCode] = Object.entries(keyCodes).find(([keyName]) => keyName.toLowerCase() === searchName) ?? [];
  if (!key || !keyCode) return undefined;
  const code = key in ModifierBit ? `${key}Left` : key;
  return { key, code, keyCode, text: key === 'Enter' ? '\r' : undefined };
}

/** Splits `rawChord` into the bits of its leading modifiers and the name of its key. */
function splitChord(rawChord: string, isMac: boolean): { modifiers: number; keyName: string } {
  if (rawChord === ' ') return { modifiers: 0, keyName: 'Space' };
  if (rawChord === '\n') return { modifiers: 0, keyName: 'Enter' };
  let remainingText = rawChord.trim().slice(0, 100);
  let modifiers = 0;
  for (;;) {
    const modifierMatch = /^([^\s+-]+)\s*[+-]\s*(?=\S)/.exec(remainingText);
    const modifierBit = modifierMatch && findModifierBit(modifierMatch[1] ?? '', isMac);
    if (!modifierMatch || !modifierBit) return { modifiers, keyName: remainingText };
    modifiers |= modifierBit;
    remainingText = remainingText.slice(modifierMatch[0].length);
  }
}

/** Returns the macOS editing command for a chord, or undefined if the chord has none. */
function findMacCommand(
  editCommand: string | undefined,
  movementCommand: string | undefined,
  hasShift: boolean,
): string | undefined {
  if (!hasShift) return editCommand ?? movementCommand;
  if (editCommand) return editCommand === 'undo' ? 'redo' : undefined;
  return movementCommand?.startsWith('move') ? `${movementCommand}AndModifySelection` : movementCommand;
}

/**
 * Parses a chord such as `Enter`, `ctrl+a`, `Cmd+Shift+Z` or `Control++`. The shortcuts in `editCommands` use the
 * platform's primary modifier, whether `rawChord` names Control or Meta.
 */
export function parseChord(rawChord: string, isMac: boolean, fieldName = 'key'): KeyChord {
  const { keyName, modifiers: explicitModifiers } = splitChord(rawChord, isMac);
  let modifiers = explicitModifiers;
  let key = findKeyDefinition(keyName);
  if (!key)
    throw new LanyardError('INVALID_INPUT', `${fieldName}: ${JSON.stringify(rawChord.slice(0, 40))} is not a key.`, {
      remedy: 'Pass one such as Enter, Escape, ArrowDown or Control+A. To enter text, use type.',
    });

  const shiftBit = modifiers & ModifierBit.Shift;
  const nonShiftModifiers = modifiers & ~ModifierBit.Shift;
  const { code } = key;
  const [chars] = usKeyboardLayout.find(([, layoutCode]) => layoutCode === code) ?? [];
  if (chars && (shiftBit || (nonShiftModifiers && code.startsWith('Key'))))
    key = getCharacterChord(chars[shiftBit ? 1 : 0] ?? '');
  else modifiers |= (key as Partial<KeyChord>).modifiers ?? 0;

  const editCommand =
    nonShiftModifiers === ModifierBit.Control || nonShiftModifiers === ModifierBit.Meta
      ? editCommands[key.key.toLowerCase()]
      : undefined;
  if (editCommand) modifiers = shiftBit | getPrimaryModifier(isMac);
  const modifierName = Object.keys(ModifierBit).find((name) => ModifierBit[name as ModifierName] === nonShiftModifiers);
  const movementCommand = macMovementCommands[nonShiftModifiers ? `${modifierName} ${key.key}` : key.key];
  const command = findMacCommand(editCommand, movementCommand, !!shiftBit);
  return {
    ...key,
    modifiers,
    text: nonShiftModifiers ? undefined : key.text,
    commands: isMac && command ? [command] : undefined,
  };
}

/** Returns the CDP events of one key press: modifiers down, key down, key up, then modifiers up in reverse order. */
export function buildKeyEvents({
  modifiers,
  text,
  commands,
  ...key
}: KeyChord): Protocol.Input.DispatchKeyEventRequest[] {
  const toEventFields = ({ key: name, code, keyCode }: KeyDefinition): object => ({
    key: name,
    code,
    windowsVirtualKeyCode: keyCode,
  });
  const isShiftedCharacter = !!text && modifiers === ModifierBit.Shift && key.key !== 'Enter';
  const pressedModifiers = isShiftedCharacter ? [] : Object.entries(ModifierBit).filter(([, bit]) => modifiers & bit);
  const combineModifierBits = (count: number): number =>
    pressedModifiers.slice(0, count).reduce((bits, [, bit]) => bits | bit, 0);
  return [
    ...pressedModifiers.map(([name], index) => ({
      type: 'rawKeyDown' as const,
      modifiers: combineModifierBits(index + 1),
      ...toEventFields(findKeyDefinition(name) as KeyDefinition),
    })),
    { type: text ? 'keyDown' : 'rawKeyDown', modifiers, text, unmodifiedText: text, commands, ...toEventFields(key) },
    { type: 'keyUp', modifiers, ...toEventFields(key) },
    ...pressedModifiers
      .map(([name], index) => ({
        type: 'keyUp' as const,
        modifiers: combineModifierBits(index),
        ...toEventFields(findKeyDefinition(name) as KeyDefinition),
      }))
      .reverse(),
  ];
}
