import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../../src/async/promises.ts';

/**
 * With `waitForDebuggerOnStart`, a renderer pauses these targets even if the auto-attach filter excludes them, and
 * nothing can then resume them. They are therefore attached, only to be resumed.
 */
export const workerTargetTypes = ['worker', 'worklet'];

interface RawCommandSender {
  sendRaw(method: string, params?: object, sessionId?: string): Promise<unknown>;
}

interface WorkerSession {
  /** Chrome uses a worker's target id as the request id of its main script. */
  scriptRequestId: string;
  parentSessionId?: string;
}

/** Resumes the dedicated workers and worklets of one tab, and hides their sessions from the rest of the companion. */
export class WorkerSessionFilter {
  private readonly sessions = new Map<string | undefined, WorkerSession>();

  constructor(private readonly sender: RawCommandSender) {}

  /** Returns `event` as an event of a frame's session, or undefined if it concerns only a worker. */
  filterEvent(event: CdpEvent): CdpEvent | undefined {
    if (event.method === 'Target.attachedToTarget' && workerTargetTypes.includes(event.params.targetInfo.type)) {
      this.resumeWorker(event.params, event.sessionId);
      return undefined;
    }
    if (event.method === 'Target.detachedFromTarget' && this.sessions.delete(event.params.sessionId)) return undefined;

    const session = this.sessions.get(event.sessionId);
    if (!session) return event;
    // The request for the main script starts in the frame's session and ends in the worker's.
    const requestId = (event.params as { requestId?: string } | undefined)?.requestId;
    if (requestId !== session.scriptRequestId) return undefined;
    if (event.method === 'Network.loadingFinished') this.sendCommand('Network.disable', event.sessionId);
    return { ...event, sessionId: session.parentSessionId };
  }

  private resumeWorker(
    { sessionId, targetInfo }: Protocol.Target.AttachedToTargetEvent,
    parentSessionId: string | undefined,
  ): void {
    this.sessions.set(sessionId, { scriptRequestId: targetInfo.targetId, parentSessionId });
    if (targetInfo.type === 'worker') this.sendCommand('Network.enable', sessionId);
    this.sendCommand('Runtime.runIfWaitingForDebugger', sessionId);
  }

  /** The command fails if the worker has already terminated. */
  private sendCommand(method: string, sessionId: string | undefined): void {
    this.sender.sendRaw(method, {}, sessionId).catch(ignoreError);
  }
}
