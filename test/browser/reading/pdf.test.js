import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { createPdf } from '../../support/web-tools-fixture.js';
import { requireUntrustedText } from '../../support/results/result-parsers.js';

describe('a PDF tab', () => {
  const fixture = useBrowserFixture();
  const extractText = async () => requireUntrustedText(await fixture.callToolForText('chrome_extract', {}));
  let responseCount;

  beforeEach(() => {
    responseCount = 0;
    fixture.server.addRoute('/ticket', (_request, response) => {
      response.writeHead(200, { 'content-type': 'application/pdf', 'cache-control': 'no-store' });
      response.end(createPdf(`Ticket ${++responseCount}`, 'Terms'));
    });
  });

  it('is read from the loaded response, without a second request', async () => {
    await fixture.navigateTo(fixture.server.getUrl('/ticket'));
    assert.equal(await extractText(), '## Page 1\n\nTicket 1\n\n## Page 2\n\nTerms');
    await fixture.navigateTo('reload');
    assert.match(await extractText(), /Ticket 2/);
    assert.equal(responseCount, 2);
  });

  it('is read when it is the response to a POST', async () => {
    await fixture.openHtml('<form method="post" action="/ticket"><button>Go</button></form>');
    await fixture.runSteps({ action: 'click', target: 'Go' });
    assert.match(await extractText(), /^## Page 1\n\nTicket 1/);
    assert.equal(responseCount, 1);
  });

  it('is read from the viewer when it loaded before the claim', async () => {
    await fixture.openUserTab(fixture.server.getUrl('/ticket'));
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: '/ticket' });
    assert.match(await extractText(), /Ticket 1\s*Terms/);
    assert.equal(responseCount, 1);
  });

  it('is read when a link opens it in a new tab', async () => {
    await fixture.openHtml('<a href="/ticket" target="_blank">Ticket</a>');
    await fixture.runSteps({ action: 'click', target: 'Ticket' });
    assert.match(await extractText(), /Ticket 1/);
    assert.equal(responseCount, 1);
  });

  it('is read from a blob: URL', async () => {
    await fixture.openHtml(`<button onclick="fetch('/ticket').then((response) => response.blob())
      .then((blob) => (location = window.URL.createObjectURL(blob)))">Show</button>`);
    await fixture.runSteps({ action: 'click', target: 'Show' }, { action: 'wait', url: 'blob:' });
    assert.match(await extractText(), /Ticket 1/);
  });
});
