import { setTimeout as delay } from 'node:timers/promises';

/** Polls `condition` every 10 ms until it returns a truthy value, and returns that value. Throws after `timeoutMs`. */
export async function waitUntil(condition, timeoutMs = 15_000) {
  const deadline = performance.now() + timeoutMs;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline)
      throw new Error(`waitUntil timed out (timeoutMs=${timeoutMs}). Condition: ${condition}. Last value: ${value}.`);
    await delay(10);
  }
}
