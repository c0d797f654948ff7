import type { AccessibilityViolation } from '../../../protocol/messages/page-inspection.ts';
import { LanyardError } from '../../../protocol/rpc/errors.ts';
import type { ToolOutput } from '../../../results/tool-output.ts';
import { formatOutlineElement } from '../snapshot/outline-renderer.ts';
import { locateTargetForReading } from '../targets/locate-target.ts';
import { flattenFrameResults, type TabCallContext } from '../../tabs/tab-call-context.ts';

const impactOrder: AccessibilityViolation['impact'][] = ['critical', 'serious', 'moderate', 'minor'];

export async function auditAccessibility(
  context: TabCallContext,
  { target }: { target?: string },
): Promise<ToolOutput> {
  const rootElement = target ? await locateTargetForReading(context, target) : undefined;
  const trees = flattenFrameResults(
    await context.retryOnPageChange(() =>
      context.callPageScriptInVisibleFrames(
        'auditAccessibility',
        { id: rootElement?.id },
        rootElement?.doc,
        () => ({}),
      ),
    ),
  );
  const resultsByRule = new Map<string, { violation: AccessibilityViolation; count: number; lines: string[] }>();
  for (const { doc, value } of trees) {
    for (const violation of value.violations) {
      const ruleResult = resultsByRule.get(violation.rule) ?? { violation, count: 0, lines: [] };
      resultsByRule.set(violation.rule, ruleResult);
      ruleResult.count += violation.elementCount;
      for (const { item, detail } of violation.elements) {
        const elementText = formatOutlineElement(item, doc, context.tab.refs);
        const frameSuffix = doc.frameElement ? ' (in a frame)' : '';
        ruleResult.lines.push(`  ${elementText}${frameSuffix}${detail ? `: ${detail}` : ''}`);
      }
    }
  }
  const sortedResults = [...resultsByRule.values()].sort(
    (a, b) => impactOrder.indexOf(a.violation.impact) - impactOrder.indexOf(b.violation.impact),
  );
  const body = sortedResults.flatMap(({ violation: { impact, rule, help }, count, lines }) => [
    `${impact} ${rule}: ${help}`,
    ...lines,
    ...(lines.length && count > lines.length ? [`  ${count - lines.length} more`] : []),
  ]);
  const violationCount = sortedResults.reduce((sum, { count }) => sum + count, 0);
  const unreadableFrameCount = trees
    .flatMap(({ frames }) => [...frames.values()])
    .filter((frame) => frame instanceof LanyardError).length;
  const headerSentences = [
    `${violationCount || 'No'} violation${violationCount === 1 ? '' : 's'} of WCAG 2.2 A and AA found by axe-core.`,
    unreadableFrameCount && `Frames that could not be audited: ${unreadableFrameCount}.`,
  ];
  return { header: headerSentences.filter(Boolean).join(' '), body: body.join('\n'), view: 'start' };
}
