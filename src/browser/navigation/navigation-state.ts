import type { CdpEvent } from '../../protocol/messages/companion.ts';
import { NavigationInitiatorTracker } from './navigation-initiator-tracker.ts';

/** A page can request a navigation that never starts, and Chrome emits no event in that case. */
const navigationStartTimeoutMs = 400;

export interface NavigationFailure {
  url: string;
  error: string;
  method?: string;
}

/** Tracks the main frame's URL and the phase of its pending navigation. */
export class NavigationState {
  readonly initiatorTracker = new NavigationInitiatorTracker();
  #mainFrameId = '';
  #url = '';
  #commitCount = 0;
  #documentMethod?: string;
  #httpStatus?: number;
  #failure?: NavigationFailure;
  private phase: 'idle' | 'requested' | 'started' | 'parsing' = 'idle';
  private request?: { id: string; url: string; method: string; hasPosted: boolean; status?: number };
  private timer?: NodeJS.Timeout;

  constructor(private readonly onChange: () => void) {}

  get mainFrameId(): string {
    return this.#mainFrameId;
  }

  get url(): string {
    return this.#url;
  }

  /** The number of documents that the main frame has committed. */
  get commitCount(): number {
    return this.#commitCount;
  }

  /** The HTTP method of the current document's request. Undefined if the debugger did not see that request. */
  get documentMethod(): string | undefined {
    return this.#documentMethod;
  }

  get httpStatus(): number | undefined {
    return this.#httpStatus;
  }

  /** Set if the last navigation failed or committed Chrome's error page. */
  get failure(): NavigationFailure | undefined {
    return this.#failure;
  }

  get isLoading(): boolean {
    return this.phase !== 'idle';
  }

  /** Until the next document commits, Chrome defers all commands that are sent to the page. */
  get isAwaitingCommit(): boolean {
    return this.phase === 'started';
  }

  get isParsing(): boolean {
    return this.phase === 'parsing';
  }

  /** The HTTP method of the pending navigation. `POST` if any request in its redirect chain was a POST. */
  get pendingMethod(): string | undefined {
    return this.request?.hasPosted ? 'POST' : this.request?.method;
  }

  /** Sets a URL that no CDP event reported, such as the one in a tab listing. */
  setUrl(url: string): void {
    this.#url = url;
  }

  /** Keeps an existing `failure`, which came from a CDP event and includes the HTTP method. */
  recordFailure(failure: NavigationFailure): void {
    this.#failure ??= failure;
  }

  clearFailure(): void {
    this.#failure = undefined;
  }

  handleAttach(mainFrameId: string): void {
    this.#mainFrameId = mainFrameId;
  }

  handleDetach(): void {
    this.reset();
    this.#documentMethod = undefined;
  }

  /** Discards the pending navigation, if any. Call it when that navigation will not commit. */
  reset(): void {
    this.initiatorTracker.setLanyardNavigationPending(false);
    this.setPhase('idle');
  }

  /**
   * Enters the `requested` phase for up to `timeoutMs`, for a navigation that is imminent or may have started
   * unobserved.
   */
  expectNavigation(timeoutMs = navigationStartTimeoutMs): void {
    if (this.phase === 'started') return;
    this.setPhase('requested');
    this.timer = setTimeout(() => {
      this.setPhase('idle');
      this.onChange();
    }, timeoutMs).unref();
  }

  handleEvent(event: CdpEvent): void {
    const { method, params, sessionId } = event;
    const frameId = params && 'frameId' in params ? params.frameId : this.#mainFrameId;
    if (frameId !== this.#mainFrameId) return;
    this.initiatorTracker.handleEvent(event);
    switch (method) {
      case 'Page.frameRequestedNavigation':
        if (params.disposition !== 'currentTab') return;
        return this.expectNavigation();
      case 'Page.frameStartedNavigating':
        if (!/samedocument/i.test(params.navigationType)) this.setPhase('started');
        return;
      case 'Network.requestWillBeSent':
        if (params.type !== 'Document') return;
        this.request = {
          id: params.requestId,
          url: params.request.url,
          method: params.request.method,
          hasPosted: params.request.method === 'POST' || (!!params.redirectResponse && !!this.request?.hasPosted),
        };
        this.#failure = undefined;
        return this.setPhase('started');
      case 'Network.responseReceived':
        if (params.requestId === this.request?.id) this.request.status = params.response.status;
        return;
      case 'Network.loadingFailed':
        if (params.requestId !== this.request?.id) return;
        if (this.phase === 'started')
          this.#failure = { url: this.request.url, error: params.errorText, method: this.pendingMethod };
        // Any other failure commits Chrome's error page.
        if (params.errorText === 'net::ERR_ABORTED') this.reset();
        return;
      case 'Page.frameNavigated':
        if (sessionId || params.frame.parentId) return;
        this.#mainFrameId = params.frame.id;
        this.#url = params.frame.unreachableUrl ?? params.frame.url + (params.frame.urlFragment ?? '');
        this.#httpStatus = params.frame.loaderId === this.request?.id ? this.request.status : undefined;
        this.#documentMethod = params.frame.loaderId === this.request?.id ? this.request.method : undefined;
        this.#failure = params.frame.unreachableUrl
          ? (this.#failure ?? { url: this.#url, error: 'it did not load' })
          : undefined;
        this.#commitCount++;
        return this.setPhase(params.type === 'Navigation' ? 'parsing' : 'idle');
      case 'Page.navigatedWithinDocument':
        this.#url = params.url;
        if (this.phase === 'requested') this.setPhase('idle');
        return;
      case 'Page.domContentEventFired':
        if (!sessionId && this.phase === 'parsing') this.setPhase('idle');
        return;
      case 'Page.frameStoppedLoading':
        if (this.phase === 'parsing' || (this.phase === 'started' && !this.request)) this.setPhase('idle');
        return;
      case 'Page.javascriptDialogClosed':
        if (!params.result && this.phase !== 'parsing' && !this.request) this.reset();
        return;
      default:
    }
  }

  private setPhase(phase: NavigationState['phase']): void {
    clearTimeout(this.timer);
    this.phase = phase;
    if (phase === 'idle') this.request = undefined;
  }
}
