import { fork } from 'node:child_process';
import { once } from 'node:events';

export const leaseDurationMs = 24 * 3_600_000;

/** Simulates a VS Code window's extension host with a child process that can be killed and restarted. */
export class WindowProcess {
  /** A promise that is resolved while the process is running and has a lease. */
  ready;
  #child;
  #exited;
  #isTerminating = false;
  #pendingRequests = new Map();
  #lastId = 0;
  #resolveReady;

  constructor(options, reportFailure) {
    this.name = options.name;
    this.options = options;
    this.reportFailure = reportFailure;
    this.#resetReady();
  }

  async start() {
    this.#isTerminating = false;
    this.#child = fork(new URL('./engine-process-main.js', import.meta.url), [JSON.stringify(this.options)], {
      execArgv: ['--import=tsx', '--expose-gc'],
    });
    this.#child.on('message', ({ id, value }) => {
      this.#pendingRequests.get(id)?.(value);
      this.#pendingRequests.delete(id);
    });
    this.#exited = once(this.#child, 'exit').then(([code]) => {
      if (!this.#isTerminating) this.reportFailure(`${this.name} exited unexpectedly with code ${code}.`);
      for (const resolveRequest of this.#pendingRequests.values()) resolveRequest(undefined);
      this.#pendingRequests.clear();
    });
    await new Promise((resolve) => this.#pendingRequests.set(0, resolve));
  }

  async selectProfileAndGrantLease(profile = this.profile) {
    this.profile = profile;
    await this.sendCommand('selectProfile', profile.id);
    await this.sendCommand('grantLease', leaseDurationMs);
    this.#resolveReady();
  }

  /** Runs `command` of engine-process-main.js. Resolves with its result, or undefined if the process exits first. */
  sendCommand(command, ...args) {
    return new Promise((resolve) => {
      this.#pendingRequests.set(++this.#lastId, resolve);
      this.#child.send({ id: this.#lastId, command, args }, (error) => error && resolve(undefined));
    });
  }

  async terminate(exitMode) {
    this.#isTerminating = true;
    this.#resetReady();
    if (exitMode === 'kill') this.#child?.kill('SIGKILL');
    else void this.sendCommand('close');
    await this.#exited;
  }

  #resetReady() {
    this.ready = new Promise((resolve) => (this.#resolveReady = resolve));
  }
}
