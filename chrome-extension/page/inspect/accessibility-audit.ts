import type Axe from 'axe-core';
import type { PageInspectionApi, AccessibilityViolation } from '../../../src/protocol/messages/page-inspection.ts';
import type { RpcParams, RpcReply } from '../../../src/protocol/rpc/rpc-connection.ts';
import { isInclusiveAncestor } from '../dom/flat-tree.ts';
import { getVisibleFrameIds } from '../dom/frames.ts';
import { requireElement } from '../dom/element-ids.ts';
import { toOutlineElement } from '../aria/outline-element.ts';

/** The service worker injects axe-core into the isolated world before the first audit. */
declare const axe: typeof Axe;

const maxElementsPerRule = 20;
const wcagTags = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
const topFrameRules = ['document-title', 'html-has-lang', 'bypass'];

function toViolation({ id, impact, help, nodes }: Axe.Result): AccessibilityViolation {
  const elements = nodes.slice(0, maxElementsPerRule).flatMap(({ element, any, all, none }) => {
    const [firstCheck, ...otherChecks] = [...any, ...all, ...none];
    const isRootElement = element === document.documentElement;
    return element && !isRootElement
      ? { item: toOutlineElement(element), detail: otherChecks.length ? undefined : firstCheck?.message }
      : [];
  });
  return { rule: id, impact: impact ?? 'minor', help, elementCount: nodes.length, elements };
}

export async function auditAccessibility({
  id,
}: RpcParams<PageInspectionApi['auditAccessibility']>): Promise<RpcReply<PageInspectionApi['auditAccessibility']>> {
  const scope = id ? requireElement(id) : undefined;
  const { violations } = await axe.run(scope ?? document, {
    runOnly: wcagTags,
    rules: Object.fromEntries(window === top ? [] : topFrameRules.map((rule) => [rule, { enabled: false }])),
    resultTypes: ['violations'],
    elementRef: true,
    selectors: false,
    // Each frame is audited separately, subject to the lease's rules. `preload` would send requests.
    iframes: false,
    preload: false,
  });
  const frames = getVisibleFrameIds().filter((frame) => !scope || isInclusiveAncestor(scope, requireElement(frame)));
  return { violations: violations.map(toViolation), frames };
}
