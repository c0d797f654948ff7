import assert from 'node:assert/strict';
import { ActionContext } from '../../../src/browser/actions/action-context.ts';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';

describe('ActionContext', () => {
  const error = new LanyardError('CANCELLED', 'The call was cancelled.');
  let currentTimeMs, parentController, action;
  beforeEach(() => {
    currentTimeMs = 1000;
    performance.now = () => currentTimeMs;
    parentController = new AbortController();
    action = new ActionContext(parentController.signal);
  });
  afterEach(() => delete performance.now);

  it('has a unique id', () => {
    assert.notEqual(action.id, new ActionContext(parentController.signal).id);
  });

  it("aborts with its parent's reason", () => {
    parentController.abort(error);
    assert.equal(action.signal.reason, error);
    assert.equal(new ActionContext(parentController.signal).signal.reason, error);
  });

  it('aborts without aborting its parent', () => {
    action.abort(error);
    assert.equal(action.signal.reason, error);
    assert.equal(parentController.signal.aborted, false);
  });

  it('records the start and duration of nested phases, and no duration while a phase runs', async () => {
    currentTimeMs += 5;
    const value = await action.runPhase('outer', async () => {
      currentTimeMs += 10;
      await action.runPhase('inner', async () => (currentTimeMs += 20));
      assert.equal(action.phases[0].durationMs, undefined);
      return 'value';
    });
    assert.equal(value, 'value');
    assert.deepEqual(action.phases, [
      { name: 'outer', startMs: 5, durationMs: 30 },
      { name: 'inner', startMs: 15, durationMs: 20 },
    ]);
  });

  it('records the duration of a phase that throws', async () => {
    const phasePromise = action.runPhase('failing', () => Promise.reject(error));
    currentTimeMs += 7;
    await assert.rejects(phasePromise, error);
    assert.deepEqual(action.phases, [{ name: 'failing', startMs: 0, durationMs: 7 }]);
  });

  it('runs every phase, and records only the first 1,000', async () => {
    let runCount = 0;
    for (let index = 0; index < 1001; index++) await action.runPhase(`phase ${index}`, async () => runCount++);
    assert.deepEqual([runCount, action.phases.length, action.phases.at(-1).name], [1001, 1000, 'phase 999']);
  });

  it('counts remainingMs down to 0, and restores the outer deadline after an error', async () => {
    await action.runWithDeadline('outer', 100, async () => {
      const innerPromise = action.runWithDeadline('inner', 20, async () => {
        assert.equal(action.remainingMs, 20);
        currentTimeMs += 30;
        assert.equal(action.remainingMs, 0);
        throw error;
      });
      await assert.rejects(innerPromise, error);
      assert.equal(action.remainingMs, 70);
    });
    assert.equal(action.remainingMs, Infinity);
  });

  it('tracks dispatched and confirmed input, and restores the previous state on retraction', () => {
    action.beginInput().retract();
    assert.equal(action.inputState, 'notDispatched');
    const firstInput = action.beginInput();
    assert.equal(action.inputState, 'dispatched');
    firstInput.confirm();
    assert.equal(action.inputState, 'confirmed');
    action.beginInput().retract();
    assert.equal(action.inputState, 'confirmed');
  });

  it('resets inputState after a successful step, and keeps it after a failed one', async () => {
    await action.runStep('click', async () => action.beginInput().confirm());
    assert.equal(action.inputState, 'notDispatched');
    const stepPromise = action.runStep('press', async () => {
      action.beginInput();
      throw error;
    });
    await assert.rejects(stepPromise, error);
    assert.equal(action.inputState, 'dispatched');
  });
});
