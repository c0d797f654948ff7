import { Session } from 'node:inspector/promises';
import { renderCustomerTable } from '../../test/fixtures/pages/sample-pages.js';
import { expectText, expectInlineText } from '../assertions.js';
import { parseCaptureId } from '../../test/support/results/result-parsers.js';

function createTableCases(server, rowCount) {
  const url = server.servePage(renderCustomerTable(rowCount));
  const lastText = `user${rowCount}@example.com`;
  const createCase = (name, tool, input, check) => ({
    name: `${name}, ${rowCount} rows`,
    roundCount: 3,
    run: ({ call }) => call(tool, input),
    check,
  });
  return [
    {
      ...createCase('snapshot', 'chrome_snapshot', {}, expectInlineText('user1@example.com')),
      setUp: (client) => client.navigateTo(url),
    },
    createCase('snapshot of the page', 'chrome_snapshot', { scope: 'page' }, expectText(lastText)),
    createCase('find', 'chrome_find', { query: `Edit customer ${rowCount}` }, expectInlineText(`Customer ${rowCount}`)),
    createCase('extract table', 'chrome_extract', { format: 'table' }, expectText(lastText)),
    {
      name: `overflow_query, ${rowCount} rows`,
      setUp: async ({ call }) => parseCaptureId((await call('chrome_snapshot', { scope: 'page' })).text),
      run: ({ call }, _round, id) => call('overflow_query', { id, pattern: `user${rowCount}@` }),
      check: expectInlineText(lastText),
    },
  ];
}

function createLogCases(server, entryCount) {
  server.addRoute('/entry', { body: 'ok' });
  const url = server.servePage(`<body><script type="module">
    for (let n = 1; n <= ${entryCount}; n++) console.log('Message ' + n);
    await Promise.all(Array.from({ length: ${entryCount - 1} }, (_, n) => fetch('/entry?n=' + n).then((reply) => reply.text())));
    await fetch('/entry?last');
    document.body.append('All logged');
  </script>`);
  const createCase = (what, lastText) => ({
    name: `inspect ${what}, ${entryCount} entries`,
    run: ({ call }) => call('chrome_inspect', { what }),
    check: expectText(lastText),
  });
  async function setUp({ navigateTo, call }) {
    await navigateTo(server.servePage('<h1>Empty</h1>'));
    for (const what of ['console', 'network']) await call('chrome_inspect', { what, clear: true });
    await navigateTo(url);
    await call('chrome_act', { steps: [{ action: 'wait', text: 'All logged', timeoutMs: 30_000 }] });
  }
  return [{ ...createCase('console', `Message ${entryCount}`), setUp }, createCase('network', 'entry?last')];
}

/** Returns the megabytes that `operation` allocates in the V8 isolate of `sendCommand`, including garbage. */
async function measureAllocatedMb(sendCommand, operation) {
  await sendCommand('HeapProfiler.startSampling', {
    includeObjectsCollectedByMajorGC: true,
    includeObjectsCollectedByMinorGC: true,
  });
  await operation();
  const sumNodeBytes = ({ selfSize, children }) => children.reduce((sum, child) => sum + sumNodeBytes(child), selfSize);
  return sumNodeBytes((await sendCommand('HeapProfiler.stopSampling')).profile.head) / 1e6;
}

export async function measureMetrics(environment) {
  const [client, server] = [await environment.createEngineClient(), await environment.getServer()];
  const hostSession = new Session();
  hostSession.connect();
  const metrics = {};
  for (const rowCount of [500, 5000]) {
    const url = server.servePage(renderCustomerTable(rowCount));
    await client.navigateTo(url);
    for (const { name, run } of createTableCases(server, rowCount).slice(1, 4)) {
      const runCase = () => run(client);
      await runCase();
      metrics[`MB allocated, ${name}`] = {
        host: await measureAllocatedMb(hostSession.post.bind(hostSession), runCase),
        page: await client.chrome.withTarget(
          (target) => target.url === url,
          (sendCommand) => measureAllocatedMb(sendCommand, runCase),
        ),
      };
    }
  }
  hostSession.disconnect();
  return metrics;
}

/** Repeats each case with tenfold input sizes. A log retains at most 1,000 entries. */
export const createCases = (server) => [
  ...[500, 5000, 50_000].flatMap((rowCount) => createTableCases(server, rowCount)),
  ...[100, 1000].flatMap((entryCount) => createLogCases(server, entryCount)),
];
