import { type LanyardError, hasErrorCode, toLanyardError } from '../../../protocol/rpc/errors.ts';
import type { ObservedInput } from '../../../protocol/messages/page.ts';
import type { DocumentHandle } from '../../reading/targets/ref-registry.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import type { PendingActivityTracker } from '../settling/pending-activity-tracker.ts';

/** Dispatches the input of one call's steps, and records in `ActionContext` whether the page received it. */
export class InputDispatcher {
  /** The document that has started an input interception for the next `dispatchInput` call. */
  private interceptingDoc?: DocumentHandle;

  constructor(
    private readonly context: TabCallContext,
    private readonly activityTracker: PendingActivityTracker,
  ) {}

  get isIntercepting(): boolean {
    return !!this.interceptingDoc;
  }

  /** Records the `isIntercepting` result of a page call that can start an interception, which saves a round trip. */
  trackInterception(doc: DocumentHandle, isIntercepting: boolean | undefined): void {
    this.interceptingDoc = isIntercepting ? doc : undefined;
  }

  async ensureInterception(doc: DocumentHandle, hasPointerTarget: boolean): Promise<void> {
    if (!this.interceptingDoc) await this.context.callPageScript(doc, 'startInputInterception', { hasPointerTarget });
  }

  /** Call it before a prompt or a wait, during which an interception would block the user's input. */
  async stopInterception(): Promise<void> {
    const doc = this.interceptingDoc;
    this.interceptingDoc = undefined;
    if (doc) await this.context.callPageScript(doc, 'stopInputInterception', null);
  }

  /**
   * Runs `sendInput` exactly once, and returns the events that `doc` observed. Returns undefined if they cannot be read
   * because the input caused a navigation, closed the tab or opened a dialog.
   */
  async dispatchInput(doc: DocumentHandle, sendInput: () => Promise<unknown>): Promise<ObservedInput | undefined> {
    const { context, activityTracker } = this;
    const { commitCount } = context.tab.navigation;
    this.interceptingDoc = undefined;
    context.throwIfUnavailable();
    activityTracker.resetRepeatCounts();
    activityTracker.isDispatchingInput = true;
    const input = context.action.beginInput();
    let isInputRefused = false;
    let detachError: LanyardError | undefined;
    let observedInput: ObservedInput | undefined;
    try {
      // The page script survives a forced detach, so the observed events can still be read.
      await sendInput().catch((error: unknown) => {
        isInputRefused = hasErrorCode(error, 'NOT_ALLOWED', 'BLOCKED_URL');
        if (!hasErrorCode(error, 'PAGE_CHANGED')) throw error;
        detachError = error;
      });
      observedInput = await this.takeObservedInput(doc);
      if (!observedInput) return undefined;
    } catch (error) {
      const mayHaveReplacedFrame = !!doc.frameElement && !isInputRefused;
      if (this.isEffectOfInput(error, mayHaveReplacedFrame, commitCount)) return undefined;
      throw createUnconfirmedError(error);
    } finally {
      activityTracker.isDispatchingInput = false;
      // The document survives a dialog, a download or an HTTP 204 response.
      if (!observedInput) context.notifyPageScript(doc, 'stopInputInterception', null);
    }
    const observedEventTypes = Object.keys(observedInput.eventCounts);
    // If the page observed at most pointer moves before the detach, the step can safely be retried.
    if (detachError && observedEventTypes.every((type) => type === 'pointermove')) {
      input.retract();
      throw detachError;
    }
    if (observedInput.interceptedBy) input.retract();
    else if (observedEventTypes.length) input.confirm();
    return observedInput;
  }

  /**
   * Runs `applyChange`, a page script call that modifies a control which CDP input cannot operate. Returns undefined
   * if the change opened a dialog or caused a navigation.
   */
  async dispatchScriptedInput<Value>(applyChange: () => Promise<Value>): Promise<Value | undefined> {
    const { context, activityTracker } = this;
    activityTracker.isDispatchingInput = true;
    const input = context.action.beginInput();
    try {
      const value = await applyChange();
      input.confirm();
      return value;
    } catch (error) {
      if (hasErrorCode(error, 'DIALOG_OPEN', 'PAGE_CHANGED')) return undefined;
      // The page script throws these before it changes the control.
      if (hasErrorCode(error, 'INVALID_INPUT', 'STALE_REF', 'NOT_ACTIONABLE')) input.retract();
      throw error;
    } finally {
      activityTracker.isDispatchingInput = false;
    }
  }

  /** Returns undefined once a navigation starts, because Chrome defers the page call until the next document commits. */
  private async takeObservedInput(doc: DocumentHandle): Promise<ObservedInput | undefined> {
    const { context } = this;
    const { navigation, changes } = context.tab;
    if (navigation.isAwaitingCommit) return undefined;
    let unsubscribe = (): void => {};
    const navigationStart = new Promise<undefined>((resolve) => {
      unsubscribe = changes.on(() => navigation.isAwaitingCommit && resolve(undefined));
    });
    const pendingRead = context.retryOnPageChange(() => context.callPageScript(doc, 'takeObservedInput', null));
    return Promise.race([pendingRead, navigationStart]).finally(unsubscribe);
  }

  /** Whether `error` results from a navigation, a dialog or the closing of a popup since `initialCommitCount`. */
  private isEffectOfInput(error: unknown, mayHaveReplacedFrame: boolean, initialCommitCount: number): boolean {
    const { navigation, opener } = this.context.tab;
    if (hasErrorCode(error, 'STALE_REF', 'PAGE_CHANGED', 'NOT_ALLOWED', 'BLOCKED_URL', 'NAVIGATION_FAILED'))
      return mayHaveReplacedFrame || navigation.isLoading || navigation.commitCount !== initialCommitCount;
    return hasErrorCode(error, 'DIALOG_OPEN') || (hasErrorCode(error, 'TAB_GONE') && !!opener);
  }
}

function createUnconfirmedError(error: unknown): LanyardError {
  const cause = toLanyardError(error);
  const keepsCode = hasErrorCode(error, 'LOCKED', 'CANCELLED', 'NOT_CONNECTED', 'TIMEOUT', 'TAB_GONE');
  const message = `${cause.message} The input was sent, and may have taken effect.`;
  return cause.wrap(message, keepsCode ? cause.code : 'UNCONFIRMED');
}
