import { LanyardError } from '../../../protocol/rpc/errors.ts';
import { formatOutlineElement } from '../snapshot/outline-renderer.ts';
import { locateTargetForReading, computeScreenshotScale, toMainFrameBox } from '../targets/locate-target.ts';
import type { InspectionHandler } from './inspection-handler.ts';

export const inspectElement: InspectionHandler = async (context, { target, styles }) => {
  if (!target) throw new LanyardError('INVALID_INPUT', 'target: required for element.');
  const { doc, id } = await locateTargetForReading(context, target);
  const propertyNames = styles?.flatMap((entry) => entry.split(/[\s,;]+/)).filter(Boolean);
  const [details, viewport] = await Promise.all([
    context.callPageScript(doc, 'inspectElement', { id, styles: propertyNames?.length ? propertyNames : undefined }),
    context.callPageScript({}, 'getViewportMetrics', null),
  ]);
  const box = await toMainFrameBox(context, doc, details.box);
  const scale = computeScreenshotScale(viewport);
  const [x, y, width, height] = [box.x, box.y, box.width, box.height].map((length) => Math.round(length * scale));
  const attributes = Object.entries(details.attributes).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  const lines = [
    `${formatOutlineElement(details.item, doc, context.tab.refs)}${details.isVisible ? '' : ' (hidden)'}${doc.frameElement ? ' (in a frame)' : ''}`,
    `<${details.tag}${attributes.join('')}>`,
    `selector: ${details.selector}`,
    `box: ${x},${y} ${width}x${height}${scale === 1 ? '' : ` (screenshot pixels, ${Number(scale.toFixed(3))} to a CSS pixel)`}`,
    ...Object.entries(details.styles).map(([name, value]) => `${name}: ${value || '(not set, or no such property)'}`),
  ];
  return { body: lines.join('\n') };
};
