import type { Protocol } from 'devtools-protocol';
import type { CdpEvent } from '../../../src/protocol/messages/companion.ts';
import { ignoreError, sleep } from '../../../src/async/promises.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { type CdpCommand, createSessionNotFoundError } from '../../../src/protocol/messages/relay.ts';
import { isEventWithinLease } from '../cdp/event-filter.ts';
import type { WindowConnection } from '../connection/window-connection.ts';
import { stripCookies } from './cookie-filter.ts';
import type { FetchPauseEvent } from '../cdp/fetch-interceptor.ts';
import { FrameAccessPolicy } from '../cdp/frame-access-policy.ts';
import { findCdpSetting } from '../cdp/session-settings.ts';
import type { MultiplexerClient, CdpMultiplexer } from '../cdp/cdp-multiplexer.ts';

/**
 * These commands only select which events the client receives. The domains are already enabled on the attachment, or
 * would expose cookies.
 */
const virtualDomainTogglePattern = /^(Audits|Inspector|Log|Network|Page|Runtime)\.(en|dis)able$/;
const autoAttachMethod = 'Target.setAutoAttach';
const addScriptMethod = 'Page.addScriptToEvaluateOnNewDocument';

interface VirtualSessionState {
  /** Chrome's session id. Undefined for the tab's root session. */
  id?: string;
  parent?: VirtualSessionState;
  targetId?: string;
  /** The commands in effect, by setting key or script identifier. */
  activeCommands: Map<string, CdpCommand>;
  /** Chrome's script identifier for each identifier returned to the client. The latter outlive the attachment. */
  chromeScriptIds: Map<string, Promise<string>>;
  /** The reply to the most recent `Page.getFrameTree`. */
  frameTreeReply?: Promise<unknown>;
}

/** Emulates a CDP client's dedicated session on a tab, with a child session for each out-of-process frame. */
export class VirtualCdpSession implements MultiplexerClient {
  private readonly root: VirtualSessionState = { activeCommands: new Map(), chromeScriptIds: new Map() };
  private readonly sessions = new Map<string | undefined, VirtualSessionState>([[undefined, this.root]]);
  private lastScriptId = 0;

  constructor(
    private readonly id: string,
    private readonly connection: WindowConnection,
    private multiplexer: CdpMultiplexer,
  ) {
    multiplexer.clients.set(id, this);
  }

  async send(command: CdpCommand, sessionId: string | undefined, skipLeaseCheck: boolean): Promise<unknown> {
    const session = this.sessions.get(sessionId);
    if (!session) throw createSessionNotFoundError();
    const executeInSession = (allowedCommand: CdpCommand): Promise<unknown> =>
      this.executeCommand(allowedCommand, session);
    return skipLeaseCheck
      ? executeInSession(command)
      : this.createAccessPolicy(sessionId).runCommand(command, executeInSession);
  }

  /** After a forced detach, replays the root session's active commands on the new attachment's `multiplexer`. */
  moveToMultiplexer(multiplexer: CdpMultiplexer): void {
    if (multiplexer === this.multiplexer) return;
    this.multiplexer.clients.delete(this.id);
    const { root } = this;
    for (const session of this.sessions.values()) if (session.parent === root) this.detachSession(session);
    const previousCommands = [...root.activeCommands];
    if (root.activeCommands.has('Runtime.enable')) this.emitEvent(root, 'Runtime.executionContextsCleared', {});
    root.activeCommands.clear();
    this.multiplexer = multiplexer;
    multiplexer.clients.set(this.id, this);
    for (const [key, command] of previousCommands) {
      if (command.method === addScriptMethod)
        this.registerScript(key, { ...command.params, runImmediately: false }, root).catch(ignoreError);
      else this.executeCommand(command, root).catch(ignoreError);
    }
  }

  close(): void {
    this.multiplexer.clients.delete(this.id);
    for (const session of this.sessions.values()) this.resetSession(session);
    this.sessions.clear();
  }

