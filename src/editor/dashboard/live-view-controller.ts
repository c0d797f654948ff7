import { LiveView } from '../../browser/cdp/live-view.ts';
import type { Lanyard } from '../../lanyard.ts';
import { truncateText } from '../../text/truncate.ts';
import type { LiveViewFrame, DashboardPageState, LiveViewViewport } from '../../protocol/messages/dashboard.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { getLeaseViolation, isOperationAllowed } from '../../protocol/rules/lease.ts';
import { parseUrl } from '../../protocol/rules/urls.ts';
import type { TabAssignment } from './tab-assignment.ts';
import { formatErrorForUser } from '../../protocol/rpc/errors.ts';

/** Runs a `LiveView` only while a lease is active and the visible webview watches an assigned tab. */
export class LiveViewController {
  readonly changes = new TypedEmitter();
  watchRequest: { tabId: string; viewport: LiveViewViewport } | null = null;
  private liveView?: LiveView;

  constructor(
    private readonly lanyard: Lanyard,
    private readonly tabAssignment: TabAssignment,
    private readonly sendFrame: (frame: LiveViewFrame) => Promise<void>,
  ) {}

  syncLiveView(isVisible: boolean): void {
    const { watchRequest, lanyard, tabAssignment } = this;
    const requestedTab =
      watchRequest && isVisible && lanyard.lease.grant ? lanyard.browser.tabs.findById(watchRequest.tabId) : undefined;
    const tab = requestedTab?.agent && requestedTab;
    if (this.liveView?.tab !== tab) {
      this.liveView?.close();
      this.liveView =
        tab && watchRequest
          ? new LiveView(
              tab,
              watchRequest.viewport,
              tab === tabAssignment.embeddedTab,
              tabAssignment.runOutsideQueue,
              this.sendFrame,
            )
          : undefined;
      this.liveView?.changes.on(() => this.changes.emit());
    } else if (watchRequest) this.liveView?.setViewerSize(watchRequest.viewport);
    this.changes.emit();
  }

  getPageState(): DashboardPageState | null {
    const { lease, redactor } = this.lanyard;
    const { grant } = lease;
    if (!this.liveView || !grant) return null;
    const { tab, history, failure } = this.liveView;
    const { dialog, navigation } = tab;
    const leaseViolation = getLeaseViolation(tab.url, grant);
    const captureError = tab.isCrashed ? 'The page has crashed. Reload it.' : !dialog && failure;
    const pageError = leaseViolation ?? captureError;
    return {
      ...history,
      tabId: tab.id,
      url: leaseViolation ? (parseUrl(tab.url)?.origin ?? '') : redactor.redact(truncateText(tab.url, 4000)),
      isLoading: navigation.isLoading,
      isInteractive: tab.profile.isIsolated && isOperationAllowed(grant, 'act'),
      dialog: dialog && {
        type: dialog.type,
        message: redactor.redact(truncateText(dialog.message, 1000)),
        defaultText: dialog.defaultPrompt ?? '',
      },
      errorMessage: pageError ? formatErrorForUser(pageError) : undefined,
    };
  }
}
