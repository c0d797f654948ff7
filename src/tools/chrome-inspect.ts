import * as z from 'zod';
import { inspectionHandlers, type InspectionKind } from '../browser/reading/inspect/index.ts';
import { parseTarget } from '../browser/reading/targets/parse-target.ts';
import { runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

export const chromeInspectTool = defineTool({
  name: 'chrome_inspect',
  title: 'Chrome Inspect',
  description:
    'DevTools data. element: target\'s box, attributes, computed styles. console, network: logs; filter is text or "errors"; id (r7) gives a request\'s headers and bodies. accessibility, performance: audits.',
  input: z.strictObject({
    what: z.enum(Object.keys(inspectionHandlers) as InspectionKind[]),
    target: z.string().optional(),
    styles: z.array(z.string()).max(1000).optional(),
    filter: z.string().optional(),
    id: z.string().optional(),
    clear: z.boolean().optional(),
    tab: tabInputSchema,
  }),
  access: 'read',
  formatProgress({ what, target, id }) {
    const defaultSubject = id ? `request ${id}` : `the page's ${what}`;
    return `Inspecting ${target ?? defaultSubject}`;
  },
  async run({ what, tab, ...options }, call) {
    if (options.target) parseTarget(options.target);
    return runOnTab(call, tab, (context) =>
      inspectionHandlers[what](context, { ...options, budgetBytes: call.budgetBytes }),
    );
  },
});