  handleEvent(event: CdpEvent): void {
    const session = this.sessions.get(event.sessionId);
    if (!session || !this.connection.hasActiveLease) return;
    if (event.method === 'Target.attachedToTarget') return this.emitChildAttachments(session);
    if (event.method === 'Target.detachedFromTarget')
      return this.detachSession(this.sessions.get(event.params.sessionId));
    if (this.isSubscribed(event, session) && this.canReceiveEvent(event))
      this.emitEvent(session, event.method, event.params);
  }

  offerPausedRequest(event: FetchPauseEvent): boolean {
    const session = this.sessions.get(event.sessionId);
    if (!session || !this.connection.hasActiveLease || !this.createAccessPolicy(event.sessionId).canIntercept(event))
      return false;
    this.emitEvent(session, event.method, event.params);
    return true;
  }

  private async executeCommand(command: CdpCommand, session: VirtualSessionState): Promise<unknown> {
    const { method, params } = command;
    switch (method) {
      case 'Runtime.enable':
        return this.enableRuntime(command, session);
      case autoAttachMethod:
        if (params.autoAttach) session.activeCommands.set(autoAttachMethod, command);
        else session.activeCommands.delete(autoAttachMethod);
        return this.emitChildAttachments(session);
      case 'Target.detachFromTarget':
        return this.detachSession(this.sessions.get(String(params.sessionId).split('.')[1] ?? '-'));
      case 'Runtime.runIfWaitingForDebugger':
        return this.multiplexer.allowFrameStart(this.id, session.id ?? '');
      case addScriptMethod:
        return this.registerScript(String(++this.lastScriptId), params, session);
      case 'Page.removeScriptToEvaluateOnNewDocument':
        return this.removeScript(String(params.identifier), session);
      case 'Page.createIsolatedWorld':
        return this.multiplexer.createIsolatedWorld(params, session.id);
      case 'Page.getFrameTree':
        return (session.frameTreeReply = this.multiplexer.getFrameTree(session.id));
      case 'Page.setLifecycleEventsEnabled':
        await this.waitForFrameTreeReply(session);
        break;
      // Ignored: focus emulation keeps a background tab active, and font families cannot be reset.
      case 'Emulation.setFocusEmulationEnabled':
      case 'Page.setFontFamilies':
        return;
      default:
    }
    // As in Chrome, `DOM.getDocument` enables the DOM domain.
    if (method === 'DOM.getDocument')
      this.executeCommand({ method: 'DOM.enable', params: {} }, session).catch(ignoreError);
    const setting = findCdpSetting(command);
    if (setting?.isReset) session.activeCommands.delete(setting.key);
    else if (setting) session.activeCommands.set(setting.key, command);
    // Playwright sends `Page.enable` repeatedly, as a round trip that flushes pending events.
    if (method === 'Page.enable') return this.multiplexer.sendRaw({ method, params: {} }, session.id);
    return virtualDomainTogglePattern.test(method) ? undefined : this.multiplexer.send(this.id, command, session.id);
  }

  /**
   * Client libraries discard a frame's events until they have the frame tree. The timer fires after the
   * `Page.getFrameTree` reply has been sent.
   */
  private async waitForFrameTreeReply(session: VirtualSessionState): Promise<void> {
    if (!session.frameTreeReply) return;
    await session.frameTreeReply.catch(ignoreError);
    await sleep(0);
    if (this.sessions.get(session.id) !== session) throw createSessionNotFoundError();
  }

  private async enableRuntime(command: CdpCommand, session: VirtualSessionState): Promise<void> {
    await this.waitForFrameTreeReply(session);
    if (session.activeCommands.has(command.method)) return;
    session.activeCommands.set(command.method, command);
    for (const { context, sessionId } of this.multiplexer.contexts.values())
      if (sessionId === session.id) this.emitEvent(session, 'Runtime.executionContextCreated', { context });
  }

  private async registerScript(
    identifier: string,
    params: CdpCommand['params'],
    session: VirtualSessionState,
  ): Promise<object> {
    const command = { method: addScriptMethod, params };
    const addScriptReply = this.multiplexer.sendRaw(command, session.id) as Promise<{ identifier: string }>;
    const chromeId = addScriptReply.then((reply) => reply.identifier);
    session.activeCommands.set(identifier, command);
    session.chromeScriptIds.set(identifier, chromeId);
    await chromeId;
    return { identifier };
  }

