import assert from 'node:assert/strict';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { startChromium } from '../../test/support/chromium/start-chromium.js';
import { renderCustomerTable, savedPageNames, serveSavedPage } from '../../test/fixtures/pages/sample-pages.js';
import {
  assertContainsText,
  assertHasImage,
  expectInlineText,
  getVisibleLinkTexts,
  readFullText,
} from '../assertions.js';
import { getOperations } from '../operations.js';
import { startAgentBrowser } from '../peers/agent-browser.js';
import { startCdpClient } from '../peers/cdp.js';
import { startDevtoolsMcp } from '../peers/devtools.js';
import { startPlaywrightMcp } from '../peers/playwright.js';
import { createCases as createAppCases } from './apps.js';
import { createCases as createTaskCases } from './tasks.js';

/** Starts a peer with a dedicated headless Chromium. */
async function startPeer(environment, startClient) {
  const chrome = await environment.getResource(`${startClient.name} chrome`, () => startChromium({ headless: true }));
  const peer = await environment.getResource(startClient.name, () => startClient(chrome));
  return { ...peer, chrome, isPeer: true, navigateTo: getOperations(peer).navigate };
}

export async function createClients(environment) {
  const clients = await environment.createMcpAndEditorClients();
  for (const startClient of [startPlaywrightMcp, startDevtoolsMcp, startAgentBrowser])
    clients.push(await startPeer(environment, startClient));
  for (const { name, mcpClient } of clients.filter((client) => client.mcpClient)) {
    const { tools } = await mcpClient.listTools();
    const definitions = tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      inputSchema: tool.inputSchema,
    }));
    console.log(`- Tool definitions of ${name}: ${countTokens(JSON.stringify(definitions))} tokens`);
  }
  return [...clients, { ...(await startPeer(environment, startCdpClient)), isBareCdp: true }];
}

/** Peers have no viewport snapshot, so they run only the case with scope `page`. */
function createSnapshotCases(name, url, getExpectedText) {
  return ['page', 'viewport'].map((scope) => ({
    name: `${name}, ${scope}`,
    baselineName: `${name}, page`,
    roundCount: 5,
    supportsClient: (client) => (scope === 'page' ? !client.isBareCdp : !client.isPeer),
    async setUp(client) {
      if (scope === 'page') await client.navigateTo(url);
      return getExpectedText(client, scope);
    },
    run: (client) => getOperations(client).snapshot(scope),
    check: (result, { client, setupResult }) => assertContainsText(result, setupResult, client),
    readText: scope === 'page' ? readFullText : undefined,
  }));
}

function createSingleCommandCases(server) {
  const url = server.servePage(renderCustomerTable(20));
  return [
    {
      name: 'navigate',
      run: (client, round) => getOperations(client).navigate(`${url}?${client.name.length}-${round}`),
      async check(_result, { client, round }) {
        assert.equal(
          await client.chrome.evaluateInPage(`${url}?${client.name.length}-${round}`, 'document.links.length'),
          20,
        );
      },
    },
    {
      name: 'evaluate',
      run: (client) => getOperations(client).evaluate(`'Links: ' + document.links.length`),
      check: expectInlineText('Links: 20'),
    },
    { name: 'screenshot', run: (client) => getOperations(client).screenshot(), check: assertHasImage },
  ];
}

export async function createCases(server, environment) {
  const savedPageCases = savedPageNames.flatMap((name) => {
    const url = serveSavedPage(server, name);
    return createSnapshotCases(name, url, async (client, scope) =>
      (await getVisibleLinkTexts(client, url))[scope].at(-1),
    );
  });
  const excludeBareCdp = (benchmarkCase) => ({ ...benchmarkCase, supportsClient: (client) => !client.isBareCdp });
  const getExpectedEmail = (_client, scope) => `user${scope === 'page' ? 5000 : 1}@example.com`;
  return [
    ...createSingleCommandCases(server),
    ...createTaskCases(server).map(excludeBareCdp),
    ...savedPageCases,
    ...createSnapshotCases('5000 rows', server.servePage(renderCustomerTable(5000)), getExpectedEmail),
    ...(await createAppCases(server, environment)).map(excludeBareCdp),
  ];
}
