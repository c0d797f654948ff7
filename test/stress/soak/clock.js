/**
 * Adds `offsetMs` to `Date.now()` without affecting timers, as after a system suspend. Its source text is also
 * evaluated in service workers, so it must not use a closure.
 */
export function setClockAhead(offsetMs) {
  globalThis.originalNow ??= Date.now;
  Date.now = () => globalThis.originalNow() + offsetMs;
}
