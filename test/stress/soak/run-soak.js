import { setTimeout as delay } from 'node:timers/promises';
import { faults } from './faults.js';
import { createRandomStream } from './random.js';
import { SoakEnvironment } from './soak-environment.js';

/** This fault lasts for a call's 30 s timeout, so it runs only in the second pass. */
const slowFault = 'endless loop, waited out';
const roundTimeoutMs = 120_000;

function createFaultSchedule({ seed, passCount, only, hasMountNamespace }) {
  const random = createRandomStream(seed, 'plan');
  const availableFaults = Object.keys(faults).filter(
    (name) => (hasMountNamespace || name !== 'disk full') && name.includes(only ?? ''),
  );
  return Array.from({ length: passCount }, (_, passIndex) =>
    random.shuffle(availableFaults.filter((name) => name !== slowFault || passIndex === 1)),
  );
}

const interruptPromise = Promise.race(
  ['SIGINT', 'SIGTERM'].map((name) => new Promise((resolve) => process.on(name, resolve))),
);

function withRoundTimeout(operation, description) {
  const abortReasons = [
    delay(roundTimeoutMs, `Timed out after ${roundTimeoutMs} ms`, { ref: false }),
    interruptPromise.then(() => 'Interrupted'),
  ];
  return Promise.race([
    operation,
    Promise.race(abortReasons).then((reason) => Promise.reject(new Error(`${reason} during: ${description}.`))),
  ]);
}

/**
 * Injects the fault `name` during a step: when the input reaches the page (30%), or 0 to 69 ms after the call starts.
 * Returns the longest recovery time in milliseconds.
 */
async function runFault(name, environment, random) {
  const { affectedAgents, injectFault } = faults[name](environment, random);
  const [targetAgent, delayRoll] = [random.pick(affectedAgents), random.drawInteger(100)];
  for (const profile of environment.profiles) await profile.verifyFormUnchanged();
  await (delayRoll < 30
    ? targetAgent.waitForEvent('inputDelivered')
    : targetAgent.waitForEvent('stepsStarted').then(() => delay(delayRoll - 30)));
  for (const agent of affectedAgents) agent.allowErrors(name, false);
  const unaffectedResults = environment.agents
    .filter((agent) => !affectedAgents.includes(agent))
    .map((agent) => agent.waitForEvent('result'));
  await injectFault();
  for (const agent of affectedAgents) agent.allowErrors(name, true);
  const recoveryDurations = await Promise.all(affectedAgents.map((agent) => agent.waitForEvent('recovered')));
  await Promise.all(unaffectedResults);
  return Math.max(...recoveryDurations);
}

/**
 * Runs at least `options.callCount` calls over `options.passCount` passes through the faults. Returns the observations.
 */
export async function runSoak(options, log) {
  const observations = { calls: [], recoveries: [], heaps: [], failures: [], timeouts: [] };
  const reportFailure = (text) => observations.failures.push(text);
  const lastResults = new Map();
  const onCall = ({ agent, tool, result, durationMs }) => {
    const error = result ? result.error : 'window exited';
    const resultSummary = `${agent.name}, ${tool}, ${agent.activeFault ?? 'no fault'}: ${result?.text.slice(0, 300)}`;
    observations.calls.push({ durationMs, error });
    lastResults.set(agent, resultSummary);
    if (options.verbose && error) log(`  ${Math.round(durationMs)} ms, ${resultSummary.split('\n')[0]}`);
    const isUnexpectedError = error === 'INTERNAL' || (error && !agent.activeFault);
    if (!isUnexpectedError) return;
    if (error === 'TIMEOUT') {
      observations.timeouts.push(resultSummary);
      agent.allowErrors('a timeout', true);
    } else reportFailure(resultSummary);
  };
  const environment = new SoakEnvironment({ ...options, reportFailure, onCall });

  /**
   * Runs all agents until the total reaches `targetCallCount`, and then only those that `operation` waits for, until it
   * settles.
   */
  async function runAgentsDuring(targetCallCount, operation) {
    let isDone = false;
    const runAgent = async (agent) => {
      while (!isDone || observations.calls.length < targetCallCount) {
        const isIdle = observations.calls.length >= targetCallCount && !agent.mustKeepCalling;
        if (!isIdle) await agent.runNextCall();
        // A model does not retry in a tight loop.
        if (isIdle || (agent.activeFault && !agent.restoredAt)) await delay(isIdle ? 10 : 100);
        else if (options.pauseMs) await delay(options.pauseMs);
      }
    };
    await Promise.all([...environment.agents.map(runAgent), operation().finally(() => (isDone = true))]);
  }

  try {
    await withRoundTimeout(environment.start(), 'the start');
    const passes = createFaultSchedule(options);
    const roundCount = passes.flat().length + 1;
    const random = createRandomStream(options.seed, 'faults');
    let round = 0;
    const getNextCallTarget = () => (options.callCount * ++round) / roundCount;
    for (const agent of environment.agents) agent.allowErrors('the start', true);
    await withRoundTimeout(
      runAgentsDuring(getNextCallTarget(), () =>
        Promise.all(environment.agents.map((agent) => agent.waitForEvent('recovered'))),
      ),
      'the first calls',
    );
    for (const pass of passes) {
      for (const name of pass) {
        const runRound = async () =>
          observations.recoveries.push({ name, durationMs: await runFault(name, environment, random) });
        await withRoundTimeout(runAgentsDuring(getNextCallTarget(), runRound), name);
        log(
          `${Math.round(performance.now() / 1000)} s, ${observations.calls.length} calls, ${name}: recovered in ${Math.round(observations.recoveries.at(-1).durationMs)} ms`,
        );
      }
      observations.heaps.push(await withRoundTimeout(environment.measureHeaps(), 'measuring memory'));
    }
    await withRoundTimeout(environment.closeWindows(), 'closing');
  } catch (error) {
    reportFailure([error.stack, 'The last results:', ...lastResults.values()].join('\n'));
  } finally {
    await environment.stop();
  }
  observations.failures.push(...environment.deliveryLog.listViolations());
  return {
    ...observations,
    inputs: environment.deliveryLog.entries.map(({ reportedOutcome }) => reportedOutcome),
    skipped: environment.disk ? [] : ['disk full'],
  };
}
