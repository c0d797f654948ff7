import assert from 'node:assert/strict';
import { assertOperationAllowed, isOperationAllowed } from '../../../src/protocol/rules/lease.ts';

describe('the read-only rule', () => {
  const getAllowedOperations = (grant, tab) =>
    ['read', 'act', 'leavePage'].filter((operation) => isOperationAllowed(grant, operation, tab));

  it('allows every operation under a lease that is not read-only', () => {
    assert.deepEqual(getAllowedOperations({ readOnly: false }, { isOpenedByAgent: false }), [
      'read',
      'act',
      'leavePage',
    ]);
  });

  it('allows reading, and leaving only a page in a tab that an agent opened', () => {
    assert.deepEqual(getAllowedOperations({ readOnly: true }, { isOpenedByAgent: true }), ['read', 'leavePage']);
    assert.deepEqual(getAllowedOperations({ readOnly: true }, { isOpenedByAgent: false }), ['read']);
    assert.deepEqual(getAllowedOperations({ readOnly: true }), ['read']);
    assert.throws(() => assertOperationAllowed({ readOnly: true }, 'act'), { code: 'NOT_ALLOWED' });
  });
});
