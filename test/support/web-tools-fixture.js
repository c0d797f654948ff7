import { defaultSettings } from '../../src/protocol/rules/settings.ts';
import { WebClient } from '../../src/web/web-client.ts';
import { createResultLayer } from './results/result-layer.js';
import { startFixtureServer } from './fixture-server.js';

/**
 * Returns a fixture server, a result layer and `runTool`, which returns the text that a model would receive. Every host
 * name resolves to loopback.
 */
export function useWebToolsFixture() {
  const tools = {
    async runTool(tool, input, { settings, web: webOptions, signal = new AbortController().signal, ...services } = {}) {
      const readSetting = (key) => ({ ...defaultSettings, ...settings })[key];
      const { jobs, redactor, captures, renderOutput } = tools.layer;
      const web = new WebClient({
        readSetting,
        jobs,
        redactor,
        env: {},
        getApiKey: async () => undefined,
        getBlockedSites: () => [],
        addressPolicy: () => true,
        resolveHost: async () => [{ address: '127.0.0.1', family: 4 }],
        ...webOptions,
      });
      const callContext = {
        readSetting,
        web,
        jobs,
        redactor,
        captures,
        signal,
        agentId: 'ann',
        budgetBytes: 8000,
        ...services,
      };
      return (await renderOutput(await tool.run(tool.input.parse(input), callContext))).text;
    },
  };
  before(() => void (tools.layer = createResultLayer()));
  after(() => tools.layer.close());
  beforeEach(async () => void (tools.server = await startFixtureServer()));
  afterEach(() => tools.server.close());
  return tools;
}

/** Returns a PDF with one page for each string in `pages`. */
export function createPdf(...pages) {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${4 + 2 * index} 0 R`).join(' ')}]>>`,
    '<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>',
    ...pages.flatMap((text, index) => {
      const content = `BT /F 12 Tf 20 50 Td (${text}) Tj ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 100]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * index} 0 R>>`,
        `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R>>\n%%EOF`);
}
