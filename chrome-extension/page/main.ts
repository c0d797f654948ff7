import { LanyardError, toLanyardError, snapshotRemedy, serializeError } from '../../src/protocol/rpc/errors.ts';
import { type PageApi, type PageHandlers, secretScanningMethods } from '../../src/protocol/messages/page.ts';
import { pageScriptKey, type PageReply, type PageScript } from '../../src/protocol/messages/page-script.ts';
import { createRandomHex } from '../../src/protocol/rpc/handshake.ts';
import { registerPointerListeners } from './dom/pointer-listeners.ts';
import { UserEditTracker } from './actions/user-edit-tracker.ts';
import { createReadHandlers } from './reading/read-handlers.ts';
import { removeExtensionFrames } from './dom/frames.ts';
import { createInputHandlers } from './actions/input-handlers.ts';
import { findElement, getElementId } from './dom/element-ids.ts';
import { fillLogin, SecretScanner } from './risk/secret-scanner.ts';
import { InputInterceptor } from './actions/input-interceptor.ts';
import { ActionObserver } from './actions/action-observer.ts';

function createPageScript(): PageScript<Element> {
  const documentId = createRandomHex(6);
  const editTracker = new UserEditTracker();
  const interceptor = new InputInterceptor((event, isAgentInput) => editTracker.recordEvent(event, isAgentInput));
  const observer = new ActionObserver(interceptor);
  const secretScanner = new SecretScanner();
  const handlers: PageHandlers<PageApi> = {
    ...createReadHandlers(observer, editTracker),
    ...createInputHandlers(observer, interceptor),
  };
  /** Prevents garbage collection of a detached file input that the page created only to open the file chooser. */
  const retainedElements: Element[] = [];

  return {
    async call({ method, params, documentId: expectedDocumentId = documentId, secretReaderId = '' }) {
      let reply: PageReply;
      try {
        if (expectedDocumentId !== documentId)
          throw new LanyardError('STALE_REF', 'The element belongs to an earlier page.', { remedy: snapshotRemedy });
        reply = { documentId, value: await handlers[method](params as never) };
      } catch (error) {
        reply = { documentId, error: serializeError(toLanyardError(error, 'BROWSER_ERROR')) };
      }
      if (reply.error || secretScanningMethods.includes(method))
        reply.secrets = secretScanner.scanSecrets(secretReaderId);
      // Chrome transfers one JSON string to the service worker much faster than the equivalent objects.
      return JSON.stringify(reply);
    },
    findElement,
    getElementId: (element) => getElementId((retainedElements[0] = element)),
    registerPointerListeners,
    scanSecrets: (readerId) => secretScanner.scanSecrets(readerId),
    hasUserEdits: () => editTracker.checkUserEdits().byUser,
    cancelAction: () => observer.cancelAction(),
    removeExtensionFrames,
    fillLogin: (origin, login) => editTracker.ignoreInputDuring(() => fillLogin(origin, login)),
  };
}

const key = Symbol.for(pageScriptKey);
if (!Reflect.has(globalThis, key)) Reflect.set(globalThis, key, createPageScript());
