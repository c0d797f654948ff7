import assert from 'node:assert/strict';
import { WebSocketServer } from 'ws';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { requireUntrustedText, requireCaptureId } from '../../support/results/result-parsers.js';

describe('chrome_inspect', () => {
  const fixture = useBrowserFixture();
  const callInspect = (what, extraInput) => fixture.callToolForText('chrome_inspect', { what, ...extraInput });
  const waitForInspectMatch = (what, pattern, extraInput) =>
    waitUntil(async () => {
      const text = await callInspect(what, extraInput);
      return pattern.test(text.slice(text.lastIndexOf('<untrusted>'))) && text;
    });
  const serveJson = (path, value) =>
    fixture.server.addRoute(path, { body: JSON.stringify(value), headers: { 'content-type': 'application/json' } });

  it('returns the bounding box, attributes and styles of an element in a frame', async () => {
    const frameHtml = `<i></i><i style="position:absolute;left:10px;top:20px;width:80px;height:30px;--tone:warm;background:red" data-n="7">Hi</i>`;
    const frameSrc = fixture.server.servePage(frameHtml, { host: 'other.test' });
    await fixture.openHtml(
      `<iframe src="${frameSrc}" style="position:absolute;left:100px;top:50px;border:0"></iframe>`,
    );
    const text = requireUntrustedText(await callInspect('element', { target: 'Hi' }));
    assert.match(text, /data-n="7">\nselector: i:nth-of-type\(2\)\nbox: 110,70 80x30\n/);
    assert.match(text, /^background-color: rgb\(255, 0, 0\)$/m);
    const selectedStylesText = requireUntrustedText(
      await callInspect('element', { target: 'Hi', styles: 'backgroundColor, --tone, colr' }),
    );
    assert.match(selectedStylesText, /80x30\nbackground-color: rgb\(255, 0, 0\)\n--tone: warm\ncolr: \(not set/);
    assert.match(await callInspect('element'), /^error INVALID_INPUT: target/);
  });

  it('lists messages, errors and rejections of frames and earlier pages, with duplicates collapsed', async () => {
    const frameUrl = fixture.server.servePage(`<script>console.warn('from the frame')</script>`, {
      host: 'other.test',
    });
    await fixture.openHtml(`<iframe src="${frameUrl}"></iframe><script>
      for (let n = 0; n < 3; n++) console.log('%s of %d', 'one', 2, { a: 'b' });
      Promise.reject(new Error('refused'));
      function save() { throw new TypeError('broken') } save()</script>`);
    await waitForInspectMatch('console', /warning: from the frame/);
    await fixture.openHtml('Elsewhere');
    const text = await callInspect('console');
    assert.match(text, /^log \(3 times\): one of 2 \{"a": "b"\}$/m);
    assert.match(text, /^error: Uncaught TypeError: broken\n {2}at save \(\/page\d+:4:\d+\)/m);
    assert.match(text, /^error: Uncaught \(in promise\) Error: refused/m);
    assert.match(await callInspect('console', { filter: 'errors' }), /2 of 4 console messages/);
    assert.match(await callInspect('console', { filter: 'FRAME', clear: true }), /1 of 4 /);
    assert.match(await callInspect('console'), /^0 console messages/m);
  });

  it('reports the dropped message count, and when recording began in a claimed tab', async () => {
    await fixture.openHtml('<script>for (let n = 0; n < 1200; n++) console.log(n)</script>');
    assert.match(await callInspect('console'), /1000 console messages\. 200 older ones were dropped/);
    const url = fixture.server.servePage('Mine');
    await fixture.openUserTab(url);
    await fixture.callToolForText('chrome_tab', { action: 'claim', tab: url });
    assert.match(await callInspect('network'), /Recording began \d+ s ago/);
  });

  it('retains console errors in order when log messages overflow the buffer', async () => {
    await fixture.openHtml(`<script>console.error('first cause'); console.log('noise'); console.error('second cause');
      for (let n = 0; n < 3000; n++) console.log('line ' + n)</script>`);
    await waitForInspectMatch('console', /line 2999/, { filter: 'line 2999' });
    const text = await callInspect('console', { filter: 'errors', clear: true });
    assert.match(text, /2 of 1002 console messages\. 2001 older ones were dropped, including 0 errors/);
    assert.match(requireUntrustedText(text), /^error: first cause\n.*\nerror: second cause/);
    assert.match(await callInspect('console'), /^0 console messages\. Recording/m);
  });

  it('bounds the retained errors, and counts those that were dropped', async () => {
    await fixture.openHtml(`<script>for (let n = 0; n < 1005; n++) console.error('failure ' + n + '.');
      for (let n = 0; n < 1000; n++) console.log('line ' + n)</script>`);
    const text = await waitForInspectMatch('console', /line 999/, { filter: 'line 999' });
    assert.match(text, /1 of 2000 console messages\. 5 older ones were dropped, including 5 errors/);
    assert.match(await callInspect('console', { filter: 'failure 4.' }), /^0 of /m);
    assert.match(await callInspect('console', { filter: 'failure 5.' }), /^1 of /m);
  });

  it('retains requests that fail before or after the request buffer overflows', async () => {
    serveJson('/ok', {});
    const slowResponse = new Promise((resolve) => fixture.server.addRoute('/slow', (_, response) => resolve(response)));
    await fixture.openHtml('Flood');
    await fixture.evaluateInPage(`fetch('/missing').then(async () => {
      fetch('/slow');
      await Promise.all(Array.from({ length: 1100 }, (_, n) => fetch('/ok?' + n).then((reply) => reply.text())));
    })`);
    await waitForInspectMatch('network', /\/ok\?1099 200/, { filter: '/ok?1099' });
    (await slowResponse).writeHead(504).end('upstream timeout');
    const text = await waitForInspectMatch('network', /GET \/slow 504/, { filter: 'errors' });
    assert.match(text, /^2 of 1002 requests[^]*GET \/missing 404/m);
    assert.match(await callInspect('network', { id: /(r\d+) GET \/slow/.exec(text)[1] }), /Response headers/);
  });

  it('lists redirects and failures, and returns the details of one request', async () => {
    serveJson('/new', { total: 12 });
    fixture.server.addRoute('/old', (_request, response) => response.writeHead(307, { location: '/new' }).end());
    fixture.server.addRoute('/cut', (request) => request.socket.destroy());
    await fixture.openHtml(`<script>fetch('/cut').catch(() => {}); fetch('/gone');
      fetch('/old', {method: 'POST', headers: {'x-mode': 'fast'}, body: 'size=2'}).then((reply) => reply.text())</script>`);
    const text = await waitForInspectMatch('network', /POST \/new 200 .* ms/);
    assert.match(text, /POST \/old 307 -> \/new/);
    const errorsText = await waitForInspectMatch('network', /GET \/cut failed: net::ERR_/, { filter: 'errors' });
    assert.match(errorsText, /^2 of [^]*GET \/gone 404/m);
    const requestDetails = requireUntrustedText(
      await callInspect('network', { id: /(r\d+) POST \/new/.exec(text)[1] }),
    );
    assert.match(requestDetails, /Request body:\nsize=2[^]*Response body:\n\{"total":12\}$/);
    assert.match(
      await callInspect('network', { id: /(r\d+) POST \/old/.exec(text)[1] }),
      /x-mode: fast[^]*location: \/new/,
    );
    assert.match(await callInspect('network', { id: 'r999' }), /^error NOT_FOUND/);
  });

  it('stores a large JSON body as a capture that JSONPath can query', async () => {
    serveJson('/many', { items: Array.from({ length: 20_000 }, (_, n) => ({ n, name: `Item ${n}` })) });
    await fixture.openHtml(`<script>fetch('/many').then((reply) => reply.text())</script>`);
    const [, id] = /(r\d+) GET \/many/.exec(await waitForInspectMatch('network', /\/many 200 .* ms/));
    const text = await callInspect('network', { id });
    assert.match(text, /content-type: application\/json/);
    assert.match(
      await fixture.callToolForText('overflow_query', { id: requireCaptureId(text), jsonPath: '$.items[-1].name' }),
      /Item 19999/,
    );
  });

  it('shows the messages of a WebSocket', async () => {
    const webSocketServer = new WebSocketServer({ server: fixture.server.http });
    webSocketServer.on('connection', (socket) => socket.on('message', () => socket.send('pong', () => socket.close())));
    await fixture.openHtml(
      `<script>new WebSocket('ws://' + location.host).onopen = (e) => e.target.send('ping')</script>`,
    );
    const [, id] = /(r\d+) GET ws:/.exec(await waitForInspectMatch('network', /101 websocket 2 messages/));
    assert.match(await callInspect('network', { id }), /sent: ping\nreceived: pong/);
    webSocketServer.close();
  });
});
