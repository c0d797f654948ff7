import { hasErrorCode } from '../../../protocol/rpc/errors.ts';
import { settleTimeoutMs, isUnreadableDocumentError } from '../settling/settle-tracker.ts';
import { flattenFrameResults, type TabCallContext } from '../../tabs/tab-call-context.ts';

/** Requests consent to leave a page that the user has edited, or the embedded page. Returns whether it prompted. */
export async function requestLeaveConsent(context: TabCallContext): Promise<boolean> {
  const { tab } = context;
  if (tab.isCrashed || tab.url === 'about:blank') return false;
  if (tab.isEmbedded && context.initiator === 'agent') return requestEmbeddedPageConsent(context, 'replace');
  if (tab.profile.isIsolated) return false;
  let isEditedByUser: boolean;
  try {
    const { doc, value } = await context.callPageScriptWithDocument({}, 'checkUserEdits', null, settleTimeoutMs);
    const trees = value.frames.length
      ? flattenFrameResults(await context.callPageScriptInVisibleFrames('checkUserEdits', null, doc))
      : [{ value }];
    isEditedByUser = trees.some((tree) => tree.value.byUser);
  } catch (error) {
    // Chrome does not let an extension terminate a script, and a non-terminating script would block the navigation too.
    if (hasErrorCode(error, 'TIMEOUT') || !isUnreadableDocumentError(error)) throw error;
    isEditedByUser = false;
  }
  return (
    isEditedByUser &&
    context.requireConsent({ level: 'confirmation', actionDescription: 'leave a page that you have edited' })
  );
}

/** The embedded page belongs to the user, so the isolated browser's exemption does not apply to it. */
export function requestEmbeddedPageConsent(context: TabCallContext, action: 'replace' | 'close'): Promise<boolean> {
  return context.requireConsent({
    level: 'confirmation',
    actionDescription: `${action} your embedded page`,
    exemptions: ['trusted-server'],
  });
}
