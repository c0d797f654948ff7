import assert from 'node:assert/strict';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import * as z from 'zod';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { defaultSettings } from '../../../src/protocol/rules/settings.ts';
import { visionTool } from '../../../src/tools/vision.ts';
import { webFetchTool } from '../../../src/tools/web-fetch.ts';
import { webSearchTool } from '../../../src/tools/web-search.ts';
import { waitUntil } from '../../support/wait-until.js';
import { useWebToolsFixture } from '../../support/web-tools-fixture.js';
import { parseCaptureId, parseUntrustedText } from '../../support/results/result-parsers.js';

const apiKeys = { exa: 'exa-0f3c9a7b51d2', tavily: 'tav-77ab01c9e4f8' };
const url = 'https://a.test/x';
const formatSseEvent = (result) => `event: message\ndata: ${JSON.stringify({ jsonrpc: '2.0', id: 1, result })}\n\n`;
const formatMcpTextEvent = (text, isError) => formatSseEvent({ content: [{ type: 'text', text }], isError });
const formatResultBlock = (title, date, text) =>
  `Title: ${title}\nURL: ${url}\nPublished: ${date}\nAuthor: N/A\nHighlights:\n${text}`;

const providers = {
  exa: {
    label: 'Exa',
    fullResponse: {
      results: [{ url, title: 'Knots', publishedDate: '2024-05-06T10:00:00Z', highlights: ['Tie\nit.'] }],
    },
    nullFieldsResponse: { results: [{ url, title: null, publishedDate: null, highlights: null }] },
    emptyResponse: { results: [] },
    createErrorBody: (error) => ({ requestId: 'r', error, tag: 'T' }),
    messagesByStatus: { 401: 'key was rejected', 402: 'credits', 403: 'plan', 429: 'rate limit', 503: 'overloaded' },
  },
  tavily: {
    label: 'Tavily',
    fullResponse: {
      results: [{ url, title: 'Knots', published_date: 'Mon, 06 May 2024 10:00:00 GMT', content: 'Tie it.' }],
    },
    nullFieldsResponse: { results: [{ url, title: null, published_date: null, content: null }] },
    emptyResponse: { results: [] },
    createErrorBody: (error) => ({ detail: { error } }),
    messagesByStatus: { 401: 'key was rejected', 429: 'rate limit', 432: "plan's limit", 433: 'pay-as-you-go' },
  },
  'exa-mcp': {
    label: 'Exa (keyless)',
    fullResponse: formatMcpTextEvent(formatResultBlock('Knots', '2024-05-06', 'Tie it.')),
    nullFieldsResponse: formatMcpTextEvent(formatResultBlock('N/A', 'N/A', 'N/A')),
    emptyResponse: formatMcpTextEvent('No search results found. Please try a different query.'),
    createErrorBody: (message) => ({ jsonrpc: '2.0', error: { code: -32000, message } }),
    messagesByStatus: { 429: 'free rate limit' },
  },
};

