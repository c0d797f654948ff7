import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { hasOnlyLoopback, namespaceRequirements } from '../../../scripts/network-namespace.js';
import { findChromiumPath, offlineFlags } from '../chromium/start-chromium.js';
import { createScriptedCopilot } from './scripted-copilot.js';
import { listenForExtensionHost } from './extension-host-connection.js';
import { startCodeServer, writeJson } from './code-server.js';
import { createWorkbenchDriver } from './workbench-driver.js';

const namespaceRequiredMessage =
  'Copilot Chat calls its own servers, so it runs only with no network but loopback: use `npm test` or ' +
  `\`node scripts/offline.js COMMAND\`. ${namespaceRequirements}`;

/** Like `describe`, with a timeout that covers editor startup. Skips the suite on platforms other than Linux. */
export function describeInEditor(title, suite) {
  if (process.platform !== 'linux') return it.skip(`${title} (skipped: the code-server tests need Linux)`);
  return describe(title, function () {
    this.timeout(240_000);
    suite.call(this);
  });
}

export function describeWithCopilot(title, suite) {
  if (process.platform === 'linux' && !hasOnlyLoopback())
    return it.skip(`${title} (skipped: ${namespaceRequiredMessage})`);
  return describeInEditor(title, suite);
}

/**
 * Starts a new code-server with the packaged VSIX. `options.home` (LANYARD_HOME) and `options.workspaceDirectory`
 * default to temporary directories. `trust: false` opens the workspace in Restricted Mode.
 */
export async function startEditor(options = {}) {
  if (options.copilot && !hasOnlyLoopback()) throw new Error(namespaceRequiredMessage);
  const cleanupCallbacks = [];
  async function close() {
    if (cleanupCallbacks.length > 0) await cleanupCallbacks.pop()().finally(close);
  }
  try {
    return { ...(await openEditor(options, (cleanupCallback) => cleanupCallbacks.push(cleanupCallback))), close };
  } catch (error) {
    await close();
    throw error;
  }
}

async function activateLanyard(vscode) {
  await vscode.extensions.getExtension('lanyard.lanyard').activate();
  return true;
}

async function openEditor({ settings, workspaceSettings, copilot = false, trust = true, env, ...paths }, onClose) {
  // The prefix is short because Chrome and VS Code create Unix sockets here, whose paths are limited to 107 bytes.
  const stateDirectory = await mkdtemp(join(tmpdir(), 'lanyard-'));
  onClose(() => rm(stateDirectory, { recursive: true, force: true, maxRetries: 10 }));
  const { home = join(stateDirectory, 'home'), workspaceDirectory = join(stateDirectory, 'workspace') } = paths;
  await mkdir(workspaceDirectory, { recursive: true });
  if (workspaceSettings) await writeJson(join(workspaceDirectory, '.vscode/settings.json'), workspaceSettings);

  const socketPath = join(stateDirectory, 'runner.sock');
  const host = await listenForExtensionHost(socketPath, {
    handleModelRequest: (request) => copilotDriver.handleModelRequest(request),
  });
  onClose(host.close);
  const hostEnv = { ...env, LANYARD_HOME: home, LANYARD_TEST_SOCKET: socketPath };
  const startupPromises = [
    startCodeServer(stateDirectory, { settings, copilot, trust, env: hostEnv }),
    chromium.launch({ executablePath: findChromiumPath(), args: offlineFlags }),
  ];
  for (const { value } of await Promise.allSettled(startupPromises)) if (value) onClose(() => value.close());
  const [server, browser] = await Promise.all(startupPromises);
  const page = await browser.newPage({
    viewport: { width: 1400, height: 900 },
    permissions: ['clipboard-read', 'clipboard-write'],
  });

  /**
   * Runs `code`, an `async (vscode, ...args)` function, in the extension host. It has `require` but no closure.
   * Arguments and the result are serialized as JSON.
   */
  const evaluateInExtensionHost = (code, ...args) => host.call('evaluate', String(code), args);
  const copilotDriver = createScriptedCopilot(page, evaluateInExtensionHost);

  async function loadWindow(navigate) {
    await host.startAndWaitForHost(navigate);
    await evaluateInExtensionHost(activateLanyard);
    if (copilot) await copilotDriver.enable();
  }
  await loadWindow(() =>
    page.goto(`${server.url}?folder=${encodeURIComponent(workspaceDirectory)}`, { waitUntil: 'commit' }),
  );
  // Navigating away stops the extension host as closing a window does, so Lanyard's `deactivate` runs.
  onClose(() => page.goto('about:blank').then(host.waitForHostExit));

  /** Calls `navigate(url)` to open `directory` in another window. Returns that window's `evaluateInExtensionHost`. */
  async function startAdditionalHost(directory, navigate) {
    const call = await host.startAdditionalHost(() =>
      navigate(`${server.url}?folder=${encodeURIComponent(directory)}`),
    );
    const evaluateInAdditionalHost = (code, ...args) => call('evaluate', String(code), args);
    await evaluateInAdditionalHost(activateLanyard);
    return evaluateInAdditionalHost;
  }

  /** Opens `directory` in another browser tab, which has its own extension host. */
  async function openWindow(directory) {
    const tab = await browser.newPage({ viewport: page.viewportSize() });
    const evaluateInAdditionalHost = await startAdditionalHost(directory, (url) =>
      tab.goto(url, { waitUntil: 'commit' }),
    );
    return {
      ...createWorkbenchDriver(tab, evaluateInAdditionalHost),
      page: tab,
      evaluateInExtensionHost: evaluateInAdditionalHost,
    };
  }

  return {
    ...createWorkbenchDriver(page, evaluateInExtensionHost),
    startAdditionalHost,
    openWindow,
    page,
    home,
    workspaceDirectory,
    evaluateInExtensionHost,
    /** Returns `{ text, images: [{ mimeType, base64 }], ms }`. `ms` is the duration measured in the extension host. */
    invokeTool: (name, input = {}) => host.call('invokeTool', name, input),
    sendChatPrompt: copilot
      ? copilotDriver.sendChatPrompt
      : () => Promise.reject(new Error('Start the editor with `copilot: true` to chat.')),
    setModelScript: copilotDriver.setModelScript,
    /** Reloads the window with `query`: `{ folder }`, `{ workspace }`, or `{ ew: true }` for an empty window. */
    openWorkspace: (query) =>
      loadWindow(() => page.goto(`${server.url}?${new URLSearchParams(query)}`, { waitUntil: 'commit' })),
    reload: () => loadWindow(() => page.reload({ waitUntil: 'commit' })),
  };
}
