import assert from 'node:assert/strict';
import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findChromiumPath, offlineFlags } from '../../support/chromium/start-chromium.js';
import { serveChromeForTesting } from '../../support/chromium/chrome-for-testing.js';
import { describeInEditor, startEditor } from '../../support/editor/editor-fixture.js';
import {
  executeCommand,
  connectChrome,
  createFakeProgram,
  getSetting,
  waitForNotification,
  prependToPath,
  setSetting,
} from '../../support/editor/user-actions.js';
import { createManagedChromium, skipWithoutMountNamespace } from '../../support/chromium/managed-chromium.js';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { createTempDirectory } from '../../support/temp-directory.js';

describeInEditor('first-run setup', () => {
  let editor, chrome, server, readEdgeArguments, userDirectory, lastReport;
  const readClipboard = () => editor.evaluateInExtensionHost((vscode) => vscode.env.clipboard.readText());
  const waitForCompletedStep = (step) => editor.page.locator(`[data-done-step-id$="#${step}"].complete`).waitFor();

  const clickButton = (name) => editor.page.getByRole('button', { name, exact: true }).click();

  async function runDoctor() {
    await executeCommand(editor, 'lanyard.doctor');
    // The document shows the last report until VS Code has fetched the new one.
    lastReport = await waitUntil(async () => {
      const text = await editor.evaluateInExtensionHost((vscode) => vscode.window.activeTextEditor?.document.getText());
      return /^Lanyard Doctor: .* failed/.test(text) && text !== lastReport && text;
    });
    return lastReport;
  }

  before(async () => {
    const programDirectory = createTempDirectory('programs');
    readEdgeArguments = await createFakeProgram(join(programDirectory, 'microsoft-edge'));
    server = await startFixtureServer();
    editor = await startEditor({
      settings: { 'lanyard.isolated.executablePath': findChromiumPath(), 'lanyard.isolated.args': offlineFlags },
    });
    await prependToPath(editor, programDirectory);
    userDirectory = dirname(editor.home);
  });
  afterEach(async () => {
    await executeCommand(editor, 'notifications.clearAll');
    await executeCommand(editor, 'workbench.action.closeAllEditors');
  });
  after(() => Promise.all([editor?.close(), chrome?.close(), server?.close()]));

  it('reports a fix for each failed Doctor check, and repairs the home directory', async () => {
    await rm(join(editor.home, 'extension'), { recursive: true });
    await setSetting(editor, 'lanyard.resultBytes', 'plenty');
    const report = await runDoctor();
    await setSetting(editor, 'lanyard.resultBytes', undefined);
    await editor.takeScreenshot('doctor-failing');
    assert.match(report, /^FAILED +Settings .*lanyard\.resultBytes.*\n +→ Correct it/m);
    assert.match(report, /^FAILED +Profiles .*\n +→ Run Chrome: Set Up\./m);
    assert.match(report, /^note +Background tab .*not tried/m);
    assert.match(report, /^note +Edge .*Every two weeks/m);
    for (const checkName of ['Policies', 'Port', 'Pairing', 'Versions', 'Isolated browser'])
      assert.match(report, new RegExp(`^ok +${checkName}`, 'm'));
  });

  it('offers Set Up in Authorize, which copies the path and opens the browser and the walkthrough', async () => {
    await editor.runCommand('Chrome: Authorize');
    await editor.answerModal('Set Up');
    await editor.selectQuickPickItem('Edge');
    await waitForNotification(editor, /In Edge, go to edge:\/\/extensions.*Every two weeks Edge offers/);
    await editor.takeScreenshot('set-up-edge');
    assert.equal(await readClipboard(), join(editor.home, 'extension'));
    await editor.evaluateInExtensionHost((vscode) => vscode.env.clipboard.writeText('something else'));
    await clickButton('Copy Path');
    await waitUntil(async () => (await readClipboard()) === join(editor.home, 'extension'));
    assert.equal(await waitUntil(readEdgeArguments), 'edge://extensions\n');
    await editor.page.getByText('Load the companion in your browser').waitFor();
    assert.equal(await editor.page.locator('[data-done-step-id].complete').count(), 0);
  });

  it('installs a companion copy for a Flatpak that agents cannot read, and completes the walkthrough', async () => {
    await createFakeProgram(join(userDirectory, '.local/share/flatpak/exports/bin/com.brave.Browser'));
    await editor.runCommand('Chrome: Set Up');
    await editor.selectQuickPickItem('Brave (Flatpak)');
    await waitForNotification(editor, /brave:\/\/extensions/);
    const copyDirectory = await readClipboard();
    assert.equal(copyDirectory, join(userDirectory, '.var/app/com.brave.Browser/data/lanyard-companion'));
    await editor.takeScreenshot('walkthrough');

    chrome = await connectChrome(editor, copyDirectory);
    await waitForNotification(editor, /is connected/);
    await waitForCompletedStep('connect');
    await editor.page.locator('.notifications-toasts').getByRole('button', { name: 'Authorize' }).click();
    await editor.answerModal('15 minutes');
    await waitForCompletedStep('authorize');
    await editor.invokeTool('chrome_navigate', { url: server.servePage('<input type="file" aria-label="File">') });
    await waitForCompletedStep('ask');
    await editor.takeScreenshot('walkthrough-completed');
    await editor.page.getByText('Watch and step in').click();
    await clickButton('Open Dashboard');
    await editor.page.getByRole('tab', { name: 'Chrome Dashboard' }).waitFor();
    await executeCommand(editor, 'workbench.action.closeActiveEditor');
    await waitForCompletedStep('watch');

    const uploadStep = { action: 'upload', target: 'input', paths: [join(copyDirectory, 'pairing.json')] };
    const { text } = await editor.invokeTool('chrome_act', { steps: [uploadStep] });
    assert.match(text, /NOT_ALLOWED: .*cannot access Lanyard's own directory/);
  });

  it('links the walkthrough only to commands that exist', async () => {
    const pages = (await readdir('media/walkthrough')).map((name) => join('media/walkthrough', name));
    const texts = await Promise.all(['package.json', ...pages].map((page) => readFile(page, 'utf8')));
    const linkedCommands = texts.join('').match(/(?<=\(command:)[\w.]+/g);
    const registeredCommands = await editor.evaluateInExtensionHost((vscode) => vscode.commands.getCommands());
    assert.ok(linkedCommands.length > 4);
    assert.deepEqual(
      linkedCommands.filter((id) => !registeredCommands.includes(id)),
      [],
    );
  });

  it('runs the Doctor checks in a background tab, and closes that tab', async () => {
    const queryChromeTabs = () =>
      chrome.evaluateInWorker('chrome.tabs.query({}).then((all) => all.map(({ id, active }) => [id, active]))');
    const initialTabs = await queryChromeTabs();
    const report = await runDoctor();
    await editor.takeScreenshot('doctor');
    assert.match(report, /No check failed/);
    for (const checkName of ['Profiles', 'Lease', 'Evaluate', 'Input', 'Screenshot'])
      assert.match(report, new RegExp(`^ok +${checkName}`, 'm'));
    assert.match(report, /File access/);
    assert.deepEqual(await queryChromeTabs(), initialTabs);
  });

  it('reports in Doctor the policy that blocks the isolated browser', async function () {
    skipWithoutMountNamespace(this);
    const executablePath = await createManagedChromium({ RemoteDebuggingAllowed: false });
    await setSetting(editor, 'lanyard.isolated.executablePath', executablePath);
    const report = await runDoctor();
    await setSetting(editor, 'lanyard.isolated.executablePath', findChromiumPath());
    await editor.takeScreenshot('doctor-policy');
    assert.match(report, /^FAILED +Isolated browser .*RemoteDebuggingAllowed[^]*→ See chrome:\/\/policy/m);
  });

  it('changes the isolated browser only after a modal', async () => {
    for (const [button, expectedPathPattern] of [
      ['Cancel', /chrom/],
      ['Use', /microsoft-edge$/],
    ]) {
      await editor.runCommand('Chrome: Set Up Isolated Browser');
      await editor.selectQuickPickItem('Edge');
      assert.match(await editor.answerModal(button), /will start .*microsoft-edge/);
      await waitUntil(async () =>
        expectedPathPattern.test(await getSetting(editor, 'lanyard.isolated.executablePath')),
      );
    }
    assert.match(await runDoctor(), /^FAILED +Isolated browser [^]*→ Run Chrome: Set Up Isolated Browser/m);
  });

  it('downloads a browser after confirmation, which then starts', async () => {
    const indexUrl = serveChromeForTesting(server, { chrome: `#!/bin/sh\nexec '${findChromiumPath()}' "$@"\n` });
    await editor.evaluateInExtensionHost((_vscode, mockUrl) => {
      const { fetch } = globalThis;
      globalThis.fetch = (url, options) =>
        fetch(new Request(url).url.includes('googlechromelabs') ? mockUrl : url, options);
    }, indexUrl);
    server.requests.length = 0;
    await editor.runCommand('Chrome: Set Up Isolated Browser');
    await editor.selectQuickPickItem('Download Chrome for Testing…');
    await editor.page.locator('.monaco-dialog-box').waitFor();
    assert.deepEqual(server.requests, []);
    await editor.answerModal('Download');
    await waitForNotification(editor, /isolated browser is now .*browsers/);
    assert.match(await readFile(await getSetting(editor, 'lanyard.isolated.executablePath'), 'utf8'), /^#!/);
    assert.match(await runDoctor(), /^ok +Isolated browser .*browsers/m);
  });

  it('reports a startup failure, and recovers through Doctor after the cause is removed', async () => {
    await editor.page.goto('about:blank');
    await waitUntil(() => readFile(join(editor.home, 'extension/ports.json'), 'utf8').then((ports) => ports === '[]'));
    await rm(editor.home, { recursive: true });
    await writeFile(editor.home, 'Not a directory');
    await editor.page.goBack({ waitUntil: 'commit' });
    await waitForNotification(editor, /Lanyard could not start in .*home: EEXIST/);
    await waitUntil(() => editor.evaluateInExtensionHost(() => true).catch(() => false));
    assert.match(await runDoctor(), /^FAILED +Home folder [^]*→ Make the directory writable/m);
    await executeCommand(editor, 'workbench.action.closeAllEditors');
    await rm(editor.home);
    assert.match(await runDoctor(), /^ok +Home folder[^]*^ok +Pairing/m);
  });
});
