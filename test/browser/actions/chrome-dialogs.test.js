import assert from 'node:assert/strict';
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { phrases } from '../../support/results/phrases.js';

const createClickStep = (target) => ({ action: 'click', target });
const dismissDialogStep = { action: 'dialog', accept: false };
const otherButtonHtml = `<button onclick="record('other')">Other</button>`;
const passkeyRequestScript = `navigator.credentials.get({ publicKey: { challenge: new Uint8Array(16) } })`;

describe("Chrome's native dialogs", () => {
  const downloadDirectory = createTempDirectory('downloads');
  // The directory is set in Preferences, because `Browser.setDownloadBehavior` disables the limit on multiple downloads.
  const profileDirectory = createTempDirectory('profile');
  before(async () => {
    await mkdir(join(profileDirectory, 'Default'));
    const preferences = { download: { default_directory: downloadDirectory } };
    await writeFile(join(profileDirectory, 'Default/Preferences'), JSON.stringify(preferences));
  });
  const fixture = useBrowserFixture({
    chromium: { profile: profileDirectory, args: ['--use-fake-device-for-media-stream'] },
  });

  /** Opens a secure context with a button "Run" that runs `script`, and a button "Other". */
  const openScriptPage = (script) =>
    fixture.openHtml(`<button onclick="${script}">Run</button>${otherButtonHtml}`, { host: 'localhost' });

  async function assertTabAcceptsInput() {
    assert.match(await fixture.runSteps(createClickStep('Other')), /\nDone\./);
    await waitUntil(() => fixture.server.records.includes('other'));
  }

  function assertHandOff(result, dialogNamePattern) {
    assert.match(result, /^error HAND_OFF/);
    assert.match(result, dialogNamePattern);
    assert.doesNotMatch(result, phrases.busyPage);
    assert.match(fixture.user.notifications.at(-1).message, dialogNamePattern);
    assert.deepEqual(fixture.user.notifications.at(-1).buttons, ['Show Tab']);
  }

  describe('printing', () => {
    const printScripts = {
      'the page': 'print()',
      'a hidden frame': `const frame = document.createElement('iframe'); frame.hidden = true;
        document.body.append(frame); frame.contentWindow.print()`,
      'a popup that the page writes': `const popup = window.open(); popup.document.write('Receipt');
        popup.document.close(); popup.print(); popup.close()`,
    };
    for (const [source, script] of Object.entries(printScripts)) {
      it(`is reported and suppressed for ${source}`, async () => {
        await openScriptPage(`${script}; record('after print')`);
        assert.match(await fixture.runSteps(createClickStep('Run')), /The page asked to print\. Nothing was printed/);
        await waitUntil(() => fixture.server.records.includes('after print'));
        await fixture.callToolForText('chrome_tab', { action: 'list' });
        await assertTabAcceptsInput();
      });
    }

    it('is reported and suppressed for a cross-site frame, and for a page that prints during load', async () => {
      const frameUrl = fixture.server.servePage('<button onclick="print()">Run</button>', { host: 'other.test' });
      await fixture.openHtml(`<iframe src="${frameUrl}"></iframe>`);
      assert.match(await fixture.runSteps(createClickStep('Run')), /asked to print/);
      assert.match(await fixture.openHtml(`${otherButtonHtml}<script>print()</script>`), /"Other"[^]*asked to print/);
      await assertTabAcceptsInput();
    });

    it('opens the dialog for a print() call that no step caused, and hands it off', async () => {
      const url = fixture.server.servePage(`<h1>Receipt</h1><script>fetch('/print-now').then(() => print())</script>`);
      const triggerResponse = new Promise((resolve) =>
        fixture.server.addRoute('/print-now', (_request, response) => resolve(response)),
      );
      await fixture.openUserTab(url);
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
      (await triggerResponse).end();
      await fixture.chrome.waitForTarget((target) => target.url.startsWith('chrome://print'));
      assertHandOff(await fixture.callToolForText('chrome_snapshot', {}), /print dialog/);
      await fixture.chrome.withTarget(
        (target) => target.url.startsWith('chrome://print'),
        (sendCommand) =>
          waitUntil(async () => {
            await sendCommand('Runtime.evaluate', { expression: `chrome.send('dialogClose')` }).catch(() => {});
            return /Receipt/.test(await fixture.callToolForText('chrome_snapshot', {}));
          }),
      );
    });
  });

  describe('HTTP authentication', () => {
    before(() =>
      fixture.server.addRoute('/private', (_request, response) =>
        response.writeHead(401, { 'www-authenticate': 'Basic realm="staging"' }).end(),
      ),
    );

    it('is handed off for a page, by link and by navigation', async () => {
      await fixture.openHtml('<a href="/private">Staging</a>');
      assertHandOff(await fixture.runSteps(createClickStep('Staging')), /user name and password/);
      assertHandOff(await fixture.navigateTo(fixture.server.getUrl('/private')), /user name and password/);
      await fixture.openHtml(otherButtonHtml);
      await assertTabAcceptsInput();
    });

    const requestScripts = {
      fetch: `fetch('/private')`,
      frame: `document.body.append(Object.assign(document.createElement('iframe'), { src: '/private' }))`,
    };
    for (const [source, script] of Object.entries(requestScripts)) {
      it(`is handed off for a ${source}, and a dialog step cancels it`, async () => {
        await openScriptPage(script);
        assertHandOff(await fixture.runSteps(createClickStep('Run')), /user name and password/);
        assertHandOff(await fixture.runSteps(createClickStep('Other')), /user name and password/);
        assert.match(await fixture.runSteps(dismissDialogStep), /cancelled Chrome's HTTP sign-in dialog/);
        await assertTabAcceptsInput();
      });
    }
  });

  describe('passkeys', () => {
    it('are handed off, and a dialog step cancels the request as a user would', async () => {
      await openScriptPage(`${passkeyRequestScript}.catch((error) => record(error.name))`);
      assertHandOff(await fixture.runSteps(createClickStep('Run'), createClickStep('Other')), /passkey prompt/);
      assertHandOff(await fixture.runSteps(createClickStep('Other')), /passkey prompt/);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /button "Other"/);
      assert.deepEqual(fixture.server.records, []);
      await fixture.runSteps(dismissDialogStep);
      await waitUntil(() => fixture.server.records.includes('NotAllowedError'));
      await assertTabAcceptsInput();
    });

    it('are handed off from a cross-site frame', async () => {
      const frameUrl = fixture.server.servePage(`<button onclick="${passkeyRequestScript}">Run</button>`, {
        host: 'localhost',
      });
      await fixture.openHtml(`<iframe allow="publickey-credentials-get" src="${frameUrl}"></iframe>`, {
        host: '127.0.0.1',
      });
      assertHandOff(await fixture.runSteps(createClickStep('Run')), /passkey prompt/);
    });
  });

  describe('permission prompts', () => {
    const permissionScripts = {
      location: 'navigator.geolocation.getCurrentPosition(() => {})',
      notifications: 'Notification.requestPermission()',
      camera: 'navigator.mediaDevices.getUserMedia({ video: true })',
      clipboard: 'navigator.clipboard.readText()',
    };
    for (const [permission, script] of Object.entries(permissionScripts)) {
      it(`are handed off for ${permission}, and the tab stays usable`, async () => {
        await openScriptPage(script);
        assertHandOff(
          await fixture.runSteps(createClickStep('Run')),
          new RegExp(`permission prompt for (the )?${permission}`),
        );
        await assertTabAcceptsInput();
      });
    }

    it('are reported without a hand-off when the page requests the permission during load', async () => {
      const result = await fixture.openHtml(`<script>${permissionScripts.location}</script>Map`, { host: 'localhost' });
      assert.match(result, /^t\d+ [^]*Chrome shows its permission prompt for the location/);
    });

    it('are not reported if the permission is already granted', async () => {
      const origin = fixture.server.getUrl('', '127.0.0.1');
      await fixture.chrome.sendCommand('Browser.grantPermissions', { origin, permissions: ['geolocation'] });
      await fixture.openHtml(`<button onclick="${permissionScripts.location}">Run</button>`, { host: '127.0.0.1' });
      assert.match(await fixture.runSteps(createClickStep('Run')), /\nDone\. Nothing changed\.$/);
      await fixture.chrome.sendCommand('Browser.resetPermissions');
    });
  });

  for (const method of ['showOpenFilePicker', 'showSaveFilePicker', 'showDirectoryPicker']) {
    it(`hands off ${method} for both a click step and an upload step`, async () => {
      await writeFile(join(fixture.workspaceDirectory, 'notes.txt'), 'notes');
      await openScriptPage(`${method}().catch(() => {})`);
      const result = await fixture.runSteps(createClickStep('Run'));
      assertHandOff(result, new RegExp(method));
      assert.doesNotMatch(result, phrases.uploadHint);
      fixture.user.answers.push('Allow');
      assertHandOff(
        await fixture.runSteps({ action: 'upload', target: 'Run', paths: ['notes.txt'] }),
        new RegExp(method),
      );
      await assertTabAcceptsInput();
    });
  }

  describe('downloads blocked by the multiple-downloads prompt', () => {
    before(() => {
      const headers = { 'content-disposition': 'attachment; filename=report.csv' };
      fixture.server.addRoute('/report', { body: 'a,1', headers });
    });

    const downloadScripts = {
      links: `Object.assign(document.createElement('a'), { download: name, href: window.URL.createObjectURL(new Blob([name])) }).click()`,
      frames: `document.body.append(Object.assign(document.createElement('iframe'), { src: '/report?' + name }))`,
    };
    for (const [source, script] of Object.entries(downloadScripts)) {
      it(`are counted when ${source} start them`, async () => {
        await openScriptPage(`for (const name of ['a.csv', 'b.csv', 'c.csv']) ${script}`);
        const filesBefore = await readdir(downloadDirectory);
        const result = await fixture.runSteps(createClickStep('Run'));
        assertHandOff(result, /multiple downloads/);
        assert.match(result, /2 of the page's downloads/);
        assert.equal((await readdir(downloadDirectory)).length, filesBefore.length + 1);
        await assertTabAcceptsInput();
      });
    }
  });
});
