import { getHookEventName, type HookQuery } from '../../src/protocol/messages/hook.ts';

export { getHookEventName, type HookQuery };

export function queryHook(query: HookQuery, target: Window = window): boolean {
  return !target.dispatchEvent(new Event(getHookEventName(query), { cancelable: true }));
}

/**
 * Returns whether the running code handles an input event or a stream's event. `window.event` is still set in the
 * promise callbacks that the event triggered.
 */
export function getCurrentEventCause(): 'input' | 'stream' | undefined {
  const { event } = window;
  if (!event?.isTrusted) return undefined;
  if (event.target instanceof WebSocket || event.target instanceof EventSource) return 'stream';
  return event instanceof UIEvent || /^(change|submit|input|toggle)$/.test(event.type) ? 'input' : undefined;
}
