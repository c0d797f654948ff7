import { createHash } from 'node:crypto';

/** Returns a pseudorandom stream that depends only on `seedParts`, so draws from one stream do not affect another. */
export function createRandomStream(...seedParts) {
  let drawCount = 0;
  const drawInteger = (upperBound) =>
    createHash('sha256').update(`${seedParts} ${drawCount++}`).digest().readUInt32BE() % upperBound;
  return {
    drawInteger,
    pick: (list) => list[drawInteger(list.length)],
    shuffle(list) {
      const remainingItems = [...list];
      return list.map(() => remainingItems.splice(drawInteger(remainingItems.length), 1)[0]);
    },
  };
}
