import { join } from 'node:path';
import { startChromium } from './chromium/start-chromium.js';
import { startFixtureServer } from './fixture-server.js';
import { waitUntil } from './wait-until.js';
import { startEngine } from './engine.js';

/**
 * Starts an engine with a lease, a headed Chromium with the real companion, and the fixture server. `chromium` is
 * passed to `startChromium`, and the other options to `startEngine`. `extensions()` returns the directories of
 * additional extensions to load.
 */
export async function startBrowserFixture({ chromium, extensions = () => [], ...options } = {}) {
  const [server, engine] = await Promise.all([startFixtureServer(), startEngine(options)]);
  const chrome = await startChromium({
    companion: [join(engine.home, 'extension'), ...extensions()].join(),
    ...chromium,
  });
  await waitUntil(() => engine.listProfiles().length, 30_000);
  await engine.grantLease();
  const fixture = {
    ...engine,
    server,
    chrome,
    /** Serves `html` and navigates to it. Returns the result text. */
    openHtml: (html, pageOptions) => engine.navigateTo(server.servePage(html, pageOptions)),
    /** Evaluates `expression` in the default agent's current tab, over a CDP connection that bypasses Lanyard. */
    evaluateInPage: (expression) =>
      fixture.chrome.evaluateInPage(engine.getCurrentTab().url.replace(/#.*/, ''), expression),
    /** Opens `url` outside Lanyard, and waits for it to load. Returns Chrome's tab id. */
    async openUserTab(url, properties = {}) {
      const { id } = await fixture.chrome.evaluateInWorker(
        `chrome.tabs.create(${JSON.stringify({ url, ...properties })})`,
      );
      await waitUntil(() =>
        fixture.chrome.evaluateInWorker(
          `chrome.tabs.get(${id}).then((tab) => tab.status === 'complete' && !tab.pendingUrl)`,
        ),
      );
      return id;
    },
    /** Returns whether the companion's debugger is attached to `tabId`. */
    isAttached: (tabId) =>
      fixture.chrome.evaluateInWorker(
        `chrome.debugger.sendCommand({ tabId: ${tabId} }, 'Page.getNavigationHistory').then(() => true, () => false)`,
      ),
    /** Runs `callback` while Chrome's window is minimized. */
    async withMinimizedWindow(callback) {
      const [{ windowId }] = await fixture.listChromeTabs();
      const setWindowState = async (state) => {
        await fixture.chrome.evaluateInWorker(`chrome.windows.update(${windowId}, { state: '${state}' })`);
        await waitUntil(() =>
          fixture.chrome.evaluateInWorker(
            `chrome.windows.get(${windowId}).then((window) => window.state === '${state}')`,
          ),
        );
      };
      await setWindowState('minimized');
      await callback().finally(() => setWindowState('normal'));
    },
    listChromeTabs: () => fixture.chrome.evaluateInWorker('chrome.tabs.query({})'),
    async close() {
      await engine.close();
      await Promise.all([fixture.chrome.close(), server.close()]);
    },
  };
  return fixture;
}

/**
 * Shares one browser fixture among the tests of the enclosing suite. Each test starts with a new lease and no agent
 * tabs.
 */
export function useBrowserFixture(options) {
  const fixture = {};
  let startedFixture;
  before(async () => {
    startedFixture = await startBrowserFixture(options);
    // A test may replace `chrome`, and the methods of `startedFixture` must then use the replacement.
    Object.defineProperty(fixture, 'chrome', {
      get: () => startedFixture.chrome,
      set(chrome) {
        startedFixture.chrome = chrome;
      },
      enumerable: false,
    });
    const { chrome: _, ...otherMembers } = startedFixture;
    Object.assign(fixture, otherMembers);
  });
  afterEach(async () => {
    const { user, server } = fixture;
    for (const tab of fixture.listKnownTabs())
      if (tab.isOpenedByAgent && fixture.getLeaseGrant()) await fixture.closeTab(tab).catch(() => {});
    fixture.revokeLease();
    for (const agent of fixture.listAgents()) agent.pendingNotes.length = 0;
    for (const list of [user.answers, user.prompts, user.notifications, server.records, server.requests])
      list.length = 0;
    await fixture.grantLease();
  });
  after(() => startedFixture?.close());
  return fixture;
}
