import * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import type { LeaseGrant } from '../../protocol/rules/lease.ts';
import { formatDuration } from '../../safety/lease/duration.ts';
import { toDisposable, registerCommands, runCommand } from '../commands.ts';
import { type MenuItem, createSeparator, showMenu } from '../quick-pick.ts';
import { toEscapedMarkdown, escapeIcons } from '../text-escaping.ts';
import { describeLease, describeStatus } from './status-text.ts';

export function registerStatusBar(lanyard: Lanyard): vscode.Disposable {
  const { lease, profiles } = lanyard;
  const item = vscode.window.createStatusBarItem('status', vscode.StatusBarAlignment.Right, 100);
  item.name = 'Lanyard';
  item.command = 'lanyard.menu';
  let timer: NodeJS.Timeout | undefined;
  let renderedKey = '';

  function updateItem(): void {
    const { grant, remainingMs } = lease;
    clearTimeout(timer);
    if (grant?.endsAt) timer = setTimeout(updateItem, 1000);
    const stateLabel = formatStateLabel(grant, remainingMs);
    const text = `$(${getStatusIcon(lanyard)}) Chrome: ${stateLabel}`;
    const statusText = describeStatus(lanyard).join('\n');
    const isNearExpiry = !!grant && remainingMs <= 60_000;
    // Assigning `item.tooltip` closes an open tooltip, so skip updates that change nothing.
    if (renderedKey === text + statusText + isNearExpiry) return;
    renderedKey = text + statusText + isNearExpiry;
    item.text = text;
    item.tooltip = toEscapedMarkdown(statusText);
    item.accessibilityInformation = { label: `Chrome: ${stateLabel}. ${statusText}`, role: 'button' };
    item.backgroundColor = isNearExpiry ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
  }

  updateItem();
  item.show();
  return vscode.Disposable.from(
    item,
    toDisposable(lease.changes.on(updateItem), profiles.changes.on(updateItem), () => clearTimeout(timer)),
    vscode.workspace.onDidChangeConfiguration(updateItem),
    registerCommands({ menu: () => showStatusMenu(lanyard) }),
  );
}

function formatStateLabel(grant: LeaseGrant | null, remainingMs: number): string {
  if (!grant) return 'locked';
  return grant.endsAt ? formatDuration(remainingMs) : 'on';
}

function getStatusIcon({ lease: { grant }, profiles }: Lanyard): string {
  if (!profiles.getConnectedUserProfiles().length && !grant?.isolatedOnly) return 'debug-disconnect';
  if (!grant) return 'lock';
  return grant.readOnly ? 'eye' : 'unlock';
}

async function showStatusMenu(lanyard: Lanyard): Promise<void> {
  const { lease, profiles, consentPolicy, home, readSetting } = lanyard;
  const createCommandItem = (label: string, commandName: string): MenuItem => ({
    label,
    run: () => runCommand(commandName),
  });
  const hasNeverConnected = !(await home.wasConnected());
  const { grant, remainingMs } = lease;
  const setUpItem = createCommandItem('$(plug) Set Up', 'setUp');
  const doctorItem = createCommandItem('$(pulse) Doctor', 'doctor');
  const extendItem = !!grant?.endsAt && createCommandItem('$(watch) Extend', 'extend');
  const revokeItem = !!grant && createCommandItem('$(lock) Revoke', 'revoke');
  const authorizeItem = createCommandItem(`$(unlock) ${grant ? 'Change the Lease' : 'Authorize'}`, 'authorize');
  const connectionHelpItem =
    !profiles.getConnectedUserProfiles().length && (hasNeverConnected ? setUpItem : doctorItem);
  const suggestedItem = grant ? remainingMs <= 2 * 60_000 && extendItem : connectionHelpItem;
  const approvalItems = consentPolicy
    .listApprovals()
    .map((approval) => ({
      label: `$(close) ${escapeIcons(approval.label)}`,
      description: 'Withdraw',
      run: () => approval.revoke(),
    }));
  await showMenu(
    `Chrome: ${describeLease(lanyard)}`,
    [
      ...new Set([
        suggestedItem,
        revokeItem,
        extendItem,
        authorizeItem,
        createCommandItem('$(dashboard) Open Dashboard', 'dashboard'),
        approvalItems.length > 0 && createSeparator('Approvals'),
        ...approvalItems,
        createSeparator(),
        createCommandItem(
          `$(multiple-windows) Turn Background Mode ${readSetting('background') ? 'Off' : 'On'}`,
          'toggleBackground',
        ),
        profiles.getConnectedUserProfiles().length > 0 &&
          createCommandItem('$(account) Select Profile', 'selectProfile'),
        createCommandItem('$(hubot) Connect an Agent', 'connectAgent'),
        createCommandItem('$(settings-gear) Configure', 'configure'),
        setUpItem,
        doctorItem,
      ]),
    ],
    { ignoreFocusOut: false },
  );
}
