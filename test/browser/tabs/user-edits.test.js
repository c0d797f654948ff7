import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

const toggleHandler = `onclick="this.ariaChecked = this.ariaChecked !== 'true'"`;
const checkboxHtml = '<input type="checkbox" aria-label="Urgent">';
const ariaSwitchHtml = `<div role="switch" tabindex="0" aria-checked="false" ${toggleHandler}>Urgent</div>`;
const selectHtml = '<select aria-label="Size"><option>Small<option>Large</select>';
const sliderHtml = '<input type="range" aria-label="Volume">';
const fileInputHtml = '<input type="file" aria-label="Receipt">';
const wrapInShadowRoot = (html) => `<div><template shadowrootmode="closed">${html}</template></div>`;

describe('edits that protect a tab', () => {
  const fixture = useBrowserFixture();
  const getUploadPath = () => join(fixture.workspaceDirectory, 'receipt.txt');
  before(() => writeFile(getUploadPath(), 'paid'));

  /** Runs `interact` on a CDP session that is independent of Lanyard. */
  const interactAsUser = (url, interact) => fixture.chrome.withTarget((target) => target.url === url, interact);

  async function clickPoint(send, x, y) {
    for (const type of ['mousePressed', 'mouseReleased'])
      await send('Input.dispatchMouseEvent', { type, x, y, button: 'left', clickCount: 1 });
  }

  async function pressKey(send, key, windowsVirtualKeyCode) {
    for (const type of ['rawKeyDown', 'keyUp'])
      await send('Input.dispatchKeyEvent', { type, key, windowsVirtualKeyCode });
  }

  const clickControl = (send) => clickPoint(send, 18, 18);
  const clickBackground = (send) => clickPoint(send, 600, 400);

  async function pressArrowDown(send) {
    await send('Runtime.evaluate', { expression: `document.querySelector('select, [tabindex]').focus()` });
    await pressKey(send, 'ArrowDown', 40);
  }

  async function chooseFile(send) {
    await clickBackground(send);
    const { result } = await send('Runtime.evaluate', { expression: `document.querySelector('input')` });
    await send('DOM.setFileInputFiles', { objectId: result.objectId, files: [getUploadPath()] });
  }

  async function dropFile(send) {
    const data = { items: [], files: [getUploadPath()], dragOperationsMask: 1 };
    for (const type of ['dragEnter', 'dragOver', 'drop'])
      await send('Input.dispatchDragEvent', { type, x: 18, y: 18, data });
  }

  async function assertReloadPrompts() {
    assert.match(await fixture.navigateTo('reload'), /^error DECLINED.*leave a page that you have edited/);
    assert.equal(fixture.user.prompts.length, 1);
  }

  async function assertReloadDoesNotPrompt() {
    assert.match(await fixture.navigateTo('reload'), /HTTP 200/);
    assert.deepEqual(fixture.user.prompts, []);
  }

  /** Revokes the lease, and returns whether the tab at `url` is still open after the clean-up. */
  async function isTabOpenAfterRevocation(url) {
    fixture.revokeLease();
    await fixture.grantLease();
    assert.match(await fixture.openHtml('<h1>Next lease</h1>'), /Next lease/);
    return (await fixture.listChromeTabs()).some((tab) => tab.url === url);
  }

  async function claimAfterInteraction(html, interact, { active = true } = {}) {
    const url = fixture.server.servePage(html);
    await fixture.openUserTab(url, { active });
    await interactAsUser(url, async (send) => {
      await interact(send);
      await clickBackground(send);
    });
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
  }

  const editCases = {
    'a checkbox': [checkboxHtml, clickControl],
    'a checkbox that was checked': ['<input type="checkbox" checked>', clickControl],
    'the label of a hidden checkbox': ['<label>Urgent<input type="checkbox" hidden></label>', clickControl],
    'a radio button': ['<input type="radio" name="size"><input type="radio" name="size" checked>', clickControl],
    'a select': [selectHtml, pressArrowDown],
    'a slider': [sliderHtml, clickControl],
    'a file input': [fileInputHtml, chooseFile],
    'an ARIA switch': [ariaSwitchHtml, clickControl],
    'an ARIA checkbox': [ariaSwitchHtml.replace('switch', 'checkbox'), clickControl],
    'an ARIA slider': [
      '<div role="slider" tabindex="0" aria-valuenow="0" onkeydown="this.ariaValueNow++">Volume</div>',
      pressArrowDown,
    ],
    'a checkbox in a closed shadow root': [wrapInShadowRoot(checkboxHtml), clickControl],
    'an ARIA switch in a closed shadow root': [wrapInShadowRoot(ariaSwitchHtml), clickControl],
    'a checkbox in a frame': [
      `<iframe style="position: fixed; inset: 0; border: 0" srcdoc='${checkboxHtml}'></iframe>`,
      clickControl,
    ],
  };
  const attachedOnlyEditCases = {
    'an ARIA switch that was on': [ariaSwitchHtml.replace('"false"', '"true"'), clickControl],
    'the track of an ARIA slider': [
      `<div onclick="this.lastChild.ariaValueNow = 1"><div>Track</div><div role="slider" aria-valuenow="5"></div></div>`,
      clickControl,
    ],
    'an ARIA combobox': [
      `<div role="combobox" tabindex="0" onkeydown="this.textContent = 'Large'">Small</div>`,
      pressArrowDown,
    ],
    'a drop zone': ['<div ondragover="return false" ondrop="return false">Drop here</div>', dropFile],
  };

  for (const [name, [html, interact]] of Object.entries({ ...editCases, ...attachedOnlyEditCases }))
    it(`prompts before a reload and keeps the tab at revocation after the user edits ${name}`, async () => {
      const url = fixture.server.servePage(html);
      await fixture.navigateTo(url);
      await interactAsUser(url, interact);
      await assertReloadPrompts();
      assert.equal(await isTabOpenAfterRevocation(url), true);
    });

  for (const [name, [html, interact]] of Object.entries(editCases))
    it(`prompts before a reload if the user edited ${name} before the claim`, async () => {
      await claimAfterInteraction(html, interact);
      await assertReloadPrompts();
    });

  it('detects an edit that was made before the claim in a tab that is not rendered', async () => {
    async function typeText(send) {
      await send('Runtime.evaluate', { expression: `document.querySelector('input').focus()`, userGesture: true });
      await send('Input.insertText', { text: 'draft' });
    }
    await claimAfterInteraction('<input>', typeText, { active: false });
    await assertReloadPrompts();
  });

  it('detects an edit that was made before the claim and after a same-origin navigation', async () => {
    const formUrl = fixture.server.servePage(checkboxHtml);
    const startUrl = fixture.server.servePage(`<a href="${formUrl}">Open the form</a>`);
    await fixture.openUserTab(startUrl);
    await interactAsUser(startUrl, clickControl);
    await waitUntil(() => fixture.chrome.evaluateInPage(formUrl, `performance.getEntriesByType('paint').length`));
    await interactAsUser(formUrl, clickControl);
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: formUrl });
    await assertReloadPrompts();
  });

  it('detects an edit in a cross-site frame', async () => {
    const frameUrl = fixture.server.servePage(checkboxHtml, { host: 'other.test' });
    await fixture.openHtml(`<iframe src="${frameUrl}"></iframe>`);
    await interactAsUser(frameUrl, clickControl);
    await assertReloadPrompts();
  });

  it('does not prompt about controls that a script initialized before the claim', async () => {
    const script = `const [box, list] = document.querySelectorAll('input, select');
      box.checked = true; list.value = 'Large'`;
    const html = `${checkboxHtml}${selectHtml}${sliderHtml}${fileInputHtml}${ariaSwitchHtml}<script>${script}</script>`;
    await claimAfterInteraction(html, clickBackground);
    await assertReloadDoesNotPrompt();
  });

  it('does not prompt after the user reverts a toggle', async () => {
    for (const html of [checkboxHtml, ariaSwitchHtml]) {
      const url = fixture.server.servePage(html);
      await fixture.navigateTo(url);
      await interactAsUser(url, clickControl);
      await interactAsUser(url, clickControl);
      await assertReloadDoesNotPrompt();
    }
  });

  it('does not prompt after the page clicks its own checkbox', async () => {
    await fixture.openHtml(checkboxHtml);
    await fixture.evaluateInPage(`document.querySelector('input').click()`);
    await assertReloadDoesNotPrompt();
  });

  it('does not prompt about a default state on a page that the agent reached by a click', async () => {
    const settingsUrl = fixture.server.servePage(ariaSwitchHtml.replace('"false"', '"true"'));
    for (let round = 0; round < 5; round++) {
      await fixture.openHtml(`<a href="${settingsUrl}">Settings</a>`);
      await fixture.runSteps({ action: 'click', target: 'Settings' });
      await assertReloadDoesNotPrompt();
    }
  });

  it("neither prompts nor keeps the tab after the agent's own edits", async () => {
    const url = fixture.server.servePage(`<input aria-label="Name">${checkboxHtml}${selectHtml}${sliderHtml}
      ${ariaSwitchHtml.replace('Urgent', 'Notify')}`);
    async function fillForm() {
      const result = await fixture.runSteps(
        { action: 'fill', target: 'Name', text: 'Ada' },
        { action: 'check', target: 'Urgent' },
        { action: 'fill', target: 'Size', text: 'Large' },
        { action: 'fill', target: 'Volume', text: '7' },
        { action: 'check', target: 'Notify' },
      );
      assert.match(result, /All 5 steps done/);
    }
    await fixture.navigateTo(url);
    await fillForm();
    await assertReloadDoesNotPrompt();
    await fillForm();
    assert.equal(await isTabOpenAfterRevocation(url), false);
  });

  it('neither prompts nor keeps the tab after stored credentials are filled', async () => {
    const url = fixture.server.servePage('<form><input autocomplete="username"><input type="password"></form>');
    const storeCall = fixture.callToolForText('chrome_credentials', { action: 'store', url });
    await waitUntil(() => fixture.chrome.evaluateInPage('login.html', '!!document.forms[0]?.onsubmit'));
    await fixture.chrome.evaluateInPage(
      'login.html',
      `username.value = 'ada'; password.value = 'correct-horse-7';
      void setTimeout(() => document.forms[0].requestSubmit())`,
    );
    assert.match(await storeCall, /has stored credentials/);
    await fixture.navigateTo(url);
    fixture.user.answers.push('Allow');
    assert.match(
      await fixture.callToolForText('chrome_credentials', { action: 'fill' }),
      /Filled the user name and password/,
    );
    fixture.user.prompts.length = 0;
    await assertReloadDoesNotPrompt();
    assert.match(
      await fixture.callToolForText('chrome_credentials', { action: 'fill' }),
      /Filled the user name and password/,
    );
    assert.equal(await isTabOpenAfterRevocation(url), false);
  });
});
