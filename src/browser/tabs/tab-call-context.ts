import type { CdpMethod, CdpParams, CdpReply, CompanionApi } from '../../protocol/messages/companion.ts';
import { busyPageRemedy, LanyardError, hasErrorCode, deserializeError } from '../../protocol/rpc/errors.ts';
import type { LeaseGrant } from '../../protocol/rules/lease.ts';
import type { PageApi, WithFrameIds } from '../../protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../protocol/rpc/rpc-connection.ts';
import type { ConsentPolicy } from '../../safety/consent/consent-policy.ts';
import type { RiskAssessment } from '../../safety/risk/risk-assessment.ts';
import { formatChromeDialog, formatUserTask } from '../dialogs/chrome-dialog-text.ts';
import type { ChromeDialog } from '../dialogs/chrome-dialog-tracker.ts';
import type { RecordingStore } from '../recording/recording-store.ts';
import type { DocumentHandle, ElementHandle } from '../reading/targets/ref-registry.ts';
import type { SourceResolver } from '../logs/sources/source-resolver.ts';
import type { Tab } from './tab.ts';
import type { ActionContext } from '../actions/action-context.ts';

export const pageTimeoutMs = 30_000;
/** Shorter than `pageTimeoutMs`, so that an unresponsive frame does not delay the result for the rest of the page. */
const frameTimeoutMs = 2000;

export interface DocumentResult<Value> {
  doc: DocumentHandle;
  value: Value;
}

/** A document's result, and the results of its visible frames by element id. An unreadable frame maps to its error. */
export interface FrameResultTree<Value> extends DocumentResult<Value> {
  frames: Map<number, FrameResultTree<Value> | LanyardError>;
}

export function flattenFrameResults<Value>(tree: FrameResultTree<Value>): FrameResultTree<Value>[] {
  return [
    tree,
    ...[...tree.frames.values()].flatMap((frame) => (frame instanceof LanyardError ? [] : flattenFrameResults(frame))),
  ];
}

type MultiFramePageMethod = {
  [Method in keyof PageApi]: RpcReply<PageApi[Method]> extends WithFrameIds ? Method : never;
}[keyof PageApi];
type FrameReference = Partial<DocumentHandle>;
type FrameParamsGetter<Method extends keyof PageApi> = (
  parentResult: RpcReply<PageApi[Method]>,
  frameElementId: number,
) => RpcParams<PageApi[Method]>;

function createDialogOpenError(tab: Tab): LanyardError {
  return new LanyardError('DIALOG_OPEN', `The page is blocked by its ${tab.dialog?.type} dialog.`, {
    remedy: 'Answer it with a dialog step.',
  });
}

/**
 * One tool call's access to one tab. Its requests are aborted when the call ends, a dialog opens, or the tab closes or
 * crashes.
 */
export class TabCallContext {
  /** `user` if the dashboard runs this call on behalf of the tab's agent. */
  initiator: 'agent' | 'user' = 'agent';
  /** If this callback returns an error, every request and wait of the call throws it. */
  getInterruption?: () => LanyardError | undefined;
  private printDialogError?: LanyardError;

  constructor(
    readonly tab: Tab,
    readonly action: ActionContext,
    private readonly consentPolicy: ConsentPolicy,
    readonly grant: LeaseGrant,
    readonly sourceResolver: SourceResolver,
    readonly recordings: RecordingStore,
  ) {}

  get signal(): AbortSignal {
    return this.action.signal;
  }

  /** Calls a companion `method` that requires a responsive page. Aborts if the tab becomes unavailable. */
  async callCompanion<Method extends keyof CompanionApi>(
    method: Method,
    params: RpcParams<CompanionApi[Method]>,
    timeoutMs = pageTimeoutMs,
  ): Promise<RpcReply<CompanionApi[Method]>> {
    const { tab } = this;
    if (!tab.isAttached) await tab.ensureAttached(this.signal);
    this.throwIfUnavailable();
    const startedAt = Date.now();
    const abortController = new AbortController();
    const abortIfBlocked = (): void => {
      const blockingError = this.getBlockingError();
      if (blockingError) abortController.abort(blockingError);
    };
    const unsubscribe = tab.changes.on(abortIfBlocked);
    this.signal.addEventListener('abort', abortIfBlocked);
    try {
      // For a CDP command or a page call, the inner method identifies the phase.
      const phaseName = (params as { method?: string } | null)?.method ?? method;
      const options = { timeoutMs, signal: abortController.signal };
      return await this.action.runPhase(phaseName, () => tab.profile.call(method, params, options));
    } catch (error) {
      const hasTimedOut = hasErrorCode(error, 'TIMEOUT') && Date.now() - startedAt >= timeoutMs - 1;
      throw hasTimedOut ? new LanyardError('TIMEOUT', error.message, { remedy: busyPageRemedy, cause: error }) : error;
    } finally {
      unsubscribe();
      this.signal.removeEventListener('abort', abortIfBlocked);
    }
  }

