import { setTimeout as delay } from 'node:timers/promises';
import { startEditor } from '../test/support/editor/editor-fixture.js';
import { executeCommand, connectChrome, grantLease } from '../test/support/editor/user-actions.js';
import { startMcpClient } from '../test/support/mcp-client.js';
import { startBrowserFixture } from '../test/support/browser-fixture.js';
import { startFixtureServer } from '../test/support/fixture-server.js';
import { measureDuration } from './compare.js';
import { callMcpTool } from './peers/mcp.js';

const preApprovedSites = ['app.test'];

/** Startup work in VS Code and Chrome continues for several seconds, and would distort the first cases. */
const waitForStartup = async (startPromise) => delay(5000, await startPromise);

/** Creates a benchmark client for Lanyard's tools. `invokeTool(tool, input)` must return `{ text, ms }`. */
export function createLanyardClient(name, invokeTool, extraProperties) {
  async function callToolOrThrow(tool, input = {}) {
    const result = await invokeTool(tool, input);
    if (/^error [A-Z_]+/.test(result.text)) throw new Error(result.text);
    return result;
  }
  return {
    name,
    call: callToolOrThrow,
    navigateTo: (url) => callToolOrThrow('chrome_navigate', { url }),
    ...extraProperties,
  };
}

/** The servers, editors and browsers of a run. Each starts on first use. */
export class BenchmarkEnvironment {
  #resources = new Map();

  async getResource(name, startResource) {
    if (!this.#resources.has(name)) this.#resources.set(name, await startResource());
    return this.#resources.get(name);
  }

  getServer() {
    return this.getResource('server', startFixtureServer);
  }

  getEditor() {
    return this.getResource('editor', () =>
      startEditor({ settings: { 'lanyard.sites.preApproved': preApprovedSites } }),
    );
  }

  /** Grants a new lease, and returns a client that calls `vscode.lm.invokeTool`, timed in the extension host. */
  async createEditorClient() {
    const editor = await this.getEditor();
    const chrome = await this.getResource('chrome', () => waitForStartup(connectChrome(editor)));
    await executeCommand(editor, 'lanyard.revoke');
    await grantLease(editor);
    return createLanyardClient('vscode.lm', editor.invokeTool, {
      chrome,
      workspaceDirectory: editor.workspaceDirectory,
      home: editor.home,
    });
  }

  /** Returns an `mcp.js` client and a `vscode.lm` client, which are two agents of one window. */
  async createMcpAndEditorClients() {
    const editorClient = await this.createEditorClient();
    const { client: mcpClient } = await this.getResource('mcp', async () => {
      const editor = await this.getEditor();
      const agent = await startMcpClient({ home: editor.home, cwd: editor.workspaceDirectory, revision: 'legacy' });
      await Promise.all([agent.callToolForText('chrome_tab', { action: 'list' }), editor.answerModal('Allow')]);
      return agent;
    });
    const { chrome, workspaceDirectory, home } = editorClient;
    const invokeTool = (tool, input) => callMcpTool(mcpClient, tool, input);
    return [createLanyardClient('MCP', invokeTool, { chrome, workspaceDirectory, home, mcpClient }), editorClient];
  }

  getBrowserFixture() {
    return this.getResource('browser fixture', () =>
      waitForStartup(startBrowserFixture({ settings: { 'sites.preApproved': preApprovedSites } })),
    );
  }

  /** Returns an engine client for the isolated browser. It has no `chrome`, because only Lanyard has CDP access. */
  async createIsolatedClient() {
    const agent = (await this.getBrowserFixture()).createAgentClient('isolated');
    const withIsolatedBrowser = (tool, input) =>
      tool === 'chrome_navigate' ? { ...input, browser: 'isolated' } : input;
    return createLanyardClient('Engine, isolated', (tool, input) =>
      measureDuration(() => agent.callTool(tool, withIsolatedBrowser(tool, input))),
    );
  }

  /** Returns a client that uses the same pipeline, bridge and companion without VS Code. */
  async createEngineClient() {
    const fixture = await this.getBrowserFixture();
    const invokeTool = (tool, input) => measureDuration(() => fixture.callTool(tool, input));
    return createLanyardClient('Engine', invokeTool, {
      chrome: fixture.chrome,
      workspaceDirectory: fixture.workspaceDirectory,
    });
  }

  async createEditorAndEngineClients() {
    return [await this.createEditorClient(), await this.createEngineClient()];
  }

  async createAllClients() {
    return [
      ...(await this.createMcpAndEditorClients()),
      await this.createEngineClient(),
      await this.createIsolatedClient(),
    ];
  }

  async close() {
    const resources = [...this.#resources.values()].toReversed();
    this.#resources.clear();
    for (const resource of resources) await resource.close();
  }
}
