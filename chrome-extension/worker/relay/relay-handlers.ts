import { assertOperationAllowed, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import type { RelayApi } from '../../../src/protocol/messages/relay.ts';
import type { RpcHandlers } from '../../../src/protocol/rpc/rpc-connection.ts';
import { validateCommand } from '../cdp/command-policy.ts';
import type { CredentialManager } from '../credentials/credential-manager.ts';
import type { TabOwnership, TabOwnershipRegistry } from '../tabs/tab-ownership-registry.ts';
import type { WindowConnection } from '../connection/window-connection.ts';
import { validateRelayMethod } from './method-allowlist.ts';
import type { CdpRouter } from '../cdp/cdp-router.ts';

/**
 * Creates the RPC handlers for a window's CDP clients. `requireOwnership` throws unless the window owns the tab under
 * an active lease.
 */
export function createRelayHandlers(
  connection: WindowConnection,
  {
    ownerships,
    credentials,
    cdpRouter,
  }: { ownerships: TabOwnershipRegistry; credentials: CredentialManager; cdpRouter: CdpRouter },
  requireOwnership: (tabId: number) => TabOwnership,
  requireCurrentGrant: () => LeaseGrant,
): RpcHandlers<RelayApi> {
  function requireShareableTab(tabId: number): TabOwnership {
    const ownership = requireOwnership(tabId);
    assertOperationAllowed(connection.requireGrant(), 'act');
    credentials.markScripted(tabId);
    return ownership;
  }

  return {
    getUserAgent: () => navigator.userAgent,
    shareTab: ({ tabId }) => void requireShareableTab(tabId),
    async relayCommand({ tabId, clientSessionId, ...command }) {
      const ownership = requireShareableTab(tabId);
      const grant = requireCurrentGrant();
      const { isLeavingPage } = validateCommand(command.method, command.params, grant, ownership.opened);
      const isSetupCommand = validateRelayMethod(command, grant);
      ownership.lastInputAt = Date.now();
      const attachment = await ownerships.ensureAttached(connection, ownership);
      if (!isSetupCommand) attachment.agentActivity.markAllSessions();
      return cdpRouter.sendClientCommand(
        connection,
        attachment,
        clientSessionId,
        command,
        isLeavingPage || isSetupCommand,
      );
    },
    async closeClientSession({ tabId, clientSessionId }) {
      // Waits for the commands queued on the attachment, because any of them would recreate the session.
      await ownerships.get(tabId)?.attachQueue.run(() => Promise.resolve());
      cdpRouter.closeSession(connection, clientSessionId);
    },
  };
}
