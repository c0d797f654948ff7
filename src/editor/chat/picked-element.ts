import type { ElementHandle } from '../../browser/reading/targets/ref-registry.ts';
import {
  findElementAtPoint,
  locateTargetForReading,
  toMainFrameBox,
} from '../../browser/reading/targets/locate-target.ts';
import type { TabCallContext } from '../../browser/tabs/tab-call-context.ts';
import type { DashboardHostApi } from '../../protocol/messages/dashboard.ts';
import { LanyardError, hasErrorCode } from '../../protocol/rpc/errors.ts';
import type { Point } from '../../protocol/messages/outline.ts';
import type { RpcReply } from '../../protocol/rpc/rpc-connection.ts';

/** Resolves `pointOrTarget`: a point in fractions of the viewport, or a target string. */
export async function resolvePickedElement(
  context: TabCallContext,
  pointOrTarget: Point | string,
): Promise<ElementHandle> {
  if (typeof pointOrTarget !== 'string') {
    const { width, height } = await context.callPageScript({}, 'getViewportMetrics', null);
    return findElementAtPoint(context, { x: pointOrTarget.x * width, y: pointOrTarget.y * height });
  }
  return locateTargetForReading(context, pointOrTarget).catch((error: unknown) => {
    if (hasErrorCode(error, 'NOT_FOUND'))
      throw new LanyardError(error.code, `Nothing matches “${pointOrTarget}”.`, {
        remedy: 'Enter its text or a CSS selector.',
      });
    if (hasErrorCode(error, 'AMBIGUOUS'))
      throw new LanyardError(error.code, `Several elements match “${pointOrTarget}”.`, {
        remedy: 'Click one, or name it more exactly.',
      });
    throw error;
  });
}

export async function getElementHighlight(
  context: TabCallContext,
  point: Point,
): Promise<RpcReply<DashboardHostApi['getElementHighlight']>> {
  const [viewport, { doc, id }] = await Promise.all([
    context.callPageScript({}, 'getViewportMetrics', null),
    resolvePickedElement(context, point),
  ]);
  const { selector, box } = await context.callPageScript(doc, 'inspectElement', { id });
  const { x, y, width, height } = await toMainFrameBox(context, doc, box);
  return {
    label: `${selector}  ${Math.round(width)} × ${Math.round(height)}`,
    box: {
      x: x / viewport.width,
      y: y / viewport.height,
      width: width / viewport.width,
      height: height / viewport.height,
    },
  };
}

export async function formatElementDetails(context: TabCallContext, { doc, id }: ElementHandle): Promise<string> {
  const [{ selector, box, styles }, { text }] = await Promise.all([
    context.callPageScript(doc, 'inspectElement', { id }),
    context.callPageScript(doc, 'readContent', { id, format: 'html' }),
  ]);
  return [
    `Selector: ${selector}${doc.frameElement ? ' (inside a frame)' : ''}`,
    `Size: ${Math.round(box.width)}x${Math.round(box.height)}`,
    'Computed styles:',
    ...Object.entries(styles).map(([name, value]) => `  ${name}: ${value};`),
    'Markup:',
    text
      .split('\0')
      .filter((_, index) => index % 2 === 0)
      .join(''),
  ].join('\n');
}
