import { chromeDialogTypes } from '../../protocol/messages/page-signals.ts';
import type { ChromeDialog } from './chrome-dialog-tracker.ts';

export function isDismissible({ type }: ChromeDialog): boolean {
  return type === 'passkey' || type === 'authentication';
}

/** Returns the user's task as a verb phrase that completes "Only the user may" and "The agent needs you to". */
export function formatUserTask({ type, isSuppressed }: ChromeDialog): string {
  return `${isSuppressed ? 'open and answer' : 'answer'} Chrome's ${chromeDialogTypes[type].name}`;
}

/** Describes `dialog` and the actions that remain available to the agent. */
export function formatChromeDialog(dialog: ChromeDialog): string {
  const { type, isSuppressed, heldDownloadCount } = dialog;
  const { name, isModal } = chromeDialogTypes[type];
  if (isSuppressed && type === 'print')
    return "The page asked to print. Nothing was printed: only the user can use Chrome's print dialog, by repeating this step.";
  if (isSuppressed) return `The page opened Chrome's ${name}, which was cancelled: no step can handle it.`;
  if (heldDownloadCount)
    return `Chrome holds or has blocked ${heldDownloadCount} of the page's downloads (${name}). Do not request them again.`;
  if (!isModal) return `Chrome shows its ${name}. The page still accepts input.`;
  const dismissal = isDismissible(dialog) ? ' A dialog step with accept: false cancels it.' : '';
  return `Chrome shows its ${name}, which blocks input to the page.${dismissal}`;
}
