import type { CdpEvent } from '../../../protocol/messages/companion.ts';
import type { NetworkLogEntry } from '../../logs/network-log.ts';
import { formatRelativeUrl } from '../report/format-events.ts';
import type { Tab } from '../../tabs/tab.ts';

const awaitedResourceTypes = new Set(['Fetch', 'XHR', 'Document', 'Script', 'Stylesheet']);
/** A response body that is incomplete after this timeout is a stream, or is not read by the page. */
const responseBodyTimeoutMs = 1000;
/** Chrome reports neither the response nor the end of a shared worker's script. */
const workerScriptTimeoutMs = 500;
const socketReplyTimeoutMs = 500;
const popupTimeoutMs = 1000;
const inputGracePeriodMs = 200;
/** A download briefly has no file name even if Chrome shows no prompt. */
const downloadPromptDelayMs = 1000;

function formatEndpointKey({ method, url }: NetworkLogEntry): string {
  return `${method} ${url.replace(/\?.*/, '')}`;
}

/**
 * Tracks the activity that an action causes outside the page's script: requests, frame loads, WebSocket replies, popups
 * and downloads.
 */
export class PendingActivityTracker {
  /** The number of finished activities. Each one can trigger further work in the page. */
  finishedCount = 0;
  /** Whether the action caused at least one request. */
  hasCausedRequest = false;
  /** Whether a request that resembles polling started during input, which may have caused it. */
  hasPossiblyCausedRequest = false;
  private isInputInFlight = false;
  private inputEndedAt = 0;
  private pendingRequests: NetworkLogEntry[] = [];
  private readonly repeatCounts = new Map<string, number>();
  /** The wait deadline, by frame id, of each subframe whose document response has started. */
  private readonly frameLoadDeadlines = new Map<string, number>();
  private socketReplyDeadline = 0;
  private expectedPopupCount: number;
  private popupDeadline = 0;
  private readonly downloadUrls = new Set<string>();
  private readonly initialDownloadCount: number;
  private downloadStartedAt = 0;
  private readonly unsubscribers: (() => void)[];

  constructor(private readonly tab: Tab) {
    this.expectedPopupCount = tab.popupCount;
    this.initialDownloadCount = tab.agent?.downloads.length ?? 0;
    this.unsubscribers = [
      tab.networkLog.requestStarted.on((request) => this.handleRequest(request)),
      tab.events.on((event) => this.handleEvent(event)),
    ];
  }

  /** While true, all activity that starts is attributed to the input. */
  get isDispatchingInput(): boolean {
    return this.isInputInFlight;
  }

  set isDispatchingInput(isDispatching: boolean) {
    this.isInputInFlight = isDispatching;
    this.inputEndedAt = Date.now();
  }

  dispose(): void {
    for (const unsubscribe of this.unsubscribers) unsubscribe();
  }

  /** Removes finished requests, and describes the first pending activity. Returns undefined if there is none. */
  describePendingActivity(): string | undefined {
    const now = Date.now();
    const previousRequestCount = this.pendingRequests.length;
    this.pendingRequests = this.pendingRequests.filter((request) => isRequestPending(request, now));
    this.finishedCount += previousRequestCount - this.pendingRequests.length;
    const [request] = this.pendingRequests;
    if (request) return `${request.id} ${request.method} ${formatRelativeUrl(request.url, this.tab.url)}`;
    if ([...this.frameLoadDeadlines.values()].some((deadline) => now < deadline)) return 'a frame to load';
    if (now < this.socketReplyDeadline) return 'a WebSocket reply';
    if (this.tab.popupCount < this.expectedPopupCount && now < this.popupDeadline) return 'a new tab';
    if (this.tab.downloadRequests.isPending) return 'a download';
    const downloads = this.tab.agent?.downloads ?? [];
    const isRecentDownload = now - this.downloadStartedAt < downloadPromptDelayMs;
    const hasRunningDownload = downloads
      .slice(this.initialDownloadCount)
      .some(({ state }) => state === 'running' || (state === 'asking' && isRecentDownload));
    const isDownloadExpected =
      isRecentDownload && downloads.length < this.initialDownloadCount + this.downloadUrls.size;
    return hasRunningDownload || isDownloadExpected ? 'a download' : undefined;
  }

  /** True during input and for `inputGracePeriodMs` after it, because a form submits in a task after the click. */
  get isAfterInput(): boolean {
    return this.isDispatchingInput || Date.now() - this.inputEndedAt < inputGracePeriodMs;
  }

  /** Whether Chrome is prompting the user about a download that this action started. */
  get hasDownloadPrompt(): boolean {
    return !!this.tab.agent?.downloads.slice(this.initialDownloadCount).some(({ state }) => state === 'asking');
  }

