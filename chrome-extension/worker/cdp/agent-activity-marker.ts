import { ignoreError, sleep } from '../../../src/async/promises.ts';
import { getHookEventName } from '../../../src/protocol/messages/hook.ts';
import type { CdpMethod, CdpParams, CdpReply } from '../../../src/protocol/messages/companion.ts';
import type { FrameTree } from './frame-tree.ts';

const markIntervalMs = 1000;
/** Documents that load within this time after the agent's input are marked too. */
const scriptLifetimeMs = 10_000;
const markScript = `dispatchEvent(new Event('${getHookEventName('mark-agent-input')}'))`;

interface MarkedAttachment {
  readonly frames: FrameTree;
  readonly isEnded: boolean;
  send<Method extends CdpMethod>(
    method: Method,
    params: CdpParams<Method>,
    sessionId?: string,
  ): Promise<CdpReply<Method>>;
}

/** Notifies the hook in every frame that an agent is sending input, so that it can attribute `print()` calls. */
export class AgentActivityMarker {
  private markedAt = 0;
  private throttledUntil = 0;

  constructor(private readonly attachment: MarkedAttachment) {}

  markAllSessions(): void {
    if (Date.now() < this.throttledUntil) return;
    this.markedAt = Date.now();
    this.throttledUntil = this.markedAt + markIntervalMs;
    for (const sessionId of [undefined, ...this.attachment.frames.rootFrameIdsBySession.keys()])
      this.markSession(sessionId).catch(ignoreError);
  }

  /** Makes the next `markAllSessions` call send a mark even within `markIntervalMs` of the previous one. */
  resetThrottle(): void {
    this.throttledUntil = 0;
  }

  /** Marks a newly attached frame session if the last input was within `scriptLifetimeMs`. */
  markSessionIfActive(sessionId: string): void {
    if (Date.now() - this.markedAt < scriptLifetimeMs) this.markSession(sessionId).catch(ignoreError);
  }

  private async markSession(sessionId: string | undefined): Promise<void> {
    const { attachment } = this;
    const script = { source: markScript, runImmediately: true };
    const { identifier } = await attachment.send('Page.addScriptToEvaluateOnNewDocument', script, sessionId);
    await sleep(scriptLifetimeMs);
    // A later attachment reuses the identifiers.
    if (!attachment.isEnded)
      await attachment.send('Page.removeScriptToEvaluateOnNewDocument', { identifier }, sessionId);
  }
}
