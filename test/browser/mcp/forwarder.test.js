import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocketServer } from 'ws';
import { writeWindowEntry } from '../../../src/bridge/window-registry.ts';
import { protocolVersion } from '../../../src/protocol/rpc/handshake.ts';
import { tools } from '../../../src/tools/tool-list.ts';
import { getInputSchema } from '../../../src/tools/pipeline/tool-input.ts';
import { startMcpClient } from '../../support/mcp-client.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';
import { createTempDirectory } from '../../support/temp-directory.js';

describe('mcp.js', function () {
  this.timeout(60_000);
  const resources = [];

  async function trackResource(resourcePromise) {
    const resource = await resourcePromise;
    resources.push(resource);
    return resource;
  }

  const openWindow = (options) => trackResource(startEngine(options));
  const connectClient = (window, options) =>
    trackResource(startMcpClient({ home: window.home, cwd: window.workspaceDirectory, ...options }));
  /** Calls a tool that needs no lease or browser. Only a window returns `NOT_FOUND` for it. */
  const callProbeTool = (mcpClient, options) =>
    mcpClient.callToolForText('overflow_query', { id: 'absent', lines: '1' }, options);
  const windowResponsePattern = /^error NOT_FOUND/;
  const getAgentNames = (window) => window.listAgents().map(({ name }) => name);
  const queueAllowAnswers = (...windows) => windows.forEach(({ user }) => user.answers.push('Allow'));
  afterEach(async () => {
    for (const resource of resources.splice(0).reverse()) await resource.close();
  });

  for (const [revision, expectedVersionPattern] of [
    ['legacy', /^2025-/],
    ['auto', /^2026-/],
  ]) {
    it(`forwards tool definitions and results unchanged to a client with revision "${revision}"`, async () => {
      const window = await openWindow();
      const mcpClient = await connectClient(window, { revision });
      assert.match(mcpClient.client.getNegotiatedProtocolVersion(), expectedVersionPattern);
      const listedTools = (await mcpClient.client.listTools()).tools;
      assert.deepEqual(
        listedTools.map(({ name, description, inputSchema }) => [name, description, inputSchema]),
        JSON.parse(JSON.stringify(tools.map((tool) => [tool.name, tool.description, getInputSchema(tool)]))),
      );
      const isReadOnly = (name) => listedTools.find((tool) => tool.name === name).annotations.readOnlyHint;
      assert.deepEqual(['overflow_query', 'lanyard_web_fetch'].map(isReadOnly), [true, false]);
      assert.deepEqual(window.user.prompts, []);

      queueAllowAnswers(window);
      const result = await mcpClient.callTool('overflow_query', { id: 7, lines: null });
      assert.equal(result.isError, true);
      assert.equal(result.content[0].text, await window.callToolForText('overflow_query', { id: 7, lines: null }));
      assert.deepEqual(getAgentNames(window), ['Test Agent', 'chat']);
    });
  }

  it('lists the tools with no window open, and finds one that opens later', async () => {
    const firstWindow = await openWindow();
    await firstWindow.close();
    const mcpClient = await connectClient(firstWindow);
    assert.equal((await mcpClient.client.listTools()).tools.length, tools.length);
    assert.match(await callProbeTool(mcpClient), /^error NOT_CONNECTED: No VS Code window/);
    queueAllowAnswers(await openWindow({ home: firstWindow.home }));
    assert.match(await callProbeTool(mcpClient), windowResponsePattern);
  });

  it('prompts once with the client name and working directory, until the allowlist is cleared', async () => {
    const window = await openWindow();
    const mcpClient = await connectClient(window, { name: 'Agent\n\u202eOne' });
    queueAllowAnswers(window);
    for (const text of await Promise.all([callProbeTool(mcpClient), callProbeTool(mcpClient)]))
      assert.match(text, windowResponsePattern);
    assert.match(await callProbeTool(await connectClient(window, { name: 'Agent One' })), windowResponsePattern);
    assert.equal(window.user.prompts.length, 1);
    const [{ message, detail, buttons }] = window.user.prompts;
    assert.match(message, /"Agent One"/);
    assert.ok(detail.includes(window.workspaceDirectory));
    assert.deepEqual(buttons, ['Deny', 'Allow']);
    assert.deepEqual(getAgentNames(window), ['Agent One', 'Agent One']);

    assert.match(await callProbeTool(await connectClient(window, { name: 'Agent Two' })), /^error DECLINED/);
    await window.lanyard.mcpAllowlist.clear();
    assert.match(await callProbeTool(mcpClient), /^error DECLINED/);
  });

  it('runs no call for a denied client, and does not prompt again', async () => {
    const window = await openWindow();
    const mcpClient = await connectClient(window);
    window.user.answers.push('Deny', 'Allow');
    assert.match(await callProbeTool(mcpClient), /^error DECLINED/);
    assert.match(await callProbeTool(mcpClient), /^error DECLINED/);
    assert.equal(window.user.prompts.length, 1);
    assert.deepEqual(getAgentNames(window), []);
  });

  it('selects the deepest workspace that contains its working directory, or else the last focused window', async () => {
    const outerWindow = await openWindow();
    const { home } = outerWindow;
    const symlinkPath = join(createTempDirectory(), 'link');
    for (const name of ['app/src', 'application'])
      mkdirSync(join(outerWindow.workspaceDirectory, name), { recursive: true });
    symlinkSync(join(outerWindow.workspaceDirectory, 'app'), symlinkPath, 'junction');
    const innerWindow = await openWindow({ home, workspaceDirectory: symlinkPath });
    const lastFocusedWindow = await openWindow({ home });
    queueAllowAnswers(outerWindow, innerWindow, lastFocusedWindow);
    await callProbeTool(
      await connectClient(outerWindow, { name: 'inner', cwd: join(outerWindow.workspaceDirectory, 'app/src') }),
    );
    await callProbeTool(
      await connectClient(outerWindow, { name: 'outer', cwd: join(outerWindow.workspaceDirectory, 'application') }),
    );
    await callProbeTool(await connectClient(outerWindow, { name: 'unrelated', cwd: createTempDirectory() }));
    assert.deepEqual([outerWindow, innerWindow, lastFocusedWindow].map(getAgentNames), [
      ['outer'],
      ['inner'],
      ['unrelated'],
    ]);
  });

  it('keeps its window when focus changes, and switches to a window that opens its workspace', async () => {
    const firstWindow = await openWindow();
    const cwd = createTempDirectory();
    const mcpClient = await connectClient(firstWindow, { cwd });
    queueAllowAnswers(firstWindow);
    await callProbeTool(mcpClient);
    const secondWindow = await openWindow({ home: firstWindow.home });
    assert.match(await callProbeTool(mcpClient), windowResponsePattern);
    const workspaceWindow = await openWindow({ home: firstWindow.home, workspaceDirectory: cwd });
    queueAllowAnswers(workspaceWindow);
    await callProbeTool(mcpClient);
    await waitUntil(() => !getAgentNames(firstWindow).length);
    assert.deepEqual([secondWindow, workspaceWindow].map(getAgentNames), [[], ['Test Agent']]);
  });

  it('reports a call interrupted by a reload, and waits for that window instead of using another', async () => {
    const memory = new Map();
    const originalWindow = await openWindow({ memory });
    const otherWindow = await openWindow({ home: originalWindow.home });
    const mcpClient = await connectClient(originalWindow);
    let answerPrompt;
    const answerPromise = new Promise((resolve) => (answerPrompt = resolve));
    originalWindow.user.answers.push(() => answerPromise);
    const interruptedCall = callProbeTool(mcpClient);
    await waitUntil(() => originalWindow.user.prompts.length);
    await originalWindow.close();
    assert.match(await interruptedCall, /^error NOT_CONNECTED: The VS Code window closed or reloaded/);
    answerPrompt('Allow');

    const pendingCall = callProbeTool(mcpClient);
    await mcpClient.client.listTools();
    const reloadedWindow = await openWindow({
      home: originalWindow.home,
      workspaceDirectory: originalWindow.workspaceDirectory,
      memory,
    });
    assert.match(await pendingCall, windowResponsePattern);
    assert.deepEqual([otherWindow.user.prompts, reloadedWindow.user.prompts], [[], []]);
  });

  it('sends no call data to a server on the registered port that lacks the pairing secret', async () => {
    const window = await openWindow();
    await window.close();
    const unauthenticatedServer = new WebSocketServer({ host: '127.0.0.1', port: 0 });
    resources.push(unauthenticatedServer);
    await once(unauthenticatedServer, 'listening');
    const receivedMessages = [];
    unauthenticatedServer.on('connection', (socket) => {
      socket.send('{"nonce":"1"}');
      socket.on('message', (data) =>
        socket.send(JSON.stringify({ proof: receivedMessages.push(data), protocol: protocolVersion })),
      );
    });
    const { port } = unauthenticatedServer.address();
    await writeWindowEntry(window.lanyard.home, { id: `${process.pid}-0`, port, name: '', folders: [], focusedAt: 0 });
    assert.match(await callProbeTool(await connectClient(window)), /^error NOT_CONNECTED/);
    assert.equal(receivedMessages.length, 1);
    assert.ok(!receivedMessages[0].includes(await window.lanyard.home.readSecret()));
  });

  it('sends requested progress notifications while a prompt is open', async () => {
    const window = await openWindow();
    const progressValues = [];
    window.user.answers.push(() => waitUntil(() => progressValues.length, 30_000).then(() => 'Allow'));
    assert.match(
      await callProbeTool(await connectClient(window), { onprogress: ({ progress }) => progressValues.push(progress) }),
      windowResponsePattern,
    );
    assert.deepEqual(progressValues, [1]);
  });

  it('exits when stdin closes, and the window removes its agent', async () => {
    const window = await openWindow();
    queueAllowAnswers(window);
    const childProcess = spawn(process.execPath, [join(window.home, 'mcp.js')], { env: {} });
    const sendMessage = (message) => childProcess.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
    const clientInfo = { name: 'raw client', version: '1' };
    sendMessage({
      id: 1,
      method: 'initialize',
      params: { protocolVersion: '2025-03-26', capabilities: {}, clientInfo },
    });
    assert.equal(JSON.parse(await once(childProcess.stdout, 'data')).result.protocolVersion, '2025-03-26');
    sendMessage({ id: 2, method: 'tools/call', params: { name: 'overflow_query' } });
    await waitUntil(() => getAgentNames(window).includes('raw client'));
    childProcess.stdin.end();
    assert.deepEqual(await once(childProcess, 'exit'), [0, null]);
    await waitUntil(() => !getAgentNames(window).length);
  });
});
