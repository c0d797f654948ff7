import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { assertSuccess } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

describe('steps', () => {
  const fixture = useBrowserFixture();
  const runStepsSuccessfully = async (...steps) => {
    const result = await fixture.runSteps(...steps);
    assertSuccess(result);
    return result;
  };
  const createFillStep = (target, text) => ({ action: 'fill', target, text });
  const createPressStep = (key, target) => ({ action: 'press', key, target });
  const renderEventRecorder = (...types) =>
    `<script>recordedEvents = []; for (const type of ${JSON.stringify(types)}) addEventListener(type, (event) => recordedEvents.push([type, event.key ?? event.button, event.ctrlKey && 'ctrl', event.shiftKey && 'shift', !event.isTrusted && 'fake'].filter((part) => part || part === 0).join(' ')))</script>`;

  it('clicks with any button, count and modifier', async () => {
    await fixture.openHtml(
      `${renderEventRecorder('click', 'dblclick', 'auxclick', 'contextmenu')}<button oncontextmenu="return false">Go</button>`,
    );
    await runStepsSuccessfully(
      { action: 'click', target: 'Go', count: '2' },
      { action: 'click', target: 'Go', modifiers: 'ctrl+Shift' },
      { action: 'click', target: 'Go', button: 'right' },
    );
    assert.deepEqual(await fixture.evaluateInPage('recordedEvents'), [
      'click 0',
      'click 0',
      'dblclick 0',
      'click 0 ctrl shift',
      'contextmenu 2',
      'auxclick 2',
    ]);
  });

  it('dispatches touch events for a tap', async () => {
    await fixture.openHtml(
      `${renderEventRecorder('touchstart', 'click')}<button onclick="this.textContent = 'Tapped'">Go</button>`,
    );
    assert.match(await runStepsSuccessfully({ action: 'tap', target: 'Go' }), /Tapped/);
    assert.deepEqual(await fixture.evaluateInPage('recordedEvents'), ['touchstart', 'click 0']);
  });

  it('replaces the value of each targeted field', async () => {
    await fixture.openHtml(
      `<label>One: <input id=a value=old></label><label for=b>Two *</label><input id=b type=email value=x@y.z><textarea id=c placeholder=Three>old\ntext</textarea><input id=d type=number value=5 title=Four><div id=e contenteditable aria-label=Five><b>old</b></div>`,
    );
    await runStepsSuccessfully(
      createFillStep('One', 'new'),
      { action: 'fill', target: 'Two', value: 'a@b.c' },
      createFillStep('Three', 'x\ny'),
      createFillStep('Four', 12.5),
      createFillStep('Five', 'rich'),
    );
    assert.deepEqual(await fixture.evaluateInPage('[a.value, b.value, c.value, d.value, e.textContent]'), [
      'new',
      'a@b.c',
      'x\ny',
      '12.5',
      'rich',
    ]);
    await runStepsSuccessfully(createFillStep('One', ''), createFillStep('Five', ''));
    assert.deepEqual(await fixture.evaluateInPage('[a.value, e.textContent]'), ['', '']);
  });

  it('fills and types text in any writing system', async () => {
    await fixture.openHtml('<textarea id=a></textarea><textarea id=b></textarea>');
    const text = 'Zoë 日本語 한글\n👩‍👩‍👧 مرحبا שלום\t"A&B" <x>';
    await runStepsSuccessfully(createFillStep('#a', text), { action: 'type', target: '#b', text });
    assert.deepEqual(await fixture.evaluateInPage('[a.value, b.value]'), [text, text]);
  });

  it('fills dates, colours and sliders, and names the expected format or range for an invalid value', async () => {
    await fixture.openHtml(`<input id=a type=date><input id=b type=time><input id=c type=color><input id=d type=range max=50>
      <div id=e role=slider tabindex=0 aria-valuenow=3 onkeydown="this.ariaValueNow -= -({ ArrowRight: 1, ArrowLeft: -1, PageUp: 10, PageDown: -10 }[event.key] ?? 0)">Volume</div>`);
    await runStepsSuccessfully(
      createFillStep('#a', '2027-03-04'),
      createFillStep('#b', '9:30'),
      createFillStep('#c', '#FF0000'),
      createFillStep('#d', 20),
      createFillStep('#e', 37),
    );
    assert.deepEqual(await fixture.evaluateInPage('[a.value, b.value, c.value, d.value, e.ariaValueNow]'), [
      '2027-03-04',
      '09:30',
      '#ff0000',
      '20',
      '37',
    ]);
    assert.match(await fixture.runSteps(createFillStep('#a', '03/04/2027')), /^error INVALID_INPUT.*2027-01-31/);
    assert.match(await fixture.runSteps(createFillStep('#d', 70)), /^error INVALID_INPUT.*0 to 50/);
    assert.deepEqual(await fixture.evaluateInPage('[a.value, d.value]'), ['2027-03-04', '20']);
  });

  it('fails if a field does not retain the value, and reports a value that an input mask reformatted', async () => {
    await fixture.openHtml(
      `<input id=a maxlength=3><input id=b oninput="setTimeout(() => (this.value = ''))"><input id=c oninput="this.value = this.value.replace(/(...)(...)/, '($1) $2')"><input id=d type=number><input id=e type=number>`,
    );
    assert.match(await fixture.runSteps(createFillStep('#a', 'abcdef')), /^error NOT_ACTIONABLE[^]*its value is "abc"/);
    assert.match(await fixture.runSteps(createFillStep('#b', 'x')), /^error NOT_ACTIONABLE.*its value is ""/);
    assert.match(await fixture.runSteps(createFillStep('#d', 'many')), /^error NOT_ACTIONABLE/);
    assert.match(await runStepsSuccessfully(createFillStep('#c', '555123')), /now reads "\(555\) 123"/);
  });

  it('fails if an input filter changes the numeric value', async () => {
    await fixture.openHtml(`<input id=a oninput="this.value = this.value.replace(/\\D/g, '')">`);
    assert.match(await fixture.runSteps(createFillStep('#a', '12.50')), /^error NOT_ACTIONABLE[^]*its value is "1250"/);
    assert.match(await fixture.runSteps(createFillStep('#a', '-5')), /^error NOT_ACTIONABLE[^]*its value is "5"/);
  });

  it('enters no text if the focus moves to another field', async () => {
    await fixture.openHtml('<input id=a onfocus="b.focus()"><input id=b>');
    assert.match(await fixture.runSteps(createFillStep('#a', 'x')), /^error NOT_ACTIONABLE/);
    assert.deepEqual(await fixture.evaluateInPage('[a.value, b.value]'), ['', '']);
  });

  it("types one key at a time, and lets the page's handlers run between keys", async () => {
    await fixture.openHtml(
      `${renderEventRecorder('keydown')}<input id=a value="1"><p>${'<input maxlength=1 oninput="setTimeout(() => this.nextSibling?.focus())">'.repeat(3)}</p>`,
    );
    await runStepsSuccessfully(
      { action: 'type', target: '#a', text: 'aB' },
      { action: 'type', target: 'p input:first-child', text: 'xyz' },
    );
    assert.deepEqual(
      await fixture.evaluateInPage(`[...document.querySelectorAll('input')].map(({ value }) => value)`),
      ['1aB', 'x', 'y', 'z'],
    );
    assert.deepEqual((await fixture.evaluateInPage('recordedEvents')).slice(0, 2), ['keydown a', 'keydown B shift']);
  });

  it('accepts the key name variants that models send, and keeps the focus between calls', async () => {
    await fixture.openHtml(
      `${renderEventRecorder('keydown')}<input id=a value=text><input id=b aria-label=Second><input id=c aria-label=Third>`,
    );
    await runStepsSuccessfully(createPressStep('cmd+a', '#a'), createPressStep('ctrl+x'));
    assert.match(await runStepsSuccessfully(createPressStep('Tab')), /focus: textbox "Second"/);
    await runStepsSuccessfully(createPressStep('tab'), createPressStep('Control+V'), createPressStep('Esc'));
    assert.deepEqual(await fixture.evaluateInPage('[a.value, b.value, c.value, recordedEvents.at(-1)]'), [
      '',
      '',
      'text',
      'keydown Escape',
    ]);
  });

  it('selects a substring', async () => {
    await fixture.openHtml('<input id=a value="one two three"><div id=b contenteditable>red <b>gre</b>en blue</div>');
    await runStepsSuccessfully(
      { action: 'select_text', target: '#a', text: 'two' },
      { action: 'type', text: '2' },
      { action: 'select_text', target: '#b', text: 'green' },
      createPressStep('Backspace'),
    );
    assert.deepEqual(await fixture.evaluateInPage(`[a.value, b.innerText.split(/\\s+/)]`), [
      'one 2 three',
      ['red', 'blue'],
    ]);
  });

  it('checks and unchecks, also through a label, and only if the state differs', async () => {
    await fixture.openHtml(`<label><input id=a type=checkbox hidden> Styled <a href=/terms>terms</a></label><input id=b type=checkbox checked><input id=c type=checkbox onclick="return false">
      <div id=d role=switch aria-checked=false onclick="setTimeout(() => (this.ariaChecked = true), 200)">Slow</div>`);
    const result = await runStepsSuccessfully(...['#a', '#a', '#d'].map((target) => ({ action: 'check', target })), {
      action: 'uncheck',
      target: '#b',
    });
    assert.match(result, /already checked/);
    assert.deepEqual(await fixture.evaluateInPage('[a.checked, b.checked, d.ariaChecked]'), [true, false, 'true']);
    assert.match(await fixture.runSteps({ action: 'check', target: '#c' }), /^error NOT_ACTIONABLE.*not checked/);
  });

  it('selects in a native <select> by label or value, and lists the options if none matches', async () => {
    await fixture.openHtml(
      `<select id=a onchange="changed = this.value"><option value="">-<option value=de>Österreich<option disabled>Closed</select><select id=b multiple><option>x<option>y<option>z</select>`,
    );
    await runStepsSuccessfully(
      { action: 'select', target: '#a', text: 'osterreich' },
      { action: 'select', target: '#b', values: ['x', 'z'] },
    );
    assert.deepEqual(await fixture.evaluateInPage('[changed, [...b.selectedOptions].map(({ value }) => value)]'), [
      'de',
      ['x', 'z'],
    ]);
    assert.match(
      await fixture.runSteps({ action: 'select', target: '#a', text: 'Peru' }),
      /^error NOT_FOUND[^]*Österreich \| Closed/,
    );
    assert.match(await fixture.runSteps({ action: 'select', target: '#a', text: 'Closed' }), /^error NOT_ACTIONABLE/);
  });

  it('opens a combobox that renders its options late, selects one, and verifies the selection', async () => {
    await fixture.openHtml(`<div id=box role=combobox aria-label=Fruit aria-expanded=false tabindex=0>None</div><script>
      box.onclick = () => setTimeout(() => { box.ariaExpanded = true; document.body.insertAdjacentHTML('beforeend', '<ul id=list role=listbox><li role=option>Apple<li role=option>Pear<li role=option>Dud</ul>');
        list.onclick = ({ target }) => { if (target.textContent !== 'Dud') box.textContent = target.textContent; box.ariaExpanded = false; list.remove() } }, 100)</script>`);
    const selectFruit = (text) => fixture.runSteps({ action: 'select', target: 'Fruit', text });
    assertSuccess(await selectFruit('Pear'));
    assert.equal(await fixture.evaluateInPage('box.textContent'), 'Pear');
    assert.match(await selectFruit('Plum'), /^error NOT_FOUND[^]*Apple \| Pear/);
    assert.match(await selectFruit('Dud'), /^error UNCONFIRMED/);
  });

  it('scrolls the page, a container, or to a target, and returns a viewport snapshot', async () => {
    const renderLines = (prefix) =>
      Array.from({ length: 200 }, (_, index) => `<div style="height:40px">${prefix} ${index}</div>`).join('');
    await fixture.openHtml(
      `<div id=box style="height:200px;overflow:auto">${renderLines('Inner')}</div>${renderLines('Outer')}`,
    );
    const containerSnapshot = await runStepsSuccessfully({ action: 'scroll', target: '#box', dy: 400 });
    assert.match(containerSnapshot, /scrollable e\d+ y 400\/7800\n Inner 10\n/);
    assert.doesNotMatch(containerSnapshot, /Inner 20/);
    assert.match(await runStepsSuccessfully({ action: 'scroll', dy: 1000 }), /screens above\)\nOuter 20/);
    assert.match(await runStepsSuccessfully({ action: 'scroll', target: 'Outer 199' }), /Outer 199/);
    assert.match(await runStepsSuccessfully({ action: 'scroll' }, { action: 'scroll' }), /already scrolled/);
  });

  it('dispatches a wheel event if the target is not scrollable', async () => {
    await fixture.openHtml(
      `<div id=map style="height:300px" onwheel="this.textContent = 'Zoom ' + event.deltaY">Map</div>`,
    );
    assert.match(await runStepsSuccessfully({ action: 'scroll', target: '#map', dy: 120 }), /Zoom 120/);
  });

  it('drags with the pointer, through the `via` targets', async () => {
    await fixture.openHtml(`<div id=a style="width:40px;height:40px;user-select:none">A</div><p id=via>Via</p><p id=b>B</p><script>path = new Set();
      a.onpointerdown = (down) => { onpointermove = ({ target, buttons }) => buttons && path.add(target.id); onpointerup = (up) => (end = [up.target.id, up.clientX - down.clientX]) }</script>`);
    await runStepsSuccessfully({ action: 'drag', target: '#a', to: '#b', via: ['#via'] });
    assert.deepEqual(await fixture.evaluateInPage(`[path.has('via'), end[0]]`), [true, 'b']);
    await runStepsSuccessfully({ action: 'drag', target: '#a', dx: 100 });
    assert.equal(await fixture.evaluateInPage('end[1]'), 100);
  });

  it('performs HTML drag and drop, also to a target outside the viewport', async () => {
    await fixture.openHtml(`<div draggable=true ondragstart="event.dataTransfer.setData('text', 'Card')">Card</div><div style="height:2000px"></div>
      <div ondragover="return false" ondrop="this.textContent = 'Got ' + event.dataTransfer.getData('text') + ' ' + event.isTrusted; return false">Done column</div>`);
    assert.match(await runStepsSuccessfully({ action: 'drag', target: 'Card', to: 'Done column' }), /Got Card true/);
  });

  describe('uploads', () => {
    before(() =>
      Promise.all([
        writeFile(join(fixture.workspaceDirectory, 'résumé 1.txt'), 'hello'),
        writeFile(join(fixture.workspaceDirectory, 'big.png'), Buffer.alloc(4_000_000, 'x')),
      ]),
    );
    const fileReporterHtml = `<p id=out></p><script>reportFiles = async (files) => (receivedFiles = await Promise.all([...files].map(async (file) => [file.name, file.size, file.type, await file.slice(0, 5).text()])))</script>`;
    const uploadTargets = {
      'an input': '<input id=it type=file multiple onchange="reportFiles(this.files)">',
      "a hidden input's label":
        '<label id=it>Attach<input type=file multiple hidden onchange="reportFiles(this.files)"></label>',
      'a button that opens the chooser': `<button id=it onclick="Object.assign(document.createElement('input'), { type: 'file', multiple: true, onchange() { reportFiles(this.files) } }).click()">Attach</button>`,
      'a drop zone':
        '<div id=it ondragover="return false" ondrop="reportFiles(event.dataTransfer.files); return false">Drop here</div>',
    };
    for (const [description, html] of Object.entries(uploadTargets)) {
      it(`delivers file name, size, type and content to ${description}`, async () => {
        await fixture.openHtml(html + fileReporterHtml);
        fixture.user.answers.push('Allow');
        await runStepsSuccessfully({ action: 'upload', target: '#it', paths: ['résumé 1.txt', 'big.png'] });
        assert.deepEqual(
          await fixture.evaluateInPage(
            'new Promise(function poll(resolve) { window.receivedFiles ? resolve(receivedFiles) : setTimeout(poll, 10, resolve) })',
          ),
          [
            ['résumé 1.txt', 5, 'text/plain', 'hello'],
            ['big.png', 4_000_000, 'image/png', 'xxxxx'],
          ],
        );
      });
    }

    it('fails on a target that accepts no files, and suggests an upload step after a click on a file input', async () => {
      await fixture.openHtml('<p id=text>Text</p><input type=file>');
      fixture.user.answers.push('Allow');
      assert.match(
        await fixture.runSteps({ action: 'upload', target: '#text', paths: 'résumé 1.txt' }),
        /^error NOT_ACTIONABLE/,
      );
      assert.match(await runStepsSuccessfully({ action: 'click', target: 'input' }), phrases.uploadHint);
    });
  });

  it('waits for text, targets and URLs to appear or disappear', async () => {
    await fixture.openHtml(
      `<p id=busy>Working</p><p id=late hidden>All <b>done</b></p><button onclick="setTimeout(() => { busy.remove(); late.hidden = false; history.pushState(0, '', '/orders/7') }, 900)">Go</button>`,
    );
    assert.match(await fixture.runSteps({ action: 'wait', text: 'all done', timeoutMs: 200 }), /^error TIMEOUT/);
    const result = await runStepsSuccessfully(
      { action: 'click', target: 'Go' },
      { action: 'wait', text: 'all done' },
      { action: 'wait', target: '#busy', gone: true },
      { action: 'wait', url: '/orders/*' },
    );
    assert.match(result, /\+ All done/);
  });

  it('runs steps on several pages in one call', async () => {
    fixture.server.addRoute('/hello', (_request, response, { url }) =>
      response.end(`Hello ${url.searchParams.get('name')}`),
    );
    const formUrl = fixture.server.servePage('<form action=/hello><input name=name aria-label=Name></form>');
    const startUrl = fixture.server.servePage(`<p id=price>12 €</p><a href="${formUrl}">Form</a>`);
    const result = await runStepsSuccessfully(
      { action: 'navigate', url: startUrl },
      { action: 'extract', target: '#price' },
      { action: 'click', target: 'Form' },
      createFillStep('Name', 'Ann'),
      createPressStep('Enter'),
    );
    assert.match(result, /12 €[^]*Hello Ann/);
  });
});
