import { ignoreError } from '../../../src/async/promises.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { MultiplexerClient, CdpMultiplexer } from '../cdp/cdp-multiplexer.ts';

const clientId = 'reload-probe';
const probeTimeoutMs = 10_000;

/**
 * Returns the HTTP method with which a reload would request the main document. No API exposes it for a document that
 * loaded before the debugger attached, so this starts a reload and aborts its request before it is sent.
 */
export async function probeReloadMethod(multiplexer: CdpMultiplexer): Promise<string> {
  const { attachment } = multiplexer;
  const sendCommand = (method: string, params: Record<string, unknown> = {}): Promise<unknown> =>
    multiplexer.send(clientId, { method, params });
  let requestMethod: string | undefined;
  let isAborted = false;

  const client: MultiplexerClient = {
    handleEvent({ method, params }) {
      // The page stays loaded, so accepting its `beforeunload` dialog loses no data.
      if (method === 'Page.javascriptDialogOpening' && params.type === 'beforeunload')
        sendCommand('Page.handleJavaScriptDialog', { accept: true }).catch(ignoreError);
      if (method === 'Network.loadingFailed' && params.type === 'Document' && requestMethod) isAborted = true;
    },
    offerPausedRequest({ params }) {
      if (params.frameId !== attachment.frames.mainFrameId) return false;
      requestMethod = params.request.method;
      sendCommand('Fetch.failRequest', { requestId: params.requestId, errorReason: 'Aborted' }).catch(ignoreError);
      return true;
    },
  };
  multiplexer.clients.set(clientId, client);
  try {
    // `Fetch` does not pause a request that a service worker forwards.
    await sendCommand('Network.setBypassServiceWorker', { bypass: true });
    await sendCommand('Fetch.enable', { patterns: [{ resourceType: 'Document' }] });
    await sendCommand('Page.reload');
    await attachment.events.waitUntil(() => isAborted || attachment.isEnded, probeTimeoutMs);
    if (requestMethod) return requestMethod;
    await sendCommand('Page.stopLoading');
    throw new LanyardError('TIMEOUT', `The page is busy: the reload did not start within ${probeTimeoutMs} ms.`, {
      remedy: 'Try again.',
    });
  } finally {
    multiplexer.resetClientState(clientId);
    multiplexer.clients.delete(clientId);
  }
}
