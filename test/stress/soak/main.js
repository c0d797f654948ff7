import { parseArgs } from 'node:util';
import { formatMetrics, findExceededBounds } from './report.js';
import { runSoak } from './run-soak.js';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    calls: { type: 'string', default: '10000' },
    passes: { type: 'string', default: '5' },
    pause: { type: 'string', default: '0' },
    only: { type: 'string' },
    dist: { type: 'string' },
    untimed: { type: 'boolean' },
    verbose: { type: 'boolean' },
    'mount-namespace': { type: 'boolean' },
  },
});
const [callCount, passCount] = [values.calls, values.passes].map(Number);
if (![callCount, passCount].every((count) => Number.isInteger(count) && count > 0))
  throw new Error(`--calls and --passes must be positive integers. Received: ${values.calls} and ${values.passes}.`);

const pauseMs = Number(values.pause);
if (!(pauseMs >= 0))
  throw new Error(`--pause must be a non-negative number of milliseconds. Received: ${values.pause}.`);

const observations = await runSoak(
  { ...values, callCount, passCount, pauseMs, hasMountNamespace: values['mount-namespace'] },
  console.log,
);
const failures = [...observations.failures, ...(values.untimed ? [] : findExceededBounds(observations))];
const summary = failures.length ? `FAILED with seed ${values.seed}:` : `Passed with seed ${values.seed}.`;
process.stdout.write(['', ...formatMetrics(observations), '', summary, ...failures.slice(0, 50), ''].join('\n'), () =>
  process.exit(failures.length ? 1 : 0),
);
