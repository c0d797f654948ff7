import { ignoreError } from '../../../src/async/promises.ts';
import type { EmulationSettings } from '../../../src/protocol/messages/emulation.ts';
import { LanyardError, formatErrorForAgent } from '../../../src/protocol/rpc/errors.ts';
import { type CdpCommand, createSessionNotFoundError } from '../../../src/protocol/messages/relay.ts';
import type { DebuggerAttachment } from './debugger-attachment.ts';
import { TabEmulator } from './tab-emulator.ts';
import type { TabOwnershipRegistry } from '../tabs/tab-ownership-registry.ts';
import type { WindowConnection } from '../connection/window-connection.ts';
import type { WindowConnector } from '../connection/window-connector.ts';
import { startPdfCapture } from '../capture/pdf-capture.ts';
import { probeReloadMethod } from '../tabs/reload-probe.ts';
import type { FetchPauseEvent } from './fetch-interceptor.ts';
import { contextNotFoundMessage, FrameAccessPolicy } from './frame-access-policy.ts';
import { CdpMultiplexer } from './cdp-multiplexer.ts';
import { VirtualCdpSession } from '../relay/virtual-cdp-session.ts';

const toolsClientId = 'tools';

/** Routes all CDP commands to owned tabs: those of each window's tools, and those of its CDP clients' sessions. */
export class CdpRouter {
  private readonly multiplexers = new WeakMap<DebuggerAttachment, CdpMultiplexer>();
  private readonly emulators = new WeakMap<DebuggerAttachment, TabEmulator>();
  private readonly virtualSessions = new Map<
    string,
    { virtualSession: VirtualCdpSession; connection: WindowConnection; tabId: number }
  >();

  constructor(
    private readonly ownerships: TabOwnershipRegistry,
    connector: WindowConnector,
  ) {
    ownerships.onAttachmentCreated.on((attachment) => {
      const multiplexer = this.ensureMultiplexer(attachment);
      attachment.onConnected.on(() => {
        startPdfCapture(multiplexer, ownerships.get(attachment.tabId) ?? {});
        this.restoreNetworkEmulation(attachment);
      });
      this.resumeSessions(attachment.tabId).catch(ignoreError);
    });
    connector.onConnectionClosed.on((closedConnection) =>
      this.virtualSessions.forEach(
        ({ connection }, id) => connection === closedConnection && this.closeSession(connection, id),
      ),
    );
  }

  sendToolCommand(attachment: DebuggerAttachment, command: CdpCommand, sessionId?: string): Promise<unknown> {
    return this.ensureMultiplexer(attachment).send(toolsClientId, command, sessionId);
  }

  async applyEmulation(attachment: DebuggerAttachment, emulation: EmulationSettings): Promise<void> {
    const multiplexer = this.ensureMultiplexer(attachment);
    const canIntercept = (event: FetchPauseEvent): boolean => {
      const connection = this.ownerships.findOwnerConnection(attachment.tabId);
      return (
        !!connection &&
        new FrameAccessPolicy(multiplexer, connection.requireGrant(), event.sessionId).canIntercept(event)
      );
    };
    const emulator = this.emulators.get(attachment) ?? new TabEmulator(multiplexer, canIntercept);
    this.emulators.set(attachment, emulator);
    await emulator.setEmulation(emulation);
    attachment.hasEmulation = true;
    await this.ownerships.syncRequestRules();
  }

  probeReloadMethod(attachment: DebuggerAttachment): Promise<string> {
    return probeReloadMethod(this.ensureMultiplexer(attachment));
  }

  resetPageScale(attachment: DebuggerAttachment): void {
    this.emulators.get(attachment)?.resetPageScale();
  }

  /**
   * `clientSessionId` is a virtual session's id, optionally followed by a dot and a child session's id. The first
   * command with a new id creates the virtual session.
   */
  async sendClientCommand(
    connection: WindowConnection,
    attachment: DebuggerAttachment,
    clientSessionId: string,
    command: CdpCommand,
    skipLeaseCheck: boolean,
  ): Promise<unknown> {
    const [id = '', childSessionId] = clientSessionId.split('.');
    const multiplexer = this.ensureMultiplexer(attachment);
    const sessionEntry = this.virtualSessions.get(id) ?? {
      virtualSession: new VirtualCdpSession(id, connection, multiplexer),
      connection,
      tabId: attachment.tabId,
    };
    this.virtualSessions.set(id, sessionEntry);
    sessionEntry.virtualSession.moveToMultiplexer(multiplexer);
    try {
      return (await sessionEntry.virtualSession.send(command, childSessionId, skipLeaseCheck)) ?? {};
    } catch (error) {
      // Client libraries match on Chrome's original error messages.
      const chromeMessage =
        error instanceof Error && typeof error.cause === 'string' ? error.cause : formatErrorForAgent(error);
      if (chromeMessage.startsWith('Session with given id')) throw createSessionNotFoundError();
      throw new LanyardError(
        'BROWSER_ERROR',
        chromeMessage.replace('uniqueContextId not found', contextNotFoundMessage),
      );
    }
  }

  closeSession(connection: WindowConnection, id: string): void {
    const sessionEntry = this.virtualSessions.get(id);
    if (sessionEntry?.connection !== connection) return;
    this.virtualSessions.delete(id);
    sessionEntry.virtualSession.close();
  }

  /**
   * Applies network emulation immediately: a page, especially a new popup, sends requests before the host reapplies it.
   */
  private restoreNetworkEmulation(attachment: DebuggerAttachment): void {
    const { network, mocks, mockSites } = this.ownerships.get(attachment.tabId)?.emulation ?? {};
    if (network || mocks?.length) this.applyEmulation(attachment, { network, mocks, mockSites }).catch(ignoreError);
  }

  private ensureMultiplexer(attachment: DebuggerAttachment): CdpMultiplexer {
    const existingMultiplexer = this.multiplexers.get(attachment);
    if (existingMultiplexer) return existingMultiplexer;
    const multiplexer = new CdpMultiplexer(attachment);
    this.multiplexers.set(attachment, multiplexer);
    return multiplexer;
  }

  /** Reattaches the virtual sessions of `tabId`, so that a client that sends no commands still receives events. */
  private async resumeSessions(tabId: number): Promise<void> {
    const ownership = this.ownerships.get(tabId);
    const ownerConnection = this.ownerships.findOwnerConnection(tabId);
    const getTabSessions = (): VirtualCdpSession[] =>
      [...this.virtualSessions.values()].flatMap((sessionEntry) =>
        sessionEntry.tabId === tabId && sessionEntry.connection === ownerConnection ? sessionEntry.virtualSession : [],
      );
    if (!ownership || !ownerConnection || !getTabSessions().length) return;
    const multiplexer = this.ensureMultiplexer(await this.ownerships.ensureAttached(ownerConnection, ownership));
    for (const virtualSession of getTabSessions()) virtualSession.moveToMultiplexer(multiplexer);
  }
}