  private async removeScript(
    identifier: string,
    { id, activeCommands, chromeScriptIds }: VirtualSessionState,
  ): Promise<void> {
    const chromeId = chromeScriptIds.get(identifier);
    if (!chromeId) throw new LanyardError('BROWSER_ERROR', 'Script not found');
    activeCommands.delete(identifier);
    chromeScriptIds.delete(identifier);
    await this.multiplexer.attachment.send(
      'Page.removeScriptToEvaluateOnNewDocument',
      { identifier: await chromeId },
      id,
    );
  }

  private emitChildAttachments(parent: VirtualSessionState): void {
    const autoAttachParams = parent.activeCommands.get(autoAttachMethod)?.params;
    if (!autoAttachParams) return;
    for (const [id, { params, sessionId }] of this.multiplexer.childTargetEvents) {
      if (sessionId !== parent.id || this.sessions.has(id)) continue;
      const session = {
        id,
        parent,
        targetId: params.targetInfo.targetId,
        activeCommands: new Map(),
        chromeScriptIds: new Map(),
      };
      this.sessions.set(id, session);
      this.emitEvent(parent, 'Target.attachedToTarget', {
        sessionId: this.getClientSessionId(session),
        targetInfo: params.targetInfo,
        waitingForDebugger: !!autoAttachParams.waitForDebuggerOnStart && this.multiplexer.deferFrameStart(this.id, id),
      } satisfies Protocol.Target.AttachedToTargetEvent);
    }
  }

  private detachSession(session: VirtualSessionState | undefined): void {
    if (!session?.parent) return;
    for (const child of this.sessions.values()) if (child.parent === session) this.detachSession(child);
    this.resetSession(session);
    this.sessions.delete(session.id);
    this.emitEvent(session.parent, 'Target.detachedFromTarget', {
      sessionId: this.getClientSessionId(session),
      targetId: session.targetId,
    });
  }

  private resetSession(session: VirtualSessionState): void {
    // Chrome would apply the reset commands to the tab's next attachment.
    if (this.multiplexer.attachment.isEnded) return;
    for (const identifier of session.chromeScriptIds.keys()) this.removeScript(identifier, session).catch(ignoreError);
    this.multiplexer.resetClientState(this.id, session.id);
  }

  private isSubscribed({ method, params }: CdpEvent, { activeCommands }: VirtualSessionState): boolean {
    if (method === 'Page.lifecycleEvent') return activeCommands.has('Page.setLifecycleEventsEnabled');
    if (method === 'Runtime.bindingCalled') return activeCommands.has(`binding ${params.name}`);
    if (method === 'Input.dragIntercepted') return activeCommands.has('Input.setInterceptDrags');
    if (method.startsWith('Page.screencast')) return false;
    // Chrome reports a crash without `Inspector.enable`.
    return method.startsWith('Inspector.') || activeCommands.has(`${method.split('.')[0]}.enable`);
  }

  private canReceiveEvent(event: CdpEvent): boolean {
    if (event.method === 'Runtime.executionContextCreated')
      return this.multiplexer.contexts.has(event.params.context.uniqueId);
    if (event.method.startsWith('Runtime.executionContext')) return true;
    return (
      isEventWithinLease(event, this.multiplexer.attachment, this.connection.requireGrant()) &&
      this.createAccessPolicy(event.sessionId).isEventAccessible(event)
    );
  }

  private createAccessPolicy(sessionId?: string): FrameAccessPolicy {
    return new FrameAccessPolicy(this.multiplexer, this.connection.requireGrant(), sessionId);
  }

  private getClientSessionId({ id }: VirtualSessionState): string {
    return id ? `${this.id}.${id}` : this.id;
  }

  private emitEvent(session: VirtualSessionState, method: string, params: unknown): void {
    this.connection.sendNotification('onRelayedEvent', {
      tabId: this.multiplexer.attachment.tabId,
      event: {
        sessionId: this.getClientSessionId(session),
        method,
        params: /^(Network|Fetch)\./.test(method) ? stripCookies(params) : params,
      },
    });
  }
}
