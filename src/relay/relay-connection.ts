import type { WebSocket } from 'ws';
import { validateParams } from '../bridge/validate-params.ts';
import type { Tab } from '../browser/tabs/tab.ts';
import { LanyardError, hasErrorCode, formatErrorForAgent, hasErrorReason } from '../protocol/rpc/errors.ts';
import {
  type CdpCommand,
  createSessionNotFoundError,
  createMethodNotAllowedError,
  type RelayedEvent,
} from '../protocol/messages/relay.ts';
import { tryParseJson } from '../tools/pipeline/tool-input.ts';
import type { RelayEndpoint } from './relay-endpoint.ts';
import { commandParamsSchema, cdpRequestSchema } from './message-schemas.ts';
import { getSessionTargetInfo, type RelaySession, RelaySessionTree } from './session-tree.ts';
import { listTargetInfos, getPageTargetInfo } from './target-info.ts';

/** Limits the extension host memory that a client can consume by not reading its socket. */
const maxUnsentBytes = 256 * 2 ** 20;

const cdpErrorCodes = { serverError: -32000, sessionNotFound: -32001, invalidRequest: -32600, invalidParams: -32602 };

/** Methods that are handled at browser level even when they are sent on a page session. */
const browserLevelMethodPattern =
  /^(Browser\.|Page\.(close|bringToFront)$|Target\.(?!setAutoAttach$|detachFromTarget$))/;

/** One CDP client's WebSocket. Emulates the browser target, and forwards page commands to the companion. */
export class RelayConnection {
  private readonly sessions: RelaySessionTree;

  constructor(
    private readonly socket: WebSocket,
    private readonly endpoint: RelayEndpoint,
    pageTab?: Tab,
  ) {
    const sessions = (this.sessions = new RelaySessionTree((event) => this.sendMessage(event), pageTab));
    const closeConnection = (): void => {
      if (!unsubscribers.length) return;
      for (const unsubscribe of unsubscribers.splice(0)) unsubscribe();
      socket.removeAllListeners('message');
      socket.close(1001);
      sessions.detachSession(sessions.root);
      endpoint.connectionCount--;
    };
    const unsubscribers = [
      endpoint.onTabAdded.on((tab) => sessions.onTabAdded(tab)),
      endpoint.onTabNavigated.on((tab) => sessions.onTabNavigated(tab)),
      endpoint.onTabRemoved.on((tab) => (tab === pageTab ? closeConnection() : sessions.onTabRemoved(tab))),
      endpoint.events.on((event) => sessions.findSession(event.sessionId ?? '') && this.sendMessage(event)),
      endpoint.onClosed.on(closeConnection),
    ];
    endpoint.connectionCount++;
    socket.on('message', (data: Buffer) => void this.handleMessage(data.toString()));
    socket.on('error', closeConnection);
    socket.on('close', closeConnection);
  }

  private sendMessage(
    message: RelayedEvent | { id?: number; sessionId?: string; result?: unknown; error?: unknown },
  ): void {
    const sessionId = message.sessionId === this.sessions.root.id ? undefined : message.sessionId;
    if (this.socket.bufferedAmount > maxUnsentBytes) this.socket.terminate();
    else this.socket.send(JSON.stringify({ ...message, sessionId }));
  }

  private async handleMessage(text: string): Promise<void> {
    const message = tryParseJson(text);
    const { data } = cdpRequestSchema.safeParse(message);
    if (!data) {
      const error = {
        code: cdpErrorCodes.invalidRequest,
        message: 'A message is a JSON object with a number "id" and a string "method".',
      };
      const { id } = message as { id?: unknown };
      return this.sendMessage({ id: typeof id === 'number' ? id : undefined, error });
    }
    const { id, method } = data;
    const sessionId = data.sessionId || this.sessions.root.id;
    try {
      const result = await this.routeCommand(sessionId, {
        method,
        params: validateParams(commandParamsSchema, data.params ?? {}),
      });
      this.sendMessage({ id, sessionId, result: result ?? {} });
    } catch (error) {
      this.sendMessage({ id, sessionId, error: { code: getCdpErrorCode(error), message: formatErrorForAgent(error) } });
    }
    if (method === 'Browser.close') this.socket.close();
  }

