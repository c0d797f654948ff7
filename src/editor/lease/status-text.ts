import type { Lanyard } from '../../lanyard.ts';
import { formatDuration } from '../../safety/lease/duration.ts';
import { describeScope } from '../../safety/lease/lease.ts';

export function describeConnection({ profiles, profileSelector }: Lanyard): string {
  const profileNames = profiles.getConnectedUserProfiles().map(({ name }) => name);
  if (!profileNames.length) return profiles.versionMismatchMessage ?? 'Chrome is not connected.';
  if (profileSelector.currentProfile) return `Connected to ${profileSelector.currentProfile.name}.`;
  return `Connected to ${profileNames.join(', ')}, but this workspace's profile is not chosen or not open.`;
}

export function describeLease({ lease }: Lanyard): string {
  const { grant, remainingMs } = lease;
  if (!grant) return 'Locked.';
  const expiryText = grant.endsAt ? `for another ${formatDuration(remainingMs)}` : 'until this window closes';
  return `Agents may ${describeScope(grant)} ${expiryText}.`;
}

export function describeBackgroundMode({ readSetting }: Lanyard): string {
  return readSetting('background')
    ? 'Background mode is on: agents work in background tabs.'
    : "Background mode is off: the agent's tab comes to the front.";
}

/** Returns one sentence each for the connection, the lease and background mode. */
export function describeStatus(lanyard: Lanyard): string[] {
  return [describeConnection(lanyard), describeLease(lanyard), describeBackgroundMode(lanyard)];
}
