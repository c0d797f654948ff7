import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createPdf } from '../../support/web-tools-fixture.js';
import { requireUntrustedText, findRef } from '../../support/results/result-parsers.js';
import { createTempDirectory } from '../../support/temp-directory.js';

const createRange = (count, start = 0) => Array.from({ length: count }, (_, index) => start + index);

describe('chrome_extract', () => {
  const fixture = useBrowserFixture();
  const callExtract = (input = {}) => fixture.callToolForText('chrome_extract', input);
  const extractTableRows = async (input) =>
    JSON.parse(requireUntrustedText(await callExtract({ format: 'table', ...input })));
  const readSavedFile = (name) => readFile(join(fixture.workspaceDirectory, name), 'utf8');

  it('reads the visible content of the live page, through shadow roots and frames', async () => {
    const frameUrl = fixture.server.servePage('<a href="near">Framed</a>', { host: 'other.test', path: '/deep/frame' });
    await fixture.openHtml(`<style>.off {display: none} .row span {display: block}</style><nav><a href="/">Home</a></nav><main>
      <h1>Order</h1><p class="off">Unseen</p><details><summary>More</summary>Folded</details>
      <div class="row"><span>Ada</span><span>Paid</span></div><x-card>slotted</x-card><iframe src="${frameUrl}"></iframe>
      <p><input id="note" value="old"><input type="checkbox" id="gift"><select id="size"><option>S<option>L</select></p>
      <div style="white-space: pre-wrap">one\ntwo</div></main><script>note.value = 'new'; gift.checked = true; size.value = 'L';
      document.querySelector('x-card').attachShadow({mode: 'closed'}).innerHTML = '<b>Card</b> <slot></slot>'</script>`);
    const markdown = await callExtract();
    assert.equal(
      requireUntrustedText(markdown),
      `# Order\n\nMore\n\nAda\n\nPaid\n\n**Card** slotted\n\n[Framed](${frameUrl.replace('frame', 'near')})\n\nnew [x] L\n\none\ntwo`,
    );
    assert.match(markdown, /Left out 4 characters/);
    const text = 'Order\nMore\nAda\nPaid\nCard slotted\nFramed\nnew [x] L\none\ntwo';
    assert.equal(requireUntrustedText(await callExtract({ format: 'text' })), text);
    assert.equal(requireUntrustedText(await callExtract({ format: 'text', target: 'body' })), `Home\n${text}`);
    assert.equal(
      requireUntrustedText(await callExtract({ format: 'html', target: '#note' })),
      '<input id="note" value="new">',
    );
    assert.match(await fixture.runSteps({ action: 'extract', target: '.row' }), /^Ada\nPaid$/m);
  });

  it('reads rowspan, colspan, header rows and a title row', async () => {
    await fixture.openHtml(`<table><tr><th colspan="9">Sales<tr><th rowspan="2">Area<th colspan="2">2024<th rowspan="2">Area
      <tr><th>Q1<th>Q2<tr><th rowspan="2">North<td>1<td>2<td><img alt="up" src="data:,"><tr><td colspan="2">none<td>x
      <tr hidden><td>unseen<tfoot><tr><td>Total<td>1</table>`);
    const text = await callExtract({ format: 'table' });
    assert.match(text, /3 rows in "Sales"/);
    assert.deepEqual(JSON.parse(requireUntrustedText(text)), [
      { Area: 'North', '2024 / Q1': '1', '2024 / Q2': '2', 'Area 2': 'up' },
      { Area: 'North', '2024 / Q1': 'none', '2024 / Q2': 'none', 'Area 2': 'x' },
      { Area: 'Total', '2024 / Q1': '1', '2024 / Q2': '', 'Area 2': '' },
    ]);
  });

  it('reads ARIA grids and split tables, and identifies each of several tables', async () => {
    const renderAriaRow = (index, role, ...cells) =>
      `<div role="row" aria-rowindex="${index}">${cells.map((cell) => `<span role="${role}">${cell}</span>`).join('')}</div>`;
    await fixture.openHtml(`<div role="grid" aria-label="Staff" aria-rowcount="90">${renderAriaRow(1, 'columnheader', 'Name', 'Age')}
      ${renderAriaRow(3, 'gridcell', 'Bo', 4)}${renderAriaRow(2, 'gridcell', 'Al', 3)}</div>
      <table><tr><th>Key<th>Value</table><table><tr><td>a<td>b</table><p>Plain</p>`);
    assert.match(await callExtract({ format: 'table' }), /2 tables\. The list looks virtual/);
    const [grid, splitTable] = await extractTableRows();
    assert.deepEqual([grid.title, grid.rows.map(({ Name }) => Name)], ['Staff', ['Al', 'Bo']]);
    assert.deepEqual(splitTable.rows, [{ Key: 'a', Value: 'b' }]);
    assert.deepEqual(await extractTableRows({ target: grid.ref }), grid.rows);
    assert.match(await callExtract({ format: 'table', target: 'Plain' }), /^error NOT_FOUND: No table/);
  });

  it('saves 2,000 rows as CSV whose cells stay text', async () => {
    const rows = createRange(1999).map((index) => `<tr><td>${index}<td>-${index}.5`);
    await fixture.openHtml(`<table><tr><th>Name<th>2024<tr><td>=SUM(A1)<td>a, "b"${rows.join('')}</table>`);
    const text = await callExtract({ path: 'out/rows.csv' });
    assert.match(text, /2000 rows\. Saved as out\/rows\.csv/);
    assert.ok(text.length < 300);
    const expected = [
      'Name,2024',
      `'=SUM(A1),"a, ""b"""`,
      ...createRange(1999).map((index) => `${index},-${index}.5`),
      '',
    ];
    assert.equal(await readSavedFile('out/rows.csv'), expected.join('\r\n'));
    assert.match(await callExtract({ path: 'a.csv', format: 'text' }), /^error INVALID_INPUT: path/);
    assert.match(await callExtract({ path: '../a.csv' }), /^error NOT_ALLOWED/);
  });

  it('follows a Next link by its ref to the last page, and keeps identical items', async () => {
    for (const pageIndex of createRange(3))
      fixture.server.servePage(
        `<h1>Shop</h1>${createRange(3, pageIndex * 3)
          .map((index) => `<p>Item ${index}</p><p>In stock</p>`)
          .join('')}
        ${pageIndex < 2 ? `<a href="/list${pageIndex + 1}">Next</a>` : '<a href="/steps">Next steps</a>'}`,
        { path: `/list${pageIndex}` },
      );
    for (const isTargetRef of [true, false]) {
      const firstSnapshot = await fixture.navigateTo(fixture.server.getUrl('/list0'));
      const text = await callExtract({ format: 'text', next: isTargetRef ? findRef(firstSnapshot, 'Next') : 'Next' });
      assert.match(text, /Collected 3 pages\. Stopped: the Next button is disabled or gone/);
      assert.deepEqual(
        requireUntrustedText(text)
          .split('\n')
          .filter((line) => !line.startsWith('Next')),
        ['Shop', ...createRange(9).flatMap((index) => [`Item ${index}`, 'In stock'])],
      );
    }
  });

  it('collects a table whose rows a button replaces, up to `limit` pages', async () => {
    fixture.server.addRoute('/rows', (_request, response, { url }) =>
      response.end(
        createRange(3, url.search.slice(1) * 2)
          .map((index) => `<tr><td>${index}<td>x`)
          .join(''),
      ),
    );
    await fixture.openHtml(`<table><thead><tr><th>N<th>X<tbody id="rows"></table><button onclick="load()">Next</button><script>
      let page = 0; load = async () => (rows.innerHTML = await (await fetch('/rows?' + page++)).text()); load()</script>`);
    const text = await callExtract({ format: 'table', next: 'Next', limit: 4 });
    assert.match(text, /Stopped: the limit of 4/);
    assert.deepEqual(
      JSON.parse(requireUntrustedText(text)).map(({ N }) => Number(N)),
      createRange(9),
    );
  });

  it('applies the confirmation levels and the lease scope to a Next button', async () => {
    await fixture.openHtml(`<p>Row</p><button onclick="window.gone = true">Delete account</button>`);
    assert.match(await callExtract({ next: 'Delete account' }), /^error DECLINED/);
    assert.match(await callExtract({ next: 'Onward' }), /^error NOT_FOUND/);
    await fixture.grantLease({ readOnly: true });
    assert.match(await callExtract({ next: 'Delete account' }), /^error NOT_ALLOWED/);
    assert.equal(await fixture.evaluateInPage('typeof gone'), 'undefined');
  });

  it('scrolls an infinite-scroll list to its end', async () => {
    await fixture.openHtml(`<p id="count"></p><div id="list"></div><p id="more">Loading</p><script>let n = 0;
      const add = () => { for (const end = n + 40; n < end; ) list.insertAdjacentHTML('beforeend', '<p>Post ' + n++); count.textContent = n + ' shown' };
      add(); new IntersectionObserver(([seen]) => seen.isIntersecting && n < 160 && setTimeout(add, 50)).observe(more)</script>`);
    const text = await callExtract({ next: 'scroll' });
    assert.match(text, /Stopped: the end of the list/);
    assert.deepEqual(
      requireUntrustedText(text).match(/Post \d+/g),
      createRange(160).map((index) => `Post ${index}`),
    );
  });

  it('flags a virtual list, and collects all its rows under a read-only lease', async () => {
    await fixture.openHtml(`<div id="box" style="height:400px;overflow:auto"><div id="list" style="height:4000px;position:relative"></div></div><script>
      (box.onscroll = () => { const first = Math.floor(box.scrollTop / 20); list.innerHTML = '';
        for (let n = first; n < Math.min(200, first + 21); n++) list.innerHTML += '<div style="position:absolute;top:' + n * 20 + 'px">Row ' + n + '</div>' })();
      box.scrollTop = 900</script>`);
    await fixture.grantLease({ readOnly: true });
    assert.match(await callExtract(), /looks virtual/);
    await callExtract({ next: 'scroll', path: 'rows.txt' });
    assert.equal(
      await readSavedFile('rows.txt'),
      createRange(200)
        .map((index) => `Row ${index}\n`)
        .join(''),
    );
  });

  it('reads a PDF tab by page, and the tab stays usable', async () => {
    const headers = { 'content-type': 'application/pdf' };
    assert.match(
      await fixture.navigateTo(fixture.server.addRoute('/a.pdf', { body: createPdf('One', 'Two'), headers })),
      /PDF/,
    );
    assert.equal(requireUntrustedText(await callExtract()), '## Page 1\n\nOne\n\n## Page 2\n\nTwo');
    assert.equal((await fixture.callTool('chrome_screenshot', {})).images.length, 1);
    assert.match(await callExtract({ format: 'text' }), /Two/);
    assert.match(await callExtract({ format: 'table' }), /^error NOT_FOUND/);
    assert.match(await fixture.openHtml('Afterwards'), /Afterwards/);
  });

  it('reads a download, only for the agent that started it', async () => {
    await fixture.chrome.sendCommand('Browser.setDownloadBehavior', {
      behavior: 'allow',
      downloadPath: createTempDirectory('downloads'),
    });
    const headers = { 'content-type': 'application/pdf', 'content-disposition': 'attachment; filename=bill.pdf' };
    await fixture.openHtml(
      `<a href="${fixture.server.addRoute('/bill', { body: createPdf('Due'), headers }, 'localhost')}">Bill</a>`,
      { host: 'localhost' },
    );
    await fixture.runSteps({ action: 'click', target: 'Bill' });
    await waitUntil(() => fixture.getAgent().downloads[0]?.state === 'done');
    assert.equal(requireUntrustedText(await callExtract({ target: 'd1' })), '## Page 1\n\nDue');
    assert.match(
      await fixture.createAgentClient('other').callToolForText('chrome_extract', { target: 'd1' }),
      /^error NOT_FOUND/,
    );
  });
});
