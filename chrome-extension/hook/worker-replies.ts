import { getCurrentEventCause } from './hook-queries.ts';
import { wrapMethod } from './wrap-method.ts';

const replyTimeoutMs = 500;

/** Makes an action wait for a dedicated worker's reply to a message that the input sent. */
export function observeWorkerReplies(): void {
  // These are the `TimerTracker` wrappers: an action waits for the timers that its input set.
  const setTimeout = window.setTimeout.bind(window);
  const clearTimeout = window.clearTimeout.bind(window);
  wrapMethod(Worker.prototype, 'postMessage', (callNative, _args, receiver) => {
    callNative();
    if (getCurrentEventCause() !== 'input') return;
    const worker = receiver as Worker;
    const stopWaiting = (): void => {
      clearTimeout(timer);
      worker.removeEventListener('message', stopWaiting);
    };
    const timer = setTimeout(stopWaiting, replyTimeoutMs);
    worker.addEventListener('message', stopWaiting);
  });
}
