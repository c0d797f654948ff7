import type { Protocol } from 'devtools-protocol';
import { ignoreError, resolveWithFallback } from '../../../src/async/promises.ts';
import { busyPageRemedy, LanyardError, snapshotRemedy } from '../../../src/protocol/rpc/errors.ts';
import {
  pageScriptKey,
  type PageReply,
  type PageRequest,
  type PageScript,
  pointerPressEventTypes,
} from '../../../src/protocol/messages/page-script.ts';
import type { DebuggerAttachment } from './debugger-attachment.ts';
import type { CdpFrame, CdpNodeReference, ExecutionWorld } from './frame-tree.ts';

const pageScriptExpression = `globalThis[Symbol.for(${JSON.stringify(pageScriptKey)})]`;
/** Each listener target costs one CDP command. Beyond this limit, a pointer cursor still identifies a control. */
const maxPreexistingListenerCount = 2000;
const scriptAbsentMarker = 'lanyard:absent';

/** Returns source code that refers to `method` of the page script. Unlike a name in a string, `method` is type-checked. */
function formatMethodReference(method: keyof PageScript): string {
  return `${pageScriptExpression}.${method}`;
}

/** Injects the page script into `frameId`, or into all frames if it is undefined. Injection is idempotent. */
export function injectPageScript(tabId: number, frameId?: number): Promise<unknown> {
  const target = frameId === undefined ? { tabId, allFrames: true } : { tabId, frameIds: [frameId] };
  return chrome.scripting.executeScript({ target, files: ['page.js'], injectImmediately: true });
}

/**
 * Calls `method` of the page script in every frame, without the debugger. Returns undefined if the call fails or the
 * tab does not respond within 2000 ms, as when it is frozen.
 */
export function callPageScriptInAllFrames(
  tabId: number,
  method: 'hasUserEdits' | 'removeExtensionFrames' | 'cancelAction',
): Promise<unknown[] | undefined> {
  const injectAndCall = async (): Promise<unknown[]> => {
    await injectPageScript(tabId);
    const results = await chrome.scripting.executeScript({
      target: { tabId, allFrames: true },
      injectImmediately: true,
      args: [pageScriptKey, method],
      func: (key: string, name: typeof method) =>
        (Reflect.get(globalThis, Symbol.for(key)) as PageScript | undefined)?.[name](),
    });
    return results.map(({ result }) => result);
  };
  return resolveWithFallback(injectAndCall(), 2000, undefined);
}

async function waitForPageScriptWorld(attachment: DebuggerAttachment, frame: CdpFrame): Promise<ExecutionWorld> {
  if (frame.hasLoadFailed)
    throw new LanyardError('NAVIGATION_FAILED', `${frame.url} did not load.`, { remedy: 'Navigate again.' });
  if (!frame.parentId && attachment.frames.getEffectiveUrl(frame) === 'about:blank')
    throw new LanyardError('NAVIGATION_FAILED', 'The page is blank.', { remedy: 'Navigate first.' });
  const isWaitFinished = (): unknown =>
    frame.pageScriptWorlds[0] ?? (attachment.isEnded || attachment.frames.get(frame.id) !== frame);
  // The script is injected when a document commits, so an injection is usually in progress already.
  if (!(await attachment.events.waitUntil(isWaitFinished, 30))) {
    injectPageScript(attachment.tabId).catch(ignoreError);
    await attachment.events.waitUntil(isWaitFinished, frame.parentId ? 1000 : 5000);
  }
  if (frame.pageScriptWorlds[0]) return frame.pageScriptWorlds[0];
  throw isWaitFinished()
    ? new LanyardError('PAGE_CHANGED', 'The page changed during the call.', {
        reason: 'documentReplaced',
        remedy: snapshotRemedy,
      })
    : new LanyardError('TIMEOUT', 'The page did not respond.', { remedy: busyPageRemedy });
}

/** Calls `method` of the page script through CDP, so that frame ids match those used for input and screenshots. */
export async function evaluatePageScriptMethod<Method extends keyof PageScript>(
  attachment: DebuggerAttachment,
  frame: CdpFrame,
  method: Method,
  ...args: Parameters<PageScript[Method]>
): Promise<Protocol.Runtime.RemoteObject> {
  const isScriptPresent = `globalThis.chrome?.runtime?.id && ${pageScriptExpression}`;
  const methodCall = `${formatMethodReference(method)}(...${JSON.stringify(args)})`;
  const expression = `${isScriptPresent} ? ${methodCall} : '${scriptAbsentMarker}'`;
  for (let worldWithoutScript: ExecutionWorld | undefined; ;) {
    const world = await waitForPageScriptWorld(attachment, frame);
    const { result, exceptionDetails } = await attachment.send(
      'Runtime.evaluate',
      {
        expression,
        uniqueContextId: world.uniqueId,
        awaitPromise: true,
        returnByValue: method !== 'findElement',
        objectGroup: 'lanyard',
      },
      frame.sessionId,
    );
    if (exceptionDetails)
      throw new LanyardError('BROWSER_ERROR', exceptionDetails.exception?.description ?? exceptionDetails.text);
    if (result.value !== scriptAbsentMarker) return result;
    // Chrome reports a world once, before the script has run in it, so it is discarded only after a new injection.
    if (world === worldWithoutScript)
      attachment.frames.removeWorlds((_frame, candidateWorld) => candidateWorld === world);
    else await resolveWithFallback(injectPageScript(attachment.tabId), 2000, undefined);
    worldWithoutScript = world;
  }
}

