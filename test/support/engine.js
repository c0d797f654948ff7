import { ActionContext } from '../../src/browser/actions/action-context.ts';
import { createLanyard } from '../../src/lanyard.ts';
import { defaultSettings } from '../../src/protocol/rules/settings.ts';
import { fullScope } from '../../src/safety/lease/lease.ts';
import { buildBundlesOnce } from './build-bundles.js';
import { findChromiumPath, offlineFlags } from './chromium/start-chromium.js';
import { createLocalWorkspace } from './local-workspace.js';
import { createTempDirectory } from './temp-directory.js';
import { TransportFaultInjector } from './transport-fault-injector.js';

/**
 * Starts one window's engine in plain Node, with mocks for the editor. `memory` backs the workspace state, and
 * `editorOverrides` replaces members of `EditorApi`. `user` is the mock `DialogService`: `user.answers` queues the
 * answers to the next modals, each a button label or a function that returns one. If the queue is empty, a modal is
 * dismissed.
 */
export async function startEngine({
  home = createTempDirectory('home'),
  workspaceDirectory = createTempDirectory('workspace'),
  name = 'test window',
  settings = {},
  memory = new Map(),
  distDirectory = buildBundlesOnce(),
  ...editorOverrides
} = {}) {
  const settingValues = {
    ...defaultSettings,
    port: 0,
    'isolated.executablePath': findChromiumPath(),
    'isolated.args': offlineFlags,
    ...settings,
  };
  const user = {
    answers: [],
    prompts: [],
    notifications: [],
    async showModal(message, detail, buttons) {
      user.prompts.push({ message, detail, buttons });
      const answer = user.answers.shift();
      return typeof answer === 'function' ? answer({ message, detail, buttons }) : answer;
    },
    showNotification: (message, buttons) =>
      new Promise((press) => user.notifications.push({ message, buttons, press })),
  };
  const lanyard = createLanyard({
    name,
    homeDirectory: home,
    distDirectory,
    readSetting: (key) => settingValues[key],
    dialogService: user,
    workspace: createLocalWorkspace(workspaceDirectory),
    workspaceState: { get: (key) => memory.get(key), update: async (key, value) => void memory.set(key, value) },
    vision: { listModels: async () => [] },
    getApiKey: async () => undefined,
    getEditorHosts: async () => [],
    ...editorOverrides,
  });
  await lanyard.start();

  /** Returns a client for the agent `id`. `callTool` returns the whole `ToolResult`, and the other methods its text. */
  function createAgentClient(id = 'chat') {
    const callTool = (tool, input, signal) =>
      lanyard.pipeline.callTool({ id, name: id, budgetSetting: 'resultBytes' }, tool, input, signal);
    const callToolForText = async (tool, input, signal) => (await callTool(tool, input, signal)).text;
    return {
      callTool,
      callToolForText,
      runSteps: (...steps) => callToolForText('chrome_act', { steps }),
      navigateTo: (url, extraInput) => callToolForText('chrome_navigate', { url, ...extraInput }),
    };
  }

  const { browser, lease, profiles } = lanyard;
  const getProfile = () => profiles.getConnectedUserProfiles()[0];
  const getAgent = (agentId = 'chat') => browser.agents.get(agentId);

  return {
    ...createAgentClient(),
    createAgentClient,
    lanyard,
    user,
    home,
    workspaceDirectory,
    settings: settingValues,
    /** Grants a lease as the user. Returns the prompt, which is not kept in `user.prompts`. */
    async grantLease({ durationMs = 3_600_000, ...scope } = {}) {
      user.answers.unshift('Grant');
      await lease.requestGrant([{ label: 'Grant', durationMs }], { ...fullScope, ...scope });
      return user.prompts.pop();
    },
    getLeaseGrant: () => lease.grant,
    revokeLease: () => lease.revoke(),
    /** Moves the lease's end time into the past. The engine detects the expiry when it next reads the grant. */
    expireLease: () => void (lease.grant.endsAt = 1),
    /** Returns the connected profiles of the user's Chrome, without isolated browsers. */
    listProfiles: () => profiles.getConnectedUserProfiles(),
    /** Returns the first of `listProfiles()`. */
    getProfile,
    /** Returns an opaque value that changes when `profile` reconnects, or undefined while it is disconnected. */
    getConnection: (profile = getProfile()) => profile.connection,
    getVersionMismatchMessage: () => profiles.versionMismatchMessage,
    /** Returns the profile that the window has selected for its agents. */
    getSelectedProfile: () => lanyard.profileSelector.currentProfile,
    /** Returns a `TransportFaultInjector` for `getProfile()`. */
    createFaultInjector: () => new TransportFaultInjector(getProfile()),
    getDefaultBrowserKind: () => browser.getDefaultBrowserKind(),
    getAgent,
    getOrCreateAgent: (agentId = 'chat') => browser.getOrCreateAgent(agentId, agentId),
    listAgents: () => [...browser.agents.values()],
    getCurrentTab: (agentId) => getAgent(agentId).currentTab,
    /** Returns every `Tab` that the engine has registered. */
    listKnownTabs: () => browser.tabs.getAll(),
    listAssignedTabs: () => browser.tabs.getAll().filter(({ agent }) => agent),
    /** Returns `{ tab, info }` for each tab of `getProfile()`. */
    listProfileTabs: () => browser.listProfileTabs(getProfile()),
    /** Assigns `tab` to the default agent, without a tool call. */
    claimTab: (tab) => browser.claimTab(browser.getOrCreateAgent('chat', 'chat'), tab),
    releaseTab: (tab) => browser.releaseTab(tab),
    closeTab: (tab) => browser.closeTab(tab),
    /** Calls `callback` with a `TabCallContext` for the default agent's current tab. */
    runInCurrentTab: (callback) =>
      browser.runInTab(getAgent().currentTab, getAgent(), new ActionContext(new AbortController().signal), callback),
    close: () => lanyard.close(),
  };
}
