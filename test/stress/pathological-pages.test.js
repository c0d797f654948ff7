import assert from 'node:assert/strict';
import { useBrowserFixture } from '../support/browser-fixture.js';

const formHtml = `<input aria-label="Name"><select aria-label="Size"><option>Small<option>Large</select>
  <button onclick="this.textContent = 'Pressed'">Go</button><div id="host"></div>`;

const createDeepNestingScript = (style) => `let box = host; host.style.cssText = '${style}';
  for (let level = 0; level < 10000; level++) box = box.appendChild(document.createElement('div'));
  box.textContent = 'Bottom'`;

const scriptsByBehavior = {
  'overrides built-ins': `const { getOwnPropertyNames } = Object, fail = () => { throw 1 }, broken = [];
    for (const owner of [Array.prototype, String.prototype, Map.prototype, Set.prototype, WeakMap.prototype, WeakSet.prototype,
      Function.prototype, Promise.prototype, EventTarget.prototype, Node.prototype, Element.prototype, Document.prototype, JSON, Reflect, Object])
      for (const name of getOwnPropertyNames(owner))
        if (typeof Object.getOwnPropertyDescriptor(owner, name).value === 'function' && name !== 'constructor') broken.push([owner, name]);
    for (let index = 0; index < broken.length; index++) broken[index][0][broken[index][1]] = fail;
    setTimeout = setInterval = requestAnimationFrame = getComputedStyle = MutationObserver = Promise = Event = CustomEvent = fail`,
  'nests 10,000 elements that are not rendered': createDeepNestingScript('display: none'),
  'changes constantly': `const fill = () => (host.innerHTML = ('<p><a href="#">Row ' + Math.random() + '</a>').repeat(100));
    setInterval(fill); (function draw() { fill(); requestAnimationFrame(draw) })()`,
};

describe('a pathological page', () => {
  const fixture = useBrowserFixture({ settings: { 'sites.preApproved': ['app.test'] } });

  for (const [behavior, script] of Object.entries(scriptsByBehavior))
    it(`that ${behavior} is supported by every page tool`, async () => {
      assert.match(await fixture.openHtml(`${formHtml}<script>${script}</script>`), /button "Go"/);
      const steps = [
        { action: 'fill', target: 'Name', text: 'Ana' },
        { action: 'select', target: 'Size', text: 'Large' },
        { action: 'click', target: 'Go' },
      ];
      for (const [tool, input, expected] of [
        ['chrome_act', { steps }, /All 3 steps done[^]*Pressed/],
        ['chrome_snapshot', { scope: 'page' }, /"Ana"[^]*Large[^]*Pressed/],
        ['chrome_find', { query: 'pressed' }, /button "Pressed"/],
        ['chrome_extract', { format: 'text', target: 'body' }, /Pressed/],
        ['chrome_extract', { format: 'html', target: 'button' }, /<button.*Pressed/],
        ['chrome_extract', {}, /^t\d+ /],
        ['chrome_inspect', { what: 'element', target: 'Name' }, /aria-label/],
        ['chrome_screenshot', { annotate: true }, /^t\d+ /],
        // chrome_evaluate runs in the main world, so it depends on the built-ins that the page has overridden.
        ['chrome_evaluate', { code: '6 * 7' }, behavior === 'overrides built-ins' ? /^error SCRIPT_ERROR/ : /\n42\n/],
      ])
        assert.match(await fixture.callToolForText(tool, input), expected);
    });

  it('that renders 10,000 nested elements is read, or reported as having crashed Chrome', async () => {
    await fixture.openHtml(`${formHtml}<script>${createDeepNestingScript('')}</script>`, { host: 'deep.test' });
    assert.match(
      await fixture.callToolForText('chrome_snapshot', {}),
      /button "Go"|^error BROWSER_ERROR: The page has crashed/,
    );
    assert.match(await fixture.openHtml(formHtml), /button "Go"/);
  });
});
