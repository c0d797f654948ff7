import type { ChromeDialogSignal } from '../../../src/protocol/messages/page-signals.ts';

/** Chrome cancels some challenges without a dialog, such as that of a cross-origin image. */
const dialogDelayMs = 200;

/**
 * Reports the HTTP sign-in dialog of a subresource or a frame. CDP shows such a request only as pending, unless every
 * request is intercepted. A challenge for the main frame is visible as a navigation error instead.
 */
export function observeAuthenticationDialogs(
  isAttached: (tabId: number) => boolean,
  reportSignal: (tabId: number, signal: ChromeDialogSignal) => void,
): void {
  const { onAuthRequired, onResponseStarted, onBeforeRedirect, onErrorOccurred } = chrome.webRequest;
  const urls = ['<all_urls>'];
  const challengedRequestIds = new Set<string>();

  function observeChallenge(tabId: number, requestId: string): void {
    const dialog = { kind: 'dialog', type: 'authentication', id: requestId } as const;
    const endEvents = [onResponseStarted, onBeforeRedirect, onErrorOccurred];
    const timer = setTimeout(() => reportSignal(tabId, { ...dialog, state: 'open' }), dialogDelayMs);
    const onEnd = (details: { requestId: string }): void => {
      if (details.requestId !== requestId) return;
      clearTimeout(timer);
      challengedRequestIds.delete(requestId);
      for (const event of endEvents) event.removeListener(onEnd);
      reportSignal(tabId, { ...dialog, state: 'closed' });
    };
    challengedRequestIds.add(requestId);
    for (const event of endEvents) event.addListener(onEnd, { urls, tabId });
  }

  onAuthRequired.addListener(
    ({ tabId, requestId, type }) => {
      // A wrong password repeats the challenge for the same request.
      const isNew = !challengedRequestIds.has(requestId);
      if (isNew && type !== 'main_frame' && isAttached(tabId)) observeChallenge(tabId, requestId);
      return undefined;
    },
    { urls },
  );
}
