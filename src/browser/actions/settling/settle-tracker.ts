import { ignoreError } from '../../../async/promises.ts';
import { LanyardError, hasErrorCode } from '../../../protocol/rpc/errors.ts';
import type { PageChanges } from '../../../protocol/messages/outline.ts';
import type { WithFrameIds } from '../../../protocol/messages/page.ts';
import type { DocumentHandle } from '../../reading/targets/ref-registry.ts';
import { formatPostWarning } from '../consent/resubmission-consent.ts';
import { PendingActivityTracker } from './pending-activity-tracker.ts';
import {
  flattenFrameResults,
  type FrameResultTree,
  pageTimeoutMs,
  type TabCallContext,
} from '../../tabs/tab-call-context.ts';

export const settleTimeoutMs = 5000;
/** Shorter than `settleTimeoutMs`, because all activity of a new page, including advertisements, counts as caused. */
const postLoadSettleTimeoutMs = 2000;
const parsingTimeoutMs = 10_000;

/** Whether `error` means that a document is gone or inaccessible, as opposed to a failure of the call itself. */
export function isUnreadableDocumentError(error: unknown): boolean {
  return hasErrorCode(
    error,
    'PAGE_CHANGED',
    'STALE_REF',
    'NOT_ALLOWED',
    'BLOCKED_URL',
    'NAVIGATION_FAILED',
    'HAND_OFF',
    'TIMEOUT',
  );
}

/** Tracks the work that a call's input or navigation causes, and waits for that work only. */
export class SettleTracker {
  readonly activityTracker: PendingActivityTracker;
  /** The documents under observation. The main document is first. */
  observedDocs: DocumentHandle[] = [];
  /** The main frame's `commitCount` at the start of the call. */
  initialCommitCount: number;
  /** Describes the work that was still pending when `waitForSettle` returned. */
  pendingWorkDescription?: string;
  private settledCommitCount: number;
  /** The id under which `observedDocs` observe. After a dialog, it is that of the action that the dialog interrupted. */
  private actionId: string;
  private readonly finishedDocumentIds = new Set<string>();

  constructor(private readonly context: TabCallContext) {
    this.actionId = context.action.id;
    this.activityTracker = new PendingActivityTracker(context.tab);
    this.initialCommitCount = this.settledCommitCount = context.tab.navigation.commitCount;
  }

  get hasNavigated(): boolean {
    return this.context.tab.navigation.commitCount !== this.initialCommitCount;
  }

  /** Records the state of each visible document as the baseline for the change report. */
  async beginAction(): Promise<void> {
    const { context } = this;
    const interruptedObservation = context.tab.takeInterruptedObservation();
    if (context.tab.dialog) return void Object.assign(this, interruptedObservation);
    try {
      this.observedDocs = flattenFrameResults(
        await context.retryOnPageChange(() =>
          context.callPageScriptInVisibleFrames('beginAction', { actionId: this.actionId }),
        ),
      ).map(({ doc }) => doc);
      this.initialCommitCount = this.settledCommitCount = context.tab.navigation.commitCount;
    } catch (error) {
      if (hasErrorCode(error, 'TIMEOUT') || !isUnreadableDocumentError(error)) throw error;
    }
  }

  /** Ends the action in each visible document, and returns the changes since `beginAction`. */
  async finishAction(): Promise<FrameResultTree<PageChanges & WithFrameIds>> {
    const { context } = this;
    // The page script and its recorded changes survive a forced debugger detach.
    const tree = await context.retryOnPageChange(() => context.callPageScriptInVisibleFrames('finishAction', null));
    for (const { doc } of flattenFrameResults(tree)) this.finishedDocumentIds.add(doc.documentId);
    return tree;
  }

  /** Cancels the action in the documents that have not finished it, which would attribute the user's input to it. */
  dispose(): void {
    this.activityTracker.dispose();
    const { tab } = this.context;
    const { actionId, observedDocs, initialCommitCount } = this;
    if (tab.dialog) return tab.saveInterruptedObservation({ actionId, observedDocs, initialCommitCount });
    for (const doc of observedDocs)
      if (!this.finishedDocumentIds.has(doc.documentId))
        this.context.notifyPageScript(doc, 'cancelAction', { actionId });
  }

  waitForSettle(): Promise<void> {
    return this.context.action.runWithDeadline('settle', pageTimeoutMs, () => this.pollUntilSettled());
  }

