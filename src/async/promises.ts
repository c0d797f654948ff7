export function sleep(delayMs: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, delayMs));
}

/**
 * Resolves when the callback that is passed to `subscribe` is called, or after `timeoutMs`. `subscribe` must not call it
 * synchronously, and may return a function that unsubscribes, which runs in both cases.
 */
export function waitWithTimeout(
  subscribe: (onDone: () => void) => (() => void) | void,
  timeoutMs: number,
): Promise<void> {
  return new Promise((resolve) => {
    const finishWait = (): void => {
      clearTimeout(timer);
      unsubscribe?.();
      resolve();
    };
    const timer = setTimeout(finishWait, timeoutMs);
    const unsubscribe = subscribe(finishWait);
  });
}

/** Resolves with the value of `promise`, or with `fallback` if it rejects or `timeoutMs` elapses. */
export function resolveWithFallback<Value, Fallback>(
  promise: Promise<Value>,
  timeoutMs: number,
  fallback: Fallback,
): Promise<Value | Fallback> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve(fallback), timeoutMs);
    void promise.then(resolve, () => resolve(fallback)).finally(() => clearTimeout(timer));
  });
}

/** Settles as `promise` does, or rejects with `signal.reason` if `signal` aborts first. */
export function raceWithSignal<Value>(promise: PromiseLike<Value>, signal: AbortSignal): Promise<Value> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    signal.addEventListener('abort', onAbort);
    void Promise.resolve(promise)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', onAbort));
  });
}

/** Runs jobs sequentially. A job whose `signal` aborts while it is queued never starts. */
export class SerialQueue {
  private tail: Promise<unknown> = Promise.resolve();
  private pendingCount = 0;

  get isBusy(): boolean {
    return this.pendingCount > 0;
  }

  async run<Value>(job: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
    const previousTail = this.tail;
    let resolveCompletion = (): void => {};
    const completion = new Promise<void>((resolve) => (resolveCompletion = resolve));
    this.tail = previousTail.then(() => completion);
    this.pendingCount++;
    try {
      await (signal ? raceWithSignal(previousTail, signal) : previousTail);
      return await job();
    } finally {
      this.pendingCount--;
      resolveCompletion();
    }
  }
}

/** A no-op rejection handler for best-effort operations, such as the cleanup of a tab that may have closed. */
export function ignoreError(): void {}
