import { hasErrorCode } from '../../../protocol/rpc/errors.ts';
import type { StepContext } from '../../actions/step-context.ts';
import { assertNavigationSucceeded } from '../../navigation/navigate.ts';
import { clickTarget } from '../../actions/input/pointer.ts';
import type { ElementHandle } from '../targets/ref-registry.ts';
import { locateTargetForReading } from '../targets/locate-target.ts';
import type { TabCallContext } from '../../tabs/tab-call-context.ts';

type PaginationTarget = Awaited<ReturnType<typeof locateTargetForReading>>;

/** Advances to a list's next page. Returns false if the list cannot advance. */
export type ListPaginator = (listElement?: ElementHandle) => Promise<boolean>;

/**
 * Returns a function that locates `rawTarget` on each successive page, although a ref is valid for one page only. With
 * `requiresSameName`, the accessible name must match too, so that "Next" does not match "Next steps" on the last page.
 */
export function createTargetRelocator(
  context: TabCallContext,
  rawTarget: string,
  requiresSameName: boolean,
): () => Promise<PaginationTarget | undefined> {
  const normalizeName = ({ item }: PaginationTarget): string => (item.name ?? '').replace(/[\d.,]+/g, '');
  let initialElement: PaginationTarget | undefined;
  let candidateTargets: string[] = [];
  return async () => {
    if (!initialElement) {
      initialElement = await locateTargetForReading(context, rawTarget);
      const { selector } = await context.callPageScript(initialElement.doc, 'inspectElement', {
        id: initialElement.id,
        styles: [],
      });
      const { role, name } = initialElement.item;
      const roleAndName = name ? `${role} ${JSON.stringify(name)}` : role;
      candidateTargets = requiresSameName ? [rawTarget, roleAndName, selector] : [rawTarget, selector];
      return initialElement;
    }
    for (const candidateTarget of candidateTargets) {
      try {
        const element = await locateTargetForReading(context, candidateTarget);
        if (element.isVisible && (!requiresSameName || normalizeName(element) === normalizeName(initialElement)))
          return element;
      } catch (error) {
        if (!hasErrorCode(error, 'STALE_REF', 'NOT_FOUND', 'AMBIGUOUS', 'NOT_ACTIONABLE', 'INVALID_INPUT')) throw error;
      }
    }
    return undefined;
  };
}

export function createButtonPaginator(stepContext: StepContext, target: string): ListPaginator {
  const { context, settleTracker } = stepContext;
  const findButton = createTargetRelocator(context, target, true);
  return async () => {
    const button = await findButton();
    if (!button?.isVisible || button.item.states?.includes('disabled')) return false;
    await settleTracker.beginAction();
    await clickTarget(stepContext, { doc: button.doc, id: button.id }, {});
    await settleTracker.waitForSettle();
    if (settleTracker.hasNavigated) await assertNavigationSucceeded(context);
    return true;
  };
}

export async function scrollList(
  { context, settleTracker }: StepContext,
  listElement: ElementHandle | undefined,
  dy: number,
): Promise<boolean> {
  await settleTracker.beginAction();
  const { hasMoved } = await context.callPageScript(listElement?.doc ?? {}, 'scrollContainer', {
    id: listElement?.id,
    dy,
  });
  await settleTracker.waitForSettle();
  return hasMoved;
}

export function createScrollPaginator(stepContext: StepContext): ListPaginator {
  return async (listElement) =>
    scrollList(
      stepContext,
      listElement,
      await stepContext.context.callPageScript(listElement?.doc ?? {}, 'computeScrollDistance', {
        id: listElement?.id,
      }),
    );
}
