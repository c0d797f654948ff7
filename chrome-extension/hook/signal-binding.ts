import { type PageSignal, signalBindingName } from '../../src/protocol/messages/page-signals.ts';

const { stringify } = JSON;
const binding = Reflect.get(window, signalBindingName) as ((payload: string) => void) | undefined;

/** Chrome defines the global again for each attachment, and when it restores a page from the back/forward cache. */
export function hideBinding(): void {
  Reflect.deleteProperty(window, signalBindingName);
}

/** Has no effect while no debugger is attached. */
export function sendSignal(signal: PageSignal): void {
  binding?.(stringify(signal));
}
