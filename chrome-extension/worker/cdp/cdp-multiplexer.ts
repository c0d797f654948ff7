import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { ignoreError } from '../../../src/async/promises.ts';
import type { CdpCommand } from '../../../src/protocol/messages/relay.ts';
import type { DebuggerAttachment } from './debugger-attachment.ts';
import { FetchInterceptor, type FetchPauseEvent } from './fetch-interceptor.ts';
import { type CdpCommandSender, findCdpSetting, CdpSettingRegistry } from './session-settings.ts';

/** A paused frame resumes after this time, even if a client never calls `allowFrameStart`. */
const frameSetupTimeoutMs = 1000;

/** A user of the multiplexer, such as the window's tools or one session of a CDP client. */
export interface MultiplexerClient {
  handleEvent?(event: CdpEvent): void;
  /** Returns true if the client takes the paused request, and false if it has no access to it or does not handle it. */
  offerPausedRequest(event: FetchPauseEvent): boolean;
}

export interface SessionExecutionContext {
  context: Protocol.Runtime.ExecutionContextDescription;
  sessionId?: string;
}

/** Shares one attachment among several clients as if each had its own, and caches events that Chrome sends once. */
export class CdpMultiplexer {
  readonly clients = new Map<string, MultiplexerClient>();
  /** By unique context id. Excludes the worlds of extensions, including the companion's. */
  readonly contexts = new Map<string, SessionExecutionContext>();
  /** The attach event of each out-of-process frame, by child session id. */
  readonly childTargetEvents = new Map<string, Extract<CdpEvent, { method: 'Target.attachedToTarget' }>>();
  /** For each new frame that is waiting for the debugger, the ids of the clients that are still initializing it. */
  private readonly blockingClientsBySession = new Map<string, Set<string>>();
  private frameChangeCount = 0;
  readonly sendRaw: CdpCommandSender = ({ method, params }, sessionId) =>
    this.attachment.sendRaw(method, params, sessionId);
  private readonly settings = new CdpSettingRegistry(this.sendRaw);
  private readonly interceptor = new FetchInterceptor(
    this.sendRaw,
    (id, event) => !!this.clients.get(id)?.offerPausedRequest(event),
  );

  constructor(readonly attachment: DebuggerAttachment) {
    attachment.events.on((event) => event && this.handleEvent(event));
  }

  send(clientId: string, command: CdpCommand, sessionId?: string): Promise<unknown> {
    if (command.method.startsWith('Fetch.')) return this.interceptor.handleCommand(clientId, command, sessionId);
    const setting = findCdpSetting(command);
    return setting
      ? this.settings.applySetting(clientId, setting, command, sessionId)
      : this.sendRaw(command, sessionId);
  }

  /**
   * Repeats the command, up to 5 attempts, if a frame changed meanwhile. Events can overtake replies in the service
   * worker, and a tree older than an event would revert that event's change in the client.
   */
  async getFrameTree(sessionId?: string): Promise<unknown> {
    for (let attemptCount = 1; ; attemptCount++) {
      const initialChangeCount = this.frameChangeCount;
      const tree = await this.attachment.send('Page.getFrameTree', undefined, sessionId);
      if (initialChangeCount === this.frameChangeCount || attemptCount === 5) return tree;
    }
  }

  /** Resolves after the new context is in `contexts`, because commands for an unknown context are rejected. */
  async createIsolatedWorld(params: CdpCommand['params'], sessionId?: string): Promise<unknown> {
    // Universal access would bypass the same-origin policy, and thus the lease's site restriction.
    const command = { method: 'Page.createIsolatedWorld', params: { ...params, grantUniveralAccess: false } };
    const world = (await this.sendRaw(command, sessionId)) as Protocol.Page.CreateIsolatedWorldResponse;
    await this.attachment.events.waitUntil(
      () => this.findContext(world.executionContextId, sessionId),
      frameSetupTimeoutMs,
    );
    return world;
  }

  findContext(id: unknown, sessionId?: string): SessionExecutionContext | undefined {
    return [...this.contexts.values()].find(
      (sessionContext) =>
        sessionContext.sessionId === sessionId &&
        (sessionContext.context.id === id || sessionContext.context.uniqueId === id),
    );
  }

  /** Reverts the settings and the request interception of `clientId` in `sessionId`. */
  resetClientState(clientId: string, sessionId?: string): void {
    this.settings.removeClient(clientId, sessionId);
    this.interceptor.removeClient(clientId, sessionId).catch(ignoreError);
    if (sessionId) this.allowFrameStart(clientId, sessionId);
  }

  /** Returns whether the frame of `sessionId` is still paused. If so, it also waits for `clientId`. */
  deferFrameStart(clientId: string, sessionId: string): boolean {
    return !!this.blockingClientsBySession.get(sessionId)?.add(clientId);
  }

  allowFrameStart(clientId: string, sessionId: string): void {
    const blockingClientIds = this.blockingClientsBySession.get(sessionId);
    blockingClientIds?.delete(clientId);
    if (!blockingClientIds?.size) this.resumeFrame(sessionId);
  }

  private resumeFrame(sessionId: string): void {
    if (this.blockingClientsBySession.delete(sessionId))
      this.attachment.send('Runtime.runIfWaitingForDebugger', undefined, sessionId).catch(ignoreError);
  }

  private handleEvent(event: CdpEvent): void {
    if (event.method === 'Fetch.requestPaused' || event.method === 'Fetch.authRequired')
      return this.interceptor.handlePauseEvent(event);
    this.recordEvent(event);
    for (const client of this.clients.values()) client.handleEvent?.(event);
    if (event.method !== 'Target.attachedToTarget') return;
    const { sessionId } = event.params;
    if (this.blockingClientsBySession.get(sessionId)?.size)
      setTimeout(() => this.resumeFrame(sessionId), frameSetupTimeoutMs);
    else this.resumeFrame(sessionId);
  }

  private recordEvent(event: CdpEvent): void {
    const { method, params, sessionId } = event;
    if (/^Page\.frame(Attached|Detached|Navigated)$/.test(method)) this.frameChangeCount++;
    switch (method) {
      case 'Runtime.executionContextCreated':
        if (!params.context.origin.startsWith('chrome-extension:'))
          this.contexts.set(params.context.uniqueId, { context: params.context, sessionId });
        return;
      case 'Runtime.executionContextDestroyed':
        return void this.contexts.delete(params.executionContextUniqueId);
      case 'Runtime.executionContextsCleared':
        return this.clearContexts(sessionId);
      case 'Target.attachedToTarget':
        this.childTargetEvents.set(params.sessionId, event);
        if (params.waitingForDebugger) this.blockingClientsBySession.set(params.sessionId, new Set());
        return;
      case 'Target.detachedFromTarget':
        return this.removeSession(params.sessionId);
      default:
    }
  }

  private removeSession(sessionId: string): void {
    this.childTargetEvents.delete(sessionId);
    this.clearContexts(sessionId);
    this.settings.removeSession(sessionId);
    this.interceptor.removeSession(sessionId);
    for (const [childSessionId, event] of this.childTargetEvents)
      if (event.sessionId === sessionId) this.removeSession(childSessionId);
  }

  private clearContexts(sessionId?: string): void {
    for (const [id, sessionContext] of this.contexts)
      if (sessionContext.sessionId === sessionId) this.contexts.delete(id);
  }
}
