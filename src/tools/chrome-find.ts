import * as z from 'zod';
import { searchElements } from '../browser/reading/targets/locate-target.ts';
import { runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const maxMatchCount = 20;
const virtualListHint = 'a virtual list renders only the rows near the viewport';

export const chromeFindTool = defineTool({
  name: 'chrome_find',
  title: 'Find in Chrome',
  description:
    'Find controls or text anywhere on the page by words, such as "Edit customer 4711". Best matches first, with refs. Cheaper than a page snapshot.',
  input: z.strictObject({ query: z.string().trim().min(1), tab: tabInputSchema }),
  access: 'read',
  formatProgress: ({ query }) => `Looking for "${query}"`,
  run: ({ query, tab }, call) =>
    runOnTab(call, tab, async (context) => {
      const { lines, missingTerms } = await searchElements(context, query, maxMatchCount);
      if (!lines.length) return { header: `Nothing visible matches. Try other words; ${virtualListHint}.` };
      const header = missingTerms.length
        ? `No text of the page has ${missingTerms.join(' or ')}; ${virtualListHint}. Nearest:`
        : '';
      return { header, body: lines.join('\n'), view: 'start' };
    }),
});
