import { setMaxListeners } from 'node:events';
import type { LanyardError } from '../../protocol/rpc/errors.ts';
import { createRandomHex } from '../../protocol/rpc/handshake.ts';

/** `dispatched` input may have taken effect. `confirmed` input was observed by the page. */
export type InputState = 'notDispatched' | 'dispatched' | 'confirmed';

/** `name` is written to the log, so it must not contain input or page text. */
export interface PhaseRecord {
  name: string;
  /** The offset from the start of the action. */
  startMs: number;
  /** Undefined while the phase is running. */
  durationMs?: number;
}

/** Bounds the phase log of a long action, such as typing 2,000 characters. */
const maxPhaseCount = 1000;

/** Owns the id, abort signal, deadline, input state and phase log of one tool call or dashboard operation. */
export class ActionContext {
  readonly id = createRandomHex(4);
  readonly signal: AbortSignal;
  private readonly abortController = new AbortController();
  private readonly startTime = performance.now();
  private readonly phaseRecords: PhaseRecord[] = [];
  private deadline = Infinity;
  private currentInputState: InputState = 'notDispatched';

  constructor(parentSignal: AbortSignal) {
    this.signal = AbortSignal.any([parentSignal, this.abortController.signal]);
    setMaxListeners(0, this.signal);
  }

  get phases(): readonly PhaseRecord[] {
    return this.phaseRecords;
  }

  /** The state of the running step's input, which determines whether the agent can safely repeat the step. */
  get inputState(): InputState {
    return this.currentInputState;
  }

  /** The time until the deadline of the innermost `runWithDeadline` call. */
  get remainingMs(): number {
    return Math.max(0, this.deadline - performance.now());
  }

  abort(reason: LanyardError): void {
    this.abortController.abort(reason);
  }

  /** Runs `callback`, and records its start and duration in the phase log. Phases can nest and overlap. */
  async runPhase<Value>(name: string, callback: () => Promise<Value>): Promise<Value> {
    const phase: PhaseRecord = { name, startMs: performance.now() - this.startTime };
    if (this.phaseRecords.length < maxPhaseCount) this.phaseRecords.push(phase);
    try {
      return await callback();
    } finally {
      phase.durationMs = performance.now() - this.startTime - phase.startMs;
    }
  }

  /** Runs a phase that polls `remainingMs`, which counts down from `timeoutMs`. Such phases can nest, but not overlap. */
  async runWithDeadline<Value>(name: string, timeoutMs: number, callback: () => Promise<Value>): Promise<Value> {
    const outerDeadline = this.deadline;
    this.deadline = performance.now() + timeoutMs;
    try {
      return await this.runPhase(name, callback);
    } finally {
      this.deadline = outerDeadline;
    }
  }

  /** Runs one step as a phase. If it throws, `inputState` remains that of the failed step. */
  async runStep(name: string, callback: () => Promise<void>): Promise<void> {
    await this.runPhase(name, callback);
    this.currentInputState = 'notDispatched';
  }

  /** Call it before input is sent. Returns functions that record whether the page received that input. */
  beginInput(): { confirm: () => void; retract: () => void } {
    const previousState = this.currentInputState;
    this.currentInputState = 'dispatched';
    return {
      confirm: () => void (this.currentInputState = 'confirmed'),
      retract: () => void (this.currentInputState = previousState),
    };
  }
}
