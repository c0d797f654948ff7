import * as z from 'zod';
import { takeSnapshot, takeJsonSnapshot } from '../browser/reading/snapshot/take-snapshot.ts';
import { parseTarget } from '../browser/reading/targets/parse-target.ts';
import { locateTargetForReading } from '../browser/reading/targets/locate-target.ts';
import { runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

export const chromeSnapshotTool = defineTool({
  name: 'chrome_snapshot',
  title: 'Chrome Snapshot',
  description:
    'Outline of the viewport (default), the page or a target: text, and controls with refs (e12; links as [name e12]). json is stored for overflow_query.',
  input: z.strictObject({
    scope: z.enum(['viewport', 'page']).optional(),
    target: z.string().optional(),
    format: z.enum(['text', 'json']).optional(),
    tab: tabInputSchema,
  }),
  access: 'read',
  formatProgress: ({ scope, target }) => `Reading ${target ?? (scope === 'page' ? 'the whole page' : 'the page')}`,
  run({ scope = 'viewport', target, format, tab }, call) {
    if (target) parseTarget(target);
    return runOnTab(call, tab, async (context) => {
      const element = target ? await locateTargetForReading(context, target) : undefined;
      const slot = context.tab.id;
      if (format !== 'json') return { body: await takeSnapshot(context, scope, element), slot };
      const header = 'Nodes are {role, name, ref, value, states, children}.';
      return { header, body: await takeJsonSnapshot(context, scope, element), format, view: 'capture', slot };
    });
  },
});
