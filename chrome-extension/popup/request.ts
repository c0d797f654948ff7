import type { PopupRequest, PopupState } from '../../src/protocol/messages/popup.ts';

/** Sends `message` to the service worker. Throws the worker's error message if the request failed. */
export async function sendPopupRequest(message: PopupRequest): Promise<PopupState> {
  const reply = await chrome.runtime.sendMessage<PopupRequest, PopupState | { error: string }>(message);
  if ('error' in reply) throw new Error(reply.error);
  return reply;
}
