const { createInterface } = require('node:readline');

/**
 * Bidirectional RPC over `socket`, as newline-delimited JSON. Serves `methods`, and returns `call(method, ...args)`.
 */
exports.openChannel = function openChannel(socket, methods) {
  const pendingRequests = new Map();
  let lastId = 0;
  const sendMessage = (message) => socket.write(`${JSON.stringify(message)}\n`);
  const createConnectionClosedError = () =>
    new Error('The connection between the test and the extension host has closed.');

  async function handleRequest({ id, method, args }) {
    try {
      sendMessage({ id, result: await methods[method](...args) });
    } catch (error) {
      sendMessage({ id, error: String(error?.stack ?? error) });
    }
  }

  const lines = createInterface({ input: socket });
  lines.on('error', () => socket.destroy());
  lines.on('line', (line) => {
    const message = JSON.parse(line);
    if (message.method) return handleRequest(message);
    const { resolve, reject } = pendingRequests.get(message.id);
    pendingRequests.delete(message.id);
    return message.error ? reject(new Error(message.error)) : resolve(message.result);
  });
  socket.on('close', () => pendingRequests.forEach(({ reject }) => reject(createConnectionClosedError())));

  return (method, ...args) =>
    new Promise((resolve, reject) => {
      if (!socket.writable) throw createConnectionClosedError();
      pendingRequests.set(++lastId, { resolve, reject });
      sendMessage({ id: lastId, method, args });
    });
};
