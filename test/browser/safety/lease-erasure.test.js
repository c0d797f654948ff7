import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { findRef } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

describe('erasure at the end of a lease', () => {
  const fixture = useBrowserFixture();
  const listScreenshotFiles = () => readdir(fixture.lanyard.screenshots.directory);
  const leaseTerminators = {
    revocation: () => fixture.revokeLease(),
    expiry() {
      fixture.expireLease();
      assert.equal(fixture.getLeaseGrant(), null);
    },
  };
  before(() =>
    fixture.chrome.sendCommand('Browser.setDownloadBehavior', {
      behavior: 'allow',
      downloadPath: createTempDirectory('downloads'),
    }),
  );

  async function startDownload(writeBody) {
    const url = fixture.server.addRoute('/payroll.csv', (_request, response) => {
      response.writeHead(200, { 'content-type': 'text/csv', 'content-disposition': 'attachment' });
      writeBody(response);
    });
    await fixture.openHtml(`<a href="${url}">Export</a>`);
    await fixture.evaluateInPage(`document.querySelector('a').click()`);
  }

  for (const [endReason, endLease] of Object.entries(leaseTerminators)) {
    it(`deletes screenshots at ${endReason}`, async () => {
      await fixture.openHtml('<h1>Payroll</h1>');
      const [, id] = /Screenshot (s\w+):/.exec(await fixture.callToolForText('chrome_screenshot', {}));
      assert.ok((await listScreenshotFiles()).includes(`${id}.png`));
      endLease();
      assert.deepEqual(fixture.lanyard.screenshots.list(), []);
      await waitUntil(async () => !(await listScreenshotFiles()).length);
      await fixture.grantLease();
      assert.match(await fixture.callToolForText('chrome_screenshot', { compare: id }), /^error NOT_FOUND/);
    });

    it(`invalidates a download id at ${endReason}, never reuses it, and keeps the file`, async () => {
      const waitForDownload = () => waitUntil(() => fixture.getAgent().downloads.find(({ state }) => state === 'done'));
      await startDownload((response) => response.end('Ana,91000'));
      const { id, path } = await waitForDownload();
      assert.match(await fixture.callToolForText('chrome_extract', { target: id }), /Ana,91000/);
      endLease();
      await fixture.grantLease();
      assert.match(await fixture.callToolForText('chrome_extract', { target: id }), /^error NOT_FOUND/);
      assert.equal(await readFile(path, 'utf8'), 'Ana,91000');
      await startDownload((response) => response.end('Bo,52000'));
      assert.notEqual((await waitForDownload()).id, id);
    });

    it(`erases titles and undelivered notes at ${endReason}`, async () => {
      const url = fixture.server.servePage('<title>Payroll</title>');
      await fixture.openUserTab(url);
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
      const tab = fixture.getAgent().currentTab;
      await fixture.createAgentClient('other').callToolForText('chrome_tab', { action: 'claim', tab: url });
      assert.equal(tab.title, 'Payroll');
      endLease();
      assert.equal(tab.title, '');
      await fixture.grantLease();
      assert.doesNotMatch(await fixture.callToolForText('chrome_tab', { action: 'list' }), phrases.claimedByOtherAgent);
    });
  }

  it('reports a download that finishes under the same lease', async () => {
    await startDownload((response) => response.end('Ana,91000'));
    await waitUntil(() => fixture.getAgent().downloads.at(-1)?.state === 'done');
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), phrases.download);
  });

  it('ignores a download that finishes under the next lease', async () => {
    let pendingResponse;
    await startDownload((response) => (pendingResponse = response).write('Ana,91000\n'.repeat(1000)));
    const { downloadId } = await waitUntil(() => fixture.getAgent().downloads.at(-1));
    leaseTerminators.expiry();
    await fixture.grantLease();
    const { notifications } = fixture.getAgent().currentTab.profile;
    assert.ok(await fixture.callToolForText('chrome_snapshot', {}));
    const isFinished = ({ kind, params }) =>
      kind === 'onDownloadChanged' && params.download.downloadId === downloadId && params.download.state === 'done';
    const downloadFinished = new Promise((resolve) =>
      notifications.on((notification) => isFinished(notification) && resolve()),
    );
    pendingResponse.end();
    await downloadFinished;
    assert.deepEqual(fixture.getAgent().downloads, []);
    assert.doesNotMatch(await fixture.callToolForText('chrome_snapshot', {}), phrases.download);
  });

  it('deletes a screenshot that was being written', async () => {
    const { screenshots, lease } = fixture.lanyard;
    const savePromise = screenshots.save(Buffer.from('pixels'), 'chat', 'http://app.test/', lease.signal);
    lease.revoke();
    await assert.rejects(savePromise, { code: 'LOCKED' });
    assert.deepEqual(screenshots.list(), []);
    await waitUntil(async () => !(await listScreenshotFiles()).length);
  });

  it('invalidates refs at revocation', async () => {
    const url = fixture.server.servePage('<button>Details</button>');
    await fixture.openUserTab(url);
    const ref = findRef(await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url }), 'Details');
    leaseTerminators.revocation();
    await fixture.grantLease();
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
    assert.match(await fixture.runSteps({ action: 'click', target: ref }), /^error STALE_REF/);
  });

  it('does not list tabs of the expired lease that are outside the next one', async () => {
    for (const path of ['/payroll/ana', '/payroll/bo'])
      await fixture.navigateTo(fixture.server.servePage('<title>Salary</title>', { path }), { newTab: true });
    leaseTerminators.expiry();
    await fixture.grantLease({ sites: ['other.test'] });
    assert.doesNotMatch(await fixture.callToolForText('chrome_snapshot', { tab: 'app.test' }), /Salary|payroll/);
  });

  it('still prefers an assigned tab by its title after expiry', async () => {
    await fixture.openUserTab(fixture.server.servePage('<title>Invoices</title><h1>Of the user</h1>'));
    await fixture.openHtml('<title>Invoices</title><h1>Of the agent</h1>');
    leaseTerminators.expiry();
    await fixture.grantLease();
    assert.match(await fixture.callToolForText('chrome_snapshot', { tab: 'Invoices' }), /Of the agent/);
  });
});
