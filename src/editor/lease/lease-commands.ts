import type * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import { authorizeLease } from './authorize.ts';
import { showNotification, registerCommands } from '../commands.ts';
import { revokeLease } from './revoke.ts';
import { saveSetting } from '../settings.ts';
import { describeBackgroundMode, describeStatus } from './status-text.ts';

export function registerLeaseCommands(lanyard: Lanyard): vscode.Disposable {
  const { lease, profiles, profileSelector, readSetting } = lanyard;
  const showStatus = (): void =>
    showNotification(
      describeStatus(lanyard).join(' '),
      lease.grant ? { Revoke: 'revoke' } : { Authorize: 'authorize' },
    );
  return registerCommands({
    authorize: () => authorizeLease(lanyard),
    revoke: () => revokeLease(lanyard),
    status: showStatus,
    extend() {
      if (!lease.grant) return authorizeLease(lanyard);
      return lease.grant.endsAt ? lease.requestExtension() : showStatus();
    },
    async toggleBackground() {
      await saveSetting('background', !readSetting('background'));
      showNotification(describeBackgroundMode(lanyard));
    },
    selectProfile() {
      if (profiles.getConnectedUserProfiles().length) return profileSelector.promptForProfile();
      return showNotification('No Chrome profile is connected.', { 'Set Up': 'setUp', Doctor: 'doctor' });
    },
  });
}
