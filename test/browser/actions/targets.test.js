import assert from 'node:assert/strict';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { findRef, assertSuccess } from '../../support/results/result-parsers.js';

/** Appends to `clicks` the id of each trusted click's target, or of its nearest ancestor that has an id. */
const clickRecorderHtml = `<script>clicks = []; document.addEventListener('click', (event) => event.isTrusted && clicks.push(event.target.closest('[id]')?.id), true)</script>`;

describe('targets', () => {
  const fixture = useBrowserFixture();
  const clickTarget = (target) => fixture.runSteps({ action: 'click', target });
  const getClicks = () => fixture.evaluateInPage('clicks');

  it('accepts every target syntax', async () => {
    const snapshot =
      await fixture.openHtml(`${clickRecorderHtml}<button id=a>Save</button><button id=b>Save all</button><a id=c href="#">Details</a>
      <details><summary>More</summary>x</details><div id=cart><span id=d class=total>Sum</span></div><button id=e>Don’t "quote" me</button>`);
    const ref = findRef(snapshot, '"Save"');
    const targets = [
      ref,
      `[${ref}]`,
      `@${ref}`,
      `button "Save" ${ref}`,
      `button "Save" ${ref} = "1" collapsed`,
      'button "Save"',
      "button 'save'",
      '"Save"',
      ' Save ',
      'all',
      'Details',
      '#cart .total',
      `Don't "quote" me`,
    ];
    for (const target of targets) assertSuccess(await clickTarget(target), target);
    assert.deepEqual(await getClicks(), ['a', 'a', 'a', 'a', 'a', 'a', 'a', 'a', 'a', 'b', 'c', 'd', 'e']);
  });

  it('lists ambiguous matches with their refs and rows, and clicks none', async () => {
    await fixture.openHtml(
      `${clickRecorderHtml}<table><tr><td>Ann<td><button id=a>Edit</button><tr><td>Bob<td><button id=b>Edit</button></table><button hidden>Edit</button>`,
    );
    const result = await clickTarget('Edit');
    assert.match(result, /^error AMBIGUOUS: 2 elements/);
    assert.deepEqual(await getClicks(), []);
    await clickTarget(/(e\d+) in row "Bob"/.exec(result)[1]);
    assert.deepEqual(await getClicks(), ['b']);
  });

  it('does not match text that spans two rows', async () => {
    await fixture.openHtml(`${clickRecorderHtml}<table id=t><tr><td>Order 1<td><a id=a href=#>Edit</a><tr><td>Order 2<td><a id=b href=#>Edit</a></table>
      <ul id=u><li>Red apple<li>Green pear</ul><div id=c><h3>Green tea</h3><p>5 euros</p><p>In stock</p></div>`);
    assert.match(await clickTarget('Edit order 2'), /^error NOT_FOUND[^]*Nearest:\nlink "Edit" e\d+ in row "Order 2/);
    assert.match(await clickTarget('apple green'), /^error NOT_FOUND/);
    await clickTarget('Green tea 5 euros');
    assert.deepEqual(await getClicks(), ['c']);
  });

  it('matches a name without its count suffix, and a role without a name', async () => {
    await fixture.openHtml(
      `${clickRecorderHtml}<button id=a>Add to cart</button><button id=b>Cart (2)</button><p id=c role=switch>On</p>`,
    );
    await clickTarget('Cart');
    await clickTarget('switch');
    assert.deepEqual(await getClicks(), ['b', 'c']);
  });

  it('selects among radio buttons by their legend', async () => {
    await fixture.openHtml(`<fieldset><legend>Remote</legend><label><input type=radio name=r id=yes>Yes</label>
      <label><input type=radio name=r checked>No</label></fieldset>`);
    assertSuccess(await fixture.runSteps({ action: 'select', target: 'Remote', text: 'Yes' }));
    assert.equal(await fixture.evaluateInPage('yes.checked'), true);
  });

  it('does not match a substring of a word or number', async () => {
    await fixture.openHtml(
      `${clickRecorderHtml}<button id=a>Book</button><button id=b>Item 14711</button><button id=c>Item 47110</button>`,
    );
    assert.match(await clickTarget('ok'), /^error NOT_FOUND/);
    assert.match(await clickTarget('4711'), /^error NOT_FOUND/);
    assert.deepEqual(await getClicks(), []);
  });

  it('keeps a ref on its element when another element is inserted before it', async () => {
    const ref = findRef(await fixture.openHtml(`${clickRecorderHtml}<button id=old>Go</button>`), 'Go');
    await fixture.evaluateInPage(`document.body.insertAdjacentHTML('afterbegin', '<button id=new>Go</button>')`);
    await fixture.callToolForText('chrome_snapshot', {});
    await clickTarget(ref);
    assert.deepEqual(await getClicks(), ['old']);
  });

  it('rejects a ref of the previous page, of a removed element and of another tab', async () => {
    const nextUrl = fixture.server.servePage(
      `${clickRecorderHtml}<button id=b>B</button><button id=c>C</button><button id=d>D</button>`,
    );
    const firstSnapshot = await fixture.openHtml(`<button>A</button><a href="${nextUrl}">Next</a>`);
    const secondSnapshot = await clickTarget('Next');
    assert.match(await clickTarget(findRef(firstSnapshot, '"A"')), /^error STALE_REF/);
    await fixture.evaluateInPage('b.remove()');
    assert.match(await clickTarget(findRef(secondSnapshot, '"B"')), /^error STALE_REF/);
    await fixture.navigateTo(`${nextUrl}?again`, { newTab: true });
    assert.match(await clickTarget(findRef(secondSnapshot, '"C"')), /^error STALE_REF/);
    assert.deepEqual(await getClicks(), []);
  });

  for (const [kind, renderRow] of [
    ['table', (name) => `<tr><td>${name}<td>2 min ago<td><button>Open</button>`],
    ['div', (name) => `<div class=row><span>${name}</span><span>2 min ago</span><button>Open</button></div>`],
  ]) {
    it(`rejects a ref whose ${kind} row shows another record, but not one whose timestamp changed`, async () => {
      const snapshot = await fixture.openHtml(
        `${clickRecorderHtml}<${kind} id=list>${renderRow('Ann')}${renderRow('Bob')}</${kind}>`,
      );
      const ref = findRef(snapshot, 'Open');
      const setCellText = (index, text) =>
        fixture.evaluateInPage(`list.querySelectorAll('td, span')[${index}].textContent = '${text}'`);
      await setCellText(1, '3 min ago');
      assertSuccess(await clickTarget(ref));
      await setCellText(0, 'Cy');
      assert.match(await clickTarget(ref), /^error STALE_REF[^]*Cy/);
      assert.equal((await getClicks()).length, 1);
    });
  }

  it('keeps a ref valid when an earlier step changed its text', async () => {
    const ref = findRef(
      await fixture.openHtml(
        `<button onclick="this.textContent = 'Count ' + ++n">Count 0</button><script>n = 0</script>`,
      ),
      'Count',
    );
    const step = { action: 'click', target: ref };
    assert.match(await fixture.runSteps(step, step, step), /"Count 3"/);
  });

  it('scrolls a distant target into view and clear of a fixed header', async () => {
    await fixture.openHtml(`${clickRecorderHtml}<header style="position:fixed;inset:0 0 auto;height:60vh;background:#eee">Head</header>
      <div style="height:3000px"></div><a id=far href="#">Far</a><div style="height:100px;overflow:auto"><div style="height:900px"></div><button id=inner>Inner</button></div><div style="height:3000px"></div>`);
    await fixture.runSteps({ action: 'click', target: 'Inner' }, { action: 'click', target: 'Far' });
    assert.deepEqual(await getClicks(), ['inner', 'far']);
  });

  for (const [description, overlayHtml, expectedNamePattern] of [
    ['a banner', '<div style="position:fixed;inset:0;background:#0008"><p>We use cookies</p></div>', /We use cookies/],
    ['a transparent layer', '<div id=veil style="position:absolute;inset:0"></div>', /div#veil/],
    ['a modal dialog', '<dialog id=box>Sure?</dialog><script>box.showModal()</script>', /dialog "Sure\?"/],
  ]) {
    it(`names ${description} that covers a control, and dispatches no input`, async () => {
      await fixture.openHtml(`${clickRecorderHtml}<button id=a>Go</button><input id=field>${overlayHtml}`);
      for (const step of [
        { action: 'click', target: '#a' },
        { action: 'fill', target: '#field', text: 'x' },
      ]) {
        const result = await fixture.runSteps(step);
        assert.match(result, /^error COVERED/);
        assert.match(result, expectedNamePattern);
      }
      assert.deepEqual(await fixture.evaluateInPage('[clicks, field.value]'), [[], '']);
    });
  }

  it('blocks a click on an element that appears under the pointer after the hit test', async () => {
    await fixture.openHtml(
      `${clickRecorderHtml}<button id=a onpointermove="trap.hidden = false">Go</button><button id=trap hidden style="position:fixed;inset:0;width:100%">Trap</button>`,
    );
    assert.match(await clickTarget('#a'), /^error COVERED[^]*Trap/);
    assert.deepEqual(await getClicks(), []);
  });

  it('clicks a row at a point outside its nested buttons', async () => {
    await fixture.openHtml(
      `${clickRecorderHtml}<div id=row style="cursor:pointer;display:flex;justify-content:center"><button id=inner style="width:30%">Archive</button></div>`,
    );
    await clickTarget('#row');
    assert.deepEqual(await getClicks(), ['row']);
  });

  it('rejects a disabled, hidden or read-only target', async () => {
    await fixture.openHtml(
      `${clickRecorderHtml}<button disabled>Off</button><div aria-disabled=true role=button>Grey</div><button hidden>Unseen</button><input aria-label=Fixed readonly>`,
    );
    assert.match(await clickTarget('Off'), /^error NOT_ACTIONABLE.*disabled/);
    assert.match(await clickTarget('Grey'), /^error NOT_ACTIONABLE.*disabled/);
    assert.match(await clickTarget('Unseen'), /^error NOT_ACTIONABLE.*hidden/);
    assert.match(
      await fixture.runSteps({ action: 'fill', target: 'Fixed', text: 'x' }),
      /^error NOT_ACTIONABLE.*read-only/,
    );
    assert.deepEqual(await getClicks(), []);
  });

  it('waits for a control that is still animating', async () => {
    await fixture.openHtml(
      `${clickRecorderHtml}<button onclick="panel.hidden = false; panel.animate({ translate: ['600px', '0'] }, 400)">Open</button><div id=panel hidden><button id=b>Inside</button></div>`,
    );
    await fixture.runSteps({ action: 'click', target: 'Open' }, { action: 'click', target: 'Inside' });
    assert.equal((await getClicks()).at(-1), 'b');
  });

  it('assigns refs to controls made of a div and a listener, a delegated listener or an icon', async () => {
    const snapshot =
      await fixture.openHtml(`${clickRecorderHtml}<div id=a>Direct</div><div id=list><span id=b style="cursor:pointer">Delegated</span> <p>Prose</p><a href="#">x</a></div>
      <button id=c><i class="fa fa-gear"></i></button><div id=host></div>
      <script>a.addEventListener('mousedown', () => {}); list.addEventListener('click', () => {});
      const root = host.attachShadow({ mode: 'closed' }); root.innerHTML = '<div>Enclosed</div>'; root.firstChild.addEventListener('click', () => {})</script>`);
    assert.doesNotMatch(snapshot, /Prose.*e\d/);
    for (const name of ['Direct', 'Delegated', 'gear', 'Enclosed']) await clickTarget(findRef(snapshot, name));
    assert.deepEqual(await getClicks(), ['a', 'b', 'c', 'host']);
  });

  it('finds listeners of a page that was loaded before it was claimed', async () => {
    await fixture.openUserTab(
      fixture.server.servePage(
        `<title>Claimed</title><div id=a>Direct</div><script>a.addEventListener('click', () => {})</script>`,
      ),
      { active: false },
    );
    assert.match(
      await fixture.callToolForText('chrome_tab', { action: 'claim', tab: 'Claimed' }),
      /clickable "Direct" e\d/,
    );
  });

  it('reads and clicks in open, closed and nested shadow roots', async () => {
    const snapshot = await fixture.openHtml(`<x-box id=a>Slotted</x-box><div id=b></div><script>hits = [];
      const fill = (host, mode, html) => { const root = host.attachShadow({ mode }); root.innerHTML = html;
        for (const button of root.querySelectorAll('button')) button.onclick = (event) => { hits.push(button.className + event.isTrusted); button.after('Hit ' + button.className) }; return root };
      fill(a, 'open', '<button class=slot><slot></slot></button>');
      fill(fill(b, 'closed', '<button class=closed>Closed</button><p></p>').lastChild, 'closed', '<button class=deep>Deep</button><input aria-label=Note>')</script>`);
    await clickTarget(findRef(snapshot, 'Slotted'));
    await clickTarget('Closed');
    assert.match(await clickTarget('button.deep'), /Hit deep/);
    assert.deepEqual(await fixture.evaluateInPage('hits'), ['slottrue', 'closedtrue', 'deeptrue']);
    await fixture.runSteps({ action: 'fill', target: 'Note', text: 'inside' });
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /"Note" e\d+ = "inside"/);
  });

  describe('frames', () => {
    const frameHtml = `<p style="margin:40px">Text</p><input aria-label=Name><button onclick="this.textContent = 'Sent ' + document.querySelector('input').value + ' ' + event.isTrusted">Go</button>`;
    const styleAttribute = 'style="margin:70px;border:9px solid;padding:5px;width:400px;height:250px"';
    const renderIframe = (html, host) =>
      `<iframe ${styleAttribute} src="${fixture.server.servePage(html, { host })}"></iframe>`;
    const frameRenderers = {
      'same-origin': () => renderIframe(frameHtml),
      'cross-origin': () => renderIframe(frameHtml, 'other.test'),
      nested: () =>
        renderIframe(
          `<iframe width=350 height=200 src="${fixture.server.servePage(frameHtml, { host: 'third.test' })}"></iframe>`,
          'other.test',
        ),
      srcdoc: () => `<iframe ${styleAttribute} srcdoc="${frameHtml.replaceAll('"', '&quot;')}"></iframe>`,
      sandboxed: () => renderIframe(frameHtml).replace('<iframe', '<iframe sandbox="allow-scripts"'),
      written: () =>
        `<iframe ${styleAttribute}></iframe><script>frames[0].document.write(${JSON.stringify(frameHtml)}); frames[0].document.close()</script>`,
      scaled: () => `<div style="transform:scale(0.6)">${renderIframe(frameHtml)}</div>`,
      'far below': () => `<div style="height:3000px"></div>${renderIframe(frameHtml, 'other.test')}`,
      'closed-root': () =>
        `<div id=host></div><script>host.attachShadow({ mode: 'closed' }).innerHTML = ${JSON.stringify(renderIframe(frameHtml, 'other.test'))}</script>`,
    };
    for (const [kind, renderFrame] of Object.entries(frameRenderers)) {
      it(`reads, fills and clicks in a ${kind} frame`, async () => {
        await fixture.openHtml(renderFrame());
        const snapshot = await fixture.callToolForText('chrome_snapshot', { scope: 'page' });
        const result = await fixture.runSteps(
          { action: 'fill', target: 'Name', text: 'Ann' },
          { action: 'click', target: findRef(snapshot, '"Go"') },
        );
        assert.match(result, /"Sent Ann true"/);
      });
    }

    it("does not click through the parent's overlay", async () => {
      await fixture.openHtml(
        `${renderIframe(frameHtml, 'other.test')}<div style="position:fixed;inset:0">Overlay</div>`,
      );
      assert.match(await clickTarget('Go'), /^error COVERED[^]*Overlay/);
      assert.doesNotMatch(await fixture.callToolForText('chrome_snapshot', {}), /Sent/);
    });

    it('reads a frame in which scripts are disabled, and marks one that failed to load', async () => {
      const failingUrl = fixture.server.addRoute('/reset', (request) => request.socket.destroy(), 'other.test');
      const snapshot = await fixture.openHtml(
        `<iframe sandbox srcdoc="<p>Inert text</p>"></iframe><iframe src="${failingUrl}"></iframe>`,
      );
      assert.match(snapshot, /Inert text/);
      assert.match(snapshot, /iframe e\d+ \(cannot be read/);
    });

    it('reports a frame that a step adds or navigates', async () => {
      const secondUrl = fixture.server.servePage('<p>Second page</p>', { host: 'other.test' });
      const firstUrl = fixture.server.servePage(`<a href="${secondUrl}">Onward</a>`, { host: 'other.test' });
      await fixture.openHtml(
        `<button onclick="document.body.append(Object.assign(document.createElement('iframe'), { src: '${firstUrl}' }))">Add</button>`,
      );
      assert.match(await clickTarget('Add'), /\+ iframe e\d+\n +\[Onward e\d+\]/);
      assert.match(await clickTarget('Onward'), /Second page/);
    });
  });

  it('works under a strict CSP with Trusted Types', async () => {
    fixture.server.addRoute('/app.js', {
      body: `b.addEventListener('click', () => setTimeout(() => (b.textContent = 'Pressed'), 50))`,
      headers: { 'content-type': 'text/javascript' },
    });
    const headers = {
      'content-security-policy': "default-src 'none'; script-src 'self'; require-trusted-types-for 'script'",
    };
    assert.match(
      await fixture.openHtml('<div id=b>Go</div><script src=/app.js></script>', { headers }),
      /clickable "Go"/,
    );
    assert.match(await clickTarget('Go'), /Pressed/);
  });
});
