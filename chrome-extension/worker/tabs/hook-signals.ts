import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { type PageSignal, signalBindingName } from '../../../src/protocol/messages/page-signals.ts';
import type { FrameTree } from '../cdp/frame-tree.ts';

/** Converts a call of the hook's binding to a signal event. Returns any other event unchanged. */
export function convertHookSignal(event: CdpEvent, frames: FrameTree): CdpEvent {
  if (event.method !== 'Runtime.bindingCalled' || event.params.name !== signalBindingName) return event;
  const { sessionId, params } = event;
  const frame = frames
    .getAll()
    .find((candidate) => candidate.sessionId === sessionId && candidate.mainWorld?.id === params.executionContextId);
  const signal = JSON.parse(params.payload) as PageSignal;
  return { method: 'Lanyard.pageSignal', params: { signal, sourceFrameId: frame?.id }, sessionId };
}