  private routeCommand(sessionId: string, command: CdpCommand): Promise<unknown> {
    const session = this.sessions.findSession(sessionId);
    if (!session) throw createSessionNotFoundError();
    return session.tab && session.type === 'page' && !browserLevelMethodPattern.test(command.method)
      ? this.endpoint.sendCommand(session.tab, sessionId, command)
      : this.handleBrowserCommand(session, command);
  }

  private async handleBrowserCommand(session: RelaySession, { method, params }: CdpCommand): Promise<unknown> {
    const { endpoint, sessions } = this;
    const getTargetTab = (): Tab => this.resolveTarget(params.targetId ?? getSessionTargetInfo(session).targetId).tab;
    switch (method) {
      case 'Browser.getVersion':
        return endpoint.getVersion();
      case 'Browser.close':
        return endpoint.closeOpenedTabs();
      // No-ops: Playwright cannot connect if `setDownloadBehavior` fails, and no target here waits for the debugger.
      case 'Browser.setDownloadBehavior':
      case 'Runtime.runIfWaitingForDebugger':
        return;
      case 'Target.getBrowserContexts':
        return { browserContextIds: [] };
      case 'Target.createBrowserContext':
        throw createMethodNotAllowedError(
          method,
          "there is only the user's profile. Use the default context, browser.contexts()[0] in Playwright",
        );
      case 'Target.getTargets':
        await endpoint.refreshTitles();
        return { targetInfos: endpoint.getTabs().flatMap((tab) => listTargetInfos(tab, params.filter)) };
      case 'Target.getTargetInfo':
        return {
          targetInfo: params.targetId ? this.resolveTarget(params.targetId).info : getSessionTargetInfo(session),
        };
      case 'Target.setDiscoverTargets':
        if (!params.discover) session.discoverOptions = undefined;
        else sessions.enableDiscovery(session, params.filter, endpoint.getTabs());
        return;
      case 'Target.setAutoAttach':
        if (!params.autoAttach) session.autoAttachOptions = undefined;
        else sessions.enableAutoAttach(session, requireFlatten(method, params).filter, endpoint.getTabs());
        return;
      case 'Target.attachToBrowserTarget':
        return { sessionId: sessions.attachSession(session, 'browser').id };
      case 'Target.attachToTarget': {
        if (requireFlatten(method, params).targetId === 'browser')
          return { sessionId: sessions.attachSession(session, 'browser').id };
        const { tab, info } = this.resolveTarget(params.targetId);
        return { sessionId: sessions.attachSession(session, info.type as RelaySession['type'], tab).id };
      }
      case 'Target.detachFromTarget': {
        const sessionId = String(params.sessionId);
        const targetSession = sessions.findSession(sessionId);
        if (!targetSession) throw createSessionNotFoundError();
        return targetSession.id === sessionId
          ? sessions.detachSession(targetSession)
          : this.routeCommand(targetSession.id, { method, params });
      }
      case 'Target.createTarget':
        return {
          targetId: getPageTargetInfo(await endpoint.openTab((params.url as string) || 'about:blank')).targetId,
        };
      case 'Target.closeTarget':
      case 'Page.close':
        await endpoint.closeTab(getTargetTab());
        return { success: true };
      case 'Target.activateTarget':
      case 'Page.bringToFront':
        return endpoint.activateTab(getTargetTab());
      default:
        throw createMethodNotAllowedError(method);
    }
  }

  private resolveTarget(targetId: unknown): { tab: Tab; info: ReturnType<typeof getPageTargetInfo> } {
    for (const tab of this.endpoint.getTabs())
      for (const info of listTargetInfos(tab, [{}])) if (info.targetId === targetId) return { tab, info };
    throw new LanyardError('NOT_FOUND', 'No target with given id found');
  }
}

function getCdpErrorCode(error: unknown): number {
  if (hasErrorReason(error, 'sessionNotFound')) return cdpErrorCodes.sessionNotFound;
  return hasErrorCode(error, 'INVALID_INPUT') ? cdpErrorCodes.invalidParams : cdpErrorCodes.serverError;
}

function requireFlatten(method: string, params: CdpCommand['params']): CdpCommand['params'] {
  if (!params.flatten) throw createMethodNotAllowedError(method, 'sessions are relayed only with flatten: true');
  return params;
}
