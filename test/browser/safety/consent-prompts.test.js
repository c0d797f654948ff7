import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { findRef, assertSuccess } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

const createClickStep = (target) => ({ action: 'click', target });
const createPressStep = (key, target) => ({ action: 'press', key, target });

const deleteFormHtml = `<body style="margin: 0"><form onsubmit="event.preventDefault(); record('deleted')">
  <button id="it" accesskey="d" style="display: block; width: 400px; height: 80px"><b id="word">Delete</b> <b id="object">project</b></button>
  <label>Name <input id="name"></label></form><button type="button" onclick="record('refreshed')">Refresh</button>`;
const messageFormHtml = `<form onsubmit="event.preventDefault(); record('sent')">
  <label>Message <textarea>Hello Ana</textarea></label><button>Send</button></form>`;

describe('consent prompts', () => {
  const fixture = useBrowserFixture();
  const waitForRecords = (count) => waitUntil(() => fixture.server.records.length >= count && fixture.server.records);
  /** Sends an end marker to flush the page's records, then removes and returns them. */
  async function takeRecords() {
    await fixture.evaluateInPage(`fetch('/record', { method: 'POST', body: '"end"' }).then(() => {})`);
    return fixture.server.records.splice(0).filter((record) => record !== 'end');
  }
  /** Keeps the next modal open. Resolves, once it opens, with a function that answers it. */
  function deferNextPrompt() {
    return new Promise((resolve) => fixture.user.answers.push(() => new Promise(resolve)));
  }

  describe('equivalent ways to trigger an action', () => {
    const stepFactories = {
      'a ref': (snapshotText) => [createClickStep(findRef(snapshotText, 'Delete project'))],
      'a selector': () => [createClickStep('#word')],
      'a point': () => [createClickStep('30,30')],
      'a tap': () => [{ action: 'tap', target: '#it' }],
      'Enter in the form': () => [createPressStep('Enter', '#name')],
      'a typed line break': () => [{ action: 'type', target: '#name', text: 'prod\r\n' }],
      Space: () => [createPressStep('Space', '#it')],
      'a typed space after Tab': () => [createPressStep('Shift+Tab', '#name'), { action: 'type', text: ' ' }],
      'a drag within the button': () => [{ action: 'drag', target: '#it', dx: 3 }],
      'a drag from its word to its edge': () => [{ action: 'drag', target: '#word', dx: -100 }],
      'a later step of a batch': () => [{ action: 'fill', target: '#name', text: 'prod' }, createClickStep('#it')],
    };
    for (const [name, createSteps] of Object.entries(stepFactories)) {
      it(`prompts before ${name}, and acts only on Allow`, async () => {
        const snapshotText = await fixture.openHtml(deleteFormHtml);
        assert.match(await fixture.runSteps(...createSteps(snapshotText)), /^error DECLINED/);
        assert.deepEqual(await takeRecords(), []);
        assert.match(fixture.user.prompts[0].message, /^Let the agent delete something on app\.test:\d+\?$/);
        assert.deepEqual(fixture.user.prompts[0].buttons, ['Deny', 'Allow']);
        fixture.user.answers.push('Allow');
        assertSuccess(await fixture.runSteps(...createSteps(snapshotText)));
        assert.deepEqual(await waitForRecords(1), ['deleted']);
      });
    }

    it('does not submit through an access key or a filled line break', async () => {
      await fixture.openHtml(deleteFormHtml);
      for (const key of ['Alt+D', 'Alt+Shift+D', 'Control+Alt+D'])
        await fixture.runSteps(createPressStep(key, '#name'));
      for (const text of ['\n', '\r', '\r\n', 'prod\n'])
        await fixture.runSteps({ action: 'fill', target: '#name', text });
      assert.deepEqual(await takeRecords(), []);
    });

    it("names the frame's site for a target in a cross-site frame", async () => {
      await fixture.openHtml(
        `<iframe width="600" src="${fixture.server.servePage(deleteFormHtml, { host: 'other.test' })}"></iframe>`,
      );
      for (const step of [
        createClickStep('Delete project'),
        createClickStep('60,50'),
        createPressStep('Enter', '#name'),
      ])
        assert.match(await fixture.runSteps(step), /^error DECLINED.* on other\.test/);
      assert.deepEqual(await takeRecords(), []);
    });

    it('prompts before accepting a confirm(), but not before dismissing it', async () => {
      await fixture.openHtml(`<button onclick="record(confirm('Delete all 14 files?'))">Tidy</button>`);
      assert.match(
        await fixture.runSteps(createClickStep('Tidy'), { action: 'dialog', accept: true }),
        /^error DECLINED/,
      );
      assert.match(fixture.user.prompts[0].detail, /Delete all 14 files/);
      await fixture.runSteps({ action: 'dialog', accept: false });
      assert.equal(fixture.user.prompts.length, 1);
      fixture.user.answers.push('Allow');
      await fixture.runSteps(createClickStep('Tidy'), { action: 'dialog', accept: true });
      assert.deepEqual(await waitForRecords(2), [false, true]);
    });
  });

  for (const [description, expectedErrorCode, interruptCall] of [
    ['is cancelled', 'CANCELLED', (controller) => controller.abort()],
    ['outlives its lease', 'LOCKED', () => fixture.revokeLease()],
  ]) {
    it(`ignores the answer to a prompt that ${description}`, async () => {
      const url = fixture.server.servePage(messageFormHtml);
      await fixture.openUserTab(url);
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
      const [controller, promptOpened] = [new AbortController(), deferNextPrompt()];
      const pendingCall = fixture.callTool('chrome_act', { steps: [createClickStep('Send')] }, controller.signal);
      const answerPrompt = await promptOpened;
      interruptCall(controller);
      assert.equal((await pendingCall).error, expectedErrorCode);
      answerPrompt('Allow');
      await fixture.grantLease();
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
      assert.deepEqual(await takeRecords(), []);
      assert.deepEqual(fixture.lanyard.consentPolicy.listApprovals(), []);
    });
  }

  it('shows one prompt at a time, while actions that need no consent continue', async () => {
    const [secondAgent, thirdAgent] = [fixture.createAgentClient('second'), fixture.createAgentClient('third')];
    for (const agent of [fixture, secondAgent, thirdAgent])
      await agent.navigateTo(fixture.server.servePage(deleteFormHtml));
    const promptOpened = deferNextPrompt();
    const firstCall = fixture.runSteps(createClickStep('#it'));
    const answerPrompt = await promptOpened;
    const waitingCall = secondAgent.runSteps(createClickStep('#it'));
    await thirdAgent.runSteps(createClickStep('Refresh'));
    assert.equal(fixture.user.prompts.length, 1);
    answerPrompt('Allow');
    assert.match(await waitingCall, /^error DECLINED/);
    assertSuccess(await firstCall);
    assert.deepEqual(await waitForRecords(2), ['refreshed', 'deleted']);
  });

  for (const [description, script] of Object.entries({
    'renames the button': `object.textContent = 'account'`,
    'replaces the button': `it.outerHTML = '<button id=it style="width: 400px; height: 80px">Delete account</button>'`,
    'covers the button': `document.forms[0].insertAdjacentHTML('beforeend', '<button style="position: fixed; inset: 0; width: 100%">Buy now</button>')`,
    "changes the form's action URL": `document.forms[0].action = '/everything'`,
  })) {
    it(`dispatches no input to a page that ${description} during the prompt`, async () => {
      for (const step of [
        createClickStep('#it'),
        ...(description.startsWith('covers') ? [] : [createPressStep('Space', '#it')]),
      ]) {
        await fixture.openHtml(deleteFormHtml);
        fixture.user.answers.push(() => fixture.evaluateInPage(script).then(() => 'Allow'));
        assert.match(await fixture.runSteps(step), /^error STALE_REF/);
        assert.deepEqual(await takeRecords(), []);
      }
    });
  }

  it('prompts once for 51 actions of one kind, and lists a revocable approval', async () => {
    await fixture.openHtml(messageFormHtml);
    fixture.user.answers.push('Allow');
    assert.match(await fixture.runSteps(...Array(51).fill(createClickStep('Send'))), /All 51 steps done/);
    await waitForRecords(51);
    assert.equal(fixture.user.prompts.length, 1);
    assert.match(fixture.user.prompts[0].detail, /click button "Send".*Hello Ana/s);
    const [approval] = fixture.lanyard.consentPolicy.listApprovals();
    assert.equal(approval.label, `app.test:${fixture.server.port}: send or post in your name`);
    await fixture.openHtml(messageFormHtml, { host: 'other.test' });
    assert.match(await fixture.runSteps(createClickStep('Send')), /^error DECLINED/);
    approval.revoke();
    await fixture.openHtml(messageFormHtml);
    assert.match(await fixture.runSteps(createClickStep('Send')), /^error DECLINED/);
  });

  it('reads pre-approved sites from the settings when the lease is granted, and still confirms deletion', async () => {
    fixture.settings['sites.preApproved'] = ['https://WWW.App.test/inbox'];
    await fixture.openHtml(messageFormHtml);
    assert.match(await fixture.runSteps(createClickStep('Send')), /^error DECLINED/);
    assert.match((await fixture.grantLease()).detail, phrases.preApprovedSites);
    fixture.settings['sites.preApproved'] = [];
    assertSuccess(await fixture.runSteps(createClickStep('Send')));
    await fixture.openHtml(deleteFormHtml);
    assert.match(await fixture.runSteps(createClickStep('#it')), /^error DECLINED/);
  });

  it('hands off password entry with a button that shows the tab, and waits for the user', async () => {
    await fixture.openHtml(`<input type="password" aria-label="Password" onchange="document.body.append('Welcome')">`);
    const resultText = await fixture.runSteps({ action: 'fill', target: 'Password', text: 'hunter2' });
    assert.match(resultText, /^error HAND_OFF: Only the user may type a password.*wait step/);
    assert.equal(await fixture.evaluateInPage(`document.querySelector('input').value`), '');
    const [{ buttons, press: pressButton }] = fixture.user.notifications;
    assert.deepEqual(buttons, ['Show Tab']);
    const waitingCall = fixture.runSteps({ action: 'wait', text: 'Welcome', timeoutMs: 30_000 });
    pressButton('Show Tab');
    const { chromeTabId } = fixture.getCurrentTab();
    await waitUntil(async () => (await fixture.listChromeTabs()).find(({ id }) => id === chromeTabId).active);
    await fixture.evaluateInPage(`document.querySelector('input').onchange()`);
    assertSuccess(await waitingCall);
  });

  it('trusts one dev server across leases, until the approval is revoked', async () => {
    await fixture.openHtml(`${deleteFormHtml}<input type="password" aria-label="Password">`, { host: 'localhost' });
    fixture.user.answers.push('Trust This Dev Server');
    await fixture.runSteps(createClickStep('#it'));
    await fixture.grantLease();
    assertSuccess(await fixture.runSteps(createClickStep('#it'), { action: 'fill', target: 'Password', text: 'dev' }));
    assert.deepEqual(await waitForRecords(2), ['deleted', 'deleted']);
    assert.equal(fixture.user.prompts.length, 1);
    await fixture.openHtml(deleteFormHtml, { host: '127.0.0.1' });
    assert.match(await fixture.runSteps(createClickStep('#it')), /^error DECLINED/);
    fixture.lanyard.consentPolicy.listApprovals()[0].revoke();
    await fixture.openHtml(deleteFormHtml, { host: 'localhost' });
    assert.match(await fixture.runSteps(createClickStep('#it')), /^error DECLINED/);
  });

  it('trusts a dev server from a hand-off notification only after a modal confirms it', async () => {
    await fixture.openHtml('<input type="password" aria-label="Password">', { host: 'localhost' });
    await fixture.runSteps({ action: 'fill', target: 'Password', text: 'dev' });
    fixture.user.notifications[0].press('Trust This Dev Server');
    await waitUntil(() => fixture.user.prompts.length);
    assert.match(await fixture.runSteps({ action: 'fill', target: 'Password', text: 'dev' }), /^error HAND_OFF/);
  });

  describe("the user's edits, tabs and clipboard", () => {
    async function claimEditedTab() {
      const url = fixture.server.servePage('<textarea aria-label="Notes"></textarea><a href="/away">Away</a>');
      const id = await fixture.openUserTab(url);
      await fixture.chrome.withTarget(
        (target) => target.url === url,
        async (send) => {
          await send('Runtime.evaluate', {
            expression: `document.querySelector('textarea').focus()`,
            userGesture: true,
          });
          await send('Input.insertText', { text: 'my draft' });
        },
      );
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
      return id;
    }

    it('prompts before leaving a page that the user typed in', async () => {
      await claimEditedTab();
      const destinationUrl = fixture.server.servePage('<h1>Away</h1>', { path: '/away' });
      for (const step of [
        createClickStep('Away'),
        createPressStep('Enter', 'Away'),
        { action: 'navigate', url: 'reload' },
      ])
        assert.match(await fixture.runSteps(step), /^error DECLINED.*leave a page that you have edited/);
      assert.match(await fixture.navigateTo(destinationUrl), /^error DECLINED/);
      assert.equal(await fixture.evaluateInPage(`document.querySelector('textarea').value`), 'my draft');
      fixture.user.answers.push('Allow');
      assert.match(await fixture.navigateTo(destinationUrl), /Away/);
    });

    it('discards text that the agent entered without a prompt', async () => {
      await fixture.openHtml('<textarea aria-label="Notes"></textarea>');
      await fixture.runSteps({ action: 'fill', target: 'Notes', text: 'scratch' });
      assertSuccess(await fixture.navigateTo('reload'));
    });

    it('prompts before closing a claimed tab', async () => {
      const id = await claimEditedTab();
      const isOpen = async () => (await fixture.listChromeTabs()).some((tab) => tab.id === id);
      assert.match(await fixture.callToolForText('chrome_tab', { action: 'close' }), /^error DECLINED/);
      assert.ok(await isOpen());
      fixture.user.answers.push('Allow');
      await fixture.callToolForText('chrome_tab', { action: 'close' });
      await waitUntil(async () => !(await isOpen()));
    });

    it('prompts before pasting, unless the agent has just copied something', async () => {
      await fixture.openHtml('<input id="from" value="own words"><input id="to">');
      for (const steps of [
        [createPressStep('Control+V', '#to')],
        [createPressStep('Shift+Insert', '#to')],
        [createPressStep('Control+C', '#to'), createPressStep('Control+V')],
        [{ ...createClickStep('#to'), button: 'middle' }],
      ])
        assert.match(await fixture.runSteps(...steps), /^error DECLINED.*paste from your clipboard/);
      await fixture.runSteps(
        createPressStep('Control+A', '#from'),
        createPressStep('Control+C'),
        createPressStep('Control+V', '#to'),
      );
      assert.equal(await fixture.evaluateInPage('to.value'), 'own words');
    });
  });
});
