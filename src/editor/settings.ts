import * as vscode from 'vscode';
import { LanyardError } from '../protocol/rpc/errors.ts';
import { defaultSettings, type SettingReader, type LanyardSettings } from '../protocol/rules/settings.ts';
import { parseSettingValue } from './setting-parser.ts';

const getConfiguration = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration('lanyard');

export const readSetting: SettingReader = (key) =>
  parseSettingValue(key, getConfiguration().get(key)) ?? defaultSettings[key];

/** Lists the settings whose values have the wrong type, so that their defaults apply. */
export function listInvalidSettings(): string[] {
  const keys = Object.keys(defaultSettings) as (keyof LanyardSettings)[];
  return keys
    .filter((key) => parseSettingValue(key, getConfiguration().get(key)) === undefined)
    .map((key) => `lanyard.${key}`);
}

export async function saveSetting<Key extends keyof LanyardSettings>(
  key: Key,
  value: LanyardSettings[Key],
): Promise<void> {
  await getConfiguration().update(key, value, vscode.ConfigurationTarget.Global);
  if (JSON.stringify(readSetting(key)) === JSON.stringify(value)) return;
  throw new LanyardError(
    'INVALID_INPUT',
    `lanyard.${key} did not change, because it is also in the workspace's or the remote settings.`,
    { remedy: 'Remove it there.' },
  );
}
