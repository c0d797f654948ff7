import { ignoreError } from '../../async/promises.ts';
import type { ProfileRegistry } from '../../bridge/profile-registry.ts';
import type { LeaseEndReason } from '../../safety/lease/lease.ts';
import type { IsolatedBrowserPool } from '../launch/isolated-browser-pool.ts';
import type { TabRegistry } from './tab-registry.ts';

const endLeaseTimeoutMs = 4000;

export interface LeaseTeardownDependencies {
  tabs: TabRegistry;
  profiles: ProfileRegistry;
  isolatedPool: IsolatedBrowserPool;
}

/**
 * Detaches every tab, and ends the lease in every companion. Expiry keeps the signed-in tabs and their assignments.
 * Revocation unassigns all tabs, and closes those that agents opened.
 */
export async function tearDownTabs(
  { tabs, profiles, isolatedPool }: LeaseTeardownDependencies,
  endReason: LeaseEndReason,
): Promise<void> {
  const shouldCloseOpenedTabs = endReason === 'revoked';
  if (endReason === 'expired') isolatedPool.closeAgentBrowsers('the lease expired');
  for (const tab of tabs.getAll()) {
    if (shouldCloseOpenedTabs) {
      tabs.returnTabToUser(tab);
      tab.refs.clear();
    }
    tab.handleLeaseEnd();
  }
  const companionCalls = profiles
    .getAll()
    .map(async ({ connection }) =>
      connection?.rpc.call('endLease', { shouldCloseOpenedTabs }, { timeoutMs: endLeaseTimeoutMs }).catch(ignoreError),
    );
  await Promise.all([...companionCalls, shouldCloseOpenedTabs && isolatedPool.closeAllBrowsers()]);
}
