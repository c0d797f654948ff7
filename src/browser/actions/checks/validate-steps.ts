import { LanyardError } from '../../../protocol/rpc/errors.ts';
import { assertOperationAllowed, type LeaseGrant } from '../../../protocol/rules/lease.ts';
import { parseTarget } from '../../reading/targets/parse-target.ts';
import { parseModifiers } from '../input/key-definitions.ts';
import type { StepInput } from '../step-input.ts';
import { type ActionStep, stepDefinitions } from '../steps/index.ts';

/** Throws if any of `steps` is invalid or not allowed by `grant`. Call it before the first step runs. */
export function validateSteps(steps: ActionStep[], grant: LeaseGrant): void {
  for (const [index, step] of steps.entries()) {
    const stepPath = `steps[${index}]`;
    const definition = stepDefinitions[step.action];
    const { requiredFields, requiresOneOf, isReadOnly } = definition;
    const missingField =
      requiredFields.find((name) => step[name] === undefined) ??
      (requiresOneOf?.every((name) => step[name] === undefined) && requiresOneOf.join(' or '));
    if (missingField)
      throw new LanyardError('INVALID_INPUT', `${stepPath}.${missingField}: required for ${step.action}.`);
    for (const name of ['target', 'to', 'via'] as const)
      for (const target of [step[name] ?? []].flat()) parseTarget(target, `${stepPath}.${name}`);
    definition.validate?.(step as Required<StepInput>, stepPath, grant);
    parseModifiers(step.modifiers, false, `${stepPath}.modifiers`);
    assertOperationAllowed(grant, isReadOnly ? 'read' : 'act');
  }
}
