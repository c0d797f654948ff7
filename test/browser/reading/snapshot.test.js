import assert from 'node:assert/strict';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { describeWithSharedData } from '../../support/shared-data.js';
import { renderCustomerTable, savedPageNames, serveSavedPage } from '../../fixtures/pages/sample-pages.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { findRef, parseCaptureId, parseUntrustedText } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

describe('snapshots and find', () => {
  const fixture = useBrowserFixture();
  const callSnapshot = (input = {}) => fixture.callToolForText('chrome_snapshot', input);
  const callFind = (query) => fixture.callToolForText('chrome_find', { query });
  /** Returns the lines of the page text in `result`, with each ref replaced by "e". */
  const parseSnapshotLines = (result) =>
    parseUntrustedText(result)
      .replace(/\be\d+/g, 'e')
      .split('\n');
  const readFullResult = async (result) =>
    parseCaptureId(result) ? fixture.lanyard.captures.read(parseCaptureId(result)) : result;

  it('shows structure, states and values, and omits wrappers and hidden elements', async () => {
    const snapshot =
      await fixture.openHtml(`<title>Shop</title><nav aria-label=Main><ul><li><a href=/ aria-current=page>Home</a></ul></nav><div><div><h2>Cart</h2>
      <p>Read the <a href=/terms>terms</a>, <b>to</b>day. Was <del>9</del></p></div></div><label for=q>Quantity:</label><input id=q value=2 required>
      <button disabled>Next</button><button aria-expanded=false aria-label="Open filters">Sort</button><img alt=Logo><pre>a\nb</pre>
      <p hidden>No</p><p style="visibility:hidden">No <b style="visibility:visible">Yes</b></p><p style="opacity:0">No</p><details><summary>More</summary>No</details>`);
    assert.deepEqual(parseSnapshotLines(snapshot), [
      'title: Shop',
      'nav "Main"',
      ' [Home e current]',
      '## Cart',
      'Read the [terms e], today. Was ~~9~~',
      'textbox "Quantity:" e = "2" required',
      'button "Next" e disabled',
      'button "Open filters" e collapsed: Sort',
      'img "Logo"',
      'a',
      'b',
      'Yes',
      'button "More" e collapsed',
    ]);
  });

  it('shows the viewport with its fixed elements, and summarizes the content outside it', async () => {
    const snapshot = await fixture.openHtml(
      `<h1>Top</h1><div style="height:3000px"></div><h2>Later</h2><footer>Far<div style="position:fixed;bottom:0"><button>Accept</button></div></footer>`,
    );
    assert.match(snapshot, /button "Accept"[^]*screens below: Later\)/);
    assert.doesNotMatch(snapshot, /Far/);
    assert.match(await callSnapshot({ scope: 'page' }), /Far/);
    assert.deepEqual(parseSnapshotLines(await callSnapshot({ target: 'footer' })), [
      'footer',
      ' Far',
      ' button "Accept" e',
    ]);
  });

  it('shows a modal dialog without the page behind it', async () => {
    const snapshot = await fixture.openHtml(
      '<p>Behind</p><dialog id=box aria-label=Rename><input aria-label=Name></dialog><script>box.showModal()</script>',
    );
    assert.deepEqual(parseSnapshotLines(snapshot), ['dialog "Rename" e modal', ' textbox "Name" e']);
  });

  it('truncates 5,000 rows, keeps the rest searchable, and reports a wait step in one line', async () => {
    await fixture.openHtml(renderCustomerTable(5000));
    const result = await callSnapshot({ scope: 'page' });
    assert.ok(Buffer.byteLength(result) <= 8000);
    assert.match(result, /Customer 5000 /);
    const id = parseCaptureId(result);
    assert.match(
      await fixture.callToolForText('overflow_query', { id, pattern: 'Customer 2500 ' }),
      /user2500@example.com \| \S+ \| \[Edit e\d+\]/,
    );
    assert.equal((await fixture.runSteps({ action: 'wait', timeoutMs: 100 })).split('\n').length, 2);
    assert.match(await fixture.callToolForText('overflow_query', { id, lines: '1' }), /^error /);
  });

  it("keeps only a tab's latest snapshot, also as JSON", async () => {
    await fixture.openHtml('<h1>Title</h1><button disabled>One</button><p><a href=#>Two</a> more</p>');
    const [firstCaptureId, secondCaptureId] = [
      parseCaptureId(await callSnapshot({ format: 'json' })),
      parseCaptureId(await callSnapshot({ format: 'json' })),
    ];
    assert.match(await fixture.callToolForText('overflow_query', { id: firstCaptureId, lines: '1' }), /^error /);
    assert.match(
      await fixture.callToolForText('overflow_query', { id: secondCaptureId, jsonPath: "$..[?@.role=='link'].name" }),
      /"Two"/,
    );
  });

  it('redacts a prefilled password, also after it is revealed', async () => {
    const results = [
      await fixture.openHtml(
        `<label>Key <input id=p type=password value="tulip-4-ever"></label><button onclick="p.type = 'text'; out.textContent = p.value">Show</button><p id=out>`,
      ),
    ];
    results.push(
      await fixture.runSteps({ action: 'click', target: 'Show' }),
      await callSnapshot({ scope: 'page' }),
      await callFind('key'),
      await readFullResult(await callSnapshot({ format: 'json' })),
    );
    assert.match(results[2], /"Key" e\d+ = "\[redacted\]"/);
    assert.doesNotMatch(JSON.stringify([results, fixture.lanyard.activity.records]), /tulip/);
  });

  it("finds one row's link among 5,000", async () => {
    await fixture.openHtml(renderCustomerTable(5000));
    const result = await callFind('Edit customer 4711');
    assert.match(parseSnapshotLines(result)[0], /^link "Edit" e in row "Customer 4711 \|/);
    assert.match(await fixture.runSteps({ action: 'click', target: findRef(result, 'link "Edit"') }), /\/edit\/4711\n/);
  });

  it('reports a number in the query that the page does not contain', async () => {
    await fixture.openHtml(renderCustomerTable(50));
    const result = await callFind('Customer 3000');
    assert.match(result, phrases.missingTerms);
    assert.match(result, / has 3000;/);
    assert.equal(parseSnapshotLines(result).length, 5);
    assert.doesNotMatch(await callFind('Customer 30'), phrases.missingTerms);
  });

  it('matches regardless of case, accents, word order and writing system, in frames and shadow roots', async () => {
    await fixture.openHtml(`<button>Créer un résumé</button><a href=#>Straße ändern</a><button>注文を確認する</button><p>Номер заказа 77</p><button hidden>Ghost</button>
      <label>Work e-mail <input></label><iframe src="${fixture.server.servePage('<button>Framed choice</button>', { host: 'other.test' })}"></iframe>
      <div id=host></div><script>host.attachShadow({ mode: 'closed' }).innerHTML = '<button>Shaded choice</button>'</script>`);
    const expectedNamesByQuery = {
      'RESUME creer': 'Créer',
      'andern strasse': 'Straße',
      確認: '注文',
      'заказа номер': 'Номер',
      'work field': 'textbox "Work',
      'choice framed': 'Framed',
      shaded: 'Shaded',
    };
    for (const [query, name] of Object.entries(expectedNamesByQuery))
      assert.match(parseSnapshotLines(await callFind(query))[0], new RegExp(name), query);
    assert.match(await callFind('ghost'), /Nothing visible matches/);
  });

  it('works on a page with overridden built-ins, DOM clobbering, deep nesting and continuous mutations', async () => {
    const snapshot =
      await fixture.openHtml(`<form><input name=children aria-label=Children>${['id', 'title', 'action', 'role', 'hidden', 'elements', 'style'].map((name) => `<input name=${name}>`).join('')}<button type=button onclick="this.textContent = 'Pressed'">Go</button></form><div id=deep></div><p id=busy></p>
      <script>let box = deep; for (let level = 0; level < 10000; level++) box = box.appendChild(document.createElement(level < 1500 ? 'span' : 'template')); box.append('x');
      setInterval(() => (busy.innerHTML = '<b>' + Math.random() + '</b>'));
      JSON.stringify = Array.prototype.map = Array.prototype.includes = Element.prototype.getBoundingClientRect = Document.prototype.querySelectorAll = window.Promise = window.Event = null</script>`);
    assert.match(snapshot, /textbox "Children"/);
    assert.match(await fixture.runSteps({ action: 'click', target: 'Go' }), /Pressed/);
    assert.match(await callFind('pressed'), /button "Pressed"/);
  });

  it('reads and submits a form whose field names clobber every member of HTMLFormElement', async () => {
    const runToolsOnForm = async (hasClobberingFields) => {
      const results = [
        await fixture.openHtml(
          `<form onsubmit="sent.append('Sent'); return false" style="overflow: auto; height: 99px"><label>Town <input></label>
          <button>Save</button><table><tr><th>Size<tr><td>Large</table><p id=sent style="height: 99px"></form>
          <script>
            const names = [];
            for (const name in HTMLFormElement.prototype) if (${hasClobberingFields}) names.push(name);
            document.forms[0].append(...names.map((name) => Object.assign(document.createElement('input'), { name, type: 'hidden' })));
          </script>`,
          { path: `/form-${Number(hasClobberingFields)}` },
        ),
        await fixture.callToolForText('chrome_snapshot', { scope: 'page' }),
        await callFind('town'),
        await fixture.callToolForText('chrome_extract', { format: 'text' }),
        await fixture.callToolForText('chrome_extract', { format: 'table' }),
        await fixture.runSteps(
          { action: 'fill', target: 'Town', text: 'Graz' },
          { action: 'click', target: 'Save' },
          { action: 'scroll', target: 'form', dy: 50 },
          { action: 'wait', text: 'Sent' },
        ),
      ];
      return results.join('\n').replace(/\be\d+\b|form-\d/g, '');
    };
    const expectedResults = await runToolsOnForm(false);
    assert.doesNotMatch(expectedResults, phrases.errorLine);
    assert.equal(await runToolsOnForm(true), expectedResults);
  });

  describeWithSharedData('the saved pages', () => {
    const splitWords = (text) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
    const groupItems = (items, getKey) =>
      [...items].reduce(
        (groups, item) => groups.set(getKey(item), [...(groups.get(getKey(item)) ?? []), item]),
        new Map(),
      );
    const controlRolePattern = /^(link|button|textbox|searchbox|checkbox|radio|combobox|tab|menuitem)$/;

    for (const name of savedPageNames) {
      it(`fits ${name}'s viewport snapshot into 1,000 tokens, and omits no text or control of Chrome's accessibility tree`, async () => {
        const url = serveSavedPage(fixture.server, name);
        await fixture.navigateTo(url);
        const viewportSnapshot = await callSnapshot();
        assert.ok(
          countTokens(viewportSnapshot) <= 1000 && !parseCaptureId(viewportSnapshot),
          `${countTokens(viewportSnapshot)} tokens`,
        );

        const text = await readFullResult(await callSnapshot({ scope: 'page' }));
        const { nodes } = await fixture.chrome.withTarget(
          (target) => target.url === url,
          (sendCommand) => sendCommand('Accessibility.getFullAXTree'),
        );
        const nodesById = new Map(nodes.map((node) => [node.nodeId, node]));
        // The options of a closed <select> are not visible. Media controls are browser UI: the media element has the ref.
        const isBrowserInternalNode = (node) =>
          node &&
          (/^(MenuListPopup|Video|Audio)$/.test(node.role?.value) ||
            isBrowserInternalNode(nodesById.get(node.parentId)));
        const visibleNodes = nodes.filter((node) => !node.ignored && !isBrowserInternalNode(node));
        const normalizedText = splitWords(text.replace(/ e\d+\b/g, '')).join('');
        const missingTextNodes = visibleNodes.filter(
          (node) => node.role.value === 'StaticText' && !normalizedText.includes(splitWords(node.name.value).join('')),
        );
        assert.deepEqual(
          missingTextNodes.map((node) => node.name.value),
          [],
        );

        const snapshotControls = groupItems(
          text.matchAll(/\[([^\n]*?) e\d+[a-z ]*\]|"((?:[^"\\\n]|\\.)*)" e\d+/g),
          ([, linkName, quotedName]) =>
            splitWords(linkName ?? quotedName)
              .join('')
              .slice(-40),
        );
        const chromeControls = groupItems(
          visibleNodes.filter(
            (node) => controlRolePattern.test(node.role.value) && splitWords(node.name?.value ?? '').length,
          ),
          (node) => splitWords(node.name.value).join('').slice(-40),
        );
        const countSnapshotControls = (controlName) => snapshotControls.get(controlName)?.length ?? 0;
        const countSuffixMatches = (controlName) =>
          [...snapshotControls.keys()]
            .filter((key) => key.endsWith(controlName))
            .reduce((sum, key) => sum + countSnapshotControls(key), 0);
        const missingControls = [...chromeControls].filter(
          ([controlName, { length: expectedCount }]) =>
            countSnapshotControls(controlName) < expectedCount && countSuffixMatches(controlName) < expectedCount,
        );
        assert.deepEqual(
          missingControls.map(([, [node]]) => `${node.role.value} ${node.name.value}`),
          [],
        );
      });
    }
  });
});
