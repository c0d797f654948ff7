import * as z from 'zod';
import { buildFunctionBody } from '../browser/cdp/evaluate/script-transform.ts';
import { requestScriptConsent, evaluateScript } from '../browser/cdp/evaluate/evaluate-script.ts';
import { parseTarget } from '../browser/reading/targets/parse-target.ts';
import { locateTargetForReading } from '../browser/reading/targets/locate-target.ts';
import { registerPageSecrets, runOnTab, tabInputSchema } from './pipeline/run-on-tab.ts';
import { defineTool } from './pipeline/tool-definition.ts';

export const chromeEvaluateTool = defineTool({
  name: 'chrome_evaluate',
  title: 'Chrome Evaluate',
  description:
    'Run JavaScript in the page (expression, statements or function; await works) and get the value as JSON. target is bound as element. Asks the user first.',
  input: z.strictObject({
    code: z.string().trim().min(1, 'it is empty').max(1_000_000, 'over the limit of 1 MB'),
    target: z.string().optional(),
    tab: tabInputSchema,
  }),
  access: 'act',
  formatProgress: ({ target }) => `Running script ${target ? `on ${target}` : 'in the page'}`,
  async run({ code, target, tab }, call) {
    if (target) parseTarget(target);
    const functionBody = buildFunctionBody(code);
    if (!tab) call.browser.tabs.assertCurrentTabKnown(call.agent);
    return runOnTab(call, tab, async (context) => {
      const approvedTarget = await requestScriptConsent(
        context,
        code,
        target ? await locateTargetForReading(context, target) : undefined,
      );
      // Register secrets first: the script may read one and then remove it or navigate away.
      await registerPageSecrets(context.tab, call, call.signal);
      call.captures.invalidate(context.tab.id);
      return { body: await evaluateScript(context, approvedTarget, functionBody), format: 'json' };
    });
  },
});
