import { LanyardError, snapshotRemedy } from '../../../src/protocol/rpc/errors.ts';

const idsByElement = new WeakMap<Element, number>();
const elementsById = new Map<number, WeakRef<Element>>();
let lastId = 0;
let pruneThreshold = 10_000;

/** Returns the id of `element`, assigning one on first use. Ids are stable and never reused. */
export function getElementId(element: Element): number {
  let id = idsByElement.get(element);
  if (id) return id;
  idsByElement.set(element, (id = ++lastId));
  elementsById.set(id, new WeakRef(element));
  if (elementsById.size > pruneThreshold) {
    for (const [existingId, reference] of elementsById) if (!reference.deref()) elementsById.delete(existingId);
    pruneThreshold = elementsById.size * 2 + 10_000;
  }
  return id;
}

export function findElement(id: number): Element | undefined {
  return elementsById.get(id)?.deref();
}

export function requireElement(id: number): Element {
  const element = findElement(id);
  if (element?.isConnected) return element;
  throw new LanyardError('STALE_REF', 'The element was removed from the page.', { remedy: snapshotRemedy });
}
