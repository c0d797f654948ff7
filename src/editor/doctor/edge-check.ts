import type { ProfileRegistry } from '../../bridge/profile-registry.ts';
import { findAllBrowsers, getMachineEnvironment } from '../../browser/launch/executables.ts';
import { type DoctorFinding, createNoteFinding } from './doctor-finding.ts';

/** An extension cannot suppress this prompt. Its only switch is in the user's profile, which Lanyard never edits. */
export const edgeDeveloperModeAdvice =
  'Every two weeks Edge offers to turn off extensions in developer mode. Decline: accepting disconnects Lanyard.';

export function isEdge(browserName: string): boolean {
  return browserName.startsWith('Edge');
}

/** Returns a note if Edge is connected, or if it is installed and no browser is connected. */
export async function checkEdgeDeveloperMode(
  profiles: ProfileRegistry,
  machine = getMachineEnvironment(),
): Promise<DoctorFinding[]> {
  const connectedNames = profiles.getConnectedUserProfiles().map(({ companionInfo }) => companionInfo.browser);
  const browserNames = connectedNames.length
    ? connectedNames
    : (await findAllBrowsers(machine)).map(({ name }) => name);
  if (!browserNames.some(isEdge)) return [];
  return [
    createNoteFinding('Edge', edgeDeveloperModeAdvice, 'If you accepted, enable Lanyard again at edge://extensions.'),
  ];
}
