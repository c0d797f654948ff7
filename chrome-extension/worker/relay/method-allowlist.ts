import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { getLeaseViolation, type LeaseGrant } from '../../../src/protocol/rules/lease.ts';
import { type CdpCommand, createMethodNotAllowedError } from '../../../src/protocol/messages/relay.ts';
import { assertDestinationAllowed } from '../../../src/protocol/rules/urls.ts';
import { findCdpSetting } from '../cdp/session-settings.ts';

function createMethodSet(namesByDomain: Record<string, string>): Set<string> {
  return new Set(
    Object.entries(namesByDomain).flatMap(([domain, names]) => names.split(/\s+/).map((name) => `${domain}.${name}`)),
  );
}

const enableableDomainPattern =
  /^(Accessibility|Audits|CSS|DOM|DOMSnapshot|Fetch|Inspector|Log|Network|Page|Performance|Runtime)\./;

/** These methods read no page content. Client libraries send them to every frame, including those outside the lease. */
const setupMethods = createMethodSet({
  Emulation: 'setFocusEmulationEnabled',
  Fetch: 'continueRequest continueResponse continueWithAuth failRequest fulfillRequest',
  Page: `addScriptToEvaluateOnNewDocument removeScriptToEvaluateOnNewDocument createIsolatedWorld getFrameTree
    setFontFamilies`,
  Runtime: 'runIfWaitingForDebugger',
  Target: 'setAutoAttach detachFromTarget',
});

const pageAccessMethods = createMethodSet({
  Accessibility: 'getAXNodeAndAncestors getChildAXNodes getFullAXTree getPartialAXTree getRootAXNode queryAXTree',
  CSS: `getBackgroundColors getComputedStyleForNode getInlineStylesForNode getMatchedStylesForNode getMediaQueries
    getPlatformFontsForNode getStyleSheetText startRuleUsageTracking stopRuleUsageTracking takeCoverageDelta`,
  DOM: `describeNode discardSearchResults focus getAttributes getBoxModel getContentQuads getDocument getFrameOwner
    getNodeForLocation getOuterHTML getSearchResults performSearch pushNodesByBackendIdsToFrontend querySelector
    querySelectorAll removeAttribute removeNode requestChildNodes requestNode resolveNode scrollIntoViewIfNeeded
    setAttributeValue setNodeValue setOuterHTML`,
  DOMSnapshot: 'captureSnapshot',
  Fetch: 'getResponseBody takeResponseBodyAsStream',
  Input: `cancelDragging dispatchDragEvent dispatchKeyEvent dispatchMouseEvent dispatchTouchEvent imeSetComposition
    insertText synthesizePinchGesture synthesizeScrollGesture synthesizeTapGesture`,
  IO: 'close read',
  Network: 'getRequestPostData getResponseBody',
  Page: `captureScreenshot getLayoutMetrics getNavigationHistory handleJavaScriptDialog navigate navigateToHistoryEntry
    printToPDF reload setDocumentContent stopLoading`,
  Performance: 'getMetrics',
  Runtime:
    'awaitPromise callFunctionOn evaluate getHeapUsage getProperties queryObjects releaseObject releaseObjectGroup',
});

/** Throws if a CDP client may not send `command` under `grant`. Returns whether it is a setup command. */
export function validateRelayMethod(command: CdpCommand, grant: LeaseGrant): boolean {
  const { method, params } = command;
  const setting = findCdpSetting(command);
  const isSetupCommand = setting
    ? !setting.key.endsWith('.enable') || enableableDomainPattern.test(method)
    : setupMethods.has(method);
  if (!isSetupCommand && !pageAccessMethods.has(method)) throw createMethodNotAllowedError(method);

  if (method === 'Input.dispatchDragEvent' && (params.data as { files?: unknown[] } | undefined)?.files?.length)
    throw createMethodNotAllowedError(method, 'it would read local files');
  if (method === 'Fetch.continueRequest' && params.url !== undefined) {
    const url = params.url as string;
    assertDestinationAllowed(url, grant.rules);
    const violation = getLeaseViolation(url, grant);
    if (violation) throw violation;
  }
  // Client libraries create their isolated world with a script that is empty or a single comment.
  const script = method === 'Page.addScriptToEvaluateOnNewDocument' ? params.source : params.scriptToEvaluateOnLoad;
  if (grant.sites.length && script && !/^\/\/.*$/.test(script as string))
    throw new LanyardError(
      'NOT_ALLOWED',
      `${method} is refused: its script would also run on sites outside this lease.`,
      { remedy: 'Use a lease for all sites.' },
    );
  return isSetupCommand;
}
