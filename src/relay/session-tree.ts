import type { Tab } from '../browser/tabs/tab.ts';
import { createRandomHex } from '../protocol/rpc/handshake.ts';
import type { RelayedEvent } from '../protocol/messages/relay.ts';
import {
  browserTargetInfo,
  listTargetInfos,
  getPageTargetInfo,
  matchesTargetFilter,
  getTabTargetInfo,
} from './target-info.ts';

export interface RelaySession {
  id: string;
  type: 'browser' | 'tab' | 'page';
  parent?: RelaySession;
  tab?: Tab;
  /** The filters of `Target.setDiscoverTargets` and `Target.setAutoAttach`. Each is undefined while disabled. */
  discoverOptions?: { filter: unknown };
  autoAttachOptions?: { filter: unknown };
}

export function getSessionTargetInfo({ type, tab }: RelaySession): typeof browserTargetInfo {
  if (!tab) return browserTargetInfo;
  return type === 'tab' ? getTabTargetInfo(tab) : getPageTargetInfo(tab);
}

/** One connection's session tree. Emits the `Target` events that `chrome.debugger` does not provide. */
export class RelaySessionTree {
  readonly root: RelaySession;
  private readonly sessions = new Map<string, RelaySession>();

  /** If `tab` is set, the root session is that page instead of the browser. */
  constructor(
    private readonly emitEvent: (event: RelayedEvent) => void,
    tab?: Tab,
  ) {
    this.root = this.createSession(tab ? 'page' : 'browser', tab);
  }

  /** A frame's `sessionId` has the form `pageSessionId.childSessionId`, and resolves to the page's session. */
  findSession(sessionId: string): RelaySession | undefined {
    return this.sessions.get(sessionId.split('.', 1)[0] ?? '');
  }

  attachSession(parent: RelaySession, type: RelaySession['type'], tab?: Tab): RelaySession {
    const session = this.createSession(type, tab, parent);
    const params = { sessionId: session.id, targetInfo: getSessionTargetInfo(session), waitingForDebugger: false };
    this.emitEvent({ sessionId: parent.id, method: 'Target.attachedToTarget', params });
    return session;
  }

  detachSession(session: RelaySession): void {
    const { id, type, tab, parent } = session;
    if (!this.sessions.delete(id)) return;
    for (const child of this.sessions.values()) if (child.parent === session) this.detachSession(child);
    if (tab && type === 'page') {
      tab.removeDebuggerConsumer();
      tab.profile.connection?.rpc.notify('closeClientSession', { tabId: tab.chromeTabId, clientSessionId: id });
    }
    const params = { sessionId: id, targetId: getSessionTargetInfo(session).targetId };
    if (parent) this.emitEvent({ sessionId: parent.id, method: 'Target.detachedFromTarget', params });
  }

  enableDiscovery(session: RelaySession, filter: unknown, tabs: Tab[]): void {
    if (session.discoverOptions) return;
    session.discoverOptions = { filter };
    const targetInfos = [
      ...(matchesTargetFilter('browser', filter) ? [browserTargetInfo] : []),
      ...tabs.flatMap((tab) => listTargetInfos(tab, filter)),
    ];
    for (const targetInfo of targetInfos)
      this.emitEvent({ sessionId: session.id, method: 'Target.targetCreated', params: { targetInfo } });
  }

  enableAutoAttach(session: RelaySession, filter: unknown, tabs: Tab[]): void {
    if (session.autoAttachOptions) return;
    session.autoAttachOptions = { filter };
    if (session.tab) this.attachSession(session, 'page', session.tab);
    else for (const tab of tabs) this.autoAttachTab(session, tab);
  }

  onTabAdded(tab: Tab): void {
    this.emitTargetEvent('Target.targetCreated', tab);
    for (const session of this.sessions.values()) if (!session.tab) this.autoAttachTab(session, tab);
  }

  onTabNavigated(tab: Tab): void {
    this.emitTargetEvent('Target.targetInfoChanged', tab);
  }

  onTabRemoved(tab: Tab): void {
    for (const session of this.sessions.values()) if (session.tab === tab) this.detachSession(session);
    this.emitTargetEvent('Target.targetDestroyed', tab);
  }

  private createSession(type: RelaySession['type'], tab?: Tab, parent?: RelaySession): RelaySession {
    const session = { id: createRandomHex(16), type, tab, parent };
    this.sessions.set(session.id, session);
    if (tab && type === 'page') tab.addDebuggerConsumer();
    return session;
  }

  private autoAttachTab(session: RelaySession, tab: Tab): void {
    const type = (['page', 'tab'] as const).find(
      (targetType) => session.autoAttachOptions && matchesTargetFilter(targetType, session.autoAttachOptions.filter),
    );
    if (type) this.attachSession(session, type, tab);
  }

  private emitTargetEvent(method: string, tab: Tab): void {
    for (const { id, discoverOptions } of this.sessions.values())
      for (const targetInfo of discoverOptions ? listTargetInfos(tab, discoverOptions.filter) : []) {
        const params = method === 'Target.targetDestroyed' ? { targetId: targetInfo.targetId } : { targetInfo };
        this.emitEvent({ sessionId: id, method, params });
      }
  }
}
