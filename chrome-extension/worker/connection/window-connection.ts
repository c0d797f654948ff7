import type { SocketChannel } from '../../../src/protocol/rpc/socket-channel.ts';
import type { CompanionApi, HostApi, WindowState } from '../../../src/protocol/messages/companion.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { isGrantActive, createLockedError, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import {
  type RpcHandlers,
  type RpcMessage,
  type RpcParams,
  RpcConnection,
} from '../../../src/protocol/rpc/rpc-connection.ts';

/** The connection to one VS Code window, with the companion's own copy of its lease. */
export class WindowConnection {
  state: WindowState = { id: '', name: '', grant: null, groupTabs: true };
  private readonly rpc: RpcConnection<HostApi, CompanionApi>;

  constructor(
    channel: SocketChannel,
    readonly isIsolated: boolean,
    serializeMessage: (message: RpcMessage) => string,
    createHandlers: (connection: WindowConnection) => RpcHandlers<CompanionApi>,
  ) {
    this.rpc = new RpcConnection<HostApi, CompanionApi>(
      (message) => channel.send(serializeMessage(message)),
      createHandlers(this),
    );
    channel.setMessageHandler((text) => this.rpc.receive(text));
    void channel.closed.then(() => this.rpc.close(createLockedError()));
  }

  get hasActiveLease(): boolean {
    return isGrantActive(this.state.grant);
  }

  /** Returns the active grant. Throws if there is none, or if it does not cover this browser. */
  requireGrant(): LeaseGrant {
    const { grant } = this.state;
    if (!isGrantActive(grant)) throw createLockedError();
    if (grant.isolatedOnly && !this.isIsolated)
      throw new LanyardError('NOT_ALLOWED', 'This lease covers only the isolated browser.');
    return grant;
  }

  sendNotification<Method extends keyof HostApi>(method: Method, params: RpcParams<HostApi[Method]>): void {
    this.rpc.notify(method, params);
  }
}
