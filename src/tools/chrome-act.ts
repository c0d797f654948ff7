import * as z from 'zod';
import { validateSteps } from '../browser/actions/checks/validate-steps.ts';
import { isConditionalWait, stepFieldSchemas } from '../browser/actions/step-input.ts';
import { type ActionName, type ActionStep, stepDefinitions } from '../browser/actions/steps/index.ts';
import type { Tab } from '../browser/tabs/tab.ts';
import { isRecord, tryParseJson } from './pipeline/tool-input.ts';
import { tabInputSchema, ensureCurrentTab } from './pipeline/run-on-tab.ts';
import { runStepsAcrossTabs } from './pipeline/run-steps-across-tabs.ts';
import { defineTool } from './pipeline/tool-definition.ts';

const maxStepCount = 100;

const stepSchema = z.strictObject({
  action: z.enum(Object.keys(stepDefinitions) as ActionName[]),
  ...stepFieldSchemas,
});

const stepKeyAliases = new Map(
  Object.entries({
    value: 'text',
    ref: 'target',
    selector: 'target',
    path: 'paths',
    files: 'paths',
    timeout: 'timeoutMs',
    keys: 'key',
  }),
);

function normalizeStep(rawStep: unknown): unknown {
  if (!isRecord(rawStep)) return rawStep;
  const resolveKeyAlias = (key: string): string => {
    const canonicalKey = stepKeyAliases.get(key);
    return canonicalKey && rawStep[canonicalKey] == null ? canonicalKey : key;
  };
  const step = Object.fromEntries(
    Object.entries(rawStep)
      .filter(([, value]) => value !== null)
      .map(([key, value]) => [resolveKeyAlias(key), value]),
  );
  if (Array.isArray(step.modifiers)) step.modifiers = step.modifiers.join('+');
  if (step.action === 'select' && Array.isArray(step.text)) return { ...step, values: step.text, text: undefined };
  if (step.action !== 'press') return step;
  const { modifiers, key = step.text, ...rest } = step;
  const isChord = typeof modifiers === 'string' && modifiers.trim() && typeof key === 'string';
  return isChord ? { ...rest, key: `${modifiers}+${key}` } : { ...step, key: key || step.text };
}

/** A tab emits no events while it shows a security warning, so poll until the user dismisses it or `timeoutMs` ends. */
async function waitForSecurityWarningDismissal(tab: Tab, timeoutMs: number, signal: AbortSignal): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  while (Date.now() < deadline && tab.agent && (await tab.isDebuggerBlocked(signal)))
    await tab.changes.waitUntil(() => tab.isClosed, 250, signal);
}

/** Whether `steps` would dispatch input before any step navigates or waits for a condition. */
function assumesCurrentPage(steps: ActionStep[]): boolean {
  const decisiveStep = steps.find(
    (step) => isConditionalWait(step) || step.action === 'navigate' || !stepDefinitions[step.action].isReadOnly,
  );
  return !!decisiveStep && !stepDefinitions[decisiveStep.action].isReadOnly;
}

export const chromeActTool = defineTool({
  name: 'chrome_act',
  title: 'Act in Chrome',
  description: `Run steps in order, wait for their effect, and report what changed (+ added, ~ altered, - removed) or the new page: no snapshot is needed after. Batch steps, even across pages.
target: a ref (e12), role and name (button "Save"), visible text, CSS, or x,y in a screenshot.
click(target, button?, count?, modifiers?); fill(target, text) replaces a value; type(text, target?) key by key; select(target, text|values); select_text(target, text); check, uncheck, hover, tap(target); press(key like Control+A, target?); scroll(target?, dx?, dy?); drag(target, to|dx,dy, via?); upload(target, paths); wait(target|text|url, gone?, timeoutMs?); navigate(url); extract(target?) adds its text; dialog(accept, text?) answers alert, confirm or prompt.`,
  input: z.strictObject({
    steps: z.array(stepSchema).min(1).max(maxStepCount, `over the limit of ${maxStepCount} steps`),
    tab: tabInputSchema,
  }),
  access: 'read',
  normalizeInput({ tab, ...rawInput }) {
    // Accept a single step that was sent without the `steps` array.
    if (rawInput.action && !rawInput.steps) return { tab, steps: [normalizeStep(rawInput)] };
    if (rawInput.steps == null) return { ...rawInput, tab, steps: undefined };
    // One step more than the limit suffices for the schema to reject the input.
    const rawSteps = [tryParseJson(rawInput.steps)].flat().slice(0, maxStepCount + 1);
    return { ...rawInput, tab, steps: rawSteps.map((rawStep) => normalizeStep(tryParseJson(rawStep))) };
  },
  formatProgress({ steps }) {
    const stepLabels = steps
      .slice(0, 3)
      .map(({ action, target, key, url }) =>
        [action.replace('_', ' '), key ?? target ?? url].filter(Boolean).join(' '),
      );
    return `In Chrome: ${stepLabels.join(', ')}${steps.length > 3 ? ` and ${steps.length - 3} more steps` : ''}`;
  },
  async run({ steps, tab: tabQuery }, call) {
    const { browser, agent, signal, lease } = call;
    validateSteps(steps, lease.requireGrant());
    if (!tabQuery && assumesCurrentPage(steps)) browser.tabs.assertCurrentTabKnown(agent);
    const shouldOpenTab = !tabQuery && steps[0]?.action === 'navigate' && !agent.currentTab;
    const tab = shouldOpenTab ? await ensureCurrentTab(call) : await browser.resolveTab(agent, tabQuery, signal);
    if (steps[0]?.action === 'wait') await waitForSecurityWarningDismissal(tab, steps[0].timeoutMs ?? 0, signal);
    return runStepsAcrossTabs(steps, tab, call);
  },
});
