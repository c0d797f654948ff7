import { LanyardError, hasErrorCode, snapshotRemedy } from '../../../protocol/rpc/errors.ts';
import type { Point } from '../../../protocol/messages/outline.ts';
import type { ActionabilityResult, InputPreparation } from '../../../protocol/messages/page.ts';
import {
  findElementAtPoint,
  isInexactTier,
  type LocatedElement,
  locateTarget,
  selectSingleMatch,
} from '../../reading/targets/locate-target.ts';
import { parseTarget } from '../../reading/targets/parse-target.ts';
import type { DocumentHandle, ElementHandle } from '../../reading/targets/ref-registry.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';
import { formatElementLabel } from '../report/element-label.ts';

/** An element that has passed the actionability check, with the coordinates for input to it. */
export interface PreparedTarget extends ActionabilityResult, ElementHandle {
  /** Such as `button "Save"`. */
  label: string;
  /** The document whose CDP session receives pointer input, and the point in its viewport. */
  dispatchLocation: { doc: DocumentHandle; point: Point };
  /** The point in the main frame's viewport. */
  mainFramePoint: Point;
  /** Whether the target was a point, as opposed to an element for which the page script chose `point`. */
  isPointTarget: boolean;
  isInexactMatch?: boolean;
}

/**
 * Locates `rawTarget` and checks its actionability. On a page without visible frames, both take one page call. Throws
 * as `locateTarget` and `checkActionability` do.
 */
export async function locateActionableTarget(
  context: TabCallContext,
  rawTarget: string,
  preparation: InputPreparation,
): Promise<PreparedTarget> {
  const { interaction } = preparation;
  const target = parseTarget(rawTarget);
  if (!('query' in target))
    return checkActionability(context, await locateTarget(context, rawTarget, interaction), preparation);

  const { query } = target;
  const { doc, value } = await context
    .callPageScriptWithDocument({}, 'prepareInput', { query, ...preparation })
    .catch(rethrowAsReplaced);
  const { match, actionability } = value;
  if (actionability) {
    const located = { doc, id: match.matches[0]?.item.id ?? 0, isInexactMatch: isInexactTier(match.tier) };
    return resolveDispatchLocation(context, located, actionability, preparation);
  }
  const matchTree = await context.callPageScriptInChildFrames({ doc, value: match }, 'matchTarget', {
    query,
    interaction,
  });
  return checkActionability(context, selectSingleMatch(context, rawTarget, matchTree, interaction), preparation);
}

/**
 * Scrolls `located` into view, checks that it accepts the interaction, and hit-tests it in its own frame and in each
 * ancestor frame. Throws `COVERED` or `NOT_ACTIONABLE` if a check fails.
 */
export async function checkActionability(
  context: TabCallContext,
  located: LocatedElement,
  preparation: InputPreparation,
): Promise<PreparedTarget> {
  const { doc, id, fingerprint, point } = located;
  const pendingCheck = context.callPageScript(doc, 'prepareElement', { id, fingerprint, point, ...preparation });
  const actionability = await (fingerprint ? pendingCheck : pendingCheck.catch(rethrowAsReplaced));
  return resolveDispatchLocation(context, located, actionability, preparation);
}

/** Only a ref can be stale. For any other target, `PAGE_CHANGED` makes the step locate it again. */
function rethrowAsReplaced(error: unknown): never {
  if (!hasErrorCode(error, 'STALE_REF')) throw error;
  throw new LanyardError('PAGE_CHANGED', 'The page keeps replacing the element.', {
    reason: 'elementReplaced',
    remedy: snapshotRemedy,
    cause: error,
  });
}

async function resolveDispatchLocation(
  context: TabCallContext,
  { doc, id, point, isInexactMatch }: LocatedElement,
  actionability: ActionabilityResult,
  preparation: InputPreparation,
): Promise<PreparedTarget> {
  if (actionability.isOverFrame && preparation.interaction === 'point') {
    const innerElement = await findElementAtPoint(context, actionability.point, doc);
    return checkActionability(context, innerElement, preparation);
  }
  // If device emulation scales the page, Chrome dispatches input to a subframe's session at wrong coordinates.
  const canReceiveInput = (candidateDoc: DocumentHandle): boolean =>
    candidateDoc.isSessionRoot && !(candidateDoc.frameElement && context.tab.emulation?.viewport?.device);
  let dispatchLocation = canReceiveInput(doc) ? { doc, point: actionability.point } : undefined;
  let mainFramePoint = actionability.point;
  for (let { frameElement } = doc; frameElement; { frameElement } = frameElement.doc) {
    const { x, y } = await context.callPageScript(frameElement.doc, 'mapBoxFromFrame', {
      id: frameElement.id,
      box: { ...mainFramePoint, width: 0, height: 0 },
      shouldHitTest: true,
    });
    mainFramePoint = { x, y };
    if (canReceiveInput(frameElement.doc)) dispatchLocation ??= { doc: frameElement.doc, point: mainFramePoint };
  }
  return {
    ...actionability,
    doc,
    id: actionability.item.id ?? id,
    label: formatElementLabel(actionability.item),
    dispatchLocation: dispatchLocation ?? { doc, point: mainFramePoint },
    mainFramePoint,
    isPointTarget: !!point,
    isInexactMatch,
  };
}