  /** Whether a request that an action caused within `maxAgeMs`, possibly in an earlier call, is still pending. */
  hasRecentPendingRequest(maxAgeMs: number): boolean {
    const now = Date.now();
    return this.tab.networkLog.entries.some(
      (request) => request.cause === 'act' && now - request.startedAt < maxAgeMs && isRequestPending(request, now),
    );
  }

  /** Clears `pendingRequests` after a settle timeout, so that later steps do not wait for the same requests. */
  clearPendingRequests(): void {
    this.pendingRequests = [];
  }

  resetRepeatCounts(): void {
    this.repeatCounts.clear();
  }

  private handleRequest(request: NetworkLogEntry): void {
    // Chrome reports no end for some `blob:` requests, such as a shared worker's script.
    if (!awaitedResourceTypes.has(request.type) || request.url.startsWith('blob:')) return;
    const isPolling = !request.cause && this.isPollingRequest(request);
    request.cause ??= isPolling && !this.isDispatchingInput ? 'page' : 'act';
    if (request.cause === 'page') return;
    this.pendingRequests.push(request);
    if (isPolling) this.hasPossiblyCausedRequest = true;
    else this.hasCausedRequest = true;
  }

  private isPollingRequest(request: NetworkLogEntry): boolean {
    if (request.type !== 'Fetch' && request.type !== 'XHR') return false;
    const key = `${request.signature} ${request.url.replace(/\d{10,}/g, '')} ${request.postData}`;
    this.repeatCounts.set(key, (this.repeatCounts.get(key) ?? 0) + 1);
    const earlierRequests = this.tab.networkLog.entries.filter(
      (other) => other !== request && formatEndpointKey(other) === formatEndpointKey(request),
    );
    const previousRequest = earlierRequests.at(-1);
    const backgroundRequests = earlierRequests.filter(
      ({ cause, signature, postData }) =>
        cause !== 'act' && signature === request.signature && postData === request.postData,
    );
    const isLongPoll =
      previousRequest?.endedAt &&
      previousRequest.endedAt - previousRequest.startedAt > responseBodyTimeoutMs &&
      request.startedAt - previousRequest.endedAt < 50 &&
      !this.pendingRequests.includes(previousRequest);
    return (
      (this.repeatCounts.get(key) ?? 0) > 2 ||
      backgroundRequests.length >= 2 ||
      (!!isLongPoll && previousRequest.url === request.url)
    );
  }

  private handleEvent({ method, params }: CdpEvent): void {
    const now = Date.now();
    const isSubframeResponse =
      method === 'Network.responseReceived' &&
      params.type === 'Document' &&
      params.frameId !== this.tab.navigation.mainFrameId;
    if (
      isSubframeResponse &&
      params.frameId &&
      this.pendingRequests.some(({ cdpRequestId }) => cdpRequestId === params.requestId)
    )
      this.frameLoadDeadlines.set(params.frameId, now + responseBodyTimeoutMs);
    if (method === 'Page.frameStoppedLoading' && this.frameLoadDeadlines.delete(params.frameId)) this.finishedCount++;
    if (method === 'Network.webSocketFrameSent' && this.isDispatchingInput)
      this.socketReplyDeadline = now + socketReplyTimeoutMs;
    if (method === 'Network.webSocketFrameReceived' && now < this.socketReplyDeadline) {
      this.socketReplyDeadline = 0;
      this.finishedCount++;
    }
    const opensPopup =
      method === 'Page.windowOpen' ||
      (method === 'Page.frameRequestedNavigation' && params.disposition.startsWith('new'));
    if (opensPopup && !this.tab.profile.isIsolated && now > this.popupDeadline - popupTimeoutMs + 20) {
      this.expectedPopupCount = this.tab.popupCount + 1;
      this.popupDeadline = now + popupTimeoutMs;
    }
    // A document request that is aborted after a 200 response has become a download. Chrome reports the download later.
    const abortedRequest =
      method === 'Network.loadingFailed' && params.type === 'Document'
        ? this.tab.networkLog.entries.findLast(({ cdpRequestId }) => cdpRequestId === params.requestId)
        : undefined;
    const url =
      method === 'Page.downloadWillBegin' ? params.url : abortedRequest?.response?.status === 200 && abortedRequest.url;
    if (url && !this.tab.profile.isIsolated) {
      this.downloadUrls.add(url);
      this.downloadStartedAt = now;
    }
  }
}

function isRequestPending(request: NetworkLogEntry, now: number): boolean {
  const { startedAt, endedAt, respondedAt, response, isWorkerScript } = request;
  if (isWorkerScript && now - startedAt > workerScriptTimeoutMs) return false;
  if (endedAt || response?.mimeType === 'text/event-stream') return false;
  return !respondedAt || now - respondedAt < responseBodyTimeoutMs;
}
