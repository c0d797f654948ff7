import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { LeaseScope } from '../../../src/safety/lease/lease-scope.ts';
import { WindowScope } from '../../../src/safety/lease/window-scope.ts';

function throwDisposalError() {
  throw new Error('Disposal failed');
}

describe('LeaseScope', () => {
  let scope;
  beforeEach(() => (scope = new LeaseScope()));

  it('clears every store synchronously, at the end of each lease', () => {
    const stores = [scope.addStore(new Set()), scope.addStore(new Set()), new Set()];
    scope.addCompanionEventStore(stores[2]);
    for (const endReason of ['expired', 'replaced', 'revoked']) {
      for (const store of stores) store.add('page data');
      scope.dispose(endReason);
      assert.deepEqual(stores, [new Set(), new Set(), new Set()]);
    }
  });

  it('clears only the companion event stores again, after the teardowns', async () => {
    const approvals = scope.addStore(new Set());
    const consoleEntries = new Set();
    scope.addCompanionEventStore(consoleEntries);
    scope.addTeardown(async () => {
      await setImmediate();
      consoleEntries.add('late event');
    });
    scope.dispose('replaced');
    approvals.add('approval under the next lease');
    await scope.waitForDisposal();
    await setImmediate();
    assert.deepEqual([consoleEntries.size, approvals.size], [0, 1]);
  });

  it('waits for the teardowns of all ended leases', async () => {
    const finishedReasons = [];
    scope.addTeardown(async (endReason) => {
      if (endReason === 'expired') await setImmediate();
      finishedReasons.push(endReason);
    });
    scope.dispose('expired');
    scope.dispose('revoked');
    await scope.waitForDisposal();
    assert.deepEqual(finishedReasons, ['revoked', 'expired']);
  });

  it('clears the remaining stores if a store or a teardown throws', async () => {
    scope.addStore({ clear: throwDisposalError });
    scope.addTeardown(throwDisposalError);
    const store = scope.addStore(new Set(['page data']));
    scope.dispose('revoked');
    assert.equal(store.size, 0);
    await scope.waitForDisposal();
  });

  it('does not run a removed teardown', () => {
    const endReasons = [];
    const removeTeardown = scope.addTeardown((endReason) => endReasons.push(endReason));
    scope.dispose('expired');
    removeTeardown();
    scope.dispose('revoked');
    assert.deepEqual(endReasons, ['expired']);
  });
});

describe('WindowScope', () => {
  it('disposes every resource sequentially, newest first, and then rejects if one failed', async () => {
    const scope = new WindowScope();
    const disposedNames = [];
    scope.addResource('bridge', (name) => disposedNames.push(name));
    scope.addResource('jobs', throwDisposalError);
    scope.addResource('browser', async (name) => {
      await setImmediate();
      disposedNames.push(name);
    });
    await assert.rejects(scope.dispose(), /Disposal failed/);
    assert.deepEqual(disposedNames, ['browser', 'bridge']);
  });
});
