import { waitWithTimeout } from '../../../src/async/promises.ts';
import { queryHook, getHookEventName } from '../../hook/hook-queries.ts';
import { isInclusiveAncestor } from '../dom/flat-tree.ts';

const maxAnimationDurationMs = 1000;
const maxListenerTaskDepth = 4;
/** Properties whose animation, as on hover, neither moves nor reveals content. */
const cosmeticPropertyPattern =
  /color|shadow|outline|background|border|decoration|fill|stroke|filter|^(offset|easing|composite|computedOffset)$/i;

/**
 * Resolves after the next animation frame's scroll events, observers and callbacks. The timeout is required because
 * Chrome does not render some hidden iframes.
 */
export function waitForNextFrame(): Promise<void> {
  return waitWithTimeout((onDone) => void requestAnimationFrame(() => void scheduler.postTask(onDone)), 100);
}

/** Resolves when the page has no queued task, such as the remainder of a React render. */
export function waitForIdle(): Promise<void> {
  return waitWithTimeout((onDone) => void scheduler.postTask(onDone, { priority: 'background' }), 50);
}

export function waitForTimerCompletion(timeoutMs: number): Promise<void> {
  return waitWithTimeout((onDone) => {
    addEventListener(getHookEventName('timer-finished'), onDone);
    return () => removeEventListener(getHookEventName('timer-finished'), onDone);
  }, timeoutMs);
}

/** Waits for queued tasks and immediate timers, which would run between a user's keystrokes. */
export async function waitForImmediateTasks(): Promise<void> {
  await waitForIdle();
  await waitForImmediateTimers();
}

/**
 * Waits for the tasks that an `input` listener queued, and for those that they queue in turn, as a React effect does.
 * Unlike the background task of `waitForIdle`, these do not wait for Chrome to render the field.
 */
export async function waitForInputListenerTasks(): Promise<void> {
  for (let depth = 0; depth < maxListenerTaskDepth; depth++) await scheduler.postTask(() => {});
  await waitForImmediateTimers();
}

async function waitForImmediateTimers(): Promise<void> {
  for (const deadline = performance.now() + 100; queryHook('has-immediate-timers') && performance.now() < deadline;)
    await waitForTimerCompletion(25);
}

/** Returns the running animations that end within `maxAnimationDurationMs` and that move or reveal content. */
export function findShortAnimations(roots: (Document | ShadowRoot)[] = [document]): Animation[] {
  return roots
    .flatMap((root) => root.getAnimations())
    .filter((animation) => {
      const effect = animation.effect as KeyframeEffect | null;
      if (
        animation.playState !== 'running' ||
        !effect?.target ||
        effect.pseudoElement ||
        animation.timeline !== document.timeline
      )
        return false;
      const remainingMs = Number(effect.getComputedTiming().endTime) - Number(animation.currentTime);
      const endsSoon = remainingMs <= maxAnimationDurationMs;
      if (!endsSoon) return false;
      const isRipple = !effect.target.firstChild && !effect.target.matches('input, button, img');
      if (isRipple) return false;
      const animatedProperties = effect.getKeyframes().flatMap((keyframe) => Object.keys(keyframe));
      return animatedProperties.some((property) => !cosmeticPropertyPattern.test(property));
    });
}

export function waitForAnimations(animations: Animation[], timeoutMs: number): Promise<void> {
  return waitWithTimeout(
    (onDone) => void Promise.allSettled(animations.map(({ finished }) => finished)).then(onDone),
    timeoutMs,
  );
}

export function isAnimating(element: Element): boolean {
  return findShortAnimations().some(({ effect }) =>
    isInclusiveAncestor((effect as KeyframeEffect).target as Element, element),
  );
}
