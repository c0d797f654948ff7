import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { getLeaseViolation, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import { type CdpCommand, createMethodNotAllowedError } from '../../../src/protocol/messages/relay.ts';
import { getSite } from '../../../src/protocol/rules/urls.ts';
import { findExecutionContextId } from './event-filter.ts';
import type { FetchPauseEvent } from './fetch-interceptor.ts';
import type { SessionExecutionContext, CdpMultiplexer } from './cdp-multiplexer.ts';

/** Chrome's exact error message, on which client libraries retry in the next document. */
export const contextNotFoundMessage = 'Cannot find context with specified id';

/** Methods whose output includes every frame of the tab. */
const captureMethodPattern = /^Page\.(captureScreenshot|printToPDF)$/;
const inputMethodPattern = /^(Input\.|Page\.handleJavaScriptDialog$)/;
/** Domains that can access every frame in the same process. */
const crossFrameDomainPattern = /^(Accessibility|CSS|DOM)/;

/** Decides which frames and execution contexts of one session a client may access. */
export class FrameAccessPolicy {
  constructor(
    private readonly multiplexer: CdpMultiplexer,
    private readonly grant: LeaseGrant,
    private readonly sessionId?: string,
  ) {}

  /** Passes `command` to `send`. Throws if it accesses a frame outside the lease or an extension's world. */
  async runCommand(command: CdpCommand, send: (command: CdpCommand) => Promise<unknown>): Promise<unknown> {
    const { method } = command;
    const params = this.restrictParams(command);
    let violation = this.getCrossFrameViolation(method);
    if (violation) throw violation;
    if (!captureMethodPattern.test(method) && !crossFrameDomainPattern.test(method)) return send({ method, params });

    // A frame can attach, and even detach again, while Chrome executes the command.
    const unsubscribe = this.multiplexer.attachment.events.on((event) => {
      if (/^(Page\.frameNavigated|Target\.attachedToTarget)$/.test(event?.method ?? ''))
        violation ??= this.getCrossFrameViolation(method);
    });
    const result = await send({ method, params }).finally(unsubscribe);
    violation ??= this.getCrossFrameViolation(method);
    if (violation) throw violation;
    return result;
  }

  /** Whether `event` has no execution context, or one that the client may access. */
  isEventAccessible(event: CdpEvent): boolean {
    const id = findExecutionContextId(event);
    if (!id) return true;
    const sessionContext = this.multiplexer.findContext(id, this.sessionId);
    return !!sessionContext && !this.getFrameViolation(findContextFrameId(sessionContext));
  }

  /**
   * A client that fulfills a document request can run script in its origin, so the request URL must be in the lease.
   */
  canIntercept({ params: { request, resourceType, frameId } }: FetchPauseEvent): boolean {
    return resourceType === 'Document' ? !getLeaseViolation(request.url, this.grant) : !this.getFrameViolation(frameId);
  }

  /** Validates the frames and contexts in `params`, and returns the parameters to send to Chrome. */
  private restrictParams({ method, params }: CdpCommand): CdpCommand['params'] {
    const { frames, requests } = this.multiplexer.attachment;
    const referencedContexts = this.getReferencedContexts(params);
    const violation = this.getFrameViolation(params.frameId as string, ...referencedContexts.map(findContextFrameId));
    if (violation) throw violation;
    requests.validateBodyAccess({ method, params }, this.grant);
    if (method !== 'Runtime.evaluate' && method !== 'Runtime.callFunctionOn') return params;
    if (params.objectId) return params;

    // Chrome defers a command during a navigation, after which a numeric context id can identify any other world.
    const sessionRootWorld = this.grant.sites.length
      ? frames.get(frames.rootFrameIdsBySession.get(this.sessionId ?? ''))?.mainWorld
      : undefined;
    const uniqueContextId = referencedContexts[0]?.context.uniqueId ?? sessionRootWorld?.uniqueId;
    return { ...params, contextId: undefined, executionContextId: undefined, uniqueContextId };
  }

  /** Returns an error if `method` cannot be restricted to one frame and would now reach a frame outside the lease. */
  private getCrossFrameViolation(method: string): LanyardError | undefined {
    const affectsWholePage = captureMethodPattern.test(method) || inputMethodPattern.test(method);
    if (!affectsWholePage && !crossFrameDomainPattern.test(method)) return undefined;
    const { frames } = this.multiplexer.attachment;
    const affectedFrames = frames
      .getAll()
      .filter(({ sessionId, hasLoadFailed }) => !hasLoadFailed && (affectsWholePage || sessionId === this.sessionId));
    // An out-of-process frame is rendered before its session reports its URL.
    const attachingFrameUrls = [...this.multiplexer.childTargetEvents]
      .filter(([id, { params }]) => affectsWholePage && frames.get(params.targetInfo.targetId)?.sessionId !== id)
      .map(([, { params }]) => params.targetInfo.url);
    const urls = [...affectedFrames.map((frame) => frames.getEffectiveUrl(frame)), ...attachingFrameUrls];
    // Chrome's PDF viewer is the only extension whose frame keeps the debugger attached. Its parent has the PDF's URL.
    const urlOutsideLease = urls.find(
      (url) => !url.startsWith('chrome-extension:') && getLeaseViolation(url, this.grant),
    );
    if (!urlOutsideLease) return undefined;
    const displaySite = getSite(urlOutsideLease) || urlOutsideLease.slice(0, 100);
    return createMethodNotAllowedError(
      method,
      `it would reach a frame from ${displaySite}, which is outside this lease. Remove the frame, or use a lease that covers it`,
    );
  }

  private getFrameViolation(...frameIds: (string | undefined)[]): LanyardError | undefined {
    const { frames } = this.multiplexer.attachment;
    return [frames.mainFrameId, frames.rootFrameIdsBySession.get(this.sessionId ?? ''), ...frameIds]
      .map((id) => frames.get(id))
      .map((frame) => frame && getLeaseViolation(frames.getEffectiveUrl(frame), this.grant))
      .find(Boolean);
  }

  private getReferencedContexts(params: CdpCommand['params']): SessionExecutionContext[] {
    return Object.entries(params).flatMap(([key, value]) => {
      if (!/(context|object)Id$/i.test(key)) return [];
      // An object id has the form `isolate.context.counter`.
      const id = /objectId/i.test(key) ? Number(String(value).split('.')[1]) : value;
      const sessionContext = this.multiplexer.findContext(id, this.sessionId);
      if (!sessionContext) throw new LanyardError('BROWSER_ERROR', contextNotFoundMessage);
      return sessionContext;
    });
  }
}

function findContextFrameId({ context }: SessionExecutionContext): string | undefined {
  return (context.auxData as { frameId?: string } | undefined)?.frameId;
}
