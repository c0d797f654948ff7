import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { WebSocketServer } from 'ws';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { waitUntil } from '../../support/wait-until.js';
import { parseCaptureId, findRef, parseUntrustedText, assertSuccess } from '../../support/results/result-parsers.js';
import { createTempDirectory } from '../../support/temp-directory.js';
import { phrases } from '../../support/results/phrases.js';

describe('the action report', () => {
  const fixture = useBrowserFixture();
  const clickTarget = (target = 'Go') => fixture.runSteps({ action: 'click', target });
  const openPageWithScript = (script, html = '') =>
    fixture.openHtml(
      `<button id=go>Go</button><p id=out></p>${html}<script>const show = (text) => (out.textContent = text); go.onclick = async () => { ${script} }</script>`,
    );
  const serveDelayedResponse = (path, delayMs, body = 'Answer', status = 200) =>
    fixture.server.addRoute(path, (_request, response) =>
      setTimeout(() => response.writeHead(status).end(body), delayMs),
    );

  const asyncScripts = {
    'a slow fetch': `show(await (await fetch('/slow')).text())`,
    'a chain of requests': `await (await fetch('/slow')).text(); show(await (await fetch('/slow?2')).text())`,
    'an XMLHttpRequest': `const request = new XMLHttpRequest(); request.onload = () => show(request.responseText); request.open('GET', '/slow'); request.send()`,
    'a debounce and then a fetch': `setTimeout(async () => show(await (await fetch('/slow')).text()), 400)`,
    'a fetch and then a timer': `const text = await (await fetch('/slow')).text(); setTimeout(() => show(text), 200)`,
    'two consecutive timers': `for (const _ of [1, 2]) await new Promise((resolve) => setTimeout(resolve, 150)); show('Answer')`,
    'animation frames': `requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(() => show('Answer'))))`,
    'an animation': `await go.animate({ opacity: [1, 0.5] }, 300).finished; show('Answer')`,
    'posted messages': `const { port1, port2 } = new MessageChannel(); let hops = 0; port1.onmessage = () => (++hops < 20 ? port2.postMessage(0) : show('Answer')); port2.postMessage(0)`,
    'a lazily loaded module': `show((await import('/module.js')).default)`,
  };
  for (const [cause, script] of Object.entries(asyncScripts)) {
    it(`waits for ${cause} on each of three clicks`, async () => {
      serveDelayedResponse('/slow', 300);
      fixture.server.addRoute('/module.js', (_request, response) =>
        setTimeout(
          () => response.writeHead(200, { 'content-type': 'text/javascript' }).end('export default "Answer"'),
          200,
        ),
      );
      await openPageWithScript(script);
      for (let attempt = 0; attempt < 3; attempt++) {
        assert.match(parseUntrustedText(await clickTarget()), /^[+~] Answer$/);
        await fixture.evaluateInPage(`out.textContent = ''`);
      }
    });
  }

  it('waits for the reply to a WebSocket message', async () => {
    const webSocketServer = new WebSocketServer({ server: fixture.server.http });
    webSocketServer.on('connection', (socket) =>
      socket.on('message', () => setTimeout(() => socket.send('Answer'), 150)),
    );
    await openPageWithScript(
      `socket.send('x')`,
      `<script>socket = new WebSocket('ws://' + location.host); socket.onmessage = ({ data }) => (out.textContent = data)</script>`,
    );
    await waitUntil(() => fixture.evaluateInPage('socket.readyState === 1'));
    assert.match(await clickTarget(), /Answer/);
    webSocketServer.close();
  });

  it('reports no change, a styling-only change, and a canvas whose changes are not observable', async () => {
    await openPageWithScript('', `<button onclick="this.className = 'on'">Style</button><canvas id=art></canvas>`);
    assert.match(await clickTarget(), /Nothing changed\.$/);
    assert.match(await clickTarget('Style'), /Only styling changed[^]*class \+on/);
    assert.match(await clickTarget('#art'), /canvas/);
  });

  it('reports added, removed and modified elements, inside and outside the viewport', async () => {
    await openPageWithScript(
      `gone.remove(); far.hidden = false; go.setAttribute('aria-expanded', true); field.value = 'set'; box.checked = true; list.insertAdjacentHTML('beforeend', '<li><a href=#>New</a>'); document.title = 'Changed'`,
      `<p id=gone>Old news</p><input id=field aria-label=Field><input id=box type=checkbox aria-label=Box><ul id=list><li>Stays</ul><div style="height:4000px"></div><div id=far hidden><button>Far</button></div>`,
    );
    const lines = parseUntrustedText(await clickTarget())
      .replace(/ e\d+/g, '')
      .split('\n');
    assert.deepEqual(lines, [
      'title: Changed',
      '- "Old news"',
      '+ [New]',
      '+ button "Far"',
      '~ button "Go" expanded',
      '~ textbox "Field" = "set"',
      '~ checkbox "Box" checked',
    ]);
  });

  it('reports visibility changes that are caused only by CSS', async () => {
    await fixture.openHtml(`<style>#menu ul, #t:not(:checked) ~ #panel { display: none } #menu:hover ul { display: block } .shut { max-height: 0; overflow: hidden }</style>
      <div id=menu>Menu<ul><li><a href=#>Item</a></ul></div><input id=t type=checkbox aria-label=Toggle><p id=panel>Panel</p>
      <details><summary>More</summary><p>Detail</p></details><button onclick="fold.className = 'shut'">Fold</button><div id=fold>Folded text</div>`);
    assert.match(await clickTarget('Toggle'), /\+ Panel/);
    assert.match(await clickTarget('More'), /\+ Detail/);
    assert.match(await clickTarget('Fold'), /- "Folded text"/);
    assert.match(await fixture.runSteps({ action: 'hover', target: '#menu' }), /\+ \[Item e\d+\]/);
  });

  it("reports the browser's validation message for an invalid form", async () => {
    await fixture.openHtml('<form><input aria-label=Email required><button>Go</button></form>');
    assert.match(await clickTarget(), /"Email" e\d+ required invalid: \w+/);
  });

  it('reports a transient message', async () => {
    await openPageWithScript(
      `const toast = Object.assign(document.createElement('div'), { role: 'alert', textContent: 'Saved' }); document.body.append(toast); setTimeout(() => toast.remove(), 100)`,
    );
    assert.match(await clickTarget(), /shown briefly: alert "Saved"/);
  });

  it('returns a snapshot after a navigation, or when most of the page changed', async () => {
    serveDelayedResponse('/next', 200, '<h1>Next page</h1>');
    await openPageWithScript(`out.innerHTML = '<p><b>Row</b>'.repeat(3000)`, '<a href=/next>Next</a>');
    const result = await clickTarget();
    assert.match(result, /Much of the page changed[^]*screens below/);
    assert.equal(parseCaptureId(result), undefined);
    assert.match(await clickTarget('Next'), /^t\d+ \S+\/next\n[^]*Next page/);
  });

  const selfUpdatingScripts = {
    'a clock': `setInterval(() => (noise.textContent = performance.now()), 20)`,
    'a chain of timers': `(function tick() { noise.textContent = performance.now(); setTimeout(tick, 20) })()`,
    'an animation loop': `(function draw() { noise.style.marginLeft = (performance.now() % 50) + 'px'; noise.textContent = performance.now(); requestAnimationFrame(draw) })()`,
    'a spinner': `noise.textContent = 'Loading'; noise.animate({ rotate: ['0deg', '360deg'] }, { duration: 300, iterations: Infinity })`,
    'a carousel': `noise.innerHTML = '<p>One</p><p hidden>Two</p>'; setInterval(() => { for (const slide of noise.children) slide.hidden = !slide.hidden; noise.animate({ translate: ['9px', '0'] }, 90) }, 60)`,
    'a poll': `(async () => { for (;;) { noise.textContent = await (await fetch('/now')).text(); await new Promise((resolve) => setTimeout(resolve, 10)) } })()`,
    'an interval of requests that hang': `setInterval(() => fetch('/never', { signal: AbortSignal.timeout(150) }).catch(() => {}), 100)`,
    'a long poll': `fetch('/never')`,
    'an event stream': `new EventSource('/events').onmessage = ({ data }) => (noise.textContent = data)`,
  };
  for (const [kind, script] of Object.entries(selfUpdatingScripts)) {
    it(`neither waits for nor reports ${kind}`, async () => {
      fixture.server.addRoute('/never', () => {});
      fixture.server.addRoute('/now', (_request, response) => response.end(String(performance.now())));
      fixture.server.addRoute('/events', (request, response) => {
        const timer = setInterval(() => response.write(`data: ${performance.now()}\n\n`), 20);
        response.writeHead(200, { 'content-type': 'text/event-stream' }).on('close', () => clearInterval(timer));
      });
      await openPageWithScript(
        `setTimeout(() => show('Answer ' + (window.count = (window.count ?? 0) + 1)), 150)`,
        `<div id=noise></div><script>${script}</script>`,
      );
      await fixture.runSteps({ action: 'wait', timeoutMs: 400 });
      for (const count of [1, 2]) {
        const result = await clickTarget();
        assert.doesNotMatch(result, phrases.busyPage);
        assert.equal(parseUntrustedText(result), `~ Answer ${count}`);
      }
    });
  }

  it('lists the pending requests after the settle timeout', async () => {
    fixture.server.addRoute('/never', () => {});
    await openPageWithScript(`fetch('/never')`);
    const result = await clickTarget();
    assert.match(result, phrases.busyPage);
    assert.match(result, /at the limit, waiting for r\d+ GET \/never/);
  });

  it('reports console errors and failed requests, and prepends late ones to the next result', async () => {
    serveDelayedResponse('/broken', 0, '{"error":"No such order"}', 500);
    await openPageWithScript(
      `await (await fetch('/broken', { method: 'POST' })).text(); for (const _ of [1, 2]) console.error('Bad %s', 'thing'); null.x`,
    );
    const result = await clickTarget();
    assert.match(result, /request failed: r\d+ POST \/broken 500 \{"error":"No such order"\}/);
    assert.match(result, /console error: Bad thing.*\(2 times\)/);
    assert.match(result, /console error: Uncaught.*TypeError/);
    await fixture.evaluateInPage(`console.error('Later')`);
    await waitUntil(() => fixture.getCurrentTab().consoleLog.entries.at(-1).text === 'Later');
    assert.match(
      await fixture.callToolForText('chrome_snapshot', {}),
      /^t\d+ \S+\n<untrusted>\nSince the last result:\nconsole error: Later/,
    );
    assert.doesNotMatch(await fixture.callToolForText('chrome_snapshot', {}), /Later/);
  });

  it('stops at the first failed step, and reports the completed steps and their changes', async () => {
    await openPageWithScript(`show('First')`, `<button onclick="ran = true">Third</button>`);
    const result = await fixture.runSteps(
      { action: 'click', target: 'Go' },
      { action: 'click', target: 'Nowhere' },
      { action: 'click', target: 'Third' },
    );
    assert.match(result, /^error NOT_FOUND: step 2 \(click\).*Step 1 ran\. Step 3 did not run\.[^]*First/);
    assert.equal(await fixture.evaluateInPage('window.ran'), undefined);
  });

  it('runs no more steps after the call is aborted', async () => {
    await openPageWithScript(`record('first')`, `<button onclick="window.ran = true">Second</button>`);
    const controller = new AbortController();
    const steps = [
      { action: 'click', target: 'Go' },
      { action: 'wait', text: 'Never' },
      { action: 'click', target: 'Second' },
    ];
    const pendingResult = fixture.callToolForText('chrome_act', { steps }, controller.signal);
    await waitUntil(() => fixture.server.records.length);
    controller.abort();
    assert.match(await pendingResult, /^error CANCELLED.*did not run/);
    assert.equal(await fixture.evaluateInPage('window.ran'), undefined);
  });

  describe('dialogs', () => {
    it('returns when a confirm dialog opens, rejects other calls, and reports the changes after it is handled', async () => {
      await openPageWithScript(`show(confirm('Proceed?') ? 'Yes' : 'No')`);
      assert.match(await clickTarget(), /confirm dialog: "Proceed\?"/);
      assert.match(await fixture.callToolForText('chrome_snapshot', {}), /^error DIALOG_OPEN[^]*Proceed\?/);
      assert.match(await clickTarget(), /^error DIALOG_OPEN/);
      assert.match(await fixture.runSteps({ action: 'dialog', accept: true }), /~ Yes/);
      assert.match(
        await fixture.runSteps({ action: 'click', target: 'Go' }, { action: 'dialog', accept: false }),
        /~ No/,
      );
    });

    it('handles an alert followed by a prompt', async () => {
      await openPageWithScript(`alert('First'); show(prompt('Name?'))`);
      assert.match(
        await fixture.runSteps(
          { action: 'click', target: 'Go' },
          { action: 'dialog', accept: true },
          { action: 'dialog', accept: true, text: 'Ann' },
        ),
        /~ Ann/,
      );
    });

    it('returns when an alert opens during page load', async () => {
      assert.match(await fixture.openHtml(`<script>alert('Hello')</script><p>Behind</p>`), /alert dialog: "Hello"/);
      assert.match(await fixture.runSteps({ action: 'dialog', accept: true }), /Behind/);
    });

    it('cancels or continues a navigation at beforeunload according to `accept`', async () => {
      const nextUrl = fixture.server.servePage('<p>Elsewhere</p>');
      await openPageWithScript(`onbeforeunload = (event) => event.preventDefault()`);
      await clickTarget();
      assert.match(await fixture.navigateTo(nextUrl), /beforeunload dialog/);
      const dismissalResult = await fixture.runSteps({ action: 'dialog', accept: false });
      assertSuccess(dismissalResult);
      assert.doesNotMatch(dismissalResult, /Elsewhere/);
      await fixture.navigateTo(nextUrl);
      assert.match(await fixture.runSteps({ action: 'dialog', accept: true }), /Elsewhere/);
    });

    it('closes a tab that has a beforeunload handler', async () => {
      await openPageWithScript(`onbeforeunload = (event) => event.preventDefault()`);
      await clickTarget();
      assert.match(await fixture.callToolForText('chrome_tab', { action: 'close' }), /^Closed/);
      await waitUntil(async () => (await fixture.listChromeTabs()).length === 1);
    });
  });

  describe('new tabs', () => {
    it('follows a link to a new tab without activating it', async () => {
      const otherUrl = fixture.server.servePage('<h1>Other</h1>');
      await fixture.openHtml(`<a href="${otherUrl}" target=_blank>Go</a>`);
      const result = await clickTarget();
      assert.match(result, new RegExp(`^t\\d+ ${otherUrl}[^]*New tab t\\d+ opened[^]*# Other`));
      assert.deepEqual(
        (await fixture.listChromeTabs()).filter(({ active }) => active).map(({ url }) => url),
        ['about:blank'],
      );
    });

    for (const features of ['', 'width=400,height=400']) {
      it(`keeps the opener of a popup ${features ? 'window' : 'tab'}, and returns to it`, async () => {
        const popupUrl = fixture.server.servePage(
          `<button onclick="opener.postMessage('Granted', '*'); window.close()">Continue</button>`,
          { host: 'id.test' },
        );
        await openPageWithScript(`onmessage = ({ data }) => show(data); open('${popupUrl}', '', '${features}')`);
        assert.match(await clickTarget(), /button "Continue"/);
        await waitUntil(() =>
          fixture.chrome.evaluateInWorker(
            `chrome.tabs.query({ active: true, lastFocusedWindow: true }).then(([tab]) => tab.url === 'about:blank')`,
          ),
        );
        assert.match(await clickTarget('Continue'), /^t\d+ http:\/\/app\.test[^]*Granted/);
      });
    }

    it('reports the URL of every cross-site popup', async () => {
      const popupUrl = fixture.server.servePage('<h1>Provider</h1>', { host: 'id.test' });
      await fixture.openHtml(`<button onclick="window.open('${popupUrl}', '', 'width=400,height=400')">Go</button>`);
      // Chrome drops the navigation event for about 1 in 20 such popups, so the test opens 25.
      for (let round = 0; round < 25; round++) {
        assert.equal((await fixture.runSteps({ action: 'click', target: 'Go' })).split(/\s/)[1], popupUrl);
        await fixture.callToolForText('chrome_tab', { action: 'close' });
      }
    });

    it('continues a batch in a popup, and then in its opener', async () => {
      const popupUrl = fixture.server.servePage(
        `<button onclick="opener.postMessage('Granted', '*'); window.close()">Continue</button>`,
      );
      await openPageWithScript(`onmessage = ({ data }) => show(data); open('${popupUrl}')`);
      const result = await fixture.runSteps(
        { action: 'click', target: 'Go' },
        { action: 'click', target: 'Continue' },
        { action: 'wait', text: 'Granted' },
      );
      assert.match(result, /All 3 steps done/);
    });
  });

  describe('downloads', () => {
    before(() =>
      fixture.chrome.sendCommand('Browser.setDownloadBehavior', {
        behavior: 'allow',
        downloadPath: createTempDirectory('downloads'),
      }),
    );
    const readSavedDownload = (result) =>
      readFile(/download d\d+ saved: (.*)/.exec(result)?.[1] ?? assert.fail(result), 'utf8');
    const serveAttachment = () =>
      fixture.server.addRoute('/report', {
        body: 'a,b',
        headers: { 'content-disposition': 'attachment; filename=report.csv' },
      });

    it('reports a navigation to an attachment as a download', async () => {
      assert.equal(await readSavedDownload(await fixture.navigateTo(serveAttachment())), 'a,b');
    });

    for (const [kind, html] of [
      [
        'a blob link',
        `<a id=link download=note.txt>Go</a><script>link.href = URL.createObjectURL(new Blob(['a,b']))</script>`,
      ],
      ['a link to an attachment', '<a href=/report>Go</a>'],
      ['a link to an attachment in a new tab', '<a href=/report target=_blank>Go</a>'],
    ]) {
      it(`reports the final path after a click on ${kind}`, async () => {
        serveAttachment();
        const snapshot = await fixture.openHtml(html);
        assert.equal(await readSavedDownload(await clickTarget(findRef(snapshot, 'Go'))), 'a,b');
      });
    }
  });
});
