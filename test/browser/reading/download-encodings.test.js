import assert from 'node:assert/strict';
import iconv from 'iconv-lite';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { requireUntrustedText } from '../../support/results/result-parsers.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { phrases } from '../../support/results/phrases.js';

describe('encodings of downloads', () => {
  const fixture = useBrowserFixture();
  before(() =>
    fixture.chrome.sendCommand('Browser.setDownloadBehavior', {
      behavior: 'allow',
      downloadPath: createTempDirectory('downloads'),
    }),
  );

  function serveAttachment(body, contentType) {
    const headers = { 'content-type': contentType, 'content-disposition': 'attachment; filename=report.csv' };
    return fixture.server.addRoute('/report', { body, headers }, 'localhost');
  }

  async function extractLinkedFile(url, attributes = '') {
    await fixture.openHtml(`<a href="${url}" ${attributes}>Report</a>`, { host: 'localhost' });
    const { downloads } = fixture.getAgent();
    const index = downloads.length;
    await fixture.runSteps({ action: 'click', target: 'Report' });
    await waitUntil(() => downloads[index]?.state === 'done');
    return fixture.callToolForText('chrome_extract', { target: downloads[index].id });
  }

  it('decodes undeclared Windows-1252, and reports the detected encoding', async () => {
    const url = serveAttachment(iconv.encode('Renée;7 €', 'windows-1252'), 'text/csv');
    const result = await extractLinkedFile(url, 'download');
    assert.equal(requireUntrustedText(result), 'Renée;7 €');
    assert.match(result, phrases.guessedEncoding);
    assert.match(result, / as windows-1252/);
  });

  it('ignores a <meta> tag in a cell', async () => {
    const text = '1,<meta charset=windows-1251>\n2,Größe';
    assert.equal(requireUntrustedText(await extractLinkedFile(serveAttachment(text, 'text/csv'))), text);
  });

  it('uses the charset of the response header', async () => {
    const url = serveAttachment(iconv.encode('1;Łódź', 'windows-1250'), 'text/csv; charset="windows-1250"');
    const result = await extractLinkedFile(url);
    assert.equal(requireUntrustedText(result), '1;Łódź');
    assert.doesNotMatch(result, phrases.guessedEncoding);
  });

  it('uses the charset of the response header for a link with a download attribute', async () => {
    const url = serveAttachment(iconv.encode('1;Łódź', 'windows-1250'), 'text/csv; charset=windows-1250');
    assert.equal(requireUntrustedText(await extractLinkedFile(url, 'download')), '1;Łódź');
  });

  it('uses the charset of a data: URL', async () => {
    const url = `data:text/csv;charset=gbk;base64,${iconv.encode('张三', 'gbk').toString('base64')}`;
    assert.equal(requireUntrustedText(await extractLinkedFile(url, 'download="names.csv"')), '张三');
  });
});
