import { EventEmitter, once } from 'node:events';
import { letters } from './pages.js';
import { parseCaptureId } from '../../support/results/result-parsers.js';

const readCalls = [
  ['chrome_snapshot', {}],
  ['chrome_snapshot', { scope: 'page' }],
  ['chrome_find', { query: 'row 2' }],
  ['chrome_extract', { format: 'text' }],
  ['chrome_inspect', { what: 'network' }],
  ['chrome_inspect', { what: 'element', target: '#note' }],
  ['chrome_evaluate', { code: 'document.title' }],
  ['chrome_tab', { action: 'list' }],
  ['chrome_screenshot', { target: '#note' }],
];

/**
 * Simulates a model: makes one call at a time on a dedicated host, and recovers after an error. `tabMode` is
 * `signed-in` or `isolated` if it opens tabs in that browser, and `claimed` if it claims a tab of the user's.
 */
export class SoakAgent extends EventEmitter {
  /**
   * The name of the fault that may make calls fail. Cleared by the first successful `chrome_act` after `restoredAt`.
   */
  activeFault;
  /** The `performance.now()` time at which the components that the fault disrupted were restored. */
  restoredAt;
  /** A `[tool, input]` pair that replaces the random choice of calls. */
  forcedCall;
  #waiters = new Set();
  #stepCount = 0;
  #recoveryAction = 'openPage';

  constructor({ name, window, tabMode, url, random, deliveryLog, onCall }) {
    super();
    Object.assign(this, { name, window, tabMode, url, random, deliveryLog, onCall });
    this.host = new URL(url).hostname;
  }

  /** Whether the agent must keep calling after the run has reached its target call count. */
  get mustKeepCalling() {
    return this.#waiters.size > 0 || !!this.activeFault;
  }

  /**
   * Tolerates errors until `chrome_act` succeeds. If `isRestored` is false, recovery starts only after a later call
   * with true.
   */
  allowErrors(activeFault, isRestored) {
    this.activeFault = activeFault;
    this.restoredAt = isRestored ? performance.now() : undefined;
  }

  /** Waits for the next `stepsStarted`, `inputDelivered`, `result` or `recovered` event, and returns its payload. */
  async waitForEvent(event) {
    const waiter = { requiresSteps: event !== 'result' };
    this.#waiters.add(waiter);
    const [value] = await once(this, event);
    this.#waiters.delete(waiter);
    return value;
  }

  async runNextCall() {
    if (this.#recoveryAction === 'closeTab') return this.#closeTab();
    if (this.#recoveryAction === 'openPage') return this.#openWorkPage();
    if (this.forcedCall) return this.#callTool(...this.forcedCall);
    const percentile = this.random.drawInteger(100);
    if (percentile < 50 || [...this.#waiters].some(({ requiresSteps }) => requiresSteps)) return this.#runSteps();
    if (percentile < 94 || this.tabMode === 'claimed') return this.#runRead();
    return percentile < 99 || this.tabMode === 'isolated' ? this.#openWorkPage() : this.#closeTab();
  }

  async #callTool(tool, input) {
    await this.window.ready;
    const startTime = performance.now();
    const result = await this.window.sendCommand('callTool', this.name, tool, input);
    this.onCall({ agent: this, tool, result, durationMs: performance.now() - startTime });
    this.emit('result', result);
    const hasFailed = !result || (result.error && result.error !== 'FILE_ERROR');
    const mustCloseTab = result?.error === 'TIMEOUT' && this.tabMode !== 'claimed';
    if (hasFailed) this.#recoveryAction = mustCloseTab ? 'closeTab' : 'openPage';
    return result;
  }

  async #openWorkPage() {
    this.#recoveryAction = undefined;
    if (this.tabMode === 'claimed') await this.#callTool('chrome_tab', { action: 'claim', tab: this.host });
    else await this.#callTool('chrome_navigate', { url: this.url, browser: this.tabMode });
  }

  async #closeTab() {
    await this.#callTool('chrome_tab', { action: 'close' });
    this.#recoveryAction = 'openPage';
  }

  async #runRead() {
    const result = await this.#callTool(...this.random.pick(readCalls));
    const id = parseCaptureId(result?.text ?? '');
    if (id) await this.#callTool('overflow_query', { id, pattern: 'capture' });
  }

  async #runSteps() {
    const inputs = Array.from({ length: 1 + this.random.drawInteger(3) }, () => this.#createInput());
    const { restoredAt } = this;
    const recordResult = this.deliveryLog.expectInputs(
      this.host,
      inputs.map(({ inputId }) => inputId),
    );
    this.emit('stepsStarted');
    const result = await this.#callTool('chrome_act', { steps: inputs.map(({ step }) => step) });
    recordResult(result, this.activeFault ?? 'no fault');
    if (!result || result.error || !restoredAt || restoredAt !== this.restoredAt) return;
    this.activeFault = this.restoredAt = undefined;
    this.emit('recovered', performance.now() - restoredAt);
  }

  #createInput() {
    const letter = letters[++this.#stepCount % letters.length];
    const text = `note ${this.#stepCount}`;
    return this.random.pick([
      { inputId: `click ${letter}`, step: { action: 'click', target: `button "Tile ${letter}"` } },
      { inputId: `fill ${text}`, step: { action: 'fill', target: '#note', text } },
      { inputId: `press ${letter}`, step: { action: 'press', target: 'Keys', key: letter } },
    ]);
  }
}
