import { queryHook } from './hook-queries.ts';
import { sendSignal } from './signal-binding.ts';
import { wrapMethod } from './wrap-method.ts';

/** A `print()` call within this time after the agent's input is attributed to the agent. */
const agentCauseTimeoutMs = 10_000;
/**
 * The companion sends `mark-agent-input` every second during input, so trusted input this long after the last one is
 * attributed to the user.
 */
const agentInputTimeoutMs = 3000;

/**
 * Chrome's print dialog blocks the renderer until the user closes it, and no extension API can close it. A call that
 * the agent caused therefore behaves as a cancelled dialog. Any other call opens the dialog and is reported.
 */
export class PrintInterceptor {
  /** Whether the user has sent input since an agent last did. */
  isUserActive = false;
  private agentActiveAt = -Infinity;
  private hasActionEnded = false;

  markAgentActive(): void {
    this.agentActiveAt = performance.now();
    this.markActionStarted();
  }

  markActionStarted(): void {
    this.isUserActive = false;
    this.hasActionEnded = false;
  }

  markActionEnded(): void {
    this.hasActionEnded = true;
  }

  install(): void {
    this.wrapPrintMethods(window);
    // A page can write to a new window and print it before the debugger attaches to that window.
    wrapMethod(window, 'open', (callNative) => {
      const popup = callNative() as typeof window | null;
      if (popup && popup !== window && isSameOrigin(popup)) this.wrapPrintMethods(popup);
      return popup;
    });
    const onInput = ({ isTrusted }: Event): void => {
      const isAgentIdle = this.hasActionEnded || performance.now() - this.agentActiveAt > agentInputTimeoutMs;
      if (isTrusted && isAgentIdle) this.isUserActive = true;
    };
    for (const type of ['pointerdown', 'keydown']) addEventListener(type, onInput, { capture: true, passive: true });
  }

  private wrapPrintMethods(target: typeof window): void {
    wrapMethod(target, 'print', (callNative) => void this.interceptPrint(target, callNative));
    wrapMethod(target.Document.prototype, 'execCommand', (callNative, [command]) => {
      const isPrintCommand = typeof command === 'string' && command.toLowerCase() === 'print';
      return isPrintCommand ? this.interceptPrint(target, callNative) : callNative();
    });
  }

  /** Returns the result of `callNative`, or true, as `execCommand` does, if the dialog is suppressed. */
  private interceptPrint(target: Window, callNative: () => unknown): unknown {
    const dialog = { kind: 'dialog', type: 'print', id: 'print' } as const;
    if (this.isCausedByAgent()) {
      sendSignal({ ...dialog, state: 'suppressed' });
      for (const type of ['beforeprint', 'afterprint']) target.dispatchEvent(new Event(type));
      return true;
    }
    sendSignal({ ...dialog, state: 'open' });
    try {
      return callNative();
    } finally {
      sendSignal({ ...dialog, state: 'closed' });
    }
  }

  private isCausedByAgent(): boolean {
    if (this.isUserActive || performance.now() - this.agentActiveAt >= agentCauseTimeoutMs) return false;
    // A hidden frame that the page prints receives no input of its own.
    return !(top && isSameOrigin(top) && queryHook('has-user-input', top));
  }
}

/** The prototype of a cross-origin window reads as null. */
function isSameOrigin(otherWindow: Window): boolean {
  return Object.getPrototypeOf(otherWindow) !== null;
}
