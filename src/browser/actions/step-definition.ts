import type { LeaseGrant } from '../../protocol/rules/lease.ts';
import type { StepContext } from './step-context.ts';
import type { StepField, StepInput } from './step-input.ts';

type ValidatedStep<RequiredField extends StepField> = StepInput & Required<Pick<StepInput, RequiredField>>;

export interface StepDefinition<RequiredField extends StepField = never> {
  requiredFields: RequiredField[];
  /** At least one of these fields is required in addition to `requiredFields`. */
  requiresOneOf?: StepField[];
  /** Whether a read-only lease allows the step. */
  isReadOnly?: boolean;
  /** Whether the step only enters a value. The page does not have to settle between two such steps. */
  isValueEntry?: boolean;
  /** Whether the page must settle after this value entry, because the value often determines the next fields. */
  alwaysSettles?: boolean;
  /** Throws if `step` is invalid. Runs before the first step of the batch. `stepPath` is such as `steps[2]`. */
  validate?(step: ValidatedStep<RequiredField>, stepPath: string, grant: LeaseGrant): void;
  run(step: ValidatedStep<RequiredField>, stepContext: StepContext): Promise<void>;
}

export function defineStep<RequiredField extends StepField = never>(
  definition: StepDefinition<RequiredField>,
): StepDefinition<StepField> {
  // `validateSteps` has checked `requiredFields` before `validate` or `run` is called.
  return definition as unknown as StepDefinition<StepField>;
}
