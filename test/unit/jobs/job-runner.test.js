import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { JobRunner } from '../../../src/jobs/job-runner.ts';
import { createJobRunner } from '../../support/results/job-runner.js';

describe('JobRunner', () => {
  let jobs;
  beforeEach(
    () => (jobs = createJobRunner(fileURLToPath(new URL('../../fixtures/sample-job-thread.js', import.meta.url)))),
  );
  afterEach(() => jobs.dispose());
  const runJob = (name, input, options) =>
    jobs.run({ name, formatTimeoutMessage: (seconds) => `Over ${seconds} s.` }, input, {
      timeoutMs: 30_000,
      ...options,
    });

  it('resolves each concurrent job with its result', async () => {
    assert.deepEqual(await Promise.all([1, 2, 3].map((number) => runJob('double', number))), [2, 4, 6]);
  });

  it('preserves the code and message of a LanyardError', async () => {
    await assert.rejects(runJob('throwError'), new LanyardError('NOT_FOUND', 'No such thing.'));
  });

  it('terminates an infinite loop at timeoutMs and runs the next queued job', async () => {
    const [loopingJob, nextJob] = [runJob('loopForever', 0, { timeoutMs: 50 }), runJob('double', 4)];
    await assert.rejects(loopingJob, { code: 'TIMEOUT', message: 'Over 0.05 s.' });
    assert.equal(await nextJob, 8);
  });

  it("excludes the job's load time from timeoutMs", async () => {
    assert.equal(await runJob('slowToLoad', 2, { timeoutMs: 500 }), 4);
  });

  it("rejects running and queued jobs with the signal's abort reason", async () => {
    const controller = new AbortController();
    const { signal } = controller;
    const cancelledJobs = [1, 2].map(() => runJob('loopForever', 0, { signal }).catch((reason) => reason));
    const unaffectedJob = runJob('double', 5);
    controller.abort('revoked');
    assert.deepEqual(await Promise.all([...cancelledJobs, unaffectedJob]), ['revoked', 'revoked', 10]);
  });

  it('runs the next job after the worker thread exits', async () => {
    const [exitingJob, nextJob] = [runJob('exit'), runJob('double', 1)];
    await assert.rejects(exitingJob, { code: 'INTERNAL' });
    assert.equal(await nextJob, 2);
  });

  it('reports the path of a missing worker file', async () => {
    jobs = new JobRunner('/no/such/worker.cjs');
    await assert.rejects(runJob('double', 1), /worker\.cjs/);
  });

  it('cancels pending jobs on dispose', async () => {
    const pendingJob = runJob('loopForever');
    jobs.dispose();
    await assert.rejects(pendingJob, { code: 'CANCELLED' });
  });
});