  private async pollUntilSettled(): Promise<void> {
    const { context, activityTracker } = this;
    const { action } = context;
    const { navigation, chromeDialogs } = context.tab;
    for (let deadline = Date.now() + settleTimeoutMs; ;) {
      if (navigation.isLoading && !(await this.waitForLoad())) return;
      // A request that waits for HTTP authentication stays pending until the user responds.
      if (chromeDialogs.modalDialog) return void (this.pendingWorkDescription = undefined);
      if (this.settledCommitCount !== navigation.commitCount)
        deadline = Date.now() + Math.min(action.remainingMs, postLoadSettleTimeoutMs);
      this.settledCommitCount = navigation.commitCount;
      activityTracker.describePendingActivity();
      const { finishedCount } = activityTracker;
      const pendingPageWork = await this.waitForPageWork(Math.max(0, deadline - Date.now()));
      if ((navigation.isLoading || this.settledCommitCount !== navigation.commitCount) && action.remainingMs > 0)
        continue;
      const pendingActivity = activityTracker.describePendingActivity();
      this.pendingWorkDescription = pendingActivity ?? pendingPageWork;
      if (Date.now() >= deadline) return activityTracker.clearPendingRequests();
      if (!pendingActivity && finishedCount === activityTracker.finishedCount) return;
      // Polls, because some pending activities expire by timeout and emit no event.
      while (
        activityTracker.describePendingActivity() &&
        !navigation.isLoading &&
        !chromeDialogs.modalDialog &&
        Date.now() < deadline
      )
        await context.waitUntil(() => !activityTracker.describePendingActivity() || navigation.isLoading, 50);
    }
  }

  /** Waits up to `quietPeriodMs` for a DOM mutation. Returns whether the page was busy or has mutated. */
  async waitForPageActivity(quietPeriodMs: number): Promise<boolean> {
    const { context, activityTracker } = this;
    const wasBusy =
      context.tab.navigation.isLoading ||
      !!activityTracker.describePendingActivity() ||
      activityTracker.hasRecentPendingRequest(settleTimeoutMs) ||
      !!(await this.waitForPageWork(0));
    if (context.tab.navigation.isAwaitingCommit)
      return context.waitUntil(() => !context.tab.navigation.isAwaitingCommit, settleTimeoutMs);
    const hasMutated = await context
      .callPageScript({}, 'waitForMutation', { timeoutMs: wasBusy ? 30 : quietPeriodMs })
      .catch((error: unknown) => {
        if (!isUnreadableDocumentError(error)) throw error;
        return context.waitUntil(() => context.tab.navigation.isLoading, quietPeriodMs);
      });
    return wasBusy || hasMutated;
  }

  /** Returns false if the document is still being parsed after `parsingTimeoutMs` or at the action's deadline. */
  private async waitForLoad(): Promise<boolean> {
    const { context } = this;
    const { navigation } = context.tab;
    await context.waitUntil(() => !navigation.isLoading || navigation.isParsing, context.action.remainingMs);
    if (navigation.isAwaitingCommit) {
      const postWarning = formatPostWarning(navigation.pendingMethod);
      await context.sendBrowserCommand('Page.stopLoading').catch(ignoreError);
      throw new LanyardError(
        'TIMEOUT',
        `The server did not respond within ${pageTimeoutMs / 1000} s, and the navigation was stopped.${postWarning}`,
      );
    }
    const isParsedOrBlocked = (): boolean => !navigation.isParsing || !!context.tab.chromeDialogs.modalDialog;
    if (await context.waitUntil(isParsedOrBlocked, Math.min(parsingTimeoutMs, context.action.remainingMs)))
      return !navigation.isLoading || navigation.isParsing || this.waitForLoad();
    this.pendingWorkDescription = 'the document to load';
    return false;
  }

  private async waitForPageWork(timeoutMs: number): Promise<string | undefined> {
    const { context } = this;
    const docs = this.hasNavigated || !this.observedDocs.length ? [{}] : this.observedDocs;
    const settleDocument = (doc: Partial<DocumentHandle>): Promise<string | null> =>
      context
        .callPageScript(
          doc,
          'waitForSettle',
          { includeDeferredWork: true, timeoutMs },
          timeoutMs + (doc.frameElement ? 1000 : settleTimeoutMs),
        )
        .catch((error: unknown) => {
          if (!isUnreadableDocumentError(error)) throw error;
          return hasErrorCode(error, 'TIMEOUT') && !doc.frameElement ? 'its script' : null;
        });
    return (await Promise.all(docs.map(settleDocument))).find(Boolean) ?? undefined;
  }
}
