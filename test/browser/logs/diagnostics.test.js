import assert from 'node:assert/strict';
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { findSourceFile } from '../../../src/browser/logs/sources/source-files.ts';
import { serveBundledCart, serveCartWithVite } from '../../fixtures/apps/cart-app.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { createLocalWorkspace } from '../../support/local-workspace.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { findRef } from '../../support/results/result-parsers.js';

describe('page diagnostics', () => {
  const fixture = useBrowserFixture();
  const callInspect = (what) => fixture.callToolForText('chrome_inspect', { what });
  const clickCountButton = () => fixture.runSteps({ action: 'click', target: 'Count' });

  async function assertErrorLocation(url, expectedLocation) {
    await fixture.navigateTo(url);
    await clickCountButton();
    assert.ok((await callInspect('console')).includes(`${expectedLocation}:`), await callInspect('console'));
    assert.ok((await clickCountButton()).includes(`The cart is empty at ${expectedLocation}`));
  }

  it('names the TypeScript line of a minified bundle', async () => {
    await assertErrorLocation(
      await serveBundledCart(fixture.server, fixture.workspaceDirectory, 'app.test'),
      'src/cart.ts:8',
    );
  });

  it('names the TypeScript line of a Vite application in a subdirectory', async () => {
    const vite = await serveCartWithVite(fixture.workspaceDirectory);
    await assertErrorLocation(vite.url, 'web/src/shop.ts:8').finally(vite.close);
  });

  it('requests no cross-origin source map, and reports the script position if a map times out or is invalid', async () => {
    fixture.server.addRoute('/hangs.map', () => {});
    fixture.server.addRoute('/broken.map', { body: '{' });
    for (const mapUrl of [fixture.server.getUrl('/other.map', 'other.test'), '/broken.map', '/hangs.map']) {
      fixture.server.addRoute('/app.js', {
        body: `onclick = () => { throw Error('No') }\n//# sourceMappingURL=${mapUrl}`,
      });
      await fixture.openHtml('<button>Count</button><script src="/app.js"></script>');
      assert.match(await clickCountButton(), /No at \/app\.js:1/);
    }
    await waitUntil(() => fixture.server.requests.some(({ path }) => path === '/hangs.map'));
    assert.ok(!fixture.server.requests.some(({ host }) => host === 'other.test'));
  });

  it('resolves no source map path to a file outside the workspace', async () => {
    const [outsideDirectory, workspaceDirectory] = [createTempDirectory(), createTempDirectory()];
    await writeFile(join(outsideDirectory, 'private.ts'), '');
    await symlink(outsideDirectory, join(workspaceDirectory, 'link'));
    const path = join(outsideDirectory, 'private.ts');
    for (const source of [path, `../..${path}`, `%2e%2e/%2e%2e${path}`, `file://${path}`, 'link/private.ts'])
      assert.equal(await findSourceFile(createLocalWorkspace(workspaceDirectory), source), undefined);
  });

  it('reports a missing label with a usable ref, and no violation for a labelled field', async () => {
    const openTestPage = (fieldHtml) => {
      const frameUrl = fixture.server.servePage(fieldHtml, { host: 'frame.test' });
      const html = `<html lang="en"><title>Form</title><main><h1>Form</h1>${fieldHtml}<iframe title="More" src="${frameUrl}"></iframe></main>`;
      return fixture.openHtml(html, { headers: { 'content-security-policy': "script-src 'none'" } });
    };
    await openTestPage('<input>');
    const text = await callInspect('accessibility');
    assert.match(text, /2 violations[^]*critical label: [^]*in a frame/);
    assert.match(await fixture.runSteps({ action: 'fill', target: findRef(text, 'textbox'), text: 'a' }), /Done/);
    await openTestPage('<label>Name <input></label>');
    assert.match(await callInspect('accessibility'), /No violations/);
  });

  it('attributes a layout shift, a slow image and a slow handler, and reports no shift for a stable page', async () => {
    let sendImageResponse;
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="900" height="400"><text y="50">${'Hero '.repeat(900)}</text></svg>`;
    fixture.server.addRoute('/hero.svg', (_request, response) => {
      sendImageResponse = () => response.writeHead(200, { 'content-type': 'image/svg+xml' }).end(svg);
    });
    const body = '<p style="height: 300px; background: #eee">The story</p>';
    await fixture.openHtml(`<button onclick="for (const end = Date.now() + 600; Date.now() < end; );">Count</button>
      <div><img src="/hero.svg" alt="Hero"></div>${body}`);
    await clickCountButton();
    // CLS excludes a layout shift within 500 ms of input.
    await waitUntil(() =>
      fixture.evaluateInPage(`performance.now() > performance.getEntriesByType('first-input')[0]?.startTime + 1500`),
    );
    sendImageResponse();
    await waitUntil(async () => /CLS 0\.\d+ .*moved .*"The story" e\d+/.test(await callInspect('performance')));
    const text = await callInspect('performance');
    assert.match(text, /slowest requests:\n +\d+ ms \/hero\.svg/);
    assert.match(text, /INP \d+ ms \(poor\): click button "Count" e\d+/);
    assert.match(text, /long tasks: \d[^]*BUTTON.onclick/);
    assert.match(text, /background/);
    await fixture.callToolForText('chrome_emulate', { viewport: '800x600' });
    await fixture.openHtml(body);
    await waitUntil(async () => /LCP \d+ ms .*"The story"/.test(await callInspect('performance')));
    assert.match(await callInspect('performance'), /Emulation colours[^]*CLS 0 \(good\)\n/);
  });

  it('reports a changed colour and its element, and no change for an identical page', async () => {
    const takeScreenshot = (input) => fixture.callTool('chrome_screenshot', input);
    const openTestPage = (colour) =>
      fixture.openHtml(`<h1>Shop</h1><button>Back</button><p><button style="background: ${colour}">Buy</button>`);
    await openTestPage('#0066cc');
    const [id] = /\bs[\da-f]{6}\b/.exec((await takeScreenshot({ path: 'base.png' })).text);
    await openTestPage('#0066cc');
    const unchangedResult = await takeScreenshot({ compare: id });
    assert.match(unchangedResult.text, /No pixel changed/);
    await openTestPage('#0066d8');
    const { text, images } = await takeScreenshot({ compare: 'base.png' });
    assert.match(text, /0\.\d+% of the pixels changed[^]*changed \d+x\d+ at \d+,\d+: button "Buy" e\d+\n/);
    assert.deepEqual([unchangedResult.images.length, images.length], [1, 2]);
    assert.doesNotMatch(text, /Back|Shop/);
    assert.equal((await takeScreenshot({ compare: 's000000' })).error, 'NOT_FOUND');
  });
});
