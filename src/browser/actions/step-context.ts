import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../async/promises.ts';
import { hasErrorCode } from '../../protocol/rpc/errors.ts';
import type {
  ControlState,
  FocusState,
  InteractionKind,
  InterceptionKind,
  KeyboardInputKind,
} from '../../protocol/messages/page.ts';
import type { FileAccess } from '../../safety/files/file-access.ts';
import { checkActionability, locateActionableTarget, type PreparedTarget } from './checks/actionability.ts';
import {
  assertControlUnchanged,
  type InputIntent,
  isLinkNavigation,
  requireInputConsent,
} from './consent/input-consent.ts';
import { requestLeaveConsent } from './consent/leave-page-consent.ts';
import { InputDispatcher } from './input/input-dispatcher.ts';
import { settleTimeoutMs, type SettleTracker, isUnreadableDocumentError } from './settling/settle-tracker.ts';
import { StepRecorder } from '../recording/step-recorder.ts';
import type { DocumentHandle, ElementHandle } from '../reading/targets/ref-registry.ts';
import type { TabCallContext } from '../tabs/tab-call-context.ts';

/** `retryUntilActionable` makes its last attempt once the page has been inactive for this duration. */
const quietPeriodMs = 100;

export type FocusedElement = FocusState & { doc: DocumentHandle };

/**
 * State shared by the steps of one call. `prepareTarget` runs the checks in `checks/` and `consent/`, and `dispatcher`
 * then sends the input.
 */
export class StepContext {
  /** Lines that the steps add to the result, before the change report. */
  readonly notes: string[] = [];
  /** Whether pointer input targeted a canvas, whose pixel changes the change report cannot detect. */
  hasTargetedCanvas = false;
  /** The intercepted file chooser that the last input opened. */
  fileChooser?: Protocol.Page.FileChooserOpenedEvent;
  readonly dispatcher: InputDispatcher;
  readonly isMac: boolean;
  readonly recorder: StepRecorder;
  private readonly interceptedDocsByFrameId = new Map<string, DocumentHandle>();
  private readonly stopListening: () => void;

  constructor(
    readonly context: TabCallContext,
    readonly settleTracker: SettleTracker,
    readonly files: FileAccess,
  ) {
    this.dispatcher = new InputDispatcher(context, settleTracker.activityTracker);
    this.recorder = new StepRecorder(context);
    this.isMac = context.tab.profile.companionInfo.platform === 'mac';
    this.stopListening = context.tab.events.on(({ method, params }) => {
      if (method === 'Page.fileChooserOpened') this.fileChooser = params;
    });
  }

  /** Disables file chooser interception, because the user may open a file chooser before the next call. */
  dispose(): void {
    this.stopListening();
    const { profile, chromeTabId: tabId } = this.context.tab;
    for (const frameId of this.interceptedDocsByFrameId.keys()) {
      profile.connection?.rpc.notify('sendCdpCommand', {
        tabId,
        frameId,
        method: 'Page.setInterceptFileChooserDialog',
        params: { enabled: false },
      });
    }
  }

  /**
   * Retries `attempt` while the page is active, for up to `settleTimeoutMs`. `attempt` must not throw one of the
   * retried error codes after the page has received its input.
   */
  retryUntilActionable<Value>(attempt: () => Promise<Value>): Promise<Value> {
    const { action } = this.context;
    return action.runWithDeadline('retry until actionable', settleTimeoutMs, async () => {
      for (let isLastAttempt = false; ;) {
        try {
          const value = await attempt();
          await this.dispatcher.stopInterception();
          return value;
        } catch (error) {
          await this.dispatcher.stopInterception().catch(ignoreError);
          if (isLastAttempt || !hasErrorCode(error, 'NOT_FOUND', 'COVERED', 'NOT_ACTIONABLE', 'PAGE_CHANGED'))
            throw error;
          const isUnstable = error.code === 'PAGE_CHANGED' || error.reason === 'unstable';
          const isPageActive = await this.settleTracker.waitForPageActivity(isUnstable ? 20 : quietPeriodMs);
          isLastAttempt = (!isPageActive && !isUnstable) || !action.remainingMs;
        }
      }
    });
  }

