import type { CdpEvent, CdpMethod, CdpParams, CdpReply } from '../../../src/protocol/messages/companion.ts';
import { ignoreError, resolveWithFallback } from '../../../src/async/promises.ts';
import { TypedEmitter } from '../../../src/async/emitter.ts';
import { LanyardError, getErrorMessage, snapshotRemedy } from '../../../src/protocol/rpc/errors.ts';
import type { FoundSecret } from '../../../src/protocol/messages/page.ts';
import { signalBindingName } from '../../../src/protocol/messages/page-signals.ts';
import { createRandomHex } from '../../../src/protocol/rpc/handshake.ts';
import { isPageGeneratedUrl } from '../../../src/protocol/rules/urls.ts';
import { AgentActivityMarker } from './agent-activity-marker.ts';
import { classifyDebuggerAccessError } from './debugger-access-errors.ts';
import { FrameTree } from './frame-tree.ts';
import { RequestInitiatorRegistry } from './request-initiator-registry.ts';
import { ScriptVersionTracker } from '../capture/script-version-tracker.ts';
import { WorkerSessionFilter, workerTargetTypes } from './worker-session-filter.ts';

/** Chrome's error messages for a command whose document or session was destroyed while it ran. */
const interruptedCommandPattern =
  /Detached while|not attached|Cannot find context|uniqueContextId not found|context was destroyed|navigated or closed|Session with given id|Promise was collected|active page|different extension/i;

const autoAttachFilter = ['iframe', ...workerTargetTypes].map((type) => ({ type }));

/** The `chrome.debugger` attachment to one tab. Chrome allows an extension only one per tab. */
export class DebuggerAttachment {
  readonly id = createRandomHex(4);
  readonly frames = new FrameTree();
  readonly requests = new RequestInitiatorRegistry(this.frames);
  readonly scriptVersions = new ScriptVersionTracker(this);
  readonly workers = new WorkerSessionFilter(this);
  readonly agentActivity = new AgentActivityMarker(this);
  /** The secrets that page replies carried and that the host has not fetched yet. */
  readonly secrets = new Map<string, FoundSecret>();
  /** Fires once the debugger accepts commands, before the page has responded to any. */
  readonly onConnected = new TypedEmitter();
  /** Fires if another extension's frame prevents a paused request from being resumed. Only a detach resumes it. */
  readonly onRequestStalled = new TypedEmitter();
  readonly events = new TypedEmitter<CdpEvent | undefined>();
  isDialogOpen = false;
  isEnded = false;
  /** Whether the main frame has begun an action that was neither finished nor cancelled. */
  hasOpenAction = false;
  /** The tab's emulation has been applied through this attachment. */
  hasEmulation = false;
  /**
   * Chrome rejects every command while another extension's frame is in the page, and does not always fire `onDetach`.
   */
  isBlockedByExtensionFrame = false;
  private hasDeviceMetricsOverride = false;
  private readonly pendingChildCommands = new Set<{ sessionId: string; reject: (error: Error) => void }>();

  constructor(
    readonly tabId: number,
    private readonly hookSource: string,
  ) {}

  async attach(timeoutMs: number): Promise<void> {
    await chrome.debugger.attach({ tabId: this.tabId }, '1.3').catch(async (error: unknown) => {
      throw (await classifyDebuggerAccessError(error, this.tabId)) ?? error;
    });
    const initialization = Promise.all([this.keepAwake(), this.initializeSession()]);
    this.onConnected.emit();
    if (await resolveWithFallback(initialization, timeoutMs, undefined)) return this.emulateFocus();
    await this.detach();
    throw new LanyardError('TIMEOUT', 'The page did not respond: it is busy, or a dialog was already open.', {
      remedy: 'Try again, or ask the user to check the tab.',
      userRemedy: 'Try again, or check the tab.',
    });
  }

  async detach(): Promise<void> {
    this.markEnded();
    if (this.hasDeviceMetricsOverride) await resolveWithFallback(this.restoreViewportSize(), 1000, undefined);
    await chrome.debugger.detach({ tabId: this.tabId }).catch(ignoreError);
  }

  markEnded(): void {
    this.isEnded = true;
    this.events.emit(undefined);
  }

  /**
   * Starts a screencast that sends no frames. Chrome then renders a hidden tab at full rate and resumes a frozen tab.
   */
  async keepAwake(): Promise<void> {
    try {
      await this.send('Page.startScreencast', { maxWidth: 16, maxHeight: 16, everyNthFrame: 1e6 });
    } catch (error) {
      // Chrome rejects the command while a document commits, which is common here for a new popup.
      if (this.isEnded || !String((error as Error).cause).includes('active page')) throw error;
      let checkCount = 0;
      await this.events.waitUntil(() => checkCount++, 100);
      await this.keepAwake();
    }
  }

  /** Chrome sends no `frameNavigated` for a popup that moves to another process while the debugger is attaching. */
  async findMissedNavigation(): Promise<CdpEvent | undefined> {
    const isBlank = (): boolean => isPageGeneratedUrl(this.frames.get()?.url ?? '');
    if (!isBlank()) return undefined;
    const { id: frameId, url, urlFragment = '' } = (await this.send('Page.getFrameTree')).frameTree.frame;
    if (!isBlank() || !url.startsWith('http')) return undefined;
    return {
      method: 'Page.navigatedWithinDocument',
      params: { frameId, url: url + urlFragment, navigationType: 'other' },
    };
  }

