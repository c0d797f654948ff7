import { once } from 'node:events';
import { WebSocket } from 'ws';
import { measureDuration } from '../compare.js';

const createOperations = (call) => ({
  navigate: (url) => call('Page.navigate', { url }, 'Page.loadEventFired'),
  evaluate: (expression) => call('Runtime.evaluate', { expression }),
  screenshot: () => call('Page.captureScreenshot', { format: 'jpeg', optimizeForSpeed: true }),
});

/** Returns the baseline client, which sends one CDP command per operation on the page's WebSocket. */
export async function startCdpClient({ port, waitForTarget }) {
  const { targetId } = await waitForTarget(({ type }) => type === 'page');
  const socket = new WebSocket(`ws://127.0.0.1:${port}/devtools/page/${targetId}`);
  await once(socket, 'open');
  socket.on('message', (data) => {
    const message = JSON.parse(data);
    socket.emit(message.method ?? 'reply', message);
  });
  async function sendCommand(method, params, eventName) {
    const replyAndEvent = Promise.all([once(socket, 'reply'), eventName && once(socket, eventName)]);
    socket.send(JSON.stringify({ id: 1, method, params }));
    const [[{ result, error }]] = await replyAndEvent;
    if (error) throw new Error(error.message);
    return { text: result.result?.value ?? '', images: [result.data].filter(Boolean) };
  }
  await sendCommand('Page.enable');
  return {
    name: 'Bare CDP',
    createOperations,
    call: (...args) => measureDuration(() => sendCommand(...args)),
    close: () => socket.terminate(),
  };
}
