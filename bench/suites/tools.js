import assert from 'node:assert/strict';
import { renderCustomerTable } from '../../test/fixtures/pages/sample-pages.js';
import { assertInlineText, assertHasImage, expectText, expectInlineText } from '../assertions.js';
import { createClientUrlGetter } from '../fixtures.js';
import { parseCaptureId } from '../../test/support/results/result-parsers.js';

const requiresCdpAccess = { supportsClient: (client) => !!client.chrome };

function createToolCases(server, rowCount) {
  const script = `<script>console.log('Table ready'); fetch('/favicon.ico?probe')</script>`;
  const getUrl = createClientUrlGetter(server.servePage(`<html lang="en">${renderCustomerTable(rowCount)}${script}`));
  const lastEmail = `user${rowCount}@example.com`;
  const createCase = (name, tool, input, check, overrides) => ({
    name: `${name}, ${rowCount} rows`,
    roundCount: rowCount > 100 ? 3 : 7,
    run: (client, round, setupResult) =>
      client.call(tool, typeof input === 'function' ? input(round, setupResult, client) : input),
    check,
    ...overrides,
  });
  const assertColorScheme = async (_result, { client, round }) =>
    assert.equal(
      await client.chrome.evaluateInPage(getUrl(client), `matchMedia('(prefers-color-scheme: dark)').matches`),
      round % 2 === 0,
    );
  const createCapture = async ({ call }) =>
    parseCaptureId((await call('chrome_snapshot', { scope: 'page', format: 'json' })).text);
  return [
    createCase(
      'navigate',
      'chrome_navigate',
      (_round, _setupResult, client) => ({ url: getUrl(client) }),
      expectInlineText('user1@example.com'),
    ),
    createCase('tab list', 'chrome_tab', { action: 'list' }, expectInlineText('Customers')),
    createCase('snapshot', 'chrome_snapshot', {}, expectInlineText('user1@example.com')),
    createCase('snapshot of the page', 'chrome_snapshot', { scope: 'page' }, expectText(lastEmail)),
    createCase('find', 'chrome_find', { query: `Edit customer ${rowCount}` }, expectInlineText(`Customer ${rowCount}`)),
    createCase(
      'act (hover)',
      'chrome_act',
      { steps: [{ action: 'hover', target: 'h1' }] },
      async (_result, { client }) =>
        assert.ok(await client.chrome.evaluateInPage(getUrl(client), `document.querySelector('h1').matches(':hover')`)),
      requiresCdpAccess,
    ),
    createCase('extract', 'chrome_extract', {}, expectText(lastEmail)),
    createCase('screenshot', 'chrome_screenshot', {}, assertHasImage),
    createCase('inspect element', 'chrome_inspect', { what: 'element', target: 'h1' }, expectInlineText('Customers')),
    createCase('inspect console', 'chrome_inspect', { what: 'console' }, expectInlineText('Table ready')),
    createCase('inspect network', 'chrome_inspect', { what: 'network' }, expectInlineText('probe')),
    createCase(
      'emulate',
      'chrome_emulate',
      (round) => ({ colorScheme: round % 2 ? 'light' : 'dark' }),
      assertColorScheme,
      requiresCdpAccess,
    ),
    createCase(
      'credentials status',
      'chrome_credentials',
      { action: 'status' },
      expectInlineText('No credentials'),
      requiresCdpAccess,
    ),
    createCase(
      'overflow_query',
      'overflow_query',
      (_round, id) => ({ id, pattern: `user${rowCount}@` }),
      expectInlineText(lastEmail),
      { setUp: createCapture },
    ),
    createCase(
      'evaluate',
      'chrome_evaluate',
      { code: `'Links: ' + document.links.length` },
      (result) => assertInlineText(result, `Links: ${rowCount}`),
      { roundCount: 7 },
    ),
  ];
}

export const createClients = (environment) => environment.createAllClients();

/** Returns cases for every browser tool on a small and a large page. The first case of each page navigates to it. */
export const createCases = (server) => [20, 5000].flatMap((rowCount) => createToolCases(server, rowCount));
