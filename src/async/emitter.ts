export class TypedEmitter<Value = void> {
  private readonly listeners = new Set<(value: Value) => void>();

  /** Subscribes `listener`. Returns a function that unsubscribes it. */
  on(listener: (value: Value) => void): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  emit(value: Value): void {
    for (const listener of Array.from(this.listeners)) listener(value);
  }

  /** Evaluates `condition` now and after every event. Resolves to false after `timeoutMs`. Rejects on abort. */
  waitUntil(condition: () => unknown, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (condition()) return resolve(true);
      const finishWaiting = (isConditionMet: boolean): void => {
        unsubscribe();
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancelWaiting);
        if (signal?.aborted) reject(signal.reason);
        else resolve(isConditionMet);
      };
      const cancelWaiting = (): void => finishWaiting(false);
      const unsubscribe = this.on(() => {
        if (condition()) finishWaiting(true);
      });
      const timer = setTimeout(cancelWaiting, timeoutMs);
      signal?.addEventListener('abort', cancelWaiting);
    });
  }
}
