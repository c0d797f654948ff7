import fc from 'fast-check';

export const assertProperty = (arbitrary, check, numRuns = 150) =>
  fc.assert(fc.asyncProperty(arbitrary, check), { seed: 11, numRuns, endOnFailure: true });

/** A placeholder for an array nested too deeply for `JSON.stringify`. `serializeFuzzValue` expands it. */
export const deepArrayMarker = '\u0000deep';

export const serializeFuzzValue = (value) =>
  JSON.stringify(value).replaceAll(JSON.stringify(deepArrayMarker), `${'['.repeat(50_000)}${']'.repeat(50_000)}`);

/** Generates any JSON value, often an edge case that breaks code without type checks. */
export const anyValueArbitrary = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(
    null,
    [null],
    {},
    { toString: 1 },
    [{ toString: 1 }],
    -1,
    1e308,
    '',
    '__proto__',
    '\ud800',
    deepArrayMarker,
  ),
);

/** Generates one of `values` with probability 3/4, and otherwise any value. */
export const createBiasedArbitrary = (...values) =>
  fc.oneof({ arbitrary: fc.constantFrom(...values), weight: 3 }, anyValueArbitrary);

/** Generates text that is not a JSON object: random text, other JSON values, or a truncated message. */
export const malformedMessageArbitrary = fc.oneof(
  fc.string({ unit: 'binary' }).filter((text) => !text.includes('}')),
  anyValueArbitrary.map(serializeFuzzValue).filter((text) => !text.startsWith('{')),
  fc.nat(30).map((length) => '{"id":1,"method":"ping","params":null}'.slice(0, length)),
);

/** Matches the runtime errors that an unvalidated value causes, which do not help the sender. */
export const uncheckedValueErrorPattern =
  /Cannot (read|convert|destructure)|is not (a function|iterable)|call stack|\[object Object\]/;

/** Sends `data`. Resolves with the next message that satisfies `isResponse`, or undefined if `socket` closes first. */
export function exchangeMessage(socket, data, isResponse = ({ method }) => !method) {
  return new Promise((resolve) => {
    const resolveExchange = (response) => {
      socket.off('message', onMessage).off('close', onClose);
      resolve(response);
    };
    const onMessage = (text) => {
      const message = JSON.parse(text);
      if (isResponse(message)) resolveExchange(message);
    };
    const onClose = () => resolveExchange(undefined);
    socket.on('message', onMessage).on('close', onClose);
    socket.send(data);
  });
}

/**
 * Sends only the header of a WebSocket text frame that declares `payloadLength` bytes. Resolves with the close code.
 */
export function sendFrameHeader(socket, payloadLength) {
  const header = Buffer.alloc(14);
  header.writeUInt16BE(0x81ff);
  header.writeBigUInt64BE(BigInt(payloadLength), 2);
  socket.on('error', () => {});
  // oxlint-disable-next-line no-underscore-dangle
  socket._socket.write(header);
  return new Promise((resolve) => socket.on('close', resolve));
}