  sendPageCommand<Method extends CdpMethod>(
    method: Method,
    params?: CdpParams<Method>,
    frame?: FrameReference & { sessionId?: string },
    timeoutMs?: number,
  ): Promise<CdpReply<Method>> {
    const address = { tabId: this.tab.chromeTabId, frameId: frame?.frameId, sessionId: frame?.sessionId };
    return this.callCompanion('sendCdpCommand', { ...address, method, params }, timeoutMs) as Promise<CdpReply<Method>>;
  }

  /** Sends a CDP command that the browser process handles, which also works while the page is blocked or crashed. */
  async sendBrowserCommand<Method extends CdpMethod>(
    method: Method,
    params?: CdpParams<Method>,
    timeoutMs = pageTimeoutMs,
  ): Promise<CdpReply<Method>> {
    const { tab, signal, action } = this;
    const command = { tabId: tab.chromeTabId, method, params };
    const reply = await action.runPhase(method, () =>
      tab.profile.call('sendCdpCommand', command, { signal, timeoutMs }),
    );
    return reply as CdpReply<Method>;
  }

  /** Calls `method` in the page script of `frame`. `{}` refers to the main frame's current document. */
  async callPageScriptWithDocument<Method extends keyof PageApi>(
    frame: FrameReference,
    method: Method,
    params: RpcParams<PageApi[Method]>,
    timeoutMs?: number,
  ): Promise<DocumentResult<RpcReply<PageApi[Method]>>> {
    const request = {
      tabId: this.tab.chromeTabId,
      frameId: frame.frameId,
      documentId: frame.documentId,
      method,
      params,
    };
    const { frameId, documentId, isSessionRoot, value, error } = await this.callCompanion(
      'callPageScript',
      request,
      timeoutMs,
    );
    if (error) throw deserializeError(error);
    return {
      doc: { frameId, documentId, isSessionRoot, frameElement: frame.frameElement },
      value: value as RpcReply<PageApi[Method]>,
    };
  }

  async callPageScript<Method extends keyof PageApi>(
    frame: FrameReference,
    method: Method,
    params: RpcParams<PageApi[Method]>,
    timeoutMs?: number,
  ): Promise<RpcReply<PageApi[Method]>> {
    return (await this.callPageScriptWithDocument(frame, method, params, timeoutMs)).value;
  }

  /** Calls a cleanup `method` without awaiting it. Unlike a request, it is also sent after the action was aborted. */
  notifyPageScript<Method extends keyof PageApi>(
    { frameId, documentId }: DocumentHandle,
    method: Method,
    params: RpcParams<PageApi[Method]>,
  ): void {
    const { profile, chromeTabId: tabId, isAttached } = this.tab;
    if (isAttached) profile.connection?.rpc.notify('callPageScript', { tabId, frameId, documentId, method, params });
  }

  /** Returns the frame that `frameElement` embeds. */
  async getContentFrame(frameElement: ElementHandle): Promise<FrameReference> {
    const { frameId } = await this.callCompanion(
      'resolveCdpNode',
      { tabId: this.tab.chromeTabId, frameId: frameElement.doc.frameId, id: frameElement.id },
      frameTimeoutMs,
    );
    if (!frameId) throw new LanyardError('NOT_FOUND', 'The frame is empty.');
    return { frameId, frameElement };
  }

  /**
   * Calls `method` in `frame`, then concurrently in its visible descendant frames. `getFrameParams` returns the
   * parameters for a child frame.
   */
  async callPageScriptInVisibleFrames<Method extends MultiFramePageMethod>(
    method: Method,
    params: RpcParams<PageApi[Method]>,
    frame: FrameReference = {},
    getFrameParams?: FrameParamsGetter<Method>,
  ): Promise<FrameResultTree<RpcReply<PageApi[Method]>>> {
    const parentResult = await this.callPageScriptWithDocument(
      frame,
      method,
      params,
      frame.frameElement && !frame.documentId ? frameTimeoutMs : undefined,
    );
    return this.callPageScriptInChildFrames(parentResult, method, params, getFrameParams);
  }

