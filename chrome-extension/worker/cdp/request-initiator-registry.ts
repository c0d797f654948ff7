import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { getLeaseViolation, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import type { CdpCommand } from '../../../src/protocol/messages/relay.ts';
import type { FrameTree } from './frame-tree.ts';

const maxRequestCount = 5000;

export interface RequestInitiator {
  /** The URL of the document that sent the request or, for a navigation, of the document being loaded. */
  url: string;
  isNavigation: boolean;
}

/**
 * Records the initiator of a tab's recent requests. Chrome reports it once, and retains bodies after a frame detaches.
 */
export class RequestInitiatorRegistry {
  private readonly initiators = new Map<string, RequestInitiator>();

  constructor(private readonly frames: FrameTree) {}

  findInitiator(requestId: unknown): RequestInitiator | undefined {
    return this.initiators.get(requestId as string);
  }

  handleEvent({ method, params }: CdpEvent): void {
    if (method !== 'Network.requestWillBeSent') return;
    const isNavigation = params.type === 'Document';
    const frame = isNavigation ? undefined : this.frames.get(params.frameId ?? '');
    const url = (frame && this.frames.getEffectiveUrl(frame)) || params.documentURL;
    this.initiators.set(params.requestId, { url, isNavigation });
    if (this.initiators.size > maxRequestCount) this.initiators.delete(this.initiators.keys().next().value as string);
  }

  /** Throws if the command reads the body of a request whose initiator is outside `grant`. */
  validateBodyAccess({ method, params }: CdpCommand, grant: LeaseGrant): void {
    if (method !== 'Network.getResponseBody' && method !== 'Network.getRequestPostData') return;
    const initiator = this.findInitiator(params.requestId);
    // Chrome's exact error message, which client libraries match on.
    if (!initiator && grant.sites.length)
      throw new LanyardError('BROWSER_ERROR', 'No resource with given identifier found');
    const violation = initiator && getLeaseViolation(initiator.url, grant);
    if (violation) throw violation;
  }
}
