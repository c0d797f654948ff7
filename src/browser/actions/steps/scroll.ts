import { locateTargetForReading, computeScreenshotScale, toMainFrameBox } from '../../reading/targets/locate-target.ts';
import { defineStep } from '../step-definition.ts';

export const scrollStep = defineStep({
  requiredFields: [],
  isReadOnly: true,
  async run({ target, dx, dy }, stepContext) {
    const { context } = stepContext;
    let element = target
      ? await stepContext.retryUntilActionable(() => locateTargetForReading(context, target))
      : undefined;
    if (target && element) stepContext.recorder.recordTarget(target, element);
    if (element && !dx && !dy) {
      await context.callPageScript(element.doc, 'getBoundingBox', { id: element.id, shouldScrollIntoView: true });
      return;
    }

    const scale = computeScreenshotScale(await context.callPageScript({}, 'getViewportMetrics', null));
    const distance = { dx: (dx ?? 0) / scale, dy: dy || dx ? (dy ?? 0) / scale : undefined };
    const frame = element?.item.role === 'iframe' ? await context.getContentFrame(element) : (element?.doc ?? {});
    if (element?.item.role === 'iframe') element = undefined;
    const { doc, value } = await context.callPageScriptWithDocument(frame, 'scrollContainer', {
      id: element?.id,
      ...distance,
    });
    if (value.hasMoved) return;
    if (value.maxX > 2 || value.maxY > 2) stepContext.notes.push('It is already scrolled to that end.');
    if (value.maxY > 2 && (value.isInnerScroller || !element)) return;
    // Code editors, maps and canvases scroll only in response to wheel events.
    const { x, y } = await toMainFrameBox(context, doc, { ...value.point, width: 0, height: 0 });
    await context.sendPageCommand('Input.dispatchMouseEvent', {
      type: 'mouseWheel',
      x,
      y,
      deltaX: distance.dx,
      deltaY: distance.dy ?? 600,
    });
  },
});
