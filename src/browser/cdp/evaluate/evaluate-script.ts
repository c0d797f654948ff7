import type { Protocol } from 'devtools-protocol';
import type { FrameAddress } from '../../../protocol/messages/companion.ts';
import { LanyardError, hasErrorCode, snapshotRemedy } from '../../../protocol/rpc/errors.ts';
import { trimPartialTokens } from '../../logs/console-log.ts';
import { jsonSerializerSource } from './json-serializer-source.ts';
import { deadlineCheckName, timedAwaitName } from './script-transform.ts';
import type { ElementHandle } from '../../reading/targets/ref-registry.ts';
import { pageTimeoutMs, type TabCallContext } from '../../tabs/tab-call-context.ts';

const maxResultMb = 25;
const deadlineExceededMessage = 'chrome_evaluate ran out of time';
const sourceName = 'chrome_evaluate';

/** The execution context in which a script is approved to run. */
export interface ApprovedScriptContext {
  address: FrameAddress;
  contextId: number;
  uniqueId: string;
  element?: ElementHandle;
}

/** Requests consent to run `code` in the frame of `element`, or in the main frame if `element` is undefined. */
export async function requestScriptConsent(
  context: TabCallContext,
  code: string,
  element?: ElementHandle,
): Promise<ApprovedScriptContext> {
  const address = { tabId: context.tab.chromeTabId, frameId: element?.doc.frameId };
  const { url, ...world } = await context.retryOnPageChange(() => context.callCompanion('getMainWorld', address));
  const wasPrompted = await context.requireConsent(
    { level: 'pre-approval', kind: 'script', actionDescription: 'run script', text: code },
    { url },
  );
  if (wasPrompted && (await context.callCompanion('getMainWorld', address)).uniqueId !== world.uniqueId)
    throw new LanyardError('STALE_REF', 'The page changed while the prompt was open, so the script did not run.', {
      remedy: snapshotRemedy,
    });
  if (wasPrompted && element)
    await context.callPageScript(element.doc, 'describeElement', { id: element.id, fingerprint: element.fingerprint });
  return { address, ...world, element };
}

/** `body` starts on the first line, so that the line numbers in errors match the agent's code. */
function buildFunctionDeclaration(body: string, deadline: number): string {
  return `async function (element) { return (async (run) => { let end = ${deadline}; \
const check = () => { if (Date.now() > end) throw '${deadlineExceededMessage}'; }; check(); \
try { return await run(check, async (value) => { try { return await value; } finally { check(); } }); } \
finally { end = Infinity; } })(async (${deadlineCheckName}, ${timedAwaitName}) => {${body}
}).then((value) => (${jsonSerializerSource})(value, ${maxResultMb * 2 ** 20})); }
//# sourceURL=${sourceName}
`;
}

function createScriptError({ exception, text }: Protocol.Runtime.ExceptionDetails): LanyardError {
  const description = exception?.description ?? (exception && 'value' in exception ? String(exception.value) : text);
  const line = new RegExp(`${sourceName}:(\\d+)`).exec(description)?.[1];
  const previewProperties = exception?.subtype === 'error' ? [] : (exception?.preview?.properties ?? []);
  const lines = [
    ...description.split('\n').filter((frame) => !frame.includes(`${sourceName}:`)),
    ...previewProperties.map(({ name, value = '' }) => `${name}: ${trimPartialTokens(value)}`),
  ];
  return new LanyardError('SCRIPT_ERROR', `The script threw${line ? ` on line ${line}` : ''}.`, { details: lines });
}

async function resolveObjectId(
  context: TabCallContext,
  { address, contextId }: ApprovedScriptContext,
  { doc, id }: ElementHandle,
): Promise<string> {
  const { backendNodeId } = await context.callCompanion('resolveCdpNode', { ...address, id });
  const params = { backendNodeId, executionContextId: contextId, objectGroup: sourceName };
  return (await context.sendPageCommand('DOM.resolveNode', params, doc)).object.objectId ?? '';
}

/**
 * Returns `Date.now()` of the page, whose clock tests may have replaced. Chrome cannot cancel a queued command, so this
 * call also prevents the script from being queued behind a long task.
 */
async function readPageClock(
  context: TabCallContext,
  { address, uniqueId }: ApprovedScriptContext,
  timeoutMs: number,
): Promise<number> {
  try {
    const params = { expression: 'Date.now()', uniqueContextId: uniqueId, silent: true };
    const { result } = await context.sendPageCommand('Runtime.evaluate', params, address, timeoutMs);
    return Number(result.value) || Date.now();
  } catch (error) {
    if (!hasErrorCode(error, 'TIMEOUT')) throw error;
    throw new LanyardError(
      'TIMEOUT',
      `The page was busy for ${timeoutMs / 1000} s. The script did not start, and will not run.`,
    );
  }
}

/** Runs the function body `body` exactly once, and returns its value as JSON. */
export async function evaluateScript(
  context: TabCallContext,
  scriptContext: ApprovedScriptContext,
  body: string,
  timeoutMs = pageTimeoutMs,
): Promise<string> {
  const { address, uniqueId, element } = scriptContext;
  const deadline = (await readPageClock(context, scriptContext, timeoutMs)) + timeoutMs;
  const params = {
    functionDeclaration: buildFunctionDeclaration(body, deadline),
    uniqueContextId: uniqueId,
    arguments: element ? [{ objectId: await resolveObjectId(context, scriptContext, element) }] : [],
    awaitPromise: true,
    objectGroup: sourceName,
  };
  try {
    const { result, exceptionDetails } = await context.sendPageCommand(
      'Runtime.callFunctionOn',
      params,
      address,
      timeoutMs,
    );
    if (exceptionDetails?.exception?.value === deadlineExceededMessage)
      throw new LanyardError('TIMEOUT', deadlineExceededMessage);
    if (exceptionDetails) throw createScriptError(exceptionDetails);
    if (typeof result.value === 'string') return result.value;
    throw new LanyardError('TOO_LARGE', `The script ran, but its value is over the limit of ${maxResultMb} MB.`, {
      remedy: 'Return less.',
    });
  } catch (error) {
    if (hasErrorCode(error, 'TIMEOUT'))
      throw new LanyardError(
        'TIMEOUT',
        `The script returned no value within ${timeoutMs / 1000} s. It may have run in part, and stops at its next loop iteration or await.`,
        { remedy: 'Split the work into shorter calls.' },
      );
    if (hasErrorCode(error, 'PAGE_CHANGED'))
      throw new LanyardError('PAGE_CHANGED', 'The page changed before the script returned a value. It may have run.', {
        reason: 'documentReplaced',
        remedy: 'Check the page before you repeat it.',
      });
    throw error;
  } finally {
    const releaseCommand = { method: 'Runtime.releaseObjectGroup', params: { objectGroup: sourceName } };
    context.tab.profile.connection?.rpc.notify('sendCdpCommand', { ...address, ...releaseCommand });
  }
}
