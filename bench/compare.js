import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { getRoundCount } from './options.js';

const defaultRoundCount = 7;

export const computeMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const computeSum = (values) => values.reduce((total, value) => total + value, 0);

/** Returns the result of `operation`, with its duration as the property `ms`. */
export async function measureDuration(operation) {
  const startTime = performance.now();
  const result = await operation();
  return { ...result, ms: performance.now() - startTime };
}

/** Measures the calls that `benchmarkCase.run` makes. Throws if `benchmarkCase.check` rejects the last result. */
async function measureRound(benchmarkCase, client, round, sharedSetupResult) {
  await benchmarkCase.reset?.(client, round);
  const setupResult = (await benchmarkCase.setUpRound?.(client)) ?? sharedSetupResult;
  const results = [];
  async function callAndRecord(...args) {
    results.push(await client.call(...args));
    return results.at(-1);
  }
  await benchmarkCase.run({ ...client, call: callAndRecord }, round, setupResult);
  await benchmarkCase.check(results.at(-1), { client, round, setupResult });
  const texts = await Promise.all(results.map((result) => benchmarkCase.readText?.(result, client) ?? result.text));
  // Tokenizing a large page is slow, and every round returns the same text.
  const tokenCount = round === 1 ? computeSum(texts.map((text) => countTokens(text))) : undefined;
  return { ms: computeSum(results.map(({ ms }) => ms)), tokenCount, callCount: results.length };
}

/**
 * Runs `benchmarkCase` with each of `clients`, interleaved so that all run under the same load. Round 0 is a warm-up.
 * Returns one outcome per client, which is undefined if the case does not support that client.
 */
export async function compareClients(benchmarkCase, clients) {
  const runs = clients.map((client) =>
    benchmarkCase.supportsClient?.(client) === false ? undefined : { client, samples: [] },
  );
  const roundCount = getRoundCount(benchmarkCase.roundCount ?? defaultRoundCount);
  for (let round = 0; round <= roundCount; round++) {
    for (const run of runs) {
      if (!run || run.failure) continue;
      try {
        if (round === 0) run.setupResult = await benchmarkCase.setUp?.(run.client);
        run.samples.push(await measureRound(benchmarkCase, run.client, round, run.setupResult));
      } catch (error) {
        run.failure = `round ${round}: ${error.message}`;
      }
    }
  }
  return runs.map((run) => run && summarizeRun(run));
}

function summarizeRun({ client, failure, samples: [_warmUp, ...samples] }) {
  if (failure) return { client, failure };
  const durations = samples.map(({ ms }) => ms);
  return {
    client,
    medianMs: computeMedian(durations),
    minMs: Math.min(...durations),
    maxMs: Math.max(...durations),
    tokenCount: samples[0].tokenCount,
    callCount: computeMedian(samples.map(({ callCount }) => callCount)),
  };
}
