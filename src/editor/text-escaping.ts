import * as vscode from 'vscode';

/** Notifications and input boxes turn `[label](command:…)` into a link, and have no escape for it. */
export function escapeLinks(text: string): string {
  return text.replaceAll('](', ']\u200b(');
}

/** Status bar items and quick picks turn `$(name)` into an icon. */
export function escapeIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

/** Unlike `appendText`, this lets lines wrap and keeps a bare URL from becoming a link. */
export function toEscapedMarkdown(text: string): vscode.MarkdownString {
  return new vscode.MarkdownString(text.replace(/[!-/:-@[-`{-~]/g, '\\$&').replace(/\s*\n\s*/g, '\n\n'));
}
