import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { defaultSettings } from '../../src/protocol/rules/settings.ts';
import { webFetchTool } from '../../src/tools/web-fetch.ts';
import { WebClient } from '../../src/web/web-client.ts';
import { createResultLayer } from '../../test/support/results/result-layer.js';
import { startEngine } from '../../test/support/engine.js';
import { expectText, expectInlineText } from '../assertions.js';
import { measureDuration } from '../compare.js';
import { createLanyardClient } from '../benchmark-environment.js';

/** The engine blocks fetches from loopback, so fetch uses a separate `WebClient` that allows the fixture server. */
function createFetchFixture() {
  const layer = createResultLayer();
  const dependencies = { ...layer, readSetting: (key) => defaultSettings[key] };
  const web = new WebClient({ ...dependencies, env: {}, getBlockedSites: () => [], addressPolicy: () => true });
  const toolCall = { ...dependencies, web, signal: new AbortController().signal, agentId: 'ann', budgetBytes: 8000 };
  return { ...layer, fetch: async (input) => layer.renderOutput(await webFetchTool.run(input, toolCall)) };
}

/** Returns an engine client. The search provider and the vision model are mocks that respond immediately. */
export async function createClients(environment) {
  const endpoint = (await environment.getServer()).getUrl('/search', '127.0.0.1');
  const engine = await environment.getResource('web engine', () =>
    startEngine({
      settings: { 'search.endpoints': { exa: endpoint, tavily: endpoint, 'exa-mcp': endpoint } },
      getApiKey: async () => 'mock-key-0123456789',
      vision: {
        listModels: async () => [{ id: 'mock', vendor: 'mock', name: 'Mock' }],
        sendRequest: async (_model, _prompt, images) => `Images seen: ${images.length}`,
      },
    }),
  );
  const fetchFixture = await environment.getResource('fetch fixture', createFetchFixture);
  const toolOverrides = { lanyard_web_fetch: fetchFixture.fetch, overflow_query: fetchFixture.queryCapture };
  const invokeTool = (tool, input) =>
    measureDuration(() => toolOverrides[tool]?.(input) ?? engine.callTool(tool, input));
  return [createLanyardClient('Engine', invokeTool, { workspaceDirectory: engine.workspaceDirectory })];
}

const createSearchCase = (resultCount) => ({
  name: `search, ${resultCount} results`,
  run: ({ call }, round) => call('lanyard_web_search', { query: `knots ${round}`, maxResults: resultCount }),
  check: expectInlineText(`Hit ${resultCount}`),
});

function createFetchCase(server, paragraphCount) {
  const createParagraph = (_, index) =>
    `<p>Paragraph ${index + 1} ends with <a href="/${index}">a link</a> and <b>some bold words</b>.`;
  const html = `<title>Article</title><article>${Array.from({ length: paragraphCount }, createParagraph).join('')}</article>`;
  const url = server.servePage(html, { host: '127.0.0.1' });
  return {
    name: `fetch, ${paragraphCount} paragraphs`,
    roundCount: 5,
    run: ({ call }, round) => call('lanyard_web_fetch', { urls: [`${url}?${round}`] }),
    check: expectText(`Paragraph ${paragraphCount} ends`),
  };
}

function createVisionCase(width, height) {
  const image = new PNG({ width, height });
  image.data.fill('stripes');
  return {
    name: `vision, ${width}×${height}`,
    roundCount: 3,
    setUp: ({ workspaceDirectory }) => writeFile(join(workspaceDirectory, 'image.png'), PNG.sync.write(image)),
    run: ({ call }) => call('lanyard_vision', { images: ['image.png'] }),
    check: expectInlineText('Images seen: 1'),
  };
}

export function createCases(server) {
  server.addRoute('/search', (_request, response, { body }) => {
    const createSearchResult = (_, index) => ({
      url: `https://example.com/${index}`,
      title: `Hit ${index + 1}`,
      highlights: ['Tie it. '.repeat(30)],
    });
    response.end(JSON.stringify({ results: Array.from({ length: JSON.parse(body).numResults }, createSearchResult) }));
  });
  return [
    ...[1, 10].map(createSearchCase),
    ...[100, 1000, 10_000].map((paragraphCount) => createFetchCase(server, paragraphCount)),
    createVisionCase(1280, 720),
    createVisionCase(4000, 2300),
  ];
}
