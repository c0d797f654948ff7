import { isBoxWithin } from '../../../src/protocol/rules/boxes.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { PageHandlers, PageReadApi } from '../../../src/protocol/messages/page.ts';
import { queryHook } from '../../hook/hook-queries.ts';
import { auditAccessibility } from '../inspect/accessibility-audit.ts';
import { getPointerTarget } from '../actions/actionability.ts';
import { getElementBox, getViewportMetrics, getViewportBox } from '../dom/viewport.ts';
import { readContent, computeScrollDistance } from './content.ts';
import { isInclusiveAncestor, findElementAtPoint } from '../dom/flat-tree.ts';
import type { UserEditTracker } from '../actions/user-edit-tracker.ts';
import { searchElements } from './element-search.ts';
import { getFrameContentBox, isFrame, mapBoxFromFrame, getVisibleFrameIds } from '../dom/frames.ts';
import { requireElement } from '../dom/element-ids.ts';
import { inspectElement } from '../inspect/element-details.ts';
import { toOutlineElement, resolveElement } from '../aria/outline-element.ts';
import { computeLocator, checkTextsPresent } from '../inspect/locator.ts';
import { getScreenshotRegions } from './screenshot-regions.ts';
import { findElementsInRegions } from '../inspect/region-elements.ts';
import { getOutline } from './outline.ts';
import { readPdfViewerText } from './pdf-viewer.ts';
import { scrollContainer } from '../dom/scrolling.ts';
import { waitForNextFrame } from '../actions/waits.ts';
import { matchTarget } from './target-matching.ts';
import { findElementsWithText, createTextPattern, hasVisibleText } from '../dom/text-search.ts';
import { isElementVisible } from '../dom/visibility.ts';
import { getVitals } from '../inspect/vitals.ts';
import type { ActionObserver } from '../actions/action-observer.ts';

/** Creates the handlers of `PageReadApi`. */
export function createReadHandlers(observer: ActionObserver, editTracker: UserEditTracker): PageHandlers<PageReadApi> {
  return {
    getOutline(params) {
      observer.observeDocument();
      return getOutline(params);
    },
    matchTarget,
    searchElements,
    hasText({ text }) {
      const pattern = createTextPattern(text);
      return {
        found: findElementsWithText(pattern).some((element) => hasVisibleText(element, pattern)),
        frames: getVisibleFrameIds(),
      };
    },
    getElementAtPoint({ x, y }) {
      const element = findElementAtPoint(x, y);
      if (!element)
        throw new LanyardError('NOT_FOUND', 'The point is outside the viewport.', {
          remedy: 'Scroll, and take a new screenshot.',
        });
      const box = isFrame(element) && getFrameContentBox(element);
      return {
        item: toOutlineElement(element),
        pointInFrame: box ? { x: (x - box.x) / box.scale, y: (y - box.y) / box.scale } : undefined,
      };
    },
    describeElement(reference) {
      const element = resolveElement(reference);
      return {
        item: toOutlineElement(element),
        isVisible: isElementVisible(getPointerTarget(element)),
        url: location.href,
      };
    },
    getViewportMetrics,
    mapBoxFromFrame,
    async getBoundingBox({ id, shouldScrollIntoView }) {
      const element = getPointerTarget(requireElement(id));
      const { x, y, width, height } = getElementBox(element);
      const isFullyVisible = (): boolean =>
        isBoxWithin({ x, y, width, height }, getViewportBox()) &&
        isInclusiveAncestor(element, findElementAtPoint(x + width / 2, y + height / 2));
      if (shouldScrollIntoView && (window !== top || !isFullyVisible())) {
        element.scrollIntoView({
          block: height > innerHeight ? 'start' : 'center',
          inline: 'nearest',
          behavior: 'instant',
        });
        await waitForNextFrame();
      }
      return getElementBox(element);
    },
    getScreenshotRegions,
    getTitle: () => document.title,
    readPdfViewerText,
    readContent,
    computeScrollDistance,
    inspectElement,
    scrollContainer,
    auditAccessibility,
    getVitals,
    findElementsInRegions,
    computeLocator,
    checkTextsPresent,
    checkUserEdits: () => ({ ...editTracker.checkUserEdits(), frames: getVisibleFrameIds() }),
    beginAction: ({ actionId }) => observer.beginAction(actionId),
    waitForSettle: (params) => observer.waitForSettle(params),
    waitForMutation: (params) => observer.waitForMutation(params),
    finishAction: () => observer.finishAction(),
    cancelAction: ({ actionId }) => observer.cancelAction(actionId),
    dismissPasskeyPrompt: () => void queryHook('dismiss-passkey'),
  };
}
