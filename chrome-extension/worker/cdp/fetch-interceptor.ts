import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../../src/async/promises.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { CdpCommand } from '../../../src/protocol/messages/relay.ts';
import type { CdpCommandSender } from './session-settings.ts';

export type FetchPauseEvent = Extract<CdpEvent, { method: 'Fetch.requestPaused' | 'Fetch.authRequired' }>;
type FetchEnableParams = Protocol.Fetch.EnableRequest;

interface PausedRequest {
  event: FetchPauseEvent;
  /** The id of the client that is handling the request, followed by those that have not been offered it yet. */
  clientQueue: string[];
  /** The parameters that earlier clients passed to `Fetch.continueRequest` or `Fetch.continueResponse`. */
  overrides: CdpCommand['params'];
}

function matchesWildcards(url: string, pattern: string): boolean {
  const source = pattern.replace(/\\?[^\w]|\\\w/g, (token) => {
    if (token === '*') return '.*';
    if (token === '?') return '.';
    return `\\u{${token.charCodeAt(token.length - 1).toString(16)}}`;
  });
  return new RegExp(`^${source}$`, 'u').test(url);
}

function isResponseStage({ params }: FetchPauseEvent): boolean {
  return 'responseStatusCode' in params || 'responseErrorReason' in params;
}

function matchesFetchParams(
  { patterns = [{}], handleAuthRequests = false }: FetchEnableParams,
  event: FetchPauseEvent,
): boolean {
  if (event.method === 'Fetch.authRequired') return handleAuthRequests;
  const { request, resourceType: type } = event.params;
  return patterns.some(
    ({ urlPattern = '*', resourceType = type, requestStage = 'Request' }) =>
      resourceType === type &&
      (requestStage === 'Response') === isResponseStage(event) &&
      matchesWildcards(request.url, urlPattern),
  );
}

/** Shares the Fetch domain among clients. A paused request is offered to each matching client until one resolves it. */
export class FetchInterceptor {
  private readonly paramsBySession = new Map<string | undefined, Map<string, FetchEnableParams>>();
  private readonly pausedRequests = new Map<string, PausedRequest>();

  /** `offerRequest` returns false if the client does not take the request. */
  constructor(
    private readonly send: CdpCommandSender,
    private readonly offerRequest: (clientId: string, event: FetchPauseEvent) => boolean,
  ) {}

  async handleCommand(clientId: string, command: CdpCommand, sessionId?: string): Promise<unknown> {
    const { method, params } = command;
    if (method === 'Fetch.enable') return this.enableForClient(clientId, params, sessionId);
    if (method === 'Fetch.disable') return this.removeClient(clientId, sessionId);
    const pausedRequest = this.pausedRequests.get(String(params.requestId));
    if (pausedRequest?.clientQueue[0] !== clientId) throw new LanyardError('BROWSER_ERROR', 'Invalid InterceptionId.');
    if (/^Fetch\.continue(Request|Response)$/.test(method)) {
      const overrides = { ...pausedRequest.overrides, ...params };
      if (pausedRequest.clientQueue.length === 1)
        return this.resolveRequest(pausedRequest, { method, params: overrides });
      pausedRequest.overrides = overrides;
      this.offerToNextClient(pausedRequest);
      return {};
    }
    return /Body/.test(method)
      ? this.send(command, pausedRequest.event.sessionId)
      : this.resolveRequest(pausedRequest, command);
  }

  handlePauseEvent(event: FetchPauseEvent): void {
    const clientEntries = [...(this.paramsBySession.get(event.sessionId) ?? [])].reverse();
    const matchingEntries = clientEntries.filter(
      ([, enableParams]) => clientEntries.length === 1 || matchesFetchParams(enableParams, event),
    );
    // A response-stage pause requested through `Fetch.continueRequest` matches no pattern, so all clients are offered
    // it.
    const recipientEntries = matchingEntries.length || !isResponseStage(event) ? matchingEntries : clientEntries;
    // `offerToNextClient` removes the first entry, so the queue starts with a placeholder.
    const clientQueue = ['placeholder', ...recipientEntries.map(([clientId]) => clientId)];
    const pausedRequest = { event, clientQueue, overrides: {} };
    this.pausedRequests.set(event.params.requestId, pausedRequest);
    this.offerToNextClient(pausedRequest);
  }

  async removeClient(clientId: string, sessionId?: string): Promise<unknown> {
    if (!this.paramsBySession.get(sessionId)?.delete(clientId)) return {};
    for (const pausedRequest of this.pausedRequests.values())
      if (pausedRequest.event.sessionId === sessionId && pausedRequest.clientQueue[0] === clientId)
        this.offerToNextClient(pausedRequest);
    return this.syncFetchDomain(sessionId);
  }

  removeSession(sessionId: string): void {
    this.paramsBySession.delete(sessionId);
    for (const [id, { event }] of this.pausedRequests)
      if (event.sessionId === sessionId) this.pausedRequests.delete(id);
  }

  private async enableForClient(
    clientId: string,
    enableParams: FetchEnableParams,
    sessionId?: string,
  ): Promise<unknown> {
    const paramsByClient = this.paramsBySession.get(sessionId) ?? new Map<string, FetchEnableParams>();
    this.paramsBySession.set(sessionId, paramsByClient.set(clientId, enableParams));
    try {
      return await this.syncFetchDomain(sessionId);
    } catch (error) {
      // Parameters that Chrome rejects would make every later `Fetch.enable` fail, for all clients.
      this.removeClient(clientId, sessionId).catch(ignoreError);
      throw error;
    }
  }

  private syncFetchDomain(sessionId?: string): Promise<unknown> {
    const allParams = [...(this.paramsBySession.get(sessionId)?.values() ?? [])];
    if (!allParams.length) return this.send({ method: 'Fetch.disable', params: {} }, sessionId);
    const patterns = allParams.flatMap((enableParams) => enableParams.patterns ?? [{}]);
    const handleAuthRequests = allParams.some((enableParams) => enableParams.handleAuthRequests);
    return this.send({ method: 'Fetch.enable', params: { patterns, handleAuthRequests } }, sessionId);
  }

  /** Offers `pausedRequest` to the next client in `clientQueue`, or continues it if no client takes it. */
  private offerToNextClient(pausedRequest: PausedRequest): void {
    const { event, clientQueue, overrides } = pausedRequest;
    for (clientQueue.shift(); clientQueue[0] !== undefined; clientQueue.shift())
      if (this.paramsBySession.get(event.sessionId)?.has(clientQueue[0]) && this.offerRequest(clientQueue[0], event))
        return;
    const params = { ...overrides, requestId: event.params.requestId };
    const command =
      event.method === 'Fetch.authRequired'
        ? { method: 'Fetch.continueWithAuth', params: { ...params, authChallengeResponse: { response: 'Default' } } }
        : { method: isResponseStage(event) ? 'Fetch.continueResponse' : 'Fetch.continueRequest', params };
    this.resolveRequest(pausedRequest, command).catch(ignoreError);
  }

  private async resolveRequest(pausedRequest: PausedRequest, command: CdpCommand): Promise<unknown> {
    const { sessionId, params } = pausedRequest.event;
    const clientId = pausedRequest.clientQueue[0];
    this.pausedRequests.delete(params.requestId);
    try {
      return await this.send(command, sessionId);
    } catch (error) {
      // Chrome keeps the request paused if it rejects the parameters of `command`.
      if (clientId !== undefined && !String(error).includes('InterceptionId'))
        this.pausedRequests.set(params.requestId, pausedRequest);
      throw error;
    }
  }
}
