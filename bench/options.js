import { parseArgs } from 'node:util';

/** Each name identifies the module suites/NAME.js. */
const defaultSuites = ['tools', 'pages', 'growth', 'steps', 'tasks', 'apps', 'crowd', 'web', 'footprint'];
const optionalSuites = ['agents', 'code', 'safety', 'dashboard', 'peers'];

function selectSuites(names) {
  const knownSuites = [...defaultSuites, ...optionalSuites];
  const unknownSuite = names.find((name) => !knownSuites.includes(name));
  if (unknownSuite !== undefined)
    throw new Error(`Unknown suite "${unknownSuite}". Expected one of: ${knownSuites.join(', ')}.`);
  return names.length > 0 ? [...new Set(names)] : defaultSuites;
}

function parseRoundCount(text) {
  if (text === undefined) return undefined;
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--rounds must be a positive integer. Received "${text}".`);
  return Number(text);
}

/** Parses the command line `[SUITE...] [--peers] [--rounds N]`, which main.js forwards to run.js. */
export function parseOptions() {
  const { positionals, values } = parseArgs({
    allowPositionals: true,
    options: { peers: { type: 'boolean' }, rounds: { type: 'string' } },
  });
  return {
    suiteNames: selectSuites(values.peers ? [...positionals, 'peers'] : positionals),
    roundCount: parseRoundCount(values.rounds),
  };
}

/** Returns the value of `--rounds`, or `defaultCount` if that option is absent. */
export const getRoundCount = (defaultCount) => parseOptions().roundCount ?? defaultCount;
