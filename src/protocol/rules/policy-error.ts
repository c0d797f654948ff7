import { LanyardError, requestUserAction } from '../rpc/errors.ts';

/** `reason` names the enterprise policy and its effect. Retrying the call cannot succeed. */
export function createPolicyError(reason: string): LanyardError {
  return new LanyardError('NOT_ALLOWED', `Blocked by browser policy: ${reason}.`, {
    reason: 'policy',
    ...requestUserAction('check chrome://policy and contact the administrator'),
  });
}
