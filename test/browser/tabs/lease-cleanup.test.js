import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { clickButtonStep, counterButtonHtml, useUserTabs } from '../../support/user-tabs.js';
import { findRef } from '../../support/results/result-parsers.js';

describe('tab cleanup', () => {
  const fixture = useBrowserFixture();
  const { runTabAction, evaluateInWorker, listTabGroups, listTabUrls, openBackgroundTab } = useUserTabs(fixture);

  describe('the Lanyard tab group', () => {
    it("contains attached tabs, except pinned tabs, tabs in the user's groups and tabs that the user ungrouped", async () => {
      const [pinnedTabId, groupedTabId, plainTabId] = [
        await openBackgroundTab('Pinned', '', { pinned: true }),
        await openBackgroundTab('Grouped'),
        await openBackgroundTab('Plain'),
      ];
      const userGroupId = await evaluateInWorker(`chrome.tabs.group({ tabIds: ${groupedTabId} })`);
      for (const name of ['Pinned', 'Grouped', 'Plain']) await runTabAction('claim', name);
      const getGroupId = (id) => evaluateInWorker(`chrome.tabs.get(${id}).then(({ groupId }) => groupId)`);
      const lanyardGroup = await waitUntil(async () =>
        (await listTabGroups()).find(({ title }) => title === 'Lanyard'),
      );
      assert.deepEqual(
        [
          lanyardGroup.color,
          await getGroupId(pinnedTabId),
          await getGroupId(groupedTabId),
          await getGroupId(plainTabId),
        ],
        ['cyan', -1, userGroupId, lanyardGroup.id],
      );

      await evaluateInWorker(
        `chrome.tabs.group({ tabIds: ${await openBackgroundTab('Unclaimed')}, groupId: ${lanyardGroup.id} })`,
      );
      await waitUntil(
        async () => (await evaluateInWorker(`chrome.tabs.query({ groupId: ${lanyardGroup.id} })`)).length === 1,
      );
      await evaluateInWorker(`chrome.tabs.ungroup(${plainTabId})`);
      await fixture.openHtml('');
      fixture
        .listKnownTabs()
        .find(({ chromeTabId }) => chromeTabId === plainTabId)
        .detachDebugger();
      await fixture.callToolForText('chrome_snapshot', { tab: 'Plain' });
      await fixture.openHtml('', { host: 'other.test' });
      assert.equal(await getGroupId(plainTabId), -1);
      await evaluateInWorker(`chrome.tabs.remove(${pinnedTabId})`);
    });

    it('is removed after revocation, expiry, disconnection, tab close and tab release', async () => {
      const faultInjector = fixture.createFaultInjector();
      const cleanupTriggers = [
        () => fixture.revokeLease(),
        () => fixture.expireLease(),
        () => faultInjector.closeConnection(),
        () => runTabAction('close'),
        () => runTabAction('release'),
      ];
      for (const triggerCleanup of cleanupTriggers) {
        await fixture.grantLease();
        await fixture.navigateTo(fixture.server.servePage(counterButtonHtml), { newTab: true });
        await waitUntil(async () => (await listTabGroups()).length);
        await triggerCleanup();
        await waitUntil(async () => !(await listTabGroups()).length);
      }
    });
  });

  describe('the end of a lease', () => {
    const getBadgeText = () => evaluateInWorker('chrome.action.getBadgeText({})');

    it('closes on Revoke only the agent-opened tabs that were not edited, activated or released', async () => {
      const openNamedTab = (name) =>
        fixture.navigateTo(fixture.server.servePage(`<input>`, { path: `/${name}` }), { newTab: true });
      await openNamedTab('plain');
      await openNamedTab('edited');
      await fixture.evaluateInPage(`document.querySelector('input').focus()`);
      await fixture.chrome.withTarget(
        ({ url }) => url.endsWith('/edited'),
        (send) => send('Input.insertText', { text: 'work' }),
      );
      await openNamedTab('seen');
      await runTabAction('activate');
      await openNamedTab('released');
      await runTabAction('release');
      await openBackgroundTab('Claimed');
      await runTabAction('claim', 'Claimed');
      assert.equal(await getBadgeText(), 'on');
      const initialUrls = await listTabUrls();
      fixture.revokeLease();
      await waitUntil(async () => !(await listTabGroups()).length && (await listTabUrls()).length < initialUrls.length);
      assert.deepEqual(
        (await listTabUrls()).toSorted(),
        initialUrls.filter((url) => !url.endsWith('/plain')).toSorted(),
      );
      assert.equal(await getBadgeText(), 'off');
    });

    it('stops calls at expiry, closes nothing, and resumes under the next lease', async () => {
      const ref = findRef(await fixture.openHtml(counterButtonHtml), '"0"');
      await fixture.callToolForText('chrome_snapshot', { format: 'json' });
      const [{ chromeTabId }] = fixture.listAssignedTabs();
      await fixture.grantLease({ durationMs: 1500 });
      assert.match(await fixture.runSteps({ action: 'wait', text: 'Never' }, clickButtonStep), /^error LOCKED/);
      await waitUntil(async () => !(await fixture.isAttached(chromeTabId)));
      assert.deepEqual(fixture.lanyard.captures.list(), []);
      assert.match(await fixture.runSteps(clickButtonStep), /^error LOCKED/);
      await fixture.grantLease({ durationMs: 100_000 });
      assert.match(await fixture.runSteps({ action: 'click', target: ref }), /button "1"[^]*The lease ends in/);
    });
  });
});
