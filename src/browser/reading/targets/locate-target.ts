import { truncateText } from '../../../text/truncate.ts';
import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type {
  BoundingBox,
  ElementMatch,
  OutlineElement,
  Point,
  ViewportMetrics,
} from '../../../protocol/messages/outline.ts';
import { type InteractionKind, type TargetMatches, MatchTier } from '../../../protocol/messages/page.ts';
import { computeFitScale } from '../../../results/images/model-image.ts';
import { formatMatch } from '../snapshot/outline-renderer.ts';
import type { DocumentHandle, ElementHandle } from './ref-registry.ts';
import { parseTarget } from './parse-target.ts';
import { flattenFrameResults, type FrameResultTree, type TabCallContext } from '../../tabs/tab-call-context.ts';

const maxPartialMatchCount = 5;

export interface LocatedElement extends ElementHandle {
  /** The position in the element's frame, if the target was a point. */
  point?: Point;
  /** Whether the target was a point or a partial match, in which case the result names the matched element. */
  isInexactMatch?: boolean;
}

/** Returns screenshot pixels per CSS pixel. Points and boxes in tool inputs and results are in screenshot pixels. */
export function computeScreenshotScale({ width, height }: ViewportMetrics): number {
  return computeFitScale(width, height);
}

/** Maps `box` from the viewport of `doc` to the main frame's viewport. */
export async function toMainFrameBox(
  context: TabCallContext,
  doc: DocumentHandle,
  box: BoundingBox,
): Promise<BoundingBox> {
  if (!doc.frameElement) return box;
  return toMainFrameBox(
    context,
    doc.frameElement.doc,
    await context.callPageScript(doc.frameElement.doc, 'mapBoxFromFrame', {
      id: doc.frameElement.id,
      box,
      shouldHitTest: false,
    }),
  );
}

/** Finds the element at `point` in the viewport of `frame`, descending into subframes. */
export async function findElementAtPoint(
  context: TabCallContext,
  point: Point,
  frame: Partial<DocumentHandle> = {},
): Promise<LocatedElement & { item: OutlineElement }> {
  const { doc, value } = await context.callPageScriptWithDocument(frame, 'getElementAtPoint', point);
  const element = { doc, id: value.item.id ?? 0 };
  return value.pointInFrame
    ? findElementAtPoint(context, value.pointInFrame, await context.getContentFrame(element))
    : { ...element, point, isInexactMatch: true, item: value.item };
}

/**
 * Returns the best matches for `query` in all frames. `missingTerms` lists the numbers in `query` that occur in no
 * frame.
 */
export async function searchElements(
  context: TabCallContext,
  query: string,
  limit: number,
): Promise<{ lines: string[]; missingTerms: string[] }> {
  const trees = flattenFrameResults(
    await context.retryOnPageChange(() => context.callPageScriptInVisibleFrames('searchElements', { query })),
  );
  const rankedMatches = trees
    .flatMap(({ doc, value }) => value.matches.map((match) => ({ doc, match })))
    .sort((a, b) => b.match.score - a.match.score);
  // Matches with less than 55% of the best score are irrelevant.
  const relevantMatches = rankedMatches.filter(
    ({ match }) => match.score >= (rankedMatches[0]?.match.score ?? 0) * 0.55,
  );
  const missingTerms = trees
    .map(({ value }) => value.missingNumbers)
    .reduce((commonTerms, frameTerms) => commonTerms.filter((term) => frameTerms.includes(term)));
  const listedMatches = relevantMatches.slice(0, missingTerms.length ? Math.min(limit, maxPartialMatchCount) : limit);
  return { lines: listedMatches.map(({ doc, match }) => formatMatch(match, doc, context.tab.refs)), missingTerms };
}

function mergeFrameMatches(matchTree: FrameResultTree<TargetMatches>): {
  tier: MatchTier;
  matchCount: number;
  matches: (ElementMatch & { doc: DocumentHandle })[];
} {
  const trees = flattenFrameResults(matchTree);
  const tier = Math.min(...trees.map(({ value }) => value.tier)) as MatchTier;
  const bestTierTrees = trees.filter(({ value }) => value.tier === tier);
  const matches = bestTierTrees.flatMap(({ doc, value }) => value.matches.map((match) => ({ doc, ...match })));
  return { tier, matchCount: bestTierTrees.reduce((sum, { value }) => sum + value.matchCount, 0), matches };
}

