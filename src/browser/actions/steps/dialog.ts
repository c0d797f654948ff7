import { truncateText } from '../../../text/truncate.ts';
import { LanyardError } from '../../../protocol/rpc/errors.ts';
import { getLeaseViolation } from '../../../protocol/rules/lease.ts';
import { chromeDialogTypes } from '../../../protocol/messages/page-signals.ts';
import { assessRisk } from '../../../safety/risk/assess-risk.ts';
import { isDismissible } from '../../dialogs/chrome-dialog-text.ts';
import type { ChromeDialog } from '../../dialogs/chrome-dialog-tracker.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { defineStep } from '../step-definition.ts';

const dismissTimeoutMs = 2000;

async function dismissChromeDialog(context: TabCallContext, chromeDialog: ChromeDialog): Promise<void> {
  if (chromeDialog.type === 'passkey')
    await context.callPageScript({ frameId: chromeDialog.frameId }, 'dismissPasskeyPrompt', null);
  // The authentication dialog closes when its request is cancelled.
  else await context.sendBrowserCommand('Page.stopLoading');
  const hasClosed = await context.waitUntil(
    () => context.tab.chromeDialogs.modalDialog !== chromeDialog,
    dismissTimeoutMs,
  );
  if (!hasClosed) throw context.handOffDialog(chromeDialog);
}

export const dialogStep = defineStep({
  requiredFields: ['accept'],
  isReadOnly: true,
  async run({ accept, text }, { context, settleTracker, notes, recorder }) {
    const { tab } = context;
    const openDialog = tab.dialog;
    const { modalDialog } = tab.chromeDialogs;
    if (!openDialog && modalDialog) {
      if (accept || !isDismissible(modalDialog)) throw context.handOffDialog(modalDialog);
      await dismissChromeDialog(context, modalDialog);
      return void notes.push(`cancelled Chrome's ${chromeDialogTypes[modalDialog.type].name}`);
    }
    if (!openDialog)
      throw new LanyardError('NOT_FOUND', 'No alert, confirm or prompt is open.', {
        remedy: 'For a dialog inside the page, click its button.',
      });
    const { type, message, url, defaultPrompt } = openDialog;
    const acceptsConfirmOrPrompt = accept && (type === 'confirm' || type === 'prompt');
    const leaseViolation = acceptsConfirmOrPrompt && getLeaseViolation(url, context.grant);
    if (leaseViolation) throw leaseViolation;
    if (accept && type === 'beforeunload' && !tab.isOpenedByAgent)
      await context.requireConsent(
        { level: 'confirmation', actionDescription: 'leave a page with unsaved changes' },
        { url },
      );
    if (acceptsConfirmOrPrompt) {
      await context.requireConsent(assessRisk({ kind: 'accept-dialog', message, url, promptText: text }), {
        url,
        actionDetail: `accept the dialog ${JSON.stringify(message.slice(0, 300))}`,
      });
    }
    if (tab.dialog !== openDialog) throw new LanyardError('STALE_REF', 'The dialog closed while the prompt was open.');
    recorder.stepDetails.dialogMessage = message;
    settleTracker.activityTracker.resetRepeatCounts();
    if (accept && type === 'beforeunload') tab.navigation.expectNavigation();
    await context.sendBrowserCommand('Page.handleJavaScriptDialog', {
      accept: accept && type !== 'alert',
      promptText: text ?? defaultPrompt,
    });
    await tab.changes.waitUntil(() => tab.dialog !== openDialog, 1000, context.signal);
    notes.push(`${accept ? 'accepted' : 'dismissed'} the ${type} ${JSON.stringify(truncateText(message, 200))}`);
  },
});
