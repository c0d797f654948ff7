import { findOtherLeases, revokeWindowLease, type WindowLease } from '../../bridge/window-leases.ts';
import type { Lanyard } from '../../lanyard.ts';
import { showNotification, showError } from '../commands.ts';

/** Revokes this window's lease. If it has none, offers to revoke the leases of other windows. */
export async function revokeLease(lanyard: Lanyard): Promise<void> {
  const hadLease = lanyard.lease.grant !== null;
  lanyard.lease.revoke();
  if (!hadLease) await offerToRevokeOtherLeases(lanyard);
}

async function offerToRevokeOtherLeases({ home, id, prompts }: Lanyard): Promise<void> {
  const otherWindows = await findOtherLeases(home, id);
  const leases = otherWindows.filter(({ scope }) => scope !== undefined);
  const unresponsiveWindows = otherWindows.filter(({ scope }) => scope === undefined);
  if (unresponsiveWindows.length > 0)
    showError(`No response from ${formatWindowNames(unresponsiveWindows)}. Check the lease in that window.`);
  if (leases.length === 0) return;

  const isSingleLease = leases.length === 1;
  const answer = await prompts.showModal(
    `Revoke the Chrome ${isSingleLease ? 'lease of another window' : `leases of ${leases.length} other windows`}?`,
    ['This window has no lease.', ...leases.map(formatLease)].join('\n\n'),
    [isSingleLease ? 'Revoke' : 'Revoke All'],
  );
  if (!answer) return;

  const confirmations = await Promise.all(leases.map(({ window }) => revokeWindowLease(home, window)));
  const unconfirmedLeases = leases.filter((_lease, index) => !confirmations[index]);
  if (unconfirmedLeases.length > 0)
    showError(`No response from ${formatWindowNames(unconfirmedLeases)}. Revoke the lease in that window.`);
  else showNotification(`Revoked the Chrome lease in ${formatWindowNames(leases)}.`);
}

function formatLease({ window, scope }: WindowLease): string {
  const location = window.folders.length > 0 ? ` (${window.folders.join(', ')})` : '';
  return `Agents in "${window.name}"${location} may ${scope}.`;
}

function formatWindowNames(leases: WindowLease[]): string {
  return leases.map(({ window }) => `"${window.name}"`).join(', ');
}
