import { setTimeout as delay } from 'node:timers/promises';
import type { CdpEvent } from '../../protocol/messages/companion.ts';
import type { LiveViewFrame, LiveViewViewport, LiveViewInputEvent } from '../../protocol/messages/dashboard.ts';
import { ignoreError } from '../../async/promises.ts';
import { TypedEmitter } from '../../async/emitter.ts';
import { type LanyardError, toLanyardError } from '../../protocol/rpc/errors.ts';
import type { Tab } from '../tabs/tab.ts';
import type { TabCallContext } from '../tabs/tab-call-context.ts';

const frameIntervalMs = 40;
/**
 * Encoding and rendering compete with an agent's call for CPU time, so a frame is deferred for up to this duration
 * while a call runs.
 */
const yieldTimeoutMs = 250;

/** Runs `callback` in `tab` on behalf of the user. */
export type UserTabRunner = <Value>(tab: Tab, callback: (context: TabCallContext) => Promise<Value>) => Promise<Value>;

/**
 * Streams a tab's screencast to one viewer. Chrome encodes the next frame only after the previous one is acknowledged,
 * which happens when its rendering starts.
 */
export class LiveView {
  readonly changes = new TypedEmitter();
  failure?: LanyardError;
  history = { canGoBack: false, canGoForward: false };
  private readonly unsubscribers: (() => void)[];
  private pendingFrame?: { frame: LiveViewFrame; sessionId: number };
  private isRendering = false;
  private isStarting = false;
  private needsRestart = false;
  private isClosed = false;
  private lastStateKey = '';

  constructor(
    readonly tab: Tab,
    private viewerSize: LiveViewViewport,
    /** Whether the page's viewport is resized to `viewerSize`. Always false for an agent's page. */
    private readonly resizesPage: boolean,
    private readonly runInTab: UserTabRunner,
    private readonly renderFrame: (frame: LiveViewFrame) => Promise<void>,
  ) {
    tab.addDebuggerConsumer();
    this.unsubscribers = [
      tab.events.on((event) => this.handleEvent(event)),
      tab.attached.on(() => void this.restartScreencast()),
      tab.changes.on(() => this.handleTabChange()),
    ];
    void this.restartScreencast();
  }

  /** Also restarts the screencast after a debugger detach or a lost connection. */
  setViewerSize(viewerSize: LiveViewViewport): void {
    if (viewerSize === this.viewerSize && this.tab.isAttached) return;
    this.viewerSize = viewerSize;
    void this.restartScreencast();
  }

  close(): void {
    const { tab } = this;
    this.isClosed = true;
    this.pendingFrame = undefined;
    tab.removeDebuggerConsumer();
    for (const unsubscribe of this.unsubscribers) unsubscribe();
    if (tab.isAttached) tab.profile.call('setScreencast', { tabId: tab.chromeTabId, size: null }).catch(ignoreError);
  }

  private async restartScreencast(): Promise<void> {
    this.needsRestart = true;
    if (this.isStarting) return;
    this.isStarting = true;
    while (this.needsRestart && !this.isClosed) {
      this.needsRestart = false;
      this.failure = await this.runInTab(this.tab, (context) => this.startScreencast(context)).then(
        () => undefined,
        toLanyardError,
      );
      this.changes.emit();
    }
    this.isStarting = false;
  }

  private async startScreencast(context: TabCallContext): Promise<void> {
    const { width, height, pixelRatio } = this.viewerSize;
    const metrics = { width, height, deviceScaleFactor: pixelRatio, mobile: false };
    // A read-only lease rejects this command, in which case the image is scaled to fit.
    if (this.resizesPage)
      await context.sendPageCommand('Emulation.setDeviceMetricsOverride', metrics).catch(ignoreError);
    const size = { width: Math.ceil(width * pixelRatio), height: Math.ceil(height * pixelRatio) };
    if (!this.isClosed) await context.callCompanion('setScreencast', { tabId: this.tab.chromeTabId, size });
  }

  private handleTabChange(): void {
    const { url, navigation, dialog, isCrashed, isAttached } = this.tab;
    const stateKey = `${navigation.commitCount} ${navigation.isLoading} ${!!dialog} ${isCrashed} ${url}`;
    if (stateKey === this.lastStateKey || !isAttached) return;
    this.lastStateKey = stateKey;
    this.changes.emit();
    if (navigation.isLoading) return;
    if (this.failure) void this.restartScreencast();
    this.readHistory().catch(ignoreError);
  }

