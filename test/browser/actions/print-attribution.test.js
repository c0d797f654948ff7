import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';

const createClickStep = (target) => ({ action: 'click', target });
const isPrintPreview = (target) => target.url.startsWith('chrome://print');
const hiddenFrameScript = `const frame = document.createElement('iframe'); frame.hidden = true;
  document.body.append(frame); frame.contentWindow.print()`;

describe('attribution of printing', () => {
  const fixture = useBrowserFixture();

  async function openPrintPage(script) {
    const url = fixture.server.servePage(`<button onclick="${script}">Run</button><button>Other</button>`);
    // Chrome opens the dialog only in a foreground tab.
    await fixture.openUserTab(url);
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
    return url;
  }

  /** Clicks the first button on a CDP session that is independent of Lanyard. */
  const clickAsUser = (url) =>
    fixture.chrome.withTarget(
      (target) => target.url === url,
      async (send) => {
        for (const type of ['mousePressed', 'mouseReleased'])
          await send('Input.dispatchMouseEvent', { type, x: 18, y: 18, button: 'left', clickCount: 1 });
      },
    );

  const commandScripts = {
    'the page': `record(document.execCommand('Print'))`,
    'a popup that the page writes': `const popup = window.open(); popup.document.write('Receipt');
      popup.document.close(); record(popup.document.execCommand('print')); popup.close()`,
  };
  for (const [source, script] of Object.entries(commandScripts)) {
    it(`suppresses and reports execCommand('print') of ${source}`, async () => {
      await openPrintPage(script);
      assert.match(await fixture.runSteps(createClickStep('Run')), /The page asked to print/);
      await waitUntil(() => fixture.server.records.includes(true));
    });
  }

  for (const [source, script] of Object.entries({ 'the page': 'print()', 'a hidden frame': hiddenFrameScript })) {
    it(`opens the dialog for ${source} when the user clicks directly after a step`, async () => {
      const url = await openPrintPage(`setTimeout(() => { ${script}; record('closed') })`);
      await fixture.runSteps(createClickStep('Other'));
      await clickAsUser(url);
      await fixture.chrome.waitForTarget(isPrintPreview);
      await fixture.chrome.withTarget(isPrintPreview, (send) =>
        waitUntil(async () => {
          await send('Runtime.evaluate', { expression: `chrome.send('dialogClose')` }).catch(() => {});
          return fixture.server.records.includes('closed');
        }),
      );
    });

    it(`suppresses the dialog for ${source} when a step directly follows the user's click`, async () => {
      const url = await openPrintPage(`if (window.wasClicked) { ${script} } window.wasClicked = true`);
      await fixture.runSteps(createClickStep('Other'));
      await clickAsUser(url);
      assert.match(await fixture.runSteps(createClickStep('Run')), /The page asked to print/);
    });
  }
});
