import type { LiveViewInputEvent } from '../../protocol/messages/dashboard.ts';
import { ignoreError } from '../../async/promises.ts';
import type { Point } from '../../protocol/messages/outline.ts';

/** Returns a function that sends an item immediately, or adds it to the next batch while `sendBatch` is pending. */
export function createBatchSender<Item>(sendBatch: (items: Item[]) => Promise<unknown>): (item: Item) => void {
  const pendingItems: Item[] = [];
  let isSending = false;
  async function flushItems(): Promise<void> {
    isSending = true;
    while (pendingItems.length) await sendBatch(pendingItems.splice(0)).catch(ignoreError);
    isSending = false;
  }
  return (item) => {
    pendingItems.push(item);
    if (!isSending) void flushItems();
  };
}

/** Returns the pointer position as fractions (0 to 1) of the size of `currentTarget`. */
export function getRelativePoint({ currentTarget, clientX, clientY }: MouseEvent): Point {
  const { x, y, width, height } = (currentTarget as HTMLElement).getBoundingClientRect();
  return { x: (clientX - x) / width, y: (clientY - y) / height };
}

export function getModifierMask({ altKey, ctrlKey, metaKey, shiftKey }: MouseEvent | KeyboardEvent): number {
  return Number(altKey) + 2 * Number(ctrlKey) + 4 * Number(metaKey) + 8 * Number(shiftKey);
}

/**
 * Returns undefined for VS Code shortcuts, IME composition and paste. Composed and pasted text arrives in `input`
 * events.
 */
export function toKeyInput(event: KeyboardEvent): LiveViewInputEvent | undefined {
  const { type, key, code, keyCode, isComposing } = event;
  const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
  const isEditingKey = /^([azy]|Arrow\w+|Home|End|Backspace|Delete|Enter|Control|Meta|Shift)$/i.test(key);
  if (isComposing || /^(F\d+|Dead|Process)$/.test(key) || (isShortcut && !isEditingKey)) return undefined;
  const character = /^.$/u.test(key) ? key : undefined;
  const text = key === 'Enter' ? '\r' : character;
  return {
    kind: 'key',
    isKeyDown: type === 'keydown',
    key,
    code,
    keyCode,
    text: isShortcut ? undefined : text,
    modifiers: getModifierMask(event),
  };
}
