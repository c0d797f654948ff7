import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getPixelColor } from '../../support/pixels.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { clickButtonStep, counterButtonHtml, useUserTabs } from '../../support/user-tabs.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { assertSuccess } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

/**
 * Writes an extension that, like a password manager, adds its own frame in a closed shadow root when a field
 * receives focus. Returns its directory.
 */
function createMenuExtension() {
  const directory = join(createTempDirectory('extension'), 'menu');
  mkdirSync(directory);
  const matches = ['http://vault.test/*'];
  const files = {
    'manifest.json': JSON.stringify({
      manifest_version: 3,
      name: 'Menu',
      version: '1',
      content_scripts: [{ matches, js: ['menu.js'] }],
      web_accessible_resources: [{ matches, resources: ['menu.html'] }],
    }),
    'menu.html': '<p>Menu',
    'menu.js': `addEventListener('focusin', () => document.body.appendChild(document.createElement('div')).attachShadow({ mode: 'closed' })
      .append(Object.assign(document.createElement('iframe'), { src: chrome.runtime.getURL('menu.html') })))`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(directory, name), text);
  return directory;
}

describe('tabs', () => {
  const fixture = useBrowserFixture({ extensions: () => [createMenuExtension()] });
  const { runTabAction, evaluateInWorker, listTabUrls, openBackgroundTab } = useUserTabs(fixture);

  it("never falls back to the user's tab, and reads one only once it is claimed", async () => {
    await openBackgroundTab('Mail', '<p>Private</p>', { active: true });
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /^error NOT_FOUND.*no current tab/);
    assert.match(await fixture.callToolForText('chrome_snapshot', { tab: 'mail' }), /^error NOT_ALLOWED.*Claim/);
    assert.match(await runTabAction('list'), /t\d+ "Mail" \S+ \(active\)/);
    assert.match(await runTabAction('claim'), /Private/);
    assert.match(await runTabAction('release'), /^Released/);
    assert.match(await fixture.callToolForText('chrome_snapshot', { tab: 'mail' }), /^error NOT_ALLOWED/);
  });

  it('omits tabs that cannot be attached, and lists the candidates for an ambiguous name', async () => {
    await Promise.all([
      fixture.openUserTab('chrome://version', { active: false }),
      openBackgroundTab('Issue 1'),
      openBackgroundTab('Issue 2'),
    ]);
    assert.match(await runTabAction('list'), /^2 tabs/);
    assert.match(await runTabAction('claim', 'issue'), /^error AMBIGUOUS[^]*Issue 1/);
  });

  it("assigns a separate tab to each of two agents, and does not change the user's form", async () => {
    await openBackgroundTab('Form', '<input id=draft value="half">', { active: true });
    const [firstAgent, secondAgent] = [fixture.createAgentClient('one'), fixture.createAgentClient('two')];
    const results = await Promise.all([
      firstAgent.navigateTo(fixture.server.servePage('<p>First')),
      secondAgent.navigateTo(fixture.server.servePage('<p>Second')),
    ]);
    const tabIds = results.map((result) => /^t\d+/.exec(result)[0]);
    assert.notEqual(tabIds[0], tabIds[1]);
    assert.match(await secondAgent.callToolForText('chrome_snapshot', { tab: tabIds[0] }), /^error TAB_BUSY/);
    const activeTab = (await fixture.listChromeTabs()).find(({ active }) => active);
    assert.deepEqual(
      [activeTab.title, await fixture.chrome.evaluateInPage(activeTab.url, 'draft.value')],
      ['Form', 'half'],
    );

    const waitCall = firstAgent.runSteps({ action: 'wait', timeoutMs: 1500 });
    assert.match(
      await secondAgent.callToolForText('chrome_tab', { action: 'claim', tab: tabIds[0] }),
      /^error TAB_BUSY/,
    );
    await waitCall;
    assert.match(await secondAgent.callToolForText('chrome_tab', { action: 'claim', tab: tabIds[0] }), /First/);
    const firstAgentResult = await firstAgent.callToolForText('chrome_snapshot', {});
    assert.match(firstAgentResult, phrases.claimedByOtherAgent);
    assert.match(firstAgentResult, new RegExp(`${tabIds[0]} was claimed by two`));
  });

  it('never changes the active tab or the focused window', async () => {
    await openBackgroundTab('Front', '', { active: true });
    await evaluateInWorker(
      `focusChanges = []; chrome.tabs.onActivated.addListener(() => focusChanges.push('tab')); chrome.windows.onFocusChanged.addListener(() => focusChanges.push('window'))`,
    );
    await fixture.openHtml(
      `${counterButtonHtml}<input><a href="?again" target=_blank>New</a><p onclick="alert(1)">Alert</p>`,
    );
    for (const [tool, input] of [
      [
        'chrome_act',
        {
          steps: [
            clickButtonStep,
            { action: 'fill', target: 'input', text: 'x' },
            { action: 'press', key: 'Tab' },
            { action: 'scroll' },
          ],
        },
      ],
      [
        'chrome_act',
        {
          steps: [
            { action: 'click', target: 'Alert' },
            { action: 'dialog', accept: true },
          ],
        },
      ],
      ['chrome_snapshot', {}],
      ['chrome_find', { query: 'new' }],
      ['chrome_screenshot', { fullPage: true }],
      ['chrome_extract', {}],
      ['chrome_inspect', { what: 'network' }],
      ['chrome_navigate', { url: 'reload' }],
      ['chrome_act', { steps: [{ action: 'click', target: 'New' }] }],
      ['chrome_tab', { action: 'close' }],
    ]) {
      assertSuccess(await fixture.callToolForText(tool, input));
      assert.deepEqual(await evaluateInWorker('focusChanges'), [], JSON.stringify([tool, input]));
    }
  });

  it('activates the tab when background mode is off', async () => {
    fixture.settings.background = false;
    await fixture.openHtml('<title>Watched</title>').finally(() => (fixture.settings.background = true));
    assert.equal((await fixture.listChromeTabs()).find(({ active }) => active).title, 'Watched');
  });

  it('clicks in a background tab and in a minimized window', async () => {
    await fixture.openHtml(counterButtonHtml);
    assert.match(await fixture.runSteps(clickButtonStep), /button "1"/);
    await fixture.withMinimizedWindow(async () => assert.match(await fixture.runSteps(clickButtonStep), /button "2"/));
  });

  it('takes a screenshot of a red background tab while a blue tab is active', async () => {
    await openBackgroundTab('Blue', '<body style="background:#00f">', { active: true });
    await fixture.openHtml('<body style="background:#f00">');
    assert.deepEqual(getPixelColor((await fixture.callTool('chrome_screenshot', {})).images[0], 300, 300), [255, 0, 0]);
  });

  it('keeps a hidden page rendering, for 150 frames and after a cross-site navigation', async () => {
    const html = `<p id=out></p><script>let frames = 0; (function draw() { out.textContent = ++frames < 150 ? 'Mounted ' + frames : 'Finished'; requestAnimationFrame(draw) })()</script>`;
    assert.match(
      await fixture.openHtml(`<script>requestAnimationFrame(() => document.body.append('Mounted'))</script><body>`),
      /Mounted/,
    );
    await fixture.openHtml(html, { host: 'other.test' });
    assertSuccess(await fixture.runSteps({ action: 'wait', text: 'Finished', timeoutMs: 30_000 }));
  });

  it('lists a discarded and a frozen tab, and resumes each when it is claimed', async () => {
    const [discardedTabId] = await Promise.all([openBackgroundTab('Dropped'), openBackgroundTab('Frozen')]);
    await evaluateInWorker(`chrome.tabs.discard(${discardedTabId})`);
    await fixture.chrome.withTarget(
      ({ title }) => title === 'Frozen',
      (send) => send('Page.setWebLifecycleState', { state: 'frozen' }),
    );
    assert.match(await runTabAction('list'), /"Dropped" \S+ \(discarded\)/);
    for (const name of ['Frozen', 'Dropped']) {
      await runTabAction('claim', name);
      assert.match(await fixture.runSteps(clickButtonStep), /button "1"/);
    }
  });

  it('renders a tab that was discarded while assigned, and does not change the active tab', async () => {
    const activeTabId = await openBackgroundTab('Front', '', { active: true });
    await fixture.openHtml(
      `<body style="background:#f00"><script>requestAnimationFrame(() => document.body.append('Mounted'))</script>`,
    );
    const assignedTab = fixture.getCurrentTab();
    const discardAndAssertRendered = async () => {
      const { id } = await evaluateInWorker(`chrome.tabs.discard(${assignedTab.chromeTabId})`);
      await waitUntil(() => assignedTab.chromeTabId === id);
      assertSuccess(await fixture.runSteps({ action: 'wait', text: 'Mounted' }));
      assert.deepEqual(
        getPixelColor((await fixture.callTool('chrome_screenshot', {})).images[0], 300, 300),
        [255, 0, 0],
      );
      assert.equal((await fixture.listChromeTabs()).find(({ active }) => active).id, activeTabId);
    };
    await discardAndAssertRendered();
    await fixture.withMinimizedWindow(discardAndAssertRendered);
  });

  it('responds in one tab while another is unresponsive, and closes the unresponsive tab', async () => {
    const otherAgent = fixture.createAgentClient('other');
    await otherAgent.navigateTo(
      fixture.server.servePage('<button onclick="record(1); for (;;);">Hang</button>', { host: 'stuck.test' }),
    );
    const controller = new AbortController();
    const blockedCall = otherAgent.callToolForText('chrome_act', { steps: [clickButtonStep] }, controller.signal);
    await waitUntil(() => fixture.server.records.length);
    await fixture.openHtml(counterButtonHtml);
    assert.match(await fixture.runSteps(clickButtonStep), /button "1"/);
    controller.abort();
    assert.match(await blockedCall, /^error CANCELLED.*may have taken effect/);
    assert.match(await otherAgent.navigateTo('reload'), /^error TIMEOUT.*may still be running/);
    assert.match(await otherAgent.callToolForText('chrome_tab', { action: 'close' }), /^Closed/);
  });

  it('closes an unresponsive tab after the debugger has detached', async () => {
    const url = fixture.server.servePage('<button onclick="record(1); for (;;);">Hang</button>', {
      host: 'stuck.test',
    });
    await fixture.navigateTo(url);
    const blockedCall = fixture.runSteps(clickButtonStep);
    await waitUntil(() => fixture.server.records.length);
    fixture.createFaultInjector().closeConnection();
    assert.match(await blockedCall, /^error NOT_CONNECTED/);
    assert.match(await runTabAction('close'), /^Closed/);
    await waitUntil(async () => !(await listTabUrls()).includes(url));
  });

  it('reports that the steps ran when the connection closes immediately after them', async () => {
    await fixture.openHtml(counterButtonHtml);
    const faultInjector = fixture.createFaultInjector();
    faultInjector.interceptNextCall('collectSecrets', (forwardCall) => {
      const pendingReply = forwardCall();
      faultInjector.closeConnection();
      return pendingReply;
    });
    assert.match(
      await fixture.runSteps(clickButtonStep, clickButtonStep),
      /^error NOT_CONNECTED.* The call itself ran.* All 2 steps done\.$/,
    );
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /button "2"/);
  });

  it('warns that input may be lost when the user navigates during a step, but not when the page navigates', async () => {
    const nextUrl = fixture.server.servePage(
      '<button onclick="location.reload()">Again</button><p onclick="history.back()">Back</p>',
    );
    await fixture.openHtml(`<a href="${nextUrl}">Next</a><button onclick="fetch('/held')">Hold</button>`);
    const stepsResult = await fixture.runSteps(
      ...['Next', 'Again', 'Back'].map((target) => ({ action: 'click', target })),
    );
    assert.match(stepsResult, /\nAll 3 steps done\.\n/);
    const { chromeTabId } = fixture.getCurrentTab();
    fixture.server.addRoute('/held', () =>
      evaluateInWorker(`chrome.tabs.update(${chromeTabId}, { url: '${nextUrl}' })`),
    );
    assert.match(
      await fixture.runSteps(clickButtonStep),
      /Someone else navigated the tab during step 1, whose input may be lost/,
    );
  });

  it('cancels a call immediately when the user releases its tab, and sends no further input', async () => {
    await fixture.openHtml(`<button onclick="record('pressed')">Go</button>`);
    const assignedTab = fixture.getCurrentTab();
    const pendingCall = fixture.runSteps(clickButtonStep, { action: 'wait', timeoutMs: 2000 }, clickButtonStep);
    await waitUntil(() => fixture.server.records.length);
    await fixture.releaseTab(assignedTab);
    assert.match(await pendingCall, /^error CANCELLED: .*unassigned from you.* did not run\./);
    assert.deepEqual([fixture.server.records, await fixture.isAttached(assignedTab.chromeTabId)], [['pressed'], false]);
    await evaluateInWorker(`chrome.tabs.remove(${assignedTab.chromeTabId})`);
  });

  it('reports a crashed page, and recovers on reload', async () => {
    const url = fixture.server.servePage(counterButtonHtml, { host: 'crash.test' });
    await fixture.navigateTo(url);
    fixture.chrome
      .withTarget(
        (target) => target.url === url,
        (send) => send('Page.crash'),
      )
      .catch(() => {});
    await waitUntil(async () => /crashed/.test(await fixture.callToolForText('chrome_snapshot', {})));
    assert.match(await fixture.navigateTo('reload'), /button "0"/);
  });

  it('continues after a click adds a frame of an unknown scheme', async () => {
    await fixture.openHtml(
      `<button onclick="this.textContent++; document.body.append(Object.assign(document.createElement('iframe'), { src: 'unknown-app://open' }))">0</button>`,
    );
    for (const count of [1, 2, 3])
      assert.match(await fixture.runSteps(clickButtonStep), new RegExp(`button "${count}"`));
  });

  it("revokes the lease, and does not reattach, after Cancel on Chrome's debugging bar", async () => {
    const id = await openBackgroundTab('Mine');
    await runTabAction('claim', 'Mine');
    await evaluateInWorker(
      `chrome.debugger.detach({ tabId: ${id} }).then(() => chrome.debugger.onDetach.dispatch({ tabId: ${id} }, 'canceled_by_user'))`,
    );
    await waitUntil(() => !fixture.getLeaseGrant());
    assert.match(await fixture.runSteps(clickButtonStep), /^error LOCKED/);
    assert.equal(await fixture.isAttached(id), false);
  });

  it("completes the user's navigation while another extension's frame is in the page", async () => {
    const nextUrl = fixture.server.servePage('<script>record("arrived")</script>', { host: 'vault.test' });
    await fixture.openHtml('<input id=a>', { host: 'vault.test' });
    const script = `a.focus(); dispatchEvent(new Event('focusin')); setTimeout(() => (location = '${nextUrl}'), 1500)`;
    await fixture.chrome.evaluateInPage('http://vault.test', script);
    await waitUntil(() => fixture.server.records.includes('arrived'));
  });

  it("fills a form once although another extension's frame detaches the debugger", async () => {
    await fixture.openHtml(
      `<form onsubmit="record([a.value, b.value, inputs]); return false" oninput="inputs++"><input id=a><input id=b><button>Go</button></form><script>inputs = 0</script>`,
      { host: 'vault.test' },
    );
    const result = await fixture.runSteps(
      { action: 'click', target: '#a' },
      { action: 'fill', target: '#a', text: 'one' },
      { action: 'fill', target: '#b', text: 'two' },
      { action: 'click', target: 'Go' },
    );
    assert.match(result, /All 4 steps done/);
    assert.deepEqual(await waitUntil(() => fixture.server.records.length && fixture.server.records), [
      ['one', 'two', 2],
    ]);
  });
});
