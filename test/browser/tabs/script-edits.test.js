import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

const insertTextScript = `document.execCommand('insertText', false, 'Draft'); record(note.value ?? note.textContent)`;

describe('edits by execCommand', () => {
  const fixture = useBrowserFixture();

  for (const [name, html] of Object.entries({
    'a text area': '<textarea id="note"></textarea>',
    'an editing host': '<div id="note" contenteditable></div>',
  })) {
    it(`do not prompt before a reload if a timer of the page edits ${name}`, async () => {
      await fixture.openHtml(`${html}<script>editNote = () => { note.focus(); ${insertTextScript} }</script>`);
      await fixture.evaluateInPage('setTimeout(editNote)');
      await waitUntil(() => fixture.server.records.includes('Draft'));
      assert.match(await fixture.navigateTo('reload'), /HTTP 200/);
      assert.deepEqual(fixture.user.prompts, []);
    });
  }

  it("prompt before a reload if the page edits in response to the user's key", async () => {
    const url = fixture.server.servePage(
      `<textarea id="note" onkeydown="event.preventDefault(); ${insertTextScript}"></textarea>`,
    );
    await fixture.navigateTo(url);
    await fixture.chrome.withTarget(
      (target) => target.url === url,
      async (send) => {
        await send('Runtime.evaluate', { expression: 'note.focus()' });
        await send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Tab', windowsVirtualKeyCode: 9 });
      },
    );
    await waitUntil(() => fixture.server.records.includes('Draft'));
    assert.match(await fixture.navigateTo('reload'), /^error DECLINED/);
    assert.equal(fixture.user.prompts.length, 1);
  });
});