  ackScreencastFrame(sessionId: number): void {
    this.send('Page.screencastFrameAck', { sessionId }).catch(ignoreError);
  }

  send<Method extends CdpMethod>(
    method: Method,
    params?: CdpParams<Method>,
    sessionId?: string,
  ): Promise<CdpReply<Method>> {
    return this.sendRaw(method, params, sessionId) as Promise<CdpReply<Method>>;
  }

  async sendRaw(method: string, params?: object, sessionId?: string): Promise<unknown> {
    this.hasDeviceMetricsOverride ||= method === 'Emulation.setDeviceMetricsOverride';
    try {
      return await this.sendUntilSessionDetaches(method, params, sessionId);
    } catch (error) {
      const rawMessage = getErrorMessage(error);
      const message = rawMessage.startsWith('{') ? (JSON.parse(rawMessage) as Error).message : rawMessage;
      if (/different extension/.test(message)) {
        this.isBlockedByExtensionFrame = true;
        this.markEnded();
        if (method.startsWith('Fetch.')) this.onRequestStalled.emit();
      }
      if (interruptedCommandPattern.test(message))
        throw new LanyardError('PAGE_CHANGED', 'The page changed during the call.', {
          reason: 'commandInterrupted',
          remedy: snapshotRemedy,
          cause: message,
        });
      throw (
        (await classifyDebuggerAccessError(error, this.tabId, method)) ?? new LanyardError('BROWSER_ERROR', message)
      );
    }
  }

  onEvent(event: CdpEvent): void {
    this.frames.handleEvent(event);
    this.requests.handleEvent(event);
    this.scriptVersions.handleEvent(event);
    if (event.method === 'Page.javascriptDialogOpening') this.isDialogOpen = true;
    if (event.method === 'Page.javascriptDialogClosed') this.isDialogOpen = false;
    if (event.method === 'Target.attachedToTarget') {
      const { sessionId, targetInfo } = event.params;
      if (targetInfo.type === 'iframe') {
        this.frames.rootFrameIdsBySession.set(sessionId, targetInfo.targetId);
        this.initializeSession(sessionId).catch(ignoreError);
        this.agentActivity.markSessionIfActive(sessionId);
      }
    }
    if (event.method === 'Target.detachedFromTarget') this.rejectChildCommands(event.params.sessionId);
    this.events.emit(event);
  }

  /** Chrome never responds to a command that is pending in a child session when that session detaches. */
  private sendUntilSessionDetaches(method: string, params?: object, sessionId?: string): Promise<unknown> {
    const debuggee = { tabId: this.tabId, sessionId };
    const response = chrome.debugger.sendCommand(debuggee, method, params as Record<string, unknown>);
    if (!sessionId) return response;
    return new Promise((resolve, reject) => {
      const command = { sessionId, reject };
      this.pendingChildCommands.add(command);
      void response.then(resolve, reject).finally(() => this.pendingChildCommands.delete(command));
    });
  }

  private rejectChildCommands(sessionId: string): void {
    for (const command of this.pendingChildCommands) {
      if (command.sessionId !== sessionId) continue;
      this.pendingChildCommands.delete(command);
      // Chrome's own message for a command in the tab's session.
      command.reject(new Error('Detached while handling command.'));
    }
  }

  /**
   * A page applies a new size only after it has rendered the previous one, and a hidden tab stops rendering on detach.
   * The screenshot forces a frame.
   */
  private async restoreViewportSize(): Promise<void> {
    await this.send('Emulation.clearDeviceMetricsOverride');
    await this.send('Page.captureScreenshot', { format: 'jpeg', quality: 0 });
  }

  /**
   * Call only after the page has responded. If a busy renderer has this command queued together with the request to
   * move the page to another process, which is common for a new popup, it crashes along with the opener (Chromium 156).
   * The reply is not awaited, because a dialog may have opened by now.
   */
  private emulateFocus(): void {
    this.send('Emulation.setFocusEmulationEnabled', { enabled: true }).catch(ignoreError);
  }

  /** Chrome runs commands in the order sent, so they are pipelined. `Page.enable` is first, to detect a dialog. */
  private initializeSession(sessionId?: string): Promise<unknown> {
    return Promise.all([
      this.send('Page.enable', {}, sessionId),
      this.send('Page.getFrameTree', undefined, sessionId).then(({ frameTree }) =>
        this.frames.addTree(frameTree, sessionId),
      ),
      this.send('Runtime.enable', undefined, sessionId),
      this.send(
        'Network.enable',
        { maxPostDataSize: 65_536, maxResourceBufferSize: 25e6, maxTotalBufferSize: 100e6 },
        sessionId,
      ),
      this.send('Log.enable', undefined, sessionId),
      this.send('Runtime.addBinding', { name: signalBindingName }, sessionId),
      this.send('Page.addScriptToEvaluateOnNewDocument', { source: this.hookSource, runImmediately: true }, sessionId),
      this.send(
        'Target.setAutoAttach',
        { autoAttach: true, waitForDebuggerOnStart: true, flatten: true, filter: autoAttachFilter },
        sessionId,
      ),
    ]);
  }
}
