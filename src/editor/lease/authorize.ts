import * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { LeaseScopeLimits } from '../../protocol/rules/lease.ts';
import { formatDuration, parseDuration } from '../../safety/lease/duration.ts';
import { type LeaseChoice, fullScope, defaultLeaseChoices } from '../../safety/lease/lease.ts';
import { parseSites } from '../../safety/lease/site-list.ts';
import { runCommand } from '../commands.ts';
import { promptForValue, keepOpenOptions } from '../quick-pick.ts';

const moreLabel = 'More…';
const setUpLabel = 'Set Up';
const title = 'Chrome: Authorize';

export async function authorizeLease({ lease, home }: Lanyard): Promise<void> {
  const extraLabels = (await home.wasConnected()) ? [moreLabel] : [moreLabel, setUpLabel];
  const answer = await lease.requestGrant([...defaultLeaseChoices, ...extraLabels.map((label) => ({ label }))]);
  if (answer === setUpLabel) return runCommand('setUp');
  if (answer !== moreLabel) return;
  const duration = await pickDuration();
  const scope = duration && (await pickScope());
  if (duration && scope) await lease.requestGrant([duration], scope);
}

async function pickDuration(): Promise<LeaseChoice | undefined> {
  const choices: LeaseChoice[] = [
    ...defaultLeaseChoices,
    { label: '4 hours', durationMs: 4 * 60 * 60_000 },
    { label: 'Until this window closes', durationMs: null },
    { label: 'Another duration…' },
  ];
  const choice = await vscode.window.showQuickPick(choices, {
    ...keepOpenOptions,
    title,
    placeHolder: 'For how long?',
  });
  if (!choice || choice.durationMs !== undefined) return choice;
  const durationMs = await promptForValue(
    { title, prompt: 'For how long?', placeHolder: '30, 45m or 1h30m' },
    parseDuration,
  );
  return durationMs === undefined ? undefined : { label: `Allow for ${formatDuration(durationMs)}`, durationMs };
}

async function pickScope(): Promise<LeaseScopeLimits | undefined> {
  const readOnlyItem = { label: 'Read only', description: 'No clicks, typing or scripts' };
  const siteListItem = { label: 'Certain sites', description: 'Other tabs are not even listed' };
  const isolatedOnlyItem = { label: 'Isolated browser only', description: 'Signed in to nothing' };
  const selectedLimits = await vscode.window.showQuickPick([readOnlyItem, siteListItem, isolatedOnlyItem], {
    ...keepOpenOptions,
    title,
    placeHolder: 'Tick any limits, then press Enter',
    canPickMany: true,
  });
  if (!selectedLimits) return undefined;
  const sites = selectedLimits.includes(siteListItem)
    ? await promptForValue(
        { title, prompt: 'Which sites?', placeHolder: 'github.com, localhost:3000' },
        parseNonEmptySiteList,
      )
    : fullScope.sites;
  return (
    sites && {
      readOnly: selectedLimits.includes(readOnlyItem),
      sites,
      isolatedOnly: selectedLimits.includes(isolatedOnlyItem),
    }
  );
}

/** Rejects an empty list, which would allow every site. */
function parseNonEmptySiteList(text: string): string[] {
  const sites = parseSites(text);
  if (!sites.length) throw new LanyardError('INVALID_INPUT', 'Name at least one site, such as github.com.');
  return sites;
}