  /** Completes the result tree of a document that has already returned its own result of `method`. */
  async callPageScriptInChildFrames<Method extends MultiFramePageMethod>(
    { doc, value }: DocumentResult<RpcReply<PageApi[Method]>>,
    method: Method,
    params: RpcParams<PageApi[Method]>,
    getFrameParams: FrameParamsGetter<Method> = () => params,
  ): Promise<FrameResultTree<RpcReply<PageApi[Method]>>> {
    const frames = await Promise.all(
      (value as WithFrameIds).frames.map(async (id) => {
        const callChildFrame = async (): Promise<FrameResultTree<RpcReply<PageApi[Method]>>> => {
          const frameParams = getFrameParams(value, id);
          const childFrame = await this.getContentFrame({ doc, id });
          return this.callPageScriptInVisibleFrames(method, frameParams, childFrame, getFrameParams);
        };
        try {
          return [id, await this.retryOnPageChange(callChildFrame)] as const;
        } catch (error) {
          this.throwIfUnavailable();
          if (!(error instanceof LanyardError) || hasErrorCode(error, 'LOCKED', 'NOT_CONNECTED', 'INVALID_INPUT'))
            throw error;
          return [id, error] as const;
        }
      }),
    );
    return { doc, value, frames: new Map<number, FrameResultTree<RpcReply<PageApi[Method]>> | LanyardError>(frames) };
  }

  /** Runs `read` up to 4 times while a navigation or a forced detach interrupts it. `read` must not dispatch input. */
  async retryOnPageChange<Value>(read: () => Promise<Value>): Promise<Value> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await read();
      } catch (error) {
        if (attempt === 4 || !hasErrorCode(error, 'PAGE_CHANGED')) throw error;
        await this.waitUntil(() => !this.tab.navigation.isLoading, pageTimeoutMs);
      }
    }
  }

  /** Waits until `condition` is truthy, evaluating it on each tab change. Returns false after `timeoutMs`. */
  async waitUntil(condition: () => unknown, timeoutMs: number): Promise<boolean> {
    const isConditionMet = await this.tab.changes.waitUntil(
      () => condition() || this.getBlockingError(),
      timeoutMs,
      this.signal,
    );
    this.throwIfUnavailable();
    return isConditionMet;
  }

  /**
   * Enforces the confirmation level of `risk` for an action in this tab. `actionDetail` describes the action in the prompt.
   * Returns whether the user was prompted.
   */
  requireConsent(
    risk: RiskAssessment,
    { url = this.tab.url, actionDetail }: { url?: string; actionDetail?: string } = {},
  ): Promise<boolean> {
    const { profile } = this.tab;
    const prepareHandOff = (): (() => Promise<void>) => this.tab.prepareHandOff();
    const consentContext = {
      url: /^(blob:)?https?:/.test(url) ? url : this.tab.url,
      actionDetail,
      isIsolated: profile.isIsolated,
      initiator: this.initiator,
      signal: this.signal,
      prepareHandOff,
    };
    return this.action.runPhase(`consent (${risk.level})`, () =>
      this.consentPolicy.requireConsent(risk, consentContext),
    );
  }

  /** Hands off Chrome's native `dialog` to the user, and returns the `HAND_OFF` error for the agent. */
  handOffDialog(dialog: ChromeDialog): LanyardError {
    const { tab } = this;
    const description = formatChromeDialog(dialog);
    tab.chromeDialogs.takeUnreported();
    if (tab.profile.isIsolated)
      return new LanyardError('HAND_OFF', description, {
        remedy: 'To let the user respond, use the signed-in browser.',
      });
    const { message, remedy } = this.consentPolicy.handOffToUser(formatUserTask(dialog), tab.url, tab.prepareHandOff());
    return new LanyardError('HAND_OFF', `${description} ${message}`, { remedy });
  }

  throwIfUnavailable(): void {
    const blockingError = this.getBlockingError();
    if (blockingError) throw blockingError;
  }

  private getBlockingError(): unknown {
    const { tab, signal } = this;
    if (signal.aborted) return signal.reason;
    if (tab.isClosed) return tab.createTabGoneError();
    if (tab.isCrashed && !tab.navigation.isLoading)
      return new LanyardError('BROWSER_ERROR', 'The page has crashed.', { remedy: 'Navigate or reload to continue.' });
    if (tab.chromeDialogs.isPrinting) return (this.printDialogError ??= this.handOffDialog({ type: 'print' }));
    return this.getInterruption?.() ?? (tab.dialog && createDialogOpenError(tab));
  }
}
