import { sendSignal } from './signal-binding.ts';
import { wrapMethod } from './wrap-method.ts';

/** Chrome truncates long `data:` URLs in its own events too. */
const maxUrlLength = 1000;

/** Sends the signals that attribute a navigation or a download to its initiator, which CDP does not report. */
export function observeNavigations(): void {
  const reportHistoryRequest = (callNative: () => unknown): unknown => {
    sendSignal({ kind: 'historyRequest' });
    return callNative();
  };
  for (const name of ['back', 'forward', 'go']) wrapMethod(History.prototype, name, reportHistoryRequest);
  for (const name of ['back', 'forward', 'traverseTo']) wrapMethod(Navigation.prototype, name, reportHistoryRequest);

  navigation.addEventListener('navigate', (event) => {
    if (event.downloadRequest !== null)
      sendSignal({ kind: 'downloadRequest', url: event.destination.url.slice(0, maxUrlLength) });
  });

  const reportActivation = (event: Event): void => {
    const isActivation = event.type === 'click' || (event as KeyboardEvent).key === 'Enter';
    if (event.isTrusted && isActivation) sendSignal({ kind: 'activation' });
  };
  for (const type of ['click', 'keydown']) addEventListener(type, reportActivation, { capture: true, passive: true });
}
