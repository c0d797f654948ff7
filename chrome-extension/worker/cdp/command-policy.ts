import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { assertNavigationAllowed, assertOperationAllowed, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';

const forbiddenMethodPattern =
  /^(Network\.(getAllCookies|getCookies|loadNetworkResource)|Storage\.getCookies|Page\.getCookies|DOM\.(setFileInputFiles|getFileInfo))$/;
const navigationMethodPattern = /^Page\.(navigate|reload|navigateToHistoryEntry|getNavigationHistory|stopLoading)$/;
const readOnlyMethodPattern = /^(Network\.(getResponseBody|getRequestPostData)|Page\.getLayoutMetrics)$/;
/** The methods that tools send for ordinary input. Any other method could read a filled password. */
const nonScriptingMethodPattern =
  /^(Input\.|Emulation\.|Network\.emulateNetworkConditions|Fetch\.disable|Page\.(handleJavaScriptDialog|setInterceptFileChooserDialog)$)/;

export interface CdpCommandClassification {
  /** The command only navigates or dismisses a dialog, so it is allowed on a page outside the lease. */
  isLeavingPage: boolean;
  canRunScript: boolean;
}

/** Throws if `grant` does not permit `method` with `params`. Otherwise returns the command's classification. */
export function validateCommand(
  method: string,
  params: Record<string, unknown>,
  grant: LeaseGrant,
  isOpenedByAgent: boolean,
): CdpCommandClassification {
  if (forbiddenMethodPattern.test(method))
    throw new LanyardError('NOT_ALLOWED', `${method} is refused: it accesses cookies or local files.`);
  if (method === 'Page.navigate') assertNavigationAllowed(String(params.url), grant);
  const isLeavingPage =
    (navigationMethodPattern.test(method) && !params.scriptToEvaluateOnLoad) ||
    (method === 'Page.handleJavaScriptDialog' && !params.accept);
  const isReadOnlyCommand =
    readOnlyMethodPattern.test(method) || (method === 'Input.dispatchMouseEvent' && params.type === 'mouseWheel');
  // Dismissing a dialog counts as reading.
  if (!isLeavingPage && !isReadOnlyCommand) assertOperationAllowed(grant, 'act');
  if (isLeavingPage && navigationMethodPattern.test(method))
    assertOperationAllowed(grant, 'leavePage', { isOpenedByAgent });
  return {
    isLeavingPage,
    canRunScript: !isLeavingPage && !isReadOnlyCommand && !nonScriptingMethodPattern.test(method),
  };
}
