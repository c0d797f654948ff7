import { waitWithTimeout } from '../../../src/async/promises.ts';
import type { PageApi } from '../../../src/protocol/messages/page.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { queryHook } from '../../hook/hook-queries.ts';
import { ChangeDetector, createEmptyChanges } from './change-detector.ts';
import { getActiveElement } from '../dom/flat-tree.ts';
import { toVisibleFrameIds } from '../dom/frames.ts';
import { toOutlineElement } from '../aria/outline-element.ts';
import type { InputInterceptor } from './input-interceptor.ts';
import { MutationRecorder } from './mutation-recorder.ts';
import {
  waitForAnimations,
  waitForIdle,
  waitForNextFrame,
  waitForImmediateTasks,
  findShortAnimations,
  waitForTimerCompletion,
} from './waits.ts';
import { serializeFieldState, type DomStateSnapshot, captureDomState } from './dom-state-snapshot.ts';
import { OutlineWalker } from '../reading/outline-walker.ts';

interface ActionBaseline extends DomStateSnapshot {
  actionId: string;
  title: string;
  focusedElement: Element | null;
  scrollPosition: string;
  /** Animations that were already running, and are therefore not caused by the action. */
  animations: Set<Animation>;
}

/** Observes one document during an action: waits for the work that the input caused, and reports the changes. */
export class ActionObserver {
  private readonly recorder = new MutationRecorder();
  private baseline?: ActionBaseline;
  /** `recorder.mutationCount` at the last animation frame that `waitForSettle` awaited. */
  private renderedMutationCount = 0;

  constructor(private readonly interceptor: InputInterceptor) {}

  get actionId(): string | undefined {
    return this.baseline?.actionId;
  }

  /** Starts the mutation recorder. Outside an action, timers and mutations are attributed to the page. */
  observeDocument(): void {
    this.recorder.observe(document);
    if (!this.baseline) queryHook('end-action');
  }

  beginAction(actionId: string): RpcReply<PageApi['beginAction']> {
    const { recorder } = this;
    recorder.observe(document);
    recorder.flush();
    const snapshot = captureDomState();
    for (const root of snapshot.roots) recorder.observe(root);
    const animations = new Set(findShortAnimations([document, ...snapshot.roots]));
    this.baseline = {
      ...snapshot,
      actionId,
      title: document.title,
      focusedElement: getActiveElement(),
      scrollPosition: `${scrollX} ${scrollY}`,
      animations,
    };
    recorder.mutationsByElement = new Map();
    this.renderedMutationCount = recorder.mutationCount;
    queryHook('begin-action');
    return { frames: toVisibleFrameIds(snapshot.frames) };
  }

  /** Excludes the current state of `field` from the change report, because a step has already reported it. */
  markFieldReported(field: Element): void {
    if (this.baseline?.fields.has(field)) this.baseline.fields.set(field, serializeFieldState(field));
    for (const element of this.recorder.mutationsByElement?.keys() ?? [])
      if (element !== field && field.contains(element)) this.recorder.mutationsByElement?.delete(element);
    const fieldMutations = this.recorder.mutationsByElement?.get(field);
    if (fieldMutations) Object.assign(fieldMutations, { added: [], removed: [], texts: new Map() });
    for (const name of ['aria-checked', 'aria-valuenow', 'aria-valuetext']) fieldMutations?.attributes.delete(name);
  }

  /** Called before input is dispatched. Resets `scrollPosition`, so that scrolling to the target is not reported. */
  markInputPending(): void {
    this.recorder.flush();
    this.recorder.isInputPending = true;
    this.recorder.inputPendingAt = performance.now();
    if (this.baseline) this.baseline.scrollPosition = `${scrollX} ${scrollY}`;
  }

  async waitForSettle({ includeDeferredWork, timeoutMs }: RpcParams<PageApi['waitForSettle']>): Promise<string | null> {
    const deadline = performance.now() + timeoutMs;
    const getRemainingMs = (): number => deadline - performance.now();
    if (document.readyState === 'loading')
      await waitWithTimeout((onDone) => addEventListener('DOMContentLoaded', onDone), timeoutMs);
    await waitForImmediateTasks();
    if (!includeDeferredWork) return null;
    for (let frameCount = 0; ; await waitForIdle()) {
      const animations = this.baseline
        ? findShortAnimations([document, ...this.baseline.roots]).filter((animation) => this.isCausedByInput(animation))
        : [];
      const hasPendingTimers = queryHook('has-pending-timers');
      if (getRemainingMs() <= 0) {
        if (hasPendingTimers) return 'timers';
        return animations.length ? 'an animation' : null;
      }
      if (hasPendingTimers) await waitForTimerCompletion(Math.min(getRemainingMs(), 100));
      else if (animations.length) await waitForAnimations(animations, getRemainingMs());
      else if (this.recorder.mutationCount === this.renderedMutationCount || ++frameCount > 4) return null;
      else {
        this.renderedMutationCount = this.recorder.mutationCount;
        await waitForNextFrame();
      }
    }
  }

  waitForMutation({ timeoutMs }: RpcParams<PageApi['waitForMutation']>): Promise<boolean> {
    this.recorder.observe(document);
    return new Promise((resolve) => {
      setTimeout(resolve, timeoutMs, false);
      this.recorder.onChange = () => resolve(true);
    });
  }

  /** Does nothing if `actionId` is not the current action: a late cancellation must not end a later action. */
  cancelAction(actionId = this.actionId): void {
    if (actionId && actionId === this.actionId) this.endAction();
  }

  private endAction(): void {
    this.interceptor.stopInputInterception();
    this.recorder.mutationsByElement = this.baseline = undefined;
    this.recorder.isInputPending = false;
    this.observeDocument();
  }

  finishAction(): RpcReply<PageApi['finishAction']> {
    const { recorder, baseline } = this;
    recorder.flush();
    const { mutationsByElement } = recorder;
    this.endAction();
    if (!baseline || !mutationsByElement)
      return { ...createEmptyChanges(), needsFullSnapshot: true, hasScrolled: false, frames: [] };

    const after = captureDomState();
    const changes = new ChangeDetector(baseline, after, new OutlineWalker()).detectChanges(
      mutationsByElement,
      (element) => recorder.isSelfUpdating(element),
    );
    const focusedElement = getActiveElement();
    const hasFocusMoved =
      focusedElement &&
      focusedElement !== baseline.focusedElement &&
      focusedElement !== document.body &&
      document.hasFocus();
    return {
      ...changes,
      title: document.title === baseline.title ? undefined : document.title,
      focus: hasFocusMoved ? toOutlineElement(focusedElement) : undefined,
      hasScrolled: baseline.scrollPosition !== `${scrollX} ${scrollY}`,
      frames: toVisibleFrameIds(after.frames),
    };
  }

  private isCausedByInput(animation: Animation): boolean {
    const target = (animation.effect as KeyframeEffect).target as Element;
    const isSelfUpdating = [target, target.parentElement, target.firstElementChild].some(
      (element) =>
        element &&
        this.recorder.isSelfUpdating(element) &&
        !this.recorder.mutationsByElement?.get(element)?.isCausedByInput,
    );
    return !isSelfUpdating && !this.baseline?.animations.has(animation);
  }
}