export function isInexactTier(tier: MatchTier): boolean {
  return tier === MatchTier.partialControl || tier === MatchTier.partialText;
}

/** Whether any element that matches `rawTarget` is visible. */
export async function isTargetVisible(context: TabCallContext, rawTarget: string): Promise<boolean> {
  const target = parseTarget(rawTarget);
  if ('query' in target) {
    const matchTree = await context.callPageScriptInVisibleFrames('matchTarget', { ...target, interaction: 'read' });
    return mergeFrameMatches(matchTree).tier < MatchTier.hidden;
  }
  const { doc, id } = await locateTarget(context, rawTarget, 'read');
  return (await context.callPageScript(doc, 'describeElement', { id })).isVisible;
}

/** Returns the single element that matches `rawTarget`. The page script verifies a ref's fingerprint later, on use. */
export async function locateTarget(
  context: TabCallContext,
  rawTarget: string,
  interaction: InteractionKind,
): Promise<LocatedElement> {
  const target = parseTarget(rawTarget);
  if ('ref' in target) return context.tab.refs.resolveRef(target.ref);
  if ('point' in target) {
    const scale = computeScreenshotScale(await context.callPageScript({}, 'getViewportMetrics', null));
    return findElementAtPoint(context, { x: target.point.x / scale, y: target.point.y / scale });
  }
  const matchTree = await context.callPageScriptInVisibleFrames('matchTarget', { ...target, interaction });
  return selectSingleMatch(context, rawTarget, matchTree, interaction);
}

/** Returns the only best match in `matchTree`. Throws `NOT_FOUND`, `AMBIGUOUS` or, if it is hidden, `NOT_ACTIONABLE`. */
export function selectSingleMatch(
  { tab: { refs } }: TabCallContext,
  rawTarget: string,
  matchTree: FrameResultTree<TargetMatches>,
  interaction: InteractionKind,
): LocatedElement {
  const { tier, matchCount, matches } = mergeFrameMatches(matchTree);
  const [firstMatch] = matches;
  const quotedTarget = JSON.stringify(truncateText(rawTarget.trim(), 100));
  if (!firstMatch)
    throw new LanyardError('NOT_FOUND', `Nothing matches ${quotedTarget}.`, {
      reason: 'noMatch',
      remedy: 'Take a snapshot, or use chrome_find.',
    });
  const allowsHiddenMatch = matchCount === 1 && (interaction === 'upload' || interaction === 'read');
  if (tier === MatchTier.hidden && !allowsHiddenMatch) {
    throw new LanyardError('NOT_ACTIONABLE', `The match for ${quotedTarget} is hidden.`, {
      remedy: 'Reveal it first.',
    });
  }
  if (matchCount === 1)
    return { doc: firstMatch.doc, id: firstMatch.item.id ?? 0, isInexactMatch: isInexactTier(tier) };
  const lines = matches.slice(0, 10).map((match) => formatMatch(match, match.doc, refs));
  throw new LanyardError('AMBIGUOUS', `${matchCount >= 100 ? 'Over 99' : matchCount} elements match ${quotedTarget}.`, {
    remedy: 'Use the ref of one.',
    details: lines,
  });
}

/**
 * Locates and describes `rawTarget` for a reading tool. For a ref, verifies that the element's fingerprint is
 * unchanged.
 */
export function locateTargetForReading(
  context: TabCallContext,
  rawTarget: string,
): Promise<LocatedElement & { item: OutlineElement; isVisible: boolean }> {
  return context.retryOnPageChange(async () => {
    const element = await locateTarget(context, rawTarget, 'read');
    return {
      ...element,
      ...(await context.callPageScript(element.doc, 'describeElement', {
        id: element.id,
        fingerprint: element.fingerprint,
      })),
    };
  });
}
