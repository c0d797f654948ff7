import type { Protocol } from 'devtools-protocol';
import { ignoreError } from '../../../async/promises.ts';
import type { BoundingBox, Point } from '../../../protocol/messages/outline.ts';
import type { PreparedTarget } from '../checks/actionability.ts';
import type { StepContext } from '../step-context.ts';
import { parseModifiers } from '../input/key-definitions.ts';
import { clickIntent, dispatchPointerInput } from '../input/pointer.ts';
import { parseTarget } from '../../reading/targets/parse-target.ts';
import { computeScreenshotScale, toMainFrameBox } from '../../reading/targets/locate-target.ts';
import { defineStep } from '../step-definition.ts';

const movesPerSegment = 5;
const dragStartDistancePixels = 6;

/**
 * A pointer gesture with the left button down. If the page starts an HTML drag, Chrome emits `Input.dragIntercepted`,
 * and subsequent moves are dispatched as drag events.
 */
class DragGesture {
  private dragData?: Protocol.Input.DragData;
  private hasDispatchedDragEnter = false;
  readonly stopListening: () => void;

  constructor(
    private readonly stepContext: StepContext,
    private position: Point,
    private readonly modifiers: number,
  ) {
    this.stopListening = stepContext.context.tab.events.on(({ method, params }) => {
      if (method === 'Input.dragIntercepted') this.dragData = params.data;
    });
  }

  dispatchMouseEvent(type: 'mouseMoved' | 'mousePressed' | 'mouseReleased', isButtonDown = true): Promise<void> {
    const { position, modifiers } = this;
    return this.stepContext.context.sendPageCommand('Input.dispatchMouseEvent', {
      type,
      ...position,
      modifiers,
      button: isButtonDown ? 'left' : 'none',
      buttons: isButtonDown && type !== 'mouseReleased' ? 1 : 0,
      clickCount: type === 'mouseMoved' ? 0 : 1,
    });
  }

  async moveTo(to: Point, moveCount = movesPerSegment): Promise<void> {
    const from = this.position;
    for (let moveIndex = 1; moveIndex <= moveCount; moveIndex++) {
      this.position = {
        x: from.x + ((to.x - from.x) * moveIndex) / moveCount,
        y: from.y + ((to.y - from.y) * moveIndex) / moveCount,
      };
      if (this.dragData && !this.hasDispatchedDragEnter) await this.dispatchDragEvent('dragEnter');
      this.hasDispatchedDragEnter = !!this.dragData;
      await (this.dragData ? this.dispatchDragEvent('dragOver') : this.dispatchMouseEvent('mouseMoved'));
      await this.stepContext.context.callPageScript({}, 'waitForSettle', { includeDeferredWork: false, timeoutMs: 0 });
    }
  }

  async drop(): Promise<void> {
    // Sortable lists ignore pointer events while their rows are animating.
    await this.stepContext.context.callPageScript({}, 'waitForSettle', { includeDeferredWork: true, timeoutMs: 500 });
    await this.moveTo(this.position, 1);
    await (this.dragData ? this.dispatchDragEvent('drop') : this.dispatchMouseEvent('mouseReleased'));
  }

  private dispatchDragEvent(type: 'dragEnter' | 'dragOver' | 'drop'): Promise<void> {
    return this.stepContext.context.sendPageCommand('Input.dispatchDragEvent', {
      type,
      ...this.position,
      modifiers: this.modifiers,
      data: this.dragData as Protocol.Input.DragData,
    });
  }
}

async function getMainFrameBox(
  stepContext: StepContext,
  { doc, id }: PreparedTarget,
  shouldScrollIntoView: boolean,
): Promise<BoundingBox> {
  return toMainFrameBox(
    stepContext.context,
    doc,
    await stepContext.context.callPageScript(doc, 'getBoundingBox', { id, shouldScrollIntoView }),
  );
}

export const dragStep = defineStep({
  requiredFields: ['target'],
  requiresOneOf: ['to', 'dx', 'dy'],
  async run({ target, to, via = [], dx = 0, dy = 0, modifiers }, stepContext) {
    const { context } = stepContext;
    const viewport = await context.callPageScript({}, 'getViewportMetrics', null);
    const scale = computeScreenshotScale(viewport);
    const waypoints: (PreparedTarget | Point)[] = [];
    for (const waypoint of to ? [...via, to] : via) {
      const preparedTarget = await stepContext.retryUntilActionable(() =>
        stepContext.prepareTarget(
          waypoint,
          'hover',
          waypoint === to ? { kind: 'drop', verb: 'drop something on' } : undefined,
        ),
      );
      waypoints.push('point' in parseTarget(waypoint) ? preparedTarget.mainFramePoint : preparedTarget);
    }
    let source = await stepContext.retryUntilActionable(() => stepContext.prepareTarget(target, 'point'));
    if (!to) waypoints.push({ x: source.mainFramePoint.x + dx / scale, y: source.mainFramePoint.y + dy / scale });
    const getCenterPoint = async (waypoint: PreparedTarget | Point, shouldScrollIntoView: boolean): Promise<Point> => {
      const box =
        'doc' in waypoint
          ? await getMainFrameBox(stepContext, waypoint, shouldScrollIntoView)
          : { ...waypoint, width: 0, height: 0 };
      return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    };
    // Measured before the drag, because dragging shifts the rows of a sortable list.
    const points = await Promise.all(waypoints.map((waypoint) => getCenterPoint(waypoint, false)));
    const sourceBox = await getMainFrameBox(stepContext, source, false);
    const endPoint = points.at(-1) as Point;
    const isClick =
      endPoint.x >= sourceBox.x &&
      endPoint.x <= sourceBox.x + sourceBox.width &&
      endPoint.y >= sourceBox.y &&
      endPoint.y <= sourceBox.y + sourceBox.height;
    // A drag that starts on a descendant of a control can end on the same control, which activates it.
    if (isClick || source.descriptor.role !== source.item.role)
      source = await stepContext.prepareTarget(target, 'point', clickIntent);

    const gesture = new DragGesture(stepContext, source.mainFramePoint, parseModifiers(modifiers, stepContext.isMac));
    try {
      await context.sendPageCommand('Input.setInterceptDrags', { enabled: true });
      await dispatchPointerInput(stepContext, source, 'pointerdown', async () => {
        await Promise.all([
          gesture.dispatchMouseEvent('mouseMoved', false),
          gesture.dispatchMouseEvent('mousePressed'),
        ]);
        const startPoint = source.mainFramePoint;
        const firstPoint = points[0] as Point;
        const deltaX = firstPoint.x - startPoint.x;
        const deltaY = firstPoint.y - startPoint.y;
        // Pages start a drag only after a move of a few pixels, while the pointer is still over the source element.
        const initialFraction = Math.min(1, dragStartDistancePixels / (Math.hypot(deltaX, deltaY) || 1));
        await gesture.moveTo(
          { x: startPoint.x + deltaX * initialFraction, y: startPoint.y + deltaY * initialFraction },
          2,
        );
        let needsScroll = false;
        for (const [index, waypoint] of waypoints.entries()) {
          const point = points[index] as Point;
          needsScroll ||= point.y < 0 || point.y > viewport.height || point.x < 0 || point.x > viewport.width;
          await gesture.moveTo(needsScroll ? await getCenterPoint(waypoint, true) : point);
        }
        await gesture.drop();
      });
    } finally {
      gesture.stopListening();
      context.sendBrowserCommand('Input.setInterceptDrags', { enabled: false }).catch(ignoreError);
    }
  },
});
