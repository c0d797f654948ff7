import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { toStringLiteral } from '../../../src/browser/recording/expression-builder.ts';
import { generatePlaywrightTest } from '../../../src/browser/recording/playwright-test.ts';
import { findChromiumPath, offlineFlags } from '../../support/chromium/start-chromium.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';

const nodeModulesDirectory = fileURLToPath(new URL('../../../node_modules', import.meta.url));
const password = 'correct-horse-91';
const specialCharacterText = 'It\'s "done" `${1}` \\ */';
const createClickStep = (target) => ({ action: 'click', target });

/** Each flow serves a page that embeds `outputScript`, which defines `showOutput(text)`, and returns `{ url, steps }`. */
const flows = {
  form: (server, outputScript) => ({
    url: server.servePage(
      `<label>Name <input id="who"></label><label>Password <input type="password"></label>
      <label>Size <select id="size"><option>Small<option>Large</select></label><label><input type="checkbox"> Gift</label>
      <ul><li>Tea <button>Add</button><li>Jam <button onclick="jam = 1">Add</button></ul><p id="out"></p>
      <button id="go">${specialCharacterText}</button><script>${outputScript}; go.onclick = () => showOutput(${JSON.stringify(specialCharacterText)} + who.value + size.value + jam)</script>`,
      { path: '/form' },
    ),
    steps: [
      { action: 'fill', target: 'Name', text: specialCharacterText },
      { action: 'fill', target: 'Password', text: password },
      { action: 'select', target: 'Size', text: 'large' },
      { action: 'check', target: 'Gift' },
      createClickStep('li:last-child button'),
      createClickStep('#go'),
    ],
  }),
  frames(server, outputScript) {
    const frameHtml = `<p id="out"></p><div id="host"></div><script>${outputScript}; const root = host.attachShadow({ mode: 'closed' });
      root.innerHTML = '<input aria-label="City"><button>Look up</button>';
      root.lastChild.onclick = () => showOutput('Found ' + root.firstChild.value)</script>`;
    const frameUrl = server.servePage(frameHtml, { path: '/inner', host: 'frame.test' });
    return {
      url: server.servePage(`<iframe title="Map" src="${frameUrl}"></iframe>`, { path: '/frames' }),
      steps: [{ action: 'type', target: 'City', text: 'Oslo' }, createClickStep('Look up')],
    };
  },
  widgets: (server, outputScript) => ({
    popupUrl: server.servePage(
      `<button onclick="opener.showOutput(opener.note.value + opener.dropped)">Tell</button>
        <p id="out"></p><script>opener.out = out</script>`,
      { path: '/popup' },
    ),
    url: server.servePage(
      `<button role="combobox" aria-label="Fruit" aria-controls="list" onclick="list.hidden = false">None</button>
      <div role="listbox" id="list" hidden onclick="this.hidden = true; this.previousElementSibling.textContent = 'Pear'">
      <div role="option">Pear</div></div><input aria-label="Note" id="note" value="one two">
      <p draggable="true">Card</p><p ondragover="return false" ondrop="dropped = 'dropped'">Shelf</p><p id="out"></p>
      <button onclick="window.open('/popup')">More</button><script>${outputScript}</script>`,
      { path: '/widgets' },
    ),
    steps: [
      { action: 'select', target: 'Fruit', text: 'Pear' },
      { action: 'select_text', target: 'Note', text: 'two' },
      { action: 'press', key: 'backspace' },
      { action: 'drag', target: 'Card', to: 'Shelf' },
      { action: 'wait', text: 'Pear' },
      createClickStep('More'),
      createClickStep('Tell'),
    ],
  }),
  dialog: (server, outputScript) => ({
    url: server.servePage(
      `<input type="file" id="file" hidden><button onclick="file.click()">Attach</button><p id="out"></p>
      <button onclick="showOutput(prompt('Title?') + ' has ' + file.files[0].name)">Name it</button><script>${outputScript}</script>`,
      { path: '/dialog' },
    ),
    steps: [
      { action: 'upload', target: 'Attach', paths: ['notes.txt'] },
      createClickStep('Name it'),
      { action: 'dialog', accept: true, text: 'Plan' },
    ],
  }),
};

describe('exporting a Playwright test', function () {
  this.timeout(180_000);
  const fixture = useBrowserFixture();

  /** Runs the exported files with Playwright Test. Returns the error message, or 'passed', for each file. */
  async function runExportedTests(expectTimeoutMs) {
    const use = { launchOptions: { executablePath: findChromiumPath(), args: offlineFlags } };
    const config = { use, workers: 1, reporter: 'json', expect: { timeout: expectTimeoutMs } };
    await writeFile(
      join(fixture.workspaceDirectory, 'playwright.config.js'),
      `module.exports = ${JSON.stringify(config)}`,
    );
    const options = { cwd: fixture.workspaceDirectory, env: { ...process.env, TEST_PASSWORD: password } };
    const reportJson = await new Promise((resolve) =>
      execFile(
        process.execPath,
        [join(nodeModulesDirectory, '@playwright/test/cli.js'), 'test'],
        options,
        (_, stdout) => resolve(stdout),
      ),
    );
    const { suites, errors } = JSON.parse(reportJson);
    assert.deepEqual(errors, []);
    return suites.map(({ specs }) => specs[0].tests[0].results[0].error?.message ?? 'passed');
  }

  it('generates tests that pass, and that fail once the page is broken', async () => {
    await Promise.all([
      writeFile(join(fixture.workspaceDirectory, 'notes.txt'), 'Notes'),
      symlink(nodeModulesDirectory, join(fixture.workspaceDirectory, 'node_modules')),
    ]);
    for (const [name, serveFlow] of Object.entries(flows)) {
      const { url, steps } = serveFlow(fixture.server, 'showOutput = (text) => out.textContent = text');
      const agent = fixture.createAgentClient(name);
      // The isolated browser requires no consent for a password or an upload.
      await agent.navigateTo(url, { browser: name === 'widgets' ? 'signed-in' : 'isolated' });
      assert.match(await agent.runSteps(createClickStep('Not there')), /^error/);
      assert.match(await agent.runSteps(...steps), /steps done/);
      const code = await generatePlaywrightTest(fixture.lanyard.recordings.getAll().at(-1), (text) =>
        fixture.lanyard.redactor.redact(text),
      );
      assert.ok(!code.includes(password) && !code.includes('Not there'), code);
      if (name === 'form') assert.match(code, /locator\('li', \{ hasText: 'Jam' \}\)\.getByRole\('button'/);
      await writeFile(join(fixture.workspaceDirectory, `${name}.spec.ts`), code);
    }
    fixture.revokeLease();
    assert.deepEqual(fixture.lanyard.recordings.getAll(), []);
    assert.deepEqual(await runExportedTests(15_000), Array(4).fill('passed'));
    for (const serveFlow of Object.values(flows))
      serveFlow(fixture.server, `showOutput = () => out.textContent = 'Oops'`);
    assert.deepEqual(
      (await runExportedTests(500)).map((message) => message.includes('toHaveCount')),
      Array(4).fill(true),
    );
  });

  it('encodes any text as a string literal that evaluates to that text', () => {
    const characterArbitrary = fc.constantFrom(...'\'"`\\${}\n\r\u2028a/\ud800'.split(''));
    fc.assert(
      fc.property(fc.string({ unit: characterArbitrary }), (text) => runInNewContext(toStringLiteral(text)) === text),
      { seed: 9 },
    );
  });
});
