import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../protocol/messages/companion.ts';
import { timerMarkerNames } from '../../protocol/messages/hook.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { truncateWithLength, BoundedLog } from './bounded-log.ts';

export interface NetworkLogEntry {
  /** Such as `r7`. Each request in a redirect chain has its own id. */
  id: string;
  cdpRequestId: string;
  sessionId?: string;
  type: string;
  method: string;
  url: string;
  headers: Protocol.Network.Headers;
  postData?: string;
  hasPostData?: boolean;
  /** The method, the URL without its query, and the caller's positions. Identifies repeated polling requests. */
  signature: string;
  isWorkerScript?: boolean;
  /**
   * `act` if an action caused the request, `page` if the page sent it independently. Determined from the initiator's
   * stack if a page timer sent it, otherwise by `PendingActivityTracker`.
   */
  cause?: 'act' | 'page';
  response?: Pick<Protocol.Network.Response, 'status' | 'headers' | 'mimeType' | 'remoteIPAddress'>;
  redirectedTo?: string;
  error?: string;
  byteCount?: number;
  /** `startedAt`, `respondedAt` and `endedAt` are `Date.now()` values. */
  startedAt: number;
  respondedAt?: number;
  endedAt?: number;
  /** The most recent messages of a WebSocket or an event stream. */
  messages?: { isOutgoing: boolean; text: string }[];
}

/** Bounds `openRequests`, because Chrome never reports the end of some requests, such as a worker's script. */
const maxOpenRequestCount = 5000;
const maxMessageCount = 100;
const maxMessageLength = 10_000;

export function hasRequestFailed({ error, response }: NetworkLogEntry): boolean {
  return (response?.status ?? 0) >= 400 || (!!error && error !== 'net::ERR_ABORTED');
}

/** The page hook runs timer callbacks inside marker functions, whose names appear in the initiator's stack. */
function findRequestCause({ stack }: Protocol.Network.Initiator): NetworkLogEntry['cause'] {
  const functionNames = stack?.callFrames.map(({ functionName }) => functionName) ?? [];
  if (functionNames.includes(timerMarkerNames.input)) return 'act';
  return functionNames.includes(timerMarkerNames.background) ? 'page' : undefined;
}

export class NetworkLog extends BoundedLog<NetworkLogEntry> {
  readonly requestStarted = new TypedEmitter<NetworkLogEntry>();
  readonly requestFailed = new TypedEmitter<NetworkLogEntry>();
  private readonly openRequests = new Map<string, NetworkLogEntry>();
  private requestCount = 0;

  isError(request: NetworkLogEntry): boolean {
    return hasRequestFailed(request);
  }

  handleEvent({ method, params, sessionId }: CdpEvent): void {
    const request = params && 'requestId' in params ? this.openRequests.get(String(params.requestId)) : undefined;
    if (method === 'Network.requestWillBeSent') {
      const { url, method: httpMethod, headers, postData, hasPostData } = params.request;
      if (request && params.redirectResponse) this.recordResponse(request, params.redirectResponse, sessionId);
      if (request) this.finishRequest(Object.assign(request, { redirectedTo: url }));
      if (/^(data|chrome-extension):/.test(url)) return;
      const callerPositions =
        params.initiator.stack?.callFrames.map((frame) => `${frame.lineNumber}:${frame.columnNumber}`) ?? [];
      const cause = findRequestCause(params.initiator);
      const signature = [httpMethod, url.replace(/\?.*/, ''), ...callerPositions.slice(0, 8)].join(' ');
      this.startRequest({
        cdpRequestId: params.requestId,
        sessionId,
        type: params.type ?? 'Other',
        method: httpMethod,
        url,
        headers,
        postData,
        hasPostData,
        signature,
        cause,
        isWorkerScript: params.type === 'Script' && !params.loaderId,
      });
    } else if (method === 'Network.webSocketCreated') {
      this.startRequest({
        cdpRequestId: params.requestId,
        sessionId,
        type: 'WebSocket',
        method: 'GET',
        url: params.url,
        headers: {},
        signature: '',
      });
    }
    if (!request) return;
    switch (method) {
      case 'Network.responseReceived':
        return this.recordResponse(request, params.response, sessionId);
      case 'Network.webSocketHandshakeResponseReceived':
        return this.recordResponse(request, { ...params.response, mimeType: '' }, sessionId);
      case 'Network.loadingFinished':
        request.byteCount = params.encodedDataLength;
        return this.finishRequest(request);
      case 'Network.loadingFailed':
        request.error = params.corsErrorStatus
          ? `CORS ${params.corsErrorStatus.corsError}`
          : params.errorText || `blocked (${params.blockedReason})`;
        return this.finishRequest(request);
      case 'Network.webSocketFrameError':
        request.error = params.errorMessage;
        return;
      case 'Network.webSocketClosed':
        return this.finishRequest(request);
      case 'Network.webSocketFrameSent':
      case 'Network.webSocketFrameReceived': {
        const { opcode, payloadData } = params.response;
        const text = opcode === 1 ? payloadData : `(${Buffer.byteLength(payloadData, 'base64')} bytes)`;
        return addMessage(request, method === 'Network.webSocketFrameSent', text);
      }
      case 'Network.eventSourceMessageReceived':
        return addMessage(request, false, params.data);
      default:
    }
  }

  /** Marks the open requests as ended. Chrome does not report their end after a navigation or a debugger detach. */
  abortOpenRequests(exceptRequestId?: string): void {
    for (const request of this.openRequests.values()) {
      if (request.cdpRequestId === exceptRequestId) continue;
      request.endedAt = Date.now();
      if (!request.response) request.error = 'net::ERR_ABORTED';
      this.openRequests.delete(request.cdpRequestId);
    }
  }

  private startRequest(fields: Omit<NetworkLogEntry, 'id' | 'startedAt'>): void {
    const request = { ...fields, id: `r${++this.requestCount}`, startedAt: Date.now() };
    this.openRequests.set(request.cdpRequestId, request);
    const [oldestId] = this.openRequests.keys();
    if (oldestId && this.openRequests.size > maxOpenRequestCount) this.openRequests.delete(oldestId);
    this.add(request);
    this.requestStarted.emit(request);
  }

  private recordResponse(
    request: NetworkLogEntry,
    { status, headers, mimeType, remoteIPAddress }: NonNullable<NetworkLogEntry['response']>,
    sessionId?: string,
  ): void {
    Object.assign(request, {
      response: { status, headers, mimeType, remoteIPAddress },
      respondedAt: Date.now(),
      sessionId,
    });
    if (status >= 400) this.reportFailure(request);
  }

  private finishRequest(request: NetworkLogEntry): void {
    request.endedAt = Date.now();
    this.openRequests.delete(request.cdpRequestId);
    if (hasRequestFailed(request) && (request.response?.status ?? 0) < 400) this.reportFailure(request);
  }

  private reportFailure(request: NetworkLogEntry): void {
    this.restoreError(request);
    this.requestFailed.emit(request);
  }
}

function addMessage(request: NetworkLogEntry, isOutgoing: boolean, text: string): void {
  request.messages ??= [];
  if (request.messages.push({ isOutgoing, text: truncateWithLength(text, maxMessageLength) }) > maxMessageCount)
    request.messages.shift();
}
