import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import { TabAssignment } from '../../../src/editor/dashboard/tab-assignment.ts';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';

describe("the isolated browser's lifetime", () => {
  let server, engine, tabAssignment;

  function isBrowserRunning({ profile }) {
    const directory = join(engine.lanyard.windowDirectory, profile.id);
    return (
      execFileSync('ps', ['-eww', '-o', 'args'], { encoding: 'utf8' }).includes(directory) || existsSync(directory)
    );
  }

  async function openAgentPage(agentId) {
    await engine.createAgentClient(agentId).navigateTo(server.servePage('<p>Page'));
    return engine.getCurrentTab(agentId);
  }

  /** Opens the embedded page, enters text in it, and assigns it to the agent "chat". */
  async function openEmbeddedDraft() {
    const tab = await tabAssignment.openEmbeddedTab();
    await tabAssignment.navigateTab(tab, server.servePage('<input aria-label="Draft">'));
    await waitUntil(() => !tab.navigation.isLoading);
    const expression = `document.querySelector('input').focus(); document.execCommand('insertText', false, 'Unsaved text')`;
    await tabAssignment.runOutsideQueue(tab, (context) => context.sendPageCommand('Runtime.evaluate', { expression }));
    await tabAssignment.assignTab(tab, engine.getOrCreateAgent());
    return tab;
  }

  beforeEach(async () => {
    [server, engine] = await Promise.all([startFixtureServer(), startEngine()]);
    tabAssignment = new TabAssignment(engine.lanyard);
    await engine.grantLease();
  });
  afterEach(async () => {
    mock.restoreAll();
    await Promise.all([engine.close(), server.close()]);
  });

  it("ends when the lease expires, except for the user's embedded page", async () => {
    const embeddedTab = await openEmbeddedDraft();
    const agentTab = await openAgentPage('other');
    assert.ok(isBrowserRunning(agentTab));
    engine.expireLease();
    await waitUntil(() => !isBrowserRunning(agentTab));

    await engine.grantLease();
    assert.match(
      await engine.createAgentClient('other').navigateTo(server.servePage('<p>Second')),
      /isolated browser: the lease expired[^]*Second/,
    );
    assert.match(await engine.callToolForText('chrome_snapshot', { tab: embeddedTab.id }), /Unsaved text/);
  });

  it('ends after 30 idle minutes, except for the embedded page and a browser in use', async () => {
    const embeddedTab = await openEmbeddedDraft();
    const activeTab = await openAgentPage('active');
    const idleTab = await openAgentPage('idle');
    const getRealTime = Date.now;
    let offsetMinutes = 20;
    mock.method(Date, 'now', () => getRealTime() + offsetMinutes * 60_000);
    await engine.createAgentClient('active').callToolForText('chrome_snapshot', {});
    offsetMinutes = 31;
    await waitUntil(() => !isBrowserRunning(idleTab), 30_000);

    assert.match(await engine.createAgentClient('idle').callToolForText('chrome_snapshot', {}), /idle for 30 minutes/);
    assert.ok(isBrowserRunning(activeTab));
    assert.match(await engine.callToolForText('chrome_snapshot', { tab: embeddedTab.id }), /Unsaved text/);
  });
});
