import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { getLeaseViolation, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import type { DebuggerAttachment } from './debugger-attachment.ts';

const unusedEventPattern =
  /^(Network\.(\w+ExtraInfo|dataReceived|policyUpdated|resourceChangedPriority)|Runtime\.executionContext|Debugger\.|Target\.|Fetch\.|Page\.screencastVisibilityChanged)/;

/** Whether `event` is sent to the window's tools. Paused requests reach them through `FetchInterceptor`. */
export function shouldForwardEvent(event: CdpEvent, attachment: DebuggerAttachment, grant: LeaseGrant): boolean {
  // A dialog blocks the whole tab, whichever frame opened it.
  if (event.method === 'Lanyard.pageSignal') return true;
  return !unusedEventPattern.test(event.method) && isEventWithinLease(event, attachment, grant);
}

/**
 * Removes the text of a dialog opened outside the lease. The event is still sent, because the dialog blocks the page.
 */
export function redactDialogOutsideLease(event: CdpEvent, { frames }: DebuggerAttachment, grant: LeaseGrant): CdpEvent {
  if (event.method !== 'Page.javascriptDialogOpening') return event;
  const frame = frames.get(event.params.frameId);
  const url = frame ? frames.getEffectiveUrl(frame) : event.params.url;
  if (!getLeaseViolation(url, grant)) return event;
  return { ...event, params: { ...event.params, url, message: '(outside the lease)', defaultPrompt: '' } };
}

/** Whether `grant` permits reporting `event`. A page outside the lease reports only navigation and load progress. */
export function isEventWithinLease(event: CdpEvent, attachment: DebuggerAttachment, grant: LeaseGrant): boolean {
  const { frames } = attachment;
  const isOutsideLease = [frames.get(), frames.get(frames.rootFrameIdsBySession.get(event.sessionId ?? ''))].some(
    (frame) => frame && getLeaseViolation(frames.getEffectiveUrl(frame), grant),
  );
  if (!isOutsideLease && !mayOriginateOutsideLease(event, attachment, grant)) return true;
  if (event.method === 'Network.responseReceived')
    return event.params.type === 'Document' && !getLeaseViolation(event.params.response.url, grant);
  if (event.method === 'Network.loadingFinished' || event.method === 'Network.loadingFailed') return true;
  return event.method.startsWith('Page.') && event.method !== 'Page.screencastFrame';
}

/** Frames in one process share a session, so a permitted session can carry events of a frame outside the lease. */
function mayOriginateOutsideLease(
  event: CdpEvent,
  { frames, requests }: DebuggerAttachment,
  grant: LeaseGrant,
): boolean {
  if (!/^(Log|Network|Runtime)\./.test(event.method)) return false;
  const framesOutsideLease = frames
    .getAll()
    .filter((frame) => frame.sessionId === event.sessionId && !frame.hasLoadFailed)
    .filter((frame) => getLeaseViolation(frames.getEffectiveUrl(frame), grant));
  if (!framesOutsideLease.length) return false;
  const contextId = findExecutionContextId(event);
  if (contextId) return framesOutsideLease.some(({ mainWorld }) => mainWorld?.id === contextId);
  const initiator = requests.findInitiator((event.params as { requestId?: string } | undefined)?.requestId);
  return !initiator || (!initiator.isNavigation && !!getLeaseViolation(initiator.url, grant));
}

/** Returns the id of the execution context that produced the event, if `params` has one. */
export function findExecutionContextId({ params }: CdpEvent): number | undefined {
  const { executionContextId, exceptionDetails } = (params ?? {}) as {
    executionContextId?: number;
    exceptionDetails?: { executionContextId?: number };
  };
  return executionContextId ?? exceptionDetails?.executionContextId;
}