/** Registers the pointer listeners that predate the hook. Runs once per document: it is too slow for every snapshot. */
async function registerPreexistingListeners(attachment: DebuggerAttachment, frame: CdpFrame): Promise<void> {
  const { sessionId, mainWorld } = frame;
  const executionContextId = (await waitForPageScriptWorld(attachment, frame)).id;
  frame.predatesAttachment = false;
  if (!mainWorld) return;
  const objectGroup = 'listeners';
  const { result } = await attachment.send(
    'Runtime.evaluate',
    { expression: 'document', uniqueContextId: mainWorld.uniqueId },
    sessionId,
  );
  const { listeners } = await attachment.send(
    'DOMDebugger.getEventListeners',
    { objectId: result.objectId ?? '', depth: -1, pierce: true },
    sessionId,
  );
  const backendNodeIds = [
    ...new Set(
      listeners.filter(({ type }) => pointerPressEventTypes.includes(type)).map(({ backendNodeId }) => backendNodeId),
    ),
  ];
  const resolvedNodes = await Promise.all(
    backendNodeIds
      .slice(0, maxPreexistingListenerCount)
      .map((backendNodeId) =>
        attachment
          .send('DOM.resolveNode', { backendNodeId, executionContextId, objectGroup }, sessionId)
          .catch(ignoreError),
      ),
  );
  const elements = resolvedNodes.flatMap((reply) =>
    reply?.object.objectId ? { objectId: reply.object.objectId } : [],
  );
  const functionDeclaration = `(...elements) => ${formatMethodReference('registerPointerListeners')}(elements)`;
  await attachment.send(
    'Runtime.callFunctionOn',
    { functionDeclaration, executionContextId, arguments: elements },
    sessionId,
  );
  await attachment.send('Runtime.releaseObjectGroup', { objectGroup }, sessionId);
}

export async function sendPageRequest(
  attachment: DebuggerAttachment,
  frame: CdpFrame,
  request: PageRequest,
): Promise<PageReply> {
  if (frame.predatesAttachment && request.method === 'getOutline')
    await registerPreexistingListeners(attachment, frame).catch(ignoreError);
  if (!frame.parentId && ['beginAction', 'finishAction', 'cancelAction'].includes(request.method))
    attachment.hasOpenAction = request.method === 'beginAction';
  const { value } = await evaluatePageScriptMethod(attachment, frame, 'call', {
    ...request,
    secretReaderId: attachment.id,
  });
  const { secrets = [], ...reply } = JSON.parse(String(value)) as PageReply;
  for (const secret of secrets) attachment.secrets.set(`${secret.name} ${secret.value}`, secret);
  return reply;
}

/** axe-core is too large to bundle with the page script, so it is loaded into `frame` on the first audit. */
export async function loadAxe(attachment: DebuggerAttachment, frame: CdpFrame): Promise<void> {
  await sendPageRequest(attachment, frame, { method: 'getViewportMetrics', params: null });
  const { uniqueId: uniqueContextId } = await waitForPageScriptWorld(attachment, frame);
  const evaluateExpression = (expression: string): Promise<Protocol.Runtime.EvaluateResponse> =>
    attachment.send('Runtime.evaluate', { expression, uniqueContextId }, frame.sessionId);
  if ((await evaluateExpression(`typeof globalThis.axe?.run`)).result.value === 'function') return;
  await evaluateExpression(`${await (await fetch(chrome.runtime.getURL('axe.min.js'))).text()}\n;0`);
}

export async function resolveCdpNode(
  attachment: DebuggerAttachment,
  frame: CdpFrame,
  elementId: number,
): Promise<CdpNodeReference> {
  const world = await waitForPageScriptWorld(attachment, frame);
  const frameOwnerNodes = (world.frameOwnerNodes ??= new Map<number, CdpNodeReference>());
  // An owner element has the same frame until it is removed from the document, which destroys the frame.
  const cachedNode = frameOwnerNodes.get(elementId);
  if (cachedNode && attachment.frames.get(cachedNode.frameId)) return cachedNode;
  const { objectId } = await evaluatePageScriptMethod(attachment, frame, 'findElement', elementId);
  if (!objectId)
    throw new LanyardError('STALE_REF', 'The element was removed from the page.', { remedy: snapshotRemedy });
  const describeReply = attachment.send('DOM.describeNode', { objectId }, frame.sessionId);
  attachment.send('Runtime.releaseObject', { objectId }, frame.sessionId).catch(ignoreError);
  const { backendNodeId, frameId } = (await describeReply).node;
  if (frameId) frameOwnerNodes.set(elementId, { backendNodeId, frameId });
  return { backendNodeId, frameId };
}

export async function resolveElementId(
  attachment: DebuggerAttachment,
  frame: CdpFrame,
  backendNodeId: number,
): Promise<number> {
  const executionContextId = (await waitForPageScriptWorld(attachment, frame)).id;
  const { objectId = '' } = (
    await attachment.send('DOM.resolveNode', { backendNodeId, executionContextId }, frame.sessionId)
  ).object;
  const functionDeclaration = `function () { return ${formatMethodReference('getElementId')}(this) }`;
  const callReply = attachment.send('Runtime.callFunctionOn', { objectId, functionDeclaration }, frame.sessionId);
  attachment.send('Runtime.releaseObject', { objectId }, frame.sessionId).catch(ignoreError);
  return Number((await callReply).result.value);
}
