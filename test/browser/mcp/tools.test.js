import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { PNG } from 'pngjs';
import { createSetupInstructions } from '../../../src/mcp/client-setup.ts';
import { startMcpClient } from '../../support/mcp-client.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

describe('the chrome_ tools over MCP', function () {
  this.timeout(60_000);
  const fixture = useBrowserFixture();
  let mcpClient;
  beforeEach(async () => {
    mcpClient = await startMcpClient({ home: fixture.home, cwd: fixture.workspaceDirectory });
    await fixture.lanyard.mcpAllowlist.clear();
    fixture.user.answers.push('Allow');
  });
  afterEach(() => mcpClient.close());

  it('returns a screenshot as image content', async () => {
    await mcpClient.navigateTo(fixture.server.servePage('<body style="background: #00f">'));
    const { content, isError } = await mcpClient.callTool('chrome_screenshot');
    assert.deepEqual([isError, ...content.map(({ type }) => type)], [undefined, 'text', 'image']);
    assert.equal(content[1].mimeType, 'image/png');
    assert.deepEqual([...PNG.sync.read(Buffer.from(content[1].data, 'base64')).data.subarray(0, 3)], [0, 0, 255]);
  });

  it('enforces the lease and consent prompts', async () => {
    await mcpClient.navigateTo(fixture.server.servePage('<button onclick="record(1)">Delete repository</button>'));
    fixture.user.answers.push('Deny');
    assert.match(await mcpClient.runSteps({ action: 'click', target: 'Delete repository' }), /DECLINED/);
    assert.deepEqual(fixture.server.records, []);
    fixture.revokeLease();
    const { content, isError } = await mcpClient.callTool('chrome_snapshot');
    assert.match(content[0].text, /^error LOCKED/);
    assert.equal(isError, true);
  });

  it('limits results by mcp.resultBytes instead of resultBytes', async () => {
    const url = fixture.server.servePage(
      Array.from({ length: 2000 }, (_, index) => `<p>Paragraph number ${index}</p>`).join(''),
    );
    await mcpClient.navigateTo(url);
    const byteCount = Buffer.byteLength(await mcpClient.callToolForText('chrome_snapshot', { scope: 'page' }));
    assert.ok(
      byteCount > fixture.settings.resultBytes && byteCount <= fixture.settings['mcp.resultBytes'],
      String(byteCount),
    );
  });

  it('stops a call that the client cancels', async () => {
    await mcpClient.navigateTo(fixture.server.servePage('<button onclick="record(1)">Go</button>'));
    const steps = [
      { action: 'click', target: 'Go' },
      { action: 'wait', text: 'Never', timeoutMs: 120_000 },
    ];
    const controller = new AbortController();
    const rejection = assert.rejects(mcpClient.callToolForText('chrome_act', { steps }, { signal: controller.signal }));
    await waitUntil(() => fixture.server.records.length);
    controller.abort();
    await rejection;
    assert.match(await mcpClient.callToolForText('chrome_snapshot'), /button/);
  });
});

describe('MCP client setup instructions', () => {
  it('preserve a path with special characters, in shell commands and in JSON', function () {
    if (process.platform === 'win32') this.skip();
    const scriptPath = `/home/it's "me" $HOME/\`é\`/mcp.js`;
    for (const { text } of createSetupInstructions(scriptPath)) {
      const commandArgs = text.startsWith('{')
        ? JSON.parse(text).mcpServers.lanyard.args
        : String(execFileSync('sh', ['-c', `printf '\\n%s' ${text}`])).split('\n');
      assert.equal(commandArgs.at(-1), scriptPath);
    }
  });
});
