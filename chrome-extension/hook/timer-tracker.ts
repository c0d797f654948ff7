import { timerMarkerNames } from '../../src/protocol/messages/hook.ts';
import { getCurrentEventCause, getHookEventName } from './hook-queries.ts';

/** A sequence of timers, each set by the previous one, that started with the agent's input or the page load. */
interface TimerChain {
  generation: number;
  depth: number;
  totalDelayMs: number;
  signature: string;
}

type TimerCause = TimerChain | 'background' | 'interval';
type TimerKind = 'timeout' | 'frame' | 'interval';

const maxTimerDelayMs = 500;
const maxChainDelayMs = 1000;
const maxChainDepth = 6;
const maxAnimationFrameCount = 30;
const maxLoadAnimationFrameCount = 2;
const maxSignatureCount = 500;
const maxImmediateDelayMs = 4;
/** The number of nested microtasks after a timer callback during which `currentCause` remains set. */
const maxMicrotaskDepth = 16;

/** Distinguishes timers that the agent's input caused from background timers: clocks, polling, animation loops. */
export class TimerTracker {
  currentCause?: TimerCause;
  /** The input-caused timers that have not fired. The value is true for an immediate timer. */
  readonly pendingTimers = new Map<string, boolean>();
  /** Incremented by `setTracking`. Generation 0 is the page load. */
  private generation = 0;
  private isTracking = document.readyState === 'loading';
  /** The signatures of timers that the page also sets while it receives no input. */
  private readonly backgroundTimerSignatures = new Set<string>();
  private callbackRunCount = 0;

  setTracking(isTracking: boolean): void {
    this.isTracking = isTracking;
    this.generation++;
    this.pendingTimers.clear();
  }

  install(): void {
    window.setTimeout = this.wrapSetTimer(window.setTimeout, 'timeout');
    window.setInterval = this.wrapSetTimer(window.setInterval, 'interval');
    window.requestAnimationFrame = this.wrapSetTimer(window.requestAnimationFrame, 'frame');
    window.clearTimeout = this.wrapClearTimer(window.clearTimeout, 'timeout');
    window.clearInterval = this.wrapClearTimer(window.clearInterval, 'timeout');
    window.cancelAnimationFrame = this.wrapClearTimer(window.cancelAnimationFrame, 'frame');
  }

  private computeCause(kind: TimerKind, callback: object, delayMs: number): TimerCause {
    const { currentCause, generation } = this;
    if (kind === 'interval') return 'interval';
    if (typeof currentCause === 'string') return currentCause;
    const callbackSource = functionToString.call(callback);
    const signature = `${kind} ${delayMs} ${callbackSource.length} ${callbackSource.slice(0, 60)}`;
    const eventCause = getCurrentEventCause();
    if (!this.isTracking && !eventCause && this.backgroundTimerSignatures.size < maxSignatureCount)
      this.backgroundTimerSignatures.add(signature);
    if (!this.isTracking || eventCause === 'stream' || delayMs > maxTimerDelayMs) return 'background';
    if (!currentCause) {
      const isKnownBackgroundTimer = eventCause !== 'input' && this.backgroundTimerSignatures.has(signature);
      return isKnownBackgroundTimer ? 'background' : { generation, depth: 1, totalDelayMs: delayMs, signature };
    }

    if (currentCause.generation !== generation) return 'background';
    const chain = {
      generation,
      depth: currentCause.depth + 1,
      totalDelayMs: currentCause.totalDelayMs + delayMs,
      signature,
    };
    if (kind === 'frame') {
      const maxFrameCount = generation ? maxAnimationFrameCount : maxLoadAnimationFrameCount;
      return chain.depth <= maxFrameCount ? chain : 'background';
    }
    // All promise `resolve` functions have the same source, so two consecutive sleeps do not indicate a loop.
    const isLoop = signature === currentCause.signature && !callbackSource.includes('[native code]');
    const isWithinLimits = chain.depth <= maxChainDepth && chain.totalDelayMs <= maxChainDelayMs;
    return !isLoop && isWithinLimits ? chain : 'background';
  }

  private wrapSetTimer<SetTimer extends object>(native: SetTimer, kind: TimerKind): SetTimer {
    return new Proxy(native, {
      apply: (target, receiver, [callback, ...rest]: unknown[]) => {
        if (typeof callback !== 'function') return apply(target as () => number, receiver, [callback, ...rest]);
        const delayMs = kind === 'frame' ? 0 : Number(rest[0]) || 0;
        const cause = this.computeCause(kind, callback, delayMs);
        const runCallback = (...args: unknown[]): unknown => {
          const isStale = typeof cause === 'object' && cause.generation !== this.generation;
          this.currentCause = isStale ? 'background' : cause;
          const markerName =
            typeof this.currentCause === 'object' ? timerMarkerNames.input : timerMarkerNames.background;
          try {
            return stackMarkers[markerName](callback, args);
          } finally {
            this.clearCauseAfterMicrotasks(++this.callbackRunCount, maxMicrotaskDepth);
            this.finishTimer(`${kind} ${String(id)}`);
          }
        };
        const id: unknown = apply(target as () => number, receiver, [runCallback, ...rest]);
        if (typeof cause === 'object') {
          const isImmediate = cause.totalDelayMs <= maxImmediateDelayMs && cause.depth <= 2;
          this.pendingTimers.set(`${kind} ${String(id)}`, isImmediate);
        }
        return id;
      },
    });
  }

  private wrapClearTimer<ClearTimer extends object>(native: ClearTimer, kind: TimerKind): ClearTimer {
    return new Proxy(native, {
      apply: (target, receiver, args: unknown[]) => {
        this.finishTimer(`${kind} ${String(args[0])}`);
        return apply(target as () => void, receiver, args);
      },
    });
  }

  private clearCauseAfterMicrotasks(runId: number, remainingCount: number): void {
    if (runId !== this.callbackRunCount) return;
    if (remainingCount) nativeQueueMicrotask(() => this.clearCauseAfterMicrotasks(runId, remainingCount - 1));
    else this.currentCause = undefined;
  }

  private finishTimer(key: string): void {
    if (this.pendingTimers.delete(key)) window.dispatchEvent(new Event(getHookEventName('timer-finished')));
  }
}

// Captured at injection, before the page can replace them.
const { apply } = Reflect;
const functionToString: (this: object) => string = Reflect.get(Function.prototype, 'toString');
/** These function names appear in a request's initiator stack, from which the host reads the timer's cause. */
const stackMarkers = {
  [timerMarkerNames.input]: (callback: object, args: unknown[]): unknown => apply(callback as () => void, window, args),
  [timerMarkerNames.background]: (callback: object, args: unknown[]): unknown =>
    apply(callback as () => void, window, args),
};
const nativeQueueMicrotask = queueMicrotask.bind(window);
