import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { startMcpClient } from '../../support/mcp-client.js';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';
import { createLocalWorkspace } from '../../support/local-workspace.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { findRef } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

describe('an MCP client whose window closes', function () {
  this.timeout(120_000);
  const resources = [];
  const closedWindowErrorPattern = /^error NOT_CONNECTED: This client's VS Code window 'shop' is closed/;

  async function trackResource(resourcePromise) {
    const resource = await resourcePromise;
    resources.push(resource);
    return resource;
  }

  /** Starts a window that has a lease and has already approved the client that runs in `clientDirectory`. */
  async function openWindow(clientDirectory, options) {
    const memory = new Map([['admittedAgents', [{ name: 'Test Agent', folder: clientDirectory }]]]);
    const window = await trackResource(startEngine({ memory, ...options }));
    await window.grantLease();
    return window;
  }

  const connectClient = (window, cwd) => trackResource(startMcpClient({ home: window.home, cwd }));
  const listTabs = (client) => client.callToolForText('chrome_tab', { action: 'list' });
  const getAgentNames = (window) => window.listAgents().map(({ name }) => name);
  const createEmptyWorkspace = () => ({
    ...createLocalWorkspace(createTempDirectory()),
    getWorkspaceFolders: () => [],
  });

  async function closeWindow(window) {
    await window.close();
    resources.splice(resources.indexOf(window), 1);
  }

  afterEach(async () => {
    for (const resource of resources.splice(0).reverse()) await resource.close();
  });

  it('uses no other window, not even that of a parent directory, until its workspace is reopened', async () => {
    const parentDirectory = createTempDirectory();
    const cwd = join(parentDirectory, 'shop');
    mkdirSync(cwd);
    const workspaceWindow = await openWindow(cwd, { name: 'shop', workspaceDirectory: cwd });
    const { home } = workspaceWindow;
    const otherWindows = [
      await openWindow(cwd, { home, workspaceDirectory: parentDirectory }),
      await openWindow(cwd, { home }),
    ];
    const client = await connectClient(workspaceWindow, cwd);
    await listTabs(client);
    await closeWindow(workspaceWindow);

    assert.match(await listTabs(client), closedWindowErrorPattern);
    assert.match(await listTabs(client), closedWindowErrorPattern);
    assert.deepEqual(otherWindows.map(getAgentNames), [[], []]);
    await waitUntil(() => otherWindows.every(({ user }) => user.notifications.length > 0));
    for (const { user } of otherWindows) assert.equal(user.notifications.length, 1);

    const reopenedWindow = await openWindow(cwd, { home, workspaceDirectory: cwd });
    const firstResult = await listTabs(client);
    assert.match(firstResult, /Your tabs from 'shop'/);
    assert.match(firstResult, phrases.tabsGone);
    assert.doesNotMatch(await listTabs(client), phrases.tabsGone);
    assert.deepEqual(getAgentNames(reopenedWindow), ['Test Agent']);
    await waitUntil(() => otherWindows.every(({ lanyard }) => lanyard.pendingMoves.getAll().length === 0));
  });

  it('distinguishes an empty window that was already open from its own reopened one', async () => {
    const cwd = createTempDirectory();
    const otherWindow = await openWindow(cwd, { workspace: createEmptyWorkspace() });
    const { home } = otherWindow;
    const workspaceWindow = await openWindow(cwd, { home, name: 'shop', workspace: createEmptyWorkspace() });
    const client = await connectClient(workspaceWindow, cwd);
    await listTabs(client);
    await closeWindow(workspaceWindow);
    assert.match(await listTabs(client), closedWindowErrorPattern);

    const reopenedWindow = await openWindow(cwd, { home, workspace: createEmptyWorkspace() });
    await listTabs(client);
    assert.deepEqual([otherWindow, reopenedWindow].map(getAgentNames), [[], ['Test Agent']]);
  });

  it('follows its window through a restart that adds a workspace folder', async () => {
    const cwd = createTempDirectory();
    const workspaceWindow = await openWindow(cwd, { workspaceDirectory: cwd });
    const client = await connectClient(workspaceWindow, cwd);
    await listTabs(client);
    await closeWindow(workspaceWindow);
    await client.client.listTools();
    const workspaceDirectories = [cwd, createTempDirectory()];
    const workspace = { ...createLocalWorkspace(cwd), getWorkspaceFolders: () => workspaceDirectories };
    const restartedWindow = await openWindow(cwd, { home: workspaceWindow.home, workspace });
    await listTabs(client);
    assert.deepEqual(getAgentNames(restartedWindow), ['Test Agent']);
  });

  it('moves only when the user confirms, and then stays in the selected window', async () => {
    const cwd = createTempDirectory();
    const workspaceWindow = await openWindow(cwd, { name: 'shop', workspaceDirectory: cwd });
    const { home } = workspaceWindow;
    const selectedWindow = await openWindow(cwd, { home, memory: new Map() });
    const focusedWindow = await openWindow(cwd, { home });
    const client = await connectClient(workspaceWindow, cwd);
    await listTabs(client);
    await closeWindow(workspaceWindow);
    assert.match(await listTabs(client), closedWindowErrorPattern);

    const { user, lanyard } = selectedWindow;
    const pendingMove = await waitUntil(() => lanyard.pendingMoves.getAll()[0]);
    user.answers.push('Deny');
    await pendingMove.requestConfirmation();
    assert.match(await listTabs(client), closedWindowErrorPattern);

    user.answers.push('Move');
    user.notifications[0].press('Move to This Window…');
    await waitUntil(() => user.prompts.length === 2 && focusedWindow.lanyard.pendingMoves.getAll().length === 0);
    const reopenedWindow = await openWindow(cwd, { home, workspaceDirectory: cwd });
    assert.match(await listTabs(client), /Your tabs from 'shop' are gone/);
    await listTabs(client);
    assert.deepEqual([selectedWindow, focusedWindow, reopenedWindow].map(getAgentNames), [['Test Agent'], [], []]);
    assert.equal(user.prompts.length, 2);
  });

  it('is not issued its old tab ids and refs again after a reload', async () => {
    const cwd = createTempDirectory();
    const server = await trackResource(startFixtureServer());
    const url = server.servePage('<button>Order</button>');
    const workspaceWindow = await openWindow(cwd, { workspaceDirectory: cwd });
    const client = await connectClient(workspaceWindow, cwd);
    const oldResult = await client.navigateTo(url);
    await closeWindow(workspaceWindow);
    await openWindow(cwd, { home: workspaceWindow.home, workspaceDirectory: cwd });
    assert.match(await client.navigateTo(url), /button "Order"/);
    assert.match(
      await client.runSteps({ action: 'click', target: findRef(oldResult, 'button "Order"') }),
      /^error STALE_REF/,
    );
    assert.match(
      await client.callToolForText('chrome_snapshot', { tab: /\bt\d+\b/.exec(oldResult)[0] }),
      /^error TAB_GONE/,
    );
  });

  it('cannot address a tab or an element of the new window with an old tab id or ref', async () => {
    const cwd = createTempDirectory();
    const server = await trackResource(startFixtureServer());
    const serveButtonPage = (label) => server.servePage(`<button onclick="record('${label}')">${label}</button>`);
    const workspaceWindow = await openWindow(cwd, { name: 'shop', workspaceDirectory: cwd });
    const client = await connectClient(workspaceWindow, cwd);
    const oldResult = await client.navigateTo(serveButtonPage('Old'));
    const oldTabId = /\bt\d+\b/.exec(oldResult)[0];
    const oldRef = findRef(oldResult, 'button "Old"');
    await closeWindow(workspaceWindow);

    const reopenedWindow = await openWindow(cwd, { home: workspaceWindow.home, workspaceDirectory: cwd });
    const chatResult = await reopenedWindow.navigateTo(serveButtonPage('Unrelated'));
    assert.deepEqual([/\bt\d+\b/.exec(chatResult)[0], findRef(chatResult, 'button "Unrelated"')], [oldTabId, oldRef]);

    for (const tab of [oldTabId, ` [${oldTabId.toUpperCase()}]`, Number(oldTabId.slice(1))])
      assert.match(
        await client.callToolForText('chrome_tab', { action: 'claim', tab }),
        /^error TAB_GONE: .*'shop' are gone/,
      );
    const url = serveButtonPage('New');
    for (const step of [{ target: oldRef }, { ref: `button "Old" ${oldRef}` }])
      assert.match(
        await client.runSteps({ action: 'navigate', url }, { action: 'click', ...step }),
        /^error STALE_REF/,
      );

    const newResult = await client.navigateTo(url);
    const steps = [{ action: 'click', target: findRef(newResult, 'button "New"') }];
    await client.callToolForText('chrome_act', { tab: /\bt\d+\b/.exec(newResult)[0], steps });
    await waitUntil(() => server.records.length > 0);
    assert.deepEqual(server.records, ['New']);
  });
});
