import type { WindowState } from '../../../src/protocol/messages/companion.ts';
import type { TabOwnershipRegistry } from '../tabs/tab-ownership-registry.ts';
import type { WindowConnection } from './window-connection.ts';
import type { WindowConnector } from './window-connector.ts';

/** How long a window may stay disconnected before the tabs that its agents opened are closed. */
const disconnectGracePeriodMs = 10_000;

/** Maintains the companion's copy of each window's lease, and shows on the badge whether any is active. */
export class CompanionLeaseManager {
  private readonly disconnectTimesByWindowId = new Map<string, number>();
  private badgeText = '';

  constructor(
    private readonly connector: WindowConnector,
    private readonly ownerships: TabOwnershipRegistry,
  ) {}

  get hasActiveLease(): boolean {
    return this.connector.getAll().some((connection) => connection.hasActiveLease);
  }

  async configureWindow(connection: WindowConnection, state: WindowState): Promise<void> {
    connection.state = state;
    this.disconnectTimesByWindowId.delete(state.id);
    this.updateBadge();
    await (state.grant ? this.ownerships.syncRequestRules() : this.ownerships.endWindowOwnership(state.id, false));
  }

  async endLease(connection: WindowConnection, shouldCloseOpenedTabs: boolean): Promise<void> {
    connection.state = { ...connection.state, grant: null };
    this.updateBadge();
    await this.ownerships.endWindowOwnership(connection.state.id, shouldCloseOpenedTabs);
  }

  /**
   * Handles the user's Stop request. Every lease ends in the companion immediately, without waiting for the windows.
   */
  async revokeAllLeases(): Promise<void> {
    await Promise.all(
      this.connector.getAll().map((connection) => {
        connection.sendNotification('onStopRequested', null);
        return this.endLease(connection, true);
      }),
    );
  }

  async onConnectionClosed(connection: WindowConnection): Promise<void> {
    this.updateBadge();
    if (!this.connector.findByWindowId(connection.state.id))
      await this.ownerships.endWindowOwnership(connection.state.id, false);
  }

  /**
   * Ends leases that have expired by the wall clock, and releases the tabs of windows past `disconnectGracePeriodMs`.
   */
  async expireLeases(): Promise<void> {
    this.updateBadge();
    const expiredConnections = this.connector
      .getAll()
      .filter((connection) => connection.state.grant && !connection.hasActiveLease);
    const ownerWindowIds = [...new Set(this.ownerships.getAll().map(({ owner }) => owner))];
    const timedOutWindowIds: string[] = [];
    for (const windowId of ownerWindowIds) {
      if (this.connector.findByWindowId(windowId)) continue;
      const disconnectedAt = this.disconnectTimesByWindowId.get(windowId) ?? Date.now();
      this.disconnectTimesByWindowId.set(windowId, disconnectedAt);
      if (Date.now() - disconnectedAt <= disconnectGracePeriodMs) continue;
      this.disconnectTimesByWindowId.delete(windowId);
      timedOutWindowIds.push(windowId);
    }
    await Promise.all([
      ...expiredConnections.map((connection) => this.endLease(connection, false)),
      ...timedOutWindowIds.map((windowId) => this.ownerships.endWindowOwnership(windowId, true)),
    ]);
  }

  private updateBadge(): void {
    const text = this.hasActiveLease ? 'on' : 'off';
    if (text === this.badgeText) return;
    this.badgeText = text;
    void chrome.action.setBadgeText({ text });
    void chrome.action.setBadgeBackgroundColor({ color: this.hasActiveLease ? '#00bcd4' : '#80868b' });
  }
}
