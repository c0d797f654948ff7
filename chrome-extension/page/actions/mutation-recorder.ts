import { queryHook, getCurrentEventCause } from '../../hook/hook-queries.ts';
import { isElement } from '../dom/flat-tree.ts';
import { blockExternalProtocols } from './external-protocols.ts';

/** The mutations of one element during an observation. */
export interface ElementMutations {
  added: Node[];
  removed: Node[];
  /** The original value of each changed attribute. */
  attributes: Map<string, string | null>;
  /** The original data of each changed text node. */
  texts: Map<Node, string>;
  /** True if an input event, or a timer that it set, caused any of the mutations. */
  isCausedByInput: boolean;
  /** True if any mutation came from code with an unknown cause, such as the handler of a response. */
  hasUnknownCause: boolean;
}

const observerOptions = {
  subtree: true,
  childList: true,
  attributes: true,
  attributeOldValue: true,
  characterData: true,
  characterDataOldValue: true,
};
/** The update score at which an element is self-updating. */
const selfUpdatingThreshold = 3;
/** An element's update score is reset after this time without a mutation. */
const scoreResetTimeoutMs = 15_000;
/** Limits how long external protocols stay blocked if the host cannot end the action, as after a revocation. */
const inputEffectTimeoutMs = 6000;
/** Exceeds the time for which the host keeps an idle tab attached. */
const observerIdleTimeoutMs = 6 * 60_000;

/** Records DOM mutations during an action, and detects self-updating elements between actions. */
export class MutationRecorder {
  mutationsByElement?: Map<Element, ElementMutations>;
  /** The number of mutations, excluding the background updates of self-updating elements. */
  mutationCount = 0;
  /** True once the action dispatches input, after which a mutation with an unknown cause may be its effect. */
  isInputPending = false;
  inputPendingAt = 0;
  onChange?: () => void;
  private readonly observer = new MutationObserver((records) => this.processRecords(records));
  private readonly updateScores = new WeakMap<Element, { score: number; updatedAt: number }>();
  private readonly removeExternalProtocolFrames = blockExternalProtocols(
    () => this.isInputPending && performance.now() - this.inputPendingAt < inputEffectTimeoutMs,
  );
  private observedRoots = new WeakSet<Node>();
  private idleTimer?: number;

  observe(root: Node): void {
    if (!this.observedRoots.has(root)) this.observer.observe(root, observerOptions);
    this.observedRoots.add(root);
    if (root !== document) return;
    clearTimeout(this.idleTimer);
    this.idleTimer = setTimeout(() => {
      this.observer.disconnect();
      this.observedRoots = new WeakSet();
      this.mutationsByElement = undefined;
    }, observerIdleTimeoutMs);
  }

  flush(): void {
    this.processRecords(this.observer.takeRecords());
  }

  isSelfUpdating(element: Element): boolean {
    const entry = this.updateScores.get(element);
    return !!entry && entry.score >= selfUpdatingThreshold && performance.now() - entry.updatedAt < scoreResetTimeoutMs;
  }

  private processRecords(records: MutationRecord[]): void {
    if (!records.length) return;
    const eventCause = getCurrentEventCause();
    const isCausedByInput = !!this.mutationsByElement && (eventCause === 'input' || queryHook('is-input-timer'));
    const weight = this.computeMutationWeight(eventCause);
    const scoredElements = new Set<Element>();
    const previousCount = this.mutationCount;
    for (const record of records) {
      const { target } = record;
      const element = isElement(target)
        ? target
        : (target.parentElement ?? ((target.getRootNode() as ShadowRoot).host as Element | undefined));
      if (!element) continue;
      this.removeExternalProtocolFrames(record.addedNodes);
      if (weight && !isCausedByInput && !scoredElements.has(element)) this.incrementScore(element, weight);
      scoredElements.add(element);
      if (isCausedByInput || !this.isSelfUpdating(element)) this.mutationCount++;
      if (this.mutationsByElement)
        accumulateRecord(this.mutationsByElement, element, record, isCausedByInput, weight < 2);
    }
    if (this.mutationCount !== previousCount) this.onChange?.();
  }

  /**
   * Returns the amount that a mutation by the running code adds to an element's update score: 3 from `setInterval`,
   * 2 from a background timer or a stream, 0 after input, and 1 otherwise.
   */
  private computeMutationWeight(eventCause: ReturnType<typeof getCurrentEventCause>): number {
    if (queryHook('is-interval-timer')) return selfUpdatingThreshold;
    if (eventCause === 'stream' || queryHook('is-background-timer')) return 2;
    return this.isInputPending || eventCause === 'input' ? 0 : 1;
  }

  private incrementScore(element: Element, weight: number): void {
    const updatedAt = performance.now();
    const previous = this.updateScores.get(element);
    const previousScore = previous && updatedAt - previous.updatedAt < scoreResetTimeoutMs ? previous.score : 0;
    this.updateScores.set(element, { score: previousScore + weight, updatedAt });
  }
}

function accumulateRecord(
  mutationsByElement: Map<Element, ElementMutations>,
  element: Element,
  record: MutationRecord,
  isCausedByInput: boolean,
  hasUnknownCause: boolean,
): void {
  const mutations: ElementMutations = mutationsByElement.get(element) ?? {
    added: [],
    removed: [],
    attributes: new Map(),
    texts: new Map(),
    isCausedByInput,
    hasUnknownCause,
  };
  mutationsByElement.set(element, mutations);
  mutations.isCausedByInput ||= isCausedByInput;
  mutations.hasUnknownCause ||= hasUnknownCause;
  const { type, attributeName, oldValue, target } = record;
  if (type === 'characterData' && !mutations.texts.has(target)) mutations.texts.set(target, oldValue ?? '');
  if (attributeName && !mutations.attributes.has(attributeName)) mutations.attributes.set(attributeName, oldValue);
  if (type !== 'childList') return;
  for (const node of record.addedNodes) mutations.added.push(node);
  for (const node of record.removedNodes) mutations.removed.push(node);
}
