import assert from 'node:assert/strict';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { renderCustomerTable } from '../../fixtures/pages/sample-pages.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';

describe('result accuracy', () => {
  const fixture = useBrowserFixture();
  const createClickStep = (target) => ({ action: 'click', target });

  it('applies the modifiers of a press step', async () => {
    await fixture.openHtml(`<input onkeydown="window.seen = [event.key, event.shiftKey]" aria-label=Note>`);
    await fixture.runSteps({ action: 'press', target: 'Note', key: 'Enter', modifiers: 'Shift' });
    assert.deepEqual(await fixture.evaluateInPage('seen'), ['Enter', true]);
  });

  it('fails a select step if the page reverts to an option whose label contains the requested one', async () => {
    await fixture.openHtml(`<select aria-label=Count onchange="value = '10'"><option>10<option>1</select>`);
    assert.match(
      await fixture.runSteps({ action: 'select', target: 'Count', text: '1' }),
      /^error NOT_ACTIONABLE[^]* reset .* to "10"/,
    );
  });

  it('fails a fill step whose text the page truncates', async () => {
    await fixture.openHtml(
      `<div contenteditable id=post oninput="textContent = textContent.slice(0, 280)">Draft</div>`,
    );
    const text = Array.from({ length: 200 }, (_, index) => `word${index}`).join(' ');
    assert.match(
      await fixture.runSteps({ action: 'fill', target: '#post', text }),
      /^error NOT_ACTIONABLE.*did not keep/,
    );
  });

  it('fails a wait step that a dialog interrupts', async () => {
    await fixture.openHtml(`<button onclick="setTimeout(() => alert('Failed'), 600)">Store</button>`);
    const result = await fixture.runSteps(createClickStep('Store'), { action: 'wait', text: 'Saved' });
    assert.match(result, /^error DIALOG_OPEN: step 2[^]*"Failed"/);
    await fixture.runSteps({ action: 'dialog', accept: true });
  });

  it('returns the content of the new route of a single-page application', async () => {
    fixture.server.addRoute('/route', { body: 'Your orders' });
    await fixture.openHtml(`<p id=view>Home</p><script>
      onhashchange = async () => (view.textContent = await (await fetch('/route')).text())</script>`);
    assert.match(await fixture.navigateTo('#/orders'), /Your orders/);
  });

  it('keeps the output of earlier steps if the last step opens a tab', async () => {
    await fixture.openHtml(
      `<a href="${fixture.server.servePage('<h1>Help</h1>')}" target=_blank>Guide</a>${renderCustomerTable(100)}`,
    );
    const result = await fixture.runSteps({ action: 'extract', target: 'table' }, createClickStep('Guide'));
    assert.match(result, /user100@example\.com[^]*# Help/);
  });

  it('fails the next step after a popup has closed itself', async () => {
    const popupUrl = fixture.server.servePage('<button onclick="window.close()">Finish</button>');
    const [openerTabId] = (await fixture.openHtml(`<button onclick="window.open('${popupUrl}')">Begin</button>`)).split(
      ' ',
    );
    await fixture.runSteps(createClickStep('Begin'));
    await fixture.callToolForText('chrome_tab', { action: 'release', tab: openerTabId });
    const result = await fixture.runSteps(createClickStep('Finish'), { action: 'wait', text: 'Never shown' });
    assert.match(result, /^error TAB_GONE: step 2/);
  });

  it('states that a click ran if its report is withheld because collectSecrets failed', async () => {
    await fixture.openHtml(`<button onclick="this.textContent = 'Private words'">Go</button>`);
    const removeInterceptor = fixture
      .createFaultInjector()
      .interceptCalls('collectSecrets', () => Promise.reject(new LanyardError('TIMEOUT', 'No answer.')));
    const result = await fixture.runSteps(createClickStep('Go')).finally(removeInterceptor);
    assert.match(result, /^error TIMEOUT: No answer\. The call itself ran.* Done\.$/);
  });

  it('records no handed-off password when `steps` is a JSON string', async () => {
    await fixture.openHtml('<input type=password aria-label=Password>');
    const steps = JSON.stringify([{ action: 'fill', target: 'Password', text: 'correct horse' }]);
    assert.match(await fixture.callToolForText('chrome_act', { steps }), /^error HAND_OFF/);
    assert.doesNotMatch(JSON.stringify(fixture.lanyard.activity.records), /correct horse/);
  });

  it('records no password of a step that never ran', async () => {
    await fixture.openHtml('<input type=password aria-label=Password>');
    const fillStep = { action: 'fill', target: 'Password', text: 'correct horse' };
    assert.match(
      await fixture.runSteps({ action: 'click', target: 'e99999' }, fillStep),
      /^error NOT_FOUND.*Step 2 did not run/,
    );
    for (const steps of [
      [fillStep, { action: 'jump' }],
      [{ Action: 'fill', Text: fillStep.text }],
      [{ action: 'fill', Value: fillStep.text }],
      JSON.stringify([fillStep]).slice(0, -1),
    ])
      assert.match(await fixture.callToolForText('chrome_act', { steps }), /^error INVALID_INPUT/);
    assert.doesNotMatch(JSON.stringify(fixture.lanyard.activity.records), /correct horse/);
  });

  it('reports the size of the area that a screenshot omits', async () => {
    await fixture.openHtml(
      '<div id=tall style="width: 600px; height: 10000px"></div><div style="width: 9000px">Wide</div>',
    );
    assert.match(await fixture.callToolForText('chrome_screenshot', { target: '#tall' }), /\d+ px remain below/);
    assert.match(await fixture.callToolForText('chrome_screenshot', { fullPage: true }), /\d+ px remain to the right/);
  });
});
