import assert from 'node:assert/strict';
import { webFetchTool } from '../../../src/tools/web-fetch.ts';
import { useWebToolsFixture } from '../../support/web-tools-fixture.js';
import { removeUntrustedBlocks } from '../../support/results/result-parsers.js';

describe("a server's text in the status lines of lanyard_web_fetch", () => {
  const tools = useWebToolsFixture();

  it('appears only inside <untrusted> blocks', async () => {
    const serveResponse = (path, status, headers, body) =>
      tools.server.addRoute(path, (_request, response) => response.writeHead(status, headers).end(body));
    const urls = [
      tools.server.servePage('<title>canary</title><p>canary'),
      serveResponse('/mail', 302, { location: 'mailto:canary text. canary' }),
      serveResponse('/binary', 200, { 'content-type': 'canary/canary' }, '\0'),
    ];
    const text = await tools.runTool(webFetchTool, { urls });
    assert.match(text, /\[2\] .* failed, BLOCKED_URL.*\n\[3\] .* failed, INVALID_INPUT/);
    assert.doesNotMatch(removeUntrustedBlocks(text), /canary/);
  });
});
