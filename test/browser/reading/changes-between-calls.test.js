import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';

describe('DOM changes between two calls', () => {
  const fixture = useBrowserFixture();
  const pageHtml = `<div id=host></div><div id=outer></div><script>
    inner = outer.attachShadow({ mode: 'closed' });
    nativeAttachShadow = Element.prototype.attachShadow;
    button = '<button id=late>Late</button>';
    addShadowRoot = (element) => ((element.attachShadow({ mode: 'closed' }).innerHTML = button), element);
    detachedHost = addShadowRoot(document.createElement('div'));
  </script>`;
  const snapshotLateElement = () => fixture.callToolForText('chrome_snapshot', { target: '#late' });

  async function assertFoundAfterScript(script) {
    assert.match(await snapshotLateElement(), /^error NOT_FOUND/);
    await fixture.evaluateInPage(`void (${script})`);
    assert.match(await snapshotLateElement(), /button "Late"/);
  }

  for (const [description, script] of Object.entries({
    'attached to an element of the page': 'addShadowRoot(host)',
    'inserted with its host': 'host.append(detachedHost)',
    'inserted into another shadow root': 'inner.append(detachedHost)',
    'declared in markup': 'host.setHTMLUnsafe(`<p><template shadowrootmode=closed>${button}</template></p>`)',
    'one of thousands of new nodes': `host.append(...Array.from({ length: 3000 }, () => new Image()), detachedHost)`,
  })) {
    it(`a shadow root is searched when it is ${description}`, async () => {
      await fixture.openHtml(pageHtml);
      await assertFoundAfterScript(script);
    });
  }

  it('a shadow root is not searched after its host is removed, and is searched after reinsertion', async () => {
    await fixture.openHtml(pageHtml);
    await assertFoundAfterScript('host.append(detachedHost)');
    await fixture.evaluateInPage('detachedHost.remove()');
    await assertFoundAfterScript('host.append(detachedHost)');
  });

  it('a shadow root is searched in a claimed tab whose script kept the native method', async () => {
    await fixture.openUserTab(fixture.server.servePage(pageHtml, { path: '/claimed' }));
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: '/claimed' });
    await assertFoundAfterScript(`nativeAttachShadow.call(host, { mode: 'closed' }).innerHTML = button`);
  });

  it('a frame that was moved is read in its new document', async () => {
    let loadCount = 0;
    const frameUrl = fixture.server.addRoute(
      '/framed',
      (_request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(`Load ${++loadCount}`),
      'other.test',
    );
    assert.match(await fixture.openHtml(`<iframe id=frame src="${frameUrl}"></iframe><p>After</p>`), /Load 1/);
    await fixture.evaluateInPage(
      `new Promise((loaded) => { frame.onload = () => loaded(); document.body.append(frame) })`,
    );
    assert.match(await fixture.callToolForText('chrome_snapshot'), /After[^]*Load 2/);
  });
});
