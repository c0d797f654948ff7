import type { CdpEvent } from '../../protocol/messages/companion.ts';

interface StartedNavigation {
  url: string;
  type: string;
  hasReferrer: boolean;
}

/**
 * Counts the navigations of the main frame that neither the page nor Lanyard requested, such as one from the address
 * bar. A request comes from the renderer and a start from the browser, in either order, so they are matched at commit.
 */
export class NavigationInitiatorTracker {
  externalNavigationCount = 0;
  private readonly requestedUrls = new Set<string>();
  private isHistoryMoveRequested = false;
  private isLanyardNavigationPending = false;
  private startedNavigation?: StartedNavigation;

  /** Call with true before Lanyard navigates, and with false if that navigation ends without a commit. */
  setLanyardNavigationPending(isPending: boolean): void {
    this.isLanyardNavigationPending = isPending;
  }

  /** `event` must belong to the main frame or to no frame. */
  handleEvent({ method, params, sessionId }: CdpEvent): void {
    switch (method) {
      case 'Lanyard.pageSignal':
        this.isHistoryMoveRequested ||= params.signal.kind === 'historyRequest';
        return;
      case 'Page.frameRequestedNavigation':
        this.requestedUrls.add(params.url);
        return;
      case 'Page.frameStartedNavigating':
        this.startedNavigation = { url: params.url, type: params.navigationType, hasReferrer: false };
        return;
      case 'Network.requestWillBeSent':
        if (params.type === 'Document' && this.startedNavigation)
          this.startedNavigation.hasReferrer ||= !!params.request.headers.Referer;
        return;
      case 'Page.frameNavigated':
        if (!sessionId && !params.frame.parentId) this.commitNavigation();
        return;
      case 'Page.navigatedWithinDocument':
        if (/samedocument/i.test(this.startedNavigation?.type ?? '')) this.commitNavigation();
        return;
      default:
    }
  }

  private commitNavigation(): void {
    if (this.startedNavigation && !this.isRequested(this.startedNavigation)) this.externalNavigationCount++;
    this.startedNavigation = undefined;
    this.requestedUrls.clear();
    this.isHistoryMoveRequested = this.isLanyardNavigationPending = false;
  }

  private isRequested({ url, type, hasReferrer }: StartedNavigation): boolean {
    if (this.isLanyardNavigationPending || this.requestedUrls.has(url)) return true;
    if (/^(history|restore)/.test(type)) return this.isHistoryMoveRequested;
    // A frame or popup in another process navigates the main frame without a request event.
    return type === 'differentDocument' && hasReferrer;
  }
}
