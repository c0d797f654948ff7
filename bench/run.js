import { availableParallelism, cpus, loadavg } from 'node:os';
import { compareClients } from './compare.js';
import { BenchmarkEnvironment } from './benchmark-environment.js';
import { parseOptions } from './options.js';
import { printMetrics, printHeader, printRow } from './report.js';

const environment = new BenchmarkEnvironment();
let failureCount = 0;
for (const signal of ['SIGINT', 'SIGTERM'])
  process.once(signal, () => void environment.close().finally(() => process.exit(1)));

async function runCases({ createCases, createClients = () => environment.createEditorAndEngineClients() }) {
  const clients = await createClients(environment);
  printHeader(clients);
  const outcomesByCase = new Map();
  for (const benchmarkCase of await createCases(await environment.getServer(), environment)) {
    const outcomes = await compareClients(benchmarkCase, clients);
    outcomesByCase.set(benchmarkCase.name, outcomes);
    printRow(benchmarkCase, outcomes, outcomesByCase.get(benchmarkCase.baselineName));
    failureCount += outcomes.filter((outcome) => outcome?.failure && !outcome.client.isPeer).length;
  }
}

console.log(`\n${availableParallelism()} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
console.log('Durations are in milliseconds: median (minimum–maximum). Token counts use the o200k encoding.');
try {
  for (const suiteName of parseOptions().suiteNames) {
    console.log(`\n## ${suiteName} (load average ${loadavg()[0].toFixed(1)})\n`);
    const suite = await import(`./suites/${suiteName}.js`);
    if (suite.createCases) await runCases(suite);
    if (suite.measureMetrics) printMetrics(await suite.measureMetrics(environment));
  }
} finally {
  await environment.close();
}
if (failureCount > 0) console.error(`\nFailed measurements: ${failureCount}.`);
process.exit(failureCount > 0 ? 1 : 0);
