import { setTimeout as delay } from 'node:timers/promises';
import { ignoreError } from '../../async/promises.ts';

/**
 * Returns a function that schedules `task` after `startDelayMs`. Calls are coalesced, runs never overlap, and at least
 * `intervalMs` passes between two runs.
 */
export function createThrottledTask(intervalMs: number, task: () => unknown, startDelayMs = 0): () => void {
  let isPending = false;
  let isRunning = false;
  async function runWhilePending(): Promise<void> {
    isRunning = true;
    while (isPending) {
      await delay(startDelayMs);
      isPending = false;
      await Promise.resolve().then(task).catch(ignoreError);
      await delay(intervalMs);
    }
    isRunning = false;
  }
  return () => {
    isPending = true;
    if (!isRunning) void runWhilePending();
  };
}
