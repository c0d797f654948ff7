import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { submitInputBox, getSetting, waitForNotification, setSetting } from '../../support/editor/user-actions.js';
import { waitUntil } from '../../support/wait-until.js';

export const searchEnv = { EXA_API_KEY: '', TAVILY_API_KEY: 'mock-tavily-key', NO_PROXY: '', no_proxy: '' };

export function describeWebTools(fixture) {
  describe('search, fetch and vision in VS Code', () => {
    const apiKey = 'mock-key-0123456789';
    let editor, server, endpoints;

    /** Outside a chat, VS Code asks for a tool's approval in a dialog. */
    async function invokeWithApproval(tool, input) {
      const result = editor.invokeTool(tool, input);
      const promptText = await editor.answerModal('Yes');
      return { promptText, ...(await result) };
    }

    before(async () => {
      ({ editor, server } = fixture);
      await fixture.resetWindow();
      const results = [{ url: 'https://example.com/a', title: 'Mock hit', highlights: ['An excerpt.'] }];
      const exaUrl = server.addRoute('/exa', { body: JSON.stringify({ results }) }, '127.0.0.1');
      endpoints = {
        exa: exaUrl,
        tavily: server.getUrl('/none', '127.0.0.1'),
        'exa-mcp': server.getUrl('/none', '127.0.0.1'),
      };
      await setSetting(editor, 'lanyard.search.endpoints', endpoints);
    });
    beforeEach(() => (server.requests.length = 0));

    it("searches through VS Code's proxy, with a key from the environment", async () => {
      server.addRoute('/tavily', {
        body: JSON.stringify({ results: [{ url: 'https://example.com/', title: 'Mock hit' }] }),
      });
      const tunnels = [];
      const proxy = createServer((_request, response) => response.writeHead(502).end());
      proxy.on('connect', ({ url }, socket) => {
        socket.on('error', () => {});
        if (url !== 'search.test:80') return socket.destroy();
        tunnels.push(socket);
        socket.write('HTTP/1.1 200 OK\r\n\r\n');
        socket.pipe(connect(server.port, '127.0.0.1').on('error', () => {})).pipe(socket);
      });
      await once(proxy.listen(0, '127.0.0.1'), 'listening');
      try {
        await setSetting(editor, 'http.proxy', `http://127.0.0.1:${proxy.address().port}`);
        await setSetting(editor, 'lanyard.search.endpoints', { ...endpoints, tavily: 'http://search.test/tavily' });
        const { text } = await invokeWithApproval('lanyard_web_search', { query: 'proxied' });
        assert.match(text, /1 result from Tavily[^]*Mock hit/);
        assert.equal(tunnels.length, 1);
      } finally {
        await setSetting(editor, 'http.proxy', undefined);
        for (const socket of tunnels) socket.destroy();
        proxy.close().closeAllConnections();
      }
    });

    // Must run after the other search test, because Allow in chat suppresses the tool's later approval prompts.
    it('searches with the key from Configure, after an approval in chat that names the query and the host', async () => {
      await editor.runCommand('Chrome: Configure');
      await editor.page.getByText('Provider order').waitFor();
      await editor.takeScreenshot('configure');
      await editor.selectQuickPickItem('Exa key');
      await submitInputBox(editor, 'secret storage', ` EXA_API_KEY="${apiKey}" `);
      await waitForNotification(editor, /Exa key is stored/);

      const query = 'retry *with* [jitter](command:x)';
      const chat = editor.sendChatPrompt('Search', ({ results }) =>
        results.length ? 'Done.' : { tool: 'lanyard_web_search', input: { query } },
      );
      const approval = editor.page
        .locator('.chat-confirmation-widget2')
        .filter({ hasText: 'Send the search', visible: true })
        .last();
      const promptText = await approval.innerText();
      await editor.takeScreenshot('chat-approval');
      assert.ok(promptText.includes(query) && promptText.includes(`127.0.0.1:${server.port}`), promptText);
      assert.deepEqual(server.requests, []);
      await approval
        .getByRole('button', { name: /^Allow/ })
        .first()
        .click();
      await chat;
      await waitUntil(() => server.requests.length);
      assert.equal(server.requests[0].headers['x-api-key'], apiKey);
    });

    it('blocks a host name that resolves to loopback, even if only the lookup at connection time does', async () => {
      await editor.evaluateInExtensionHost(() => {
        const dns = require('node:dns/promises');
        const { lookup } = dns;
        let lateLookupCount = 0;
        dns.lookup = async (name, options) => {
          if (!name.endsWith('.fixture.test')) return lookup(name, options);
          if (name.startsWith('late.') && lateLookupCount++ === 0) throw new Error('Not found yet');
          return [{ address: '127.0.0.1', family: 4 }];
        };
      });
      for (const host of ['127.0.0.1', 'early.fixture.test', 'late.fixture.test']) {
        const url = server.servePage('<p>Private</p>', { host });
        const { promptText, text } = await invokeWithApproval('lanyard_web_fetch', { urls: [url] });
        assert.ok(promptText.includes(url), promptText);
        assert.match(text, /^error BLOCKED_URL: .* not a public address/, host);
      }
      assert.deepEqual(server.requests, []);
    });

    it('saves the provider order and the vision model', async () => {
      await editor.runCommand('Chrome: Configure');
      await editor.selectQuickPickItem('Provider order');
      await editor.page
        .locator('.quick-input-list')
        .getByText(/^Tavily, then/)
        .click();
      await waitUntil(async () => (await getSetting(editor, 'lanyard.search.providers'))[0] === 'tavily');
      await editor.runCommand('Chrome: Configure');
      await editor.selectQuickPickItem('Vision model');
      await editor.selectQuickPickItem('Scripted model');
      await waitUntil(async () => (await getSetting(editor, 'lanyard.vision.model')) === 'scripted/scripted');
    });

    describe('vision', () => {
      const createPng = (width, height) => {
        const png = new PNG({ width, height });
        png.data.fill(Buffer.from([10, 120, 200, 255]));
        return PNG.sync.write(png);
      };
      const smallPng = createPng(40, 30);
      before(async () => {
        await writeFile(join(editor.workspaceDirectory, 'small.png'), smallPng);
        await writeFile(join(editor.workspaceDirectory, 'large.png'), createPng(2000, 1536));
      });

      it('sends a small image unchanged and downscales a large one', async () => {
        let request;
        editor.setModelScript((modelRequest) => {
          if (modelRequest.images.length === 0) return 'Chat';
          request = modelRequest;
          return 'Both are blue.';
        });
        const input = { images: ['small.png', 'large.png'], question: 'Which colour?' };
        const { promptText, text } = await invokeWithApproval('lanyard_vision', input);
        assert.match(promptText, /Send small\.png, large\.png to /);
        assert.match(text, /Answer from Scripted model[^]*Both are blue\./);
        assert.match(request.text, /Which colour\?/);
        const [firstImage, secondImage] = request.images.map(({ base64 }) => Buffer.from(base64, 'base64'));
        assert.deepEqual(firstImage, smallPng);
        const { width, height, data } = PNG.sync.read(secondImage);
        assert.deepEqual([width, height, ...data.subarray(0, 3)], [1000, 768, 10, 120, 200]);
      });

      async function invokeVisionWithError(error) {
        editor.setModelScript(() => ({ error }));
        return (await invokeWithApproval('lanyard_vision', { images: ['small.png'] })).text;
      }

      it('returns DECLINED for a NoPermissions error', async () => {
        assert.match(
          await invokeVisionWithError({ code: 'NoPermissions' }),
          /^error DECLINED: Lanyard is not allowed to use/,
        );
      });

      it('returns PROVIDER_FAILED for a ChatQuotaExceeded error', async () => {
        assert.match(
          await invokeVisionWithError({ name: 'ChatQuotaExceeded' }),
          /^error PROVIDER_FAILED: The quota for .* is exhausted/,
        );
      });
    });
  });
}