describe('lanyard_web_search', () => {
  const tools = useWebToolsFixture();
  /** Serves `replies`, each `[status, body, headers]`, in order for provider `id`. The last reply repeats. */
  const serveProviderReplies = (id, ...replies) =>
    tools.server.addRoute(`/${id}`, (_, response) => {
      const [status, body, headers] = replies.length > 1 ? replies.shift() : replies[0];
      response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
    });
  const getProviderRequests = (id) => tools.server.requests.filter(({ path }) => path === `/${id}`);
  function callSearch({ input, order = [], web, signal } = {}) {
    const endpoints = Object.keys(providers).map((id) => [id, tools.server.getUrl(`/${id}`, '127.0.0.1')]);
    const settings = { 'search.providers': order, 'search.endpoints': Object.fromEntries(endpoints) };
    const options = { settings, signal, web: { getApiKey: async (id) => apiKeys[id], ...web } };
    return tools.runTool(webSearchTool, { query: 'knots', ...input }, options);
  }
  const assertProviderFailure = (promise, ...expectedFragments) =>
    assert.rejects(promise, ({ code, message }) => {
      assert.equal(code, 'PROVIDER_FAILED');
      for (const fragment of expectedFragments) assert.ok(message.includes(fragment), message);
      return true;
    });

  for (const [
    id,
    { label, fullResponse, nullFieldsResponse, emptyResponse, createErrorBody, messagesByStatus },
  ] of Object.entries(providers)) {
    describe(label, () => {
      const order = [id];
      it('returns results in the common format', async () => {
        serveProviderReplies(id, [200, fullResponse]);
        const text = await callSearch({ order });
        assert.ok(text.startsWith(`1 result from ${label}\n`));
        assert.equal(parseUntrustedText(text), `1. Knots (2024-05-06)\n${url}\nTie it.`);
      });

      it('accepts null fields', async () => {
        serveProviderReplies(id, [200, nullFieldsResponse]);
        assert.equal(parseUntrustedText(await callSearch({ order })), `1. Untitled\n${url}`);
      });

      it('treats an empty result list as success', async () => {
        serveProviderReplies(id, [200, emptyResponse]);
        assert.match(await callSearch({ order }), /^No results/);
        assert.equal(tools.server.requests.length, 1);
      });

      for (const [status, expectedMessage] of Object.entries(messagesByStatus)) {
        it(`explains HTTP ${status}`, async () => {
          serveProviderReplies(id, [Number(status), createErrorBody('provider message'), { 'retry-after': '0' }]);
          await assertProviderFailure(
            callSearch({ order }),
            `${label}: HTTP ${status}`,
            expectedMessage,
            'provider message',
          );
          assert.equal(getProviderRequests(id).length, ['429', '503'].includes(status) ? 2 : 1);
        });
      }

      it('retries after a short Retry-After, but not after a long one', async () => {
        serveProviderReplies(
          id,
          [429, '', { 'retry-after': '0' }],
          [200, fullResponse],
          [429, '', { 'retry-after': '7200' }],
        );
        assert.match(await callSearch({ order }), /Knots/);
        await assertProviderFailure(callSearch({ order }), 'retry in 120 min');
        assert.equal(getProviderRequests(id).length, 3);
      });

      it('times out when the provider does not respond', async () => {
        tools.server.addRoute(`/${id}`, () => {});
        await assertProviderFailure(
          callSearch({ order, web: { timeoutMs: 200 } }),
          `${label}: The response did not complete within 0.2 s`,
        );
      });

      it('reports a malformed body', async () => {
        serveProviderReplies(id, [200, '{"results": [{"ur']);
        await assertProviderFailure(callSearch({ order }), `${label}: its response could not be parsed`);
      });

      it('closes the connection when cancelled, and queries no other provider', async () => {
        const controller = new AbortController();
        let isClosed = false;
        tools.server.addRoute(`/${id}`, (_, response) => {
          response.on('close', () => (isClosed = true));
          controller.abort(new LanyardError('CANCELLED', 'Stopped.'));
        });
        await assert.rejects(callSearch({ order, signal: controller.signal }), { code: 'CANCELLED' });
        await waitUntil(() => isClosed);
        assert.equal(tools.server.requests.length, 1);
      });
    });
  }

  it('sends each provider its request format, and reports why it fell back', async () => {
    serveProviderReplies('exa-mcp', [200, formatMcpTextEvent(JSON.stringify(providers.exa.fullResponse))]);
    const text = await callSearch({ input: { maxResults: 3, domains: [' https://A.test/docs', '*.b.test'] } });
    assert.match(text, /from Exa \(keyless\).*Knots.*Tried first: Exa: HTTP 404\. Tavily: HTTP 404\./s);
    const [exa, tavily, mcp] = tools.server.requests.map(({ headers, body }) => ({ headers, body: JSON.parse(body) }));
    const domains = ['a.test', 'b.test'];
    const exaParameters = { query: 'knots', numResults: 3, includeDomains: domains };
    assert.deepEqual(exa.body, { ...exaParameters, type: 'auto', contents: { highlights: true } });
    assert.deepEqual(tavily.body, { query: 'knots', max_results: 3, include_domains: domains, search_depth: 'basic' });
    assert.deepEqual(mcp.body.params, { name: 'web_search_advanced_exa', arguments: exaParameters });
    assert.equal(exa.headers['x-api-key'], apiKeys.exa);
    assert.equal(tavily.headers.authorization, `Bearer ${apiKeys.tavily}`);
  });

  it('works without an API key, and keeps a horizontal rule inside an excerpt', async () => {
    serveProviderReplies('exa-mcp', [
      200,
      formatMcpTextEvent(
        `${formatResultBlock('A', 'N/A', 'up\n\n---\n\ndown')}\n\n---\n\n${formatResultBlock('B', 'N/A', 'b')}`,
      ),
    ]);
    const text = await callSearch({ web: { getApiKey: async () => undefined } });
    assert.equal(parseUntrustedText(text), `1. A\n${url}\nup --- down\n\n2. B\n${url}\nb`);
    assert.equal(tools.server.requests.length, 1);
  });

  it('reports a rate limit that is returned as an MCP tool error', async () => {
    serveProviderReplies('exa-mcp', [200, formatMcpTextEvent('Free limit hit', true)]);
    await assertProviderFailure(
      callSearch({ web: { getApiKey: async () => undefined } }),
      'Free limit hit',
      'Tavily: no key',
    );
  });

  it('reads an API key from the environment, and redacts it in errors', async () => {
    serveProviderReplies('exa', [401, providers.exa.createErrorBody('Bad key fromenv9d8c7b6a')]);
    const web = { getApiKey: async () => undefined, env: { EXA_API_KEY: ' fromenv9d8c7b6a\n' } };
    await assert.rejects(callSearch({ web }), ({ message }) => /Bad key/.test(message) && !/fromenv/.test(message));
    assert.equal(getProviderRequests('exa')[0].headers['x-api-key'], 'fromenv9d8c7b6a');
  });

  it('does not forward an API key through a redirect', async () => {
    serveProviderReplies('exa', [307, '', { location: '/elsewhere' }]);
    await assertProviderFailure(callSearch(), 'Exa: HTTP 307');
    assert.equal(getProviderRequests('elsewhere').length, 0);
  });

  it('fits twenty long results into the budget', async () => {
    serveProviderReplies('tavily', [
      200,
      { results: Array(20).fill({ url, title: 'T', content: '語 '.repeat(2000) }) },
    ]);
    const text = await callSearch({ order: ['Tavily'], input: { maxResults: 20 } });
    assert.match(text, /20\. T/);
    assert.equal(parseCaptureId(text), undefined);
  });

  it('names an unknown provider in the error', () => assert.rejects(callSearch({ order: ['bing'] }), /names "bing"/));

  it('names the query and its destinations for approval', () => {
    const text = webSearchTool.formatApproval({ query: 'knots' }, { readSetting: (key) => defaultSettings[key] });
    assert.match(text, /"knots".*api\.exa\.ai, api\.tavily\.com, mcp\.exa\.ai/);
  });
});

it('the definitions of the web and vision tools total at most 380 tokens', () => {
  const definitions = [webSearchTool, webFetchTool, visionTool].map(
    ({ description, input }) => description + JSON.stringify(z.toJSONSchema(input, { io: 'input' })),
  );
  const tokenCount = encode(definitions.join('')).length;
  assert.ok(tokenCount <= 380, `tokenCount is ${tokenCount}, which exceeds 380.`);
});