  /**
   * Locates `target`, checks its actionability and requires consent for `intent`. Pass `interception` if the input
   * follows immediately, within `retryUntilActionable`.
   */
  async prepareTarget(
    target: string | ElementHandle,
    interaction: InteractionKind,
    intent?: InputIntent,
    interception?: InterceptionKind,
  ): Promise<PreparedTarget> {
    const { context } = this;
    const preparation = { interaction, interception, includesLocator: typeof target === 'string' };
    const preparedTarget = await (typeof target === 'string'
      ? locateActionableTarget(context, target, preparation)
      : checkActionability(context, target, preparation));
    this.dispatcher.trackInterception(preparedTarget.doc, preparedTarget.isIntercepting);
    if (typeof target === 'string') this.recorder.recordPreparedTarget(target, preparedTarget);
    return intent ? this.approveTarget(preparedTarget, interaction, intent) : preparedTarget;
  }

  /** Requires consent for `intent`. After a prompt, checks the element again and throws `STALE_REF` if it changed. */
  async approveTarget(
    preparedTarget: PreparedTarget,
    interaction: InteractionKind,
    intent: InputIntent,
  ): Promise<PreparedTarget> {
    const { context } = this;
    const { id, doc, item, descriptor, label, opensNewTab, point, isPointTarget, isInexactMatch } = preparedTarget;
    const wasPromptedForInput = await requireInputConsent(context, this.dispatcher, intent, descriptor, label);
    const leavesPage = !opensNewTab && isLinkNavigation(intent, descriptor);
    if (leavesPage) await this.dispatcher.stopInterception();
    const wasPromptedToLeave = leavesPage && (await requestLeaveConsent(context));
    if (!wasPromptedForInput && !wasPromptedToLeave) return preparedTarget;

    const { fingerprint } = item;
    const approvedElement = { id, doc, fingerprint, point: isPointTarget ? point : undefined, isInexactMatch };
    const recheckedTarget = await checkActionability(context, approvedElement, { interaction }).catch(ignoreError);
    context.throwIfUnavailable();
    assertControlUnchanged(descriptor, recheckedTarget?.descriptor);
    return recheckedTarget as PreparedTarget;
  }

  /**
   * Returns the element that receives keyboard input, descending from `frame` into focused subframes. Pass `nextInput`
   * if that input follows immediately.
   */
  async getFocusedElement(nextInput?: KeyboardInputKind, frame: Partial<DocumentHandle> = {}): Promise<FocusedElement> {
    const { doc, value } = await this.context.callPageScriptWithDocument(frame, 'getFocusState', { nextInput });
    this.recorder.stepDetails.isSecret ||= !!value.descriptor.secret;
    if (value.frameElementId)
      return this.getFocusedElement(nextInput, await this.context.getContentFrame({ doc, id: value.frameElementId }));
    this.dispatcher.trackInterception(doc, !!nextInput);
    return { ...value, doc };
  }

  takeFileChooser(): Protocol.Page.FileChooserOpenedEvent | undefined {
    const { fileChooser } = this;
    this.fileChooser = undefined;
    return fileChooser;
  }

  /** Prevents Chrome from showing a file chooser that the agent's input opens in `doc`. */
  interceptFileChooser(doc: DocumentHandle): Promise<unknown> {
    let sessionRootDoc = doc;
    while (!sessionRootDoc.isSessionRoot && sessionRootDoc.frameElement)
      sessionRootDoc = sessionRootDoc.frameElement.doc;
    if (this.interceptedDocsByFrameId.get(sessionRootDoc.frameId)?.documentId === sessionRootDoc.documentId)
      return Promise.resolve();
    this.interceptedDocsByFrameId.set(sessionRootDoc.frameId, sessionRootDoc);
    return this.context.sendPageCommand('Page.setInterceptFileChooserDialog', { enabled: true }, sessionRootDoc);
  }

  /** Reads a control's state after input. Sets `isDetached` if its document is unreadable or blocked by a dialog. */
  async readControlState({ doc, id }: ElementHandle): Promise<ControlState> {
    try {
      return await this.context.retryOnPageChange(() => this.context.callPageScript(doc, 'readControlState', { id }));
    } catch (error) {
      if (hasErrorCode(error, 'TIMEOUT') || !(isUnreadableDocumentError(error) || hasErrorCode(error, 'DIALOG_OPEN')))
        throw error;
      return { value: '', surroundingText: '', isDetached: true };
    }
  }
}
