import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { ignoreError, resolveWithFallback } from '../../async/promises.ts';
import { LanyardError, requestUserAction } from '../../protocol/rpc/errors.ts';
import { createPolicyError } from '../../protocol/rules/policy-error.ts';
import type { MachineEnvironment } from './executables.ts';

interface CdpResponse {
  id?: number;
  error?: { message: string };
}

const shutdownTimeoutMs = 3000;
const maxStderrLength = 400;

/** Chrome reports these policies on stderr only. Under the first it keeps running, and never reads the pipe. */
const policyReasonsByStderrText = {
  'remote debugging is disallowed': 'RemoteDebuggingAllowed is false, and the isolated browser needs remote debugging',
  'Headless mode is disallowed': 'HeadlessMode is disabled, and lanyard.isolated.headless is true',
};

/** A browser process, and the CDP connection on its `--remote-debugging-pipe`. */
export class BrowserProcess {
  readonly exited: Promise<void>;
  /** Rejects when the process exits, or reports a policy that makes it unusable. Never resolves. */
  readonly failed: Promise<never>;
  private readonly child: ChildProcess;
  private readonly commandPipe: Writable;
  private readonly responseHandlers = new Map<number | undefined, (response: CdpResponse) => void>();
  private lastCommandId = 0;
  private hasResponded = false;
  private hasExited = false;
  private stderrTail = '';

  constructor(
    private readonly executablePath: string,
    args: string[],
    private readonly machine: MachineEnvironment,
  ) {
    this.child = spawn(executablePath, args, {
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
      // A process group of its own lets one signal reach the child processes.
      detached: machine.platform !== 'win32',
    });
    const [stderr, commandPipe, responsePipe] = this.child.stdio.slice(2) as [Readable, Writable, Readable];
    this.commandPipe = commandPipe.on('error', ignoreError);
    this.readResponses(responsePipe);
    this.exited = new Promise((resolve) => this.child.on('exit', resolve).on('error', resolve)).then(() => {
      this.hasExited = true;
    });
    this.failed = new Promise((_resolve, reject) => {
      stderr.on('error', ignoreError).on('data', (chunk) => {
        const text = this.stderrTail + String(chunk);
        this.stderrTail = text.slice(-maxStderrLength);
        for (const [stderrText, reason] of Object.entries(policyReasonsByStderrText))
          if (text.includes(stderrText)) reject(createPolicyError(reason));
      });
      void this.exited.then(() => reject(this.createLaunchError(`exited with code ${this.child.exitCode}`)));
    });
    this.failed.catch(ignoreError);
  }

  /** Returns Chrome's error message, or undefined on success. Stays pending if the process never responds. */
  sendCommand(method: string, params?: object): Promise<string | undefined> {
    const id = ++this.lastCommandId;
    this.commandPipe.write(`${JSON.stringify({ id, method, params })}\0`);
    return new Promise((resolve) => this.responseHandlers.set(id, ({ error }) => resolve(error?.message)));
  }

  createLaunchError(reason: string): LanyardError {
    const output = this.stderrTail.trim();
    return new LanyardError(
      'NOT_CONNECTED',
      `The isolated browser (${this.executablePath}) did not start: it ${reason}.`,
      { ...requestUserAction("run 'Chrome: Doctor'"), details: output ? ['Its output:', output] : [] },
    );
  }

  async close(): Promise<void> {
    // taskkill finds child processes only while their parent runs, and those that remain lock the profile directory.
    if (this.hasResponded && this.machine.platform !== 'win32') {
      void this.sendCommand('Browser.close');
      await resolveWithFallback(this.exited, shutdownTimeoutMs, undefined);
    }
    if (!this.hasExited) this.killProcessTree();
    await this.exited;
  }

  private killProcessTree(): void {
    const { pid } = this.child;
    if (pid === undefined) return;
    if (this.machine.platform === 'win32') {
      const taskkillPath = join(this.machine.env.SYSTEMROOT ?? 'C:\\Windows', 'System32/taskkill.exe');
      // If taskkill fails, ending the main process still lets `close` return.
      execFile(taskkillPath, ['/pid', String(pid), '/T', '/F'], { windowsHide: true }, () => this.child.kill());
      return;
    }
    try {
      process.kill(-pid, 'SIGKILL');
    } catch {
      // The process group has already exited.
    }
  }

  private readResponses(responsePipe: Readable): void {
    let incompleteMessage = '';
    responsePipe.on('error', ignoreError).setEncoding('utf8');
    responsePipe.on('data', (chunk: string) => {
      this.hasResponded = true;
      const messages = (incompleteMessage + chunk).split('\0');
      incompleteMessage = messages.pop() ?? '';
      for (const message of messages) {
        const response = JSON.parse(message) as CdpResponse;
        this.responseHandlers.get(response.id)?.(response);
      }
    });
  }
}