  private async readHistory(): Promise<void> {
    const { currentIndex, entries } = await this.runInTab(this.tab, (context) =>
      context.sendBrowserCommand('Page.getNavigationHistory'),
    );
    const isWebPageAtOffset = (offset: number): boolean => /^https?:/.test(entries[currentIndex + offset]?.url ?? '');
    this.history = { canGoBack: isWebPageAtOffset(-1), canGoForward: isWebPageAtOffset(1) };
    this.changes.emit();
  }

  private handleEvent({ method, params }: CdpEvent): void {
    if (method !== 'Page.screencastFrame') return;
    const { deviceWidth, deviceHeight, pageScaleFactor } = params.metadata;
    const [width, height] = [deviceWidth / pageScaleFactor, deviceHeight / pageScaleFactor];
    // Older Chrome versions send several frames without waiting, and drop the final frame unless all are acknowledged.
    if (this.pendingFrame) this.acknowledgeFrame(this.pendingFrame.sessionId);
    this.pendingFrame = {
      frame: { tabId: this.tab.id, data: params.data, width, height },
      sessionId: params.sessionId,
    };
    this.handleTabChange();
    if (!this.isRendering) void this.renderPendingFrames();
  }

  private async renderPendingFrames(): Promise<void> {
    this.isRendering = true;
    while (this.pendingFrame) {
      await this.yieldToCalls();
      if (!this.pendingFrame) break;
      const { frame, sessionId } = this.pendingFrame;
      this.pendingFrame = undefined;
      this.acknowledgeFrame(sessionId);
      await Promise.all([this.renderFrame(frame).catch(ignoreError), delay(frameIntervalMs)]);
    }
    this.isRendering = false;
  }

  private async yieldToCalls(): Promise<void> {
    const deadline = performance.now() + yieldTimeoutMs;
    // Waits one extra interval, because a call's result is still in transit when `tab.queue` becomes idle.
    for (let wasBusy = false; (wasBusy || this.tab.queue.isBusy) && performance.now() < deadline;) {
      wasBusy = this.tab.queue.isBusy;
      await delay(frameIntervalMs / 2);
    }
  }

  private acknowledgeFrame(sessionId: number): void {
    this.tab.profile.call('ackScreencastFrame', { tabId: this.tab.chromeTabId, sessionId }).catch(ignoreError);
  }
}

const mouseEventTypes = { move: 'mouseMoved', down: 'mousePressed', up: 'mouseReleased' } as const;
const buttonNames = ['left', 'middle', 'right', 'back', 'forward'] as const;
/** On macOS the menu bar, not the page, maps Command plus these keys to edit commands. */
const macCommands: Record<string, string> = { a: 'selectAll', z: 'undo' };
const metaModifierBit = 4;

/** Dispatches the user's `input` from the live view to the page as trusted events. */
export function dispatchUserInput(context: TabCallContext, input: LiveViewInputEvent): Promise<unknown> {
  if (input.kind === 'text') return context.sendPageCommand('Input.insertText', { text: input.text });
  if (input.kind === 'key') {
    const { isKeyDown, key, code, keyCode, text, modifiers } = input;
    const command = isKeyDown && modifiers === metaModifierBit ? macCommands[key] : undefined;
    const keyDownType = text ? 'keyDown' : 'rawKeyDown';
    const type = isKeyDown ? keyDownType : 'keyUp';
    return context.sendPageCommand('Input.dispatchKeyEvent', {
      type,
      key,
      code,
      windowsVirtualKeyCode: keyCode,
      text,
      modifiers,
      commands: command ? [command] : [],
    });
  }
  const { x, y } = input;
  if (input.kind === 'wheel')
    return context.sendPageCommand('Input.dispatchMouseEvent', {
      type: 'mouseWheel',
      x,
      y,
      deltaX: input.deltaX,
      deltaY: input.deltaY,
    });
  const { kind, buttons, clickCount, modifiers } = input;
  const button = kind === 'move' && !buttons ? 'none' : buttonNames[input.button];
  return context.sendPageCommand('Input.dispatchMouseEvent', {
    type: mouseEventTypes[kind],
    x,
    y,
    button,
    buttons,
    clickCount,
    modifiers,
  });
}
