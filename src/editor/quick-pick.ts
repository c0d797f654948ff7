import * as vscode from 'vscode';
import { formatErrorForUser } from '../protocol/rpc/errors.ts';
import { escapeLinks } from './text-escaping.ts';

export interface MenuItem extends vscode.QuickPickItem {
  run?(): unknown;
}

/**
 * After a modal or quick pick closes, a webview such as the dashboard regains focus late, which would close the next
 * quick pick.
 */
export const keepOpenOptions = { ignoreFocusOut: true };

export const createSeparator = (label = ''): MenuItem => ({ label, kind: vscode.QuickPickItemKind.Separator });

/**
 * Shows a quick pick, and calls `run` of the selected item. Agents can accept a quick pick with a command, so no item
 * may grant access without a modal.
 */
export async function showMenu(
  title: string,
  menuItems: (MenuItem | false | null | undefined)[],
  options = keepOpenOptions,
): Promise<void> {
  const items = menuItems.filter((item) => !!item);
  const selectedItem = await vscode.window.showQuickPick(items, { ...options, title });
  await selectedItem?.run?.();
}

/** Prompts for text until `parse` accepts it. An error that `parse` throws is shown as the validation message. */
export async function promptForValue<Value>(
  options: vscode.InputBoxOptions,
  parse: (text: string) => Value,
): Promise<Value | undefined> {
  const validateInput = (text: string): string | undefined => {
    try {
      return void parse(text);
    } catch (error) {
      return escapeLinks(formatErrorForUser(error));
    }
  };
  const text = await vscode.window.showInputBox({ ...options, ...keepOpenOptions, validateInput });
  return text === undefined ? undefined : parse(text);
}
