import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { useBrowserFixture } from '../support/browser-fixture.js';

describe('a thousand inputs under CPU load', function () {
  this.timeout(600_000);
  const fixture = useBrowserFixture();
  const widgetHtml = `<button onclick="this.textContent = 'Count ' + log.push('click')">Count 0</button><input oninput="log.push(this.value)"><script>log = []</script>`;
  let cpuLoadProcess;

  before(
    () =>
      (cpuLoadProcess = spawn(process.execPath, ['-e', 'for (const end = Date.now() + 600_000; Date.now() < end; );'])),
  );
  after(() => cpuLoadProcess.kill());

  /**
   * Runs 250 clicks and 250 fills, half of them in a cross-site frame, and verifies them against each frame's event
   * log.
   */
  async function runInputSequence() {
    const frameUrl = fixture.server.servePage(
      widgetHtml.replace('<button', '<button class=remote').replace('<input', '<input class=remote'),
      { host: 'other.test' },
    );
    await fixture.openHtml(
      `${widgetHtml.replace('<button', '<button class=local').replace('<input', '<input class=local')}<iframe src="${frameUrl}"></iframe>`,
    );
    const expectedLog = [];
    for (let round = 0; round < 125; round++) {
      expectedLog.push(`text ${round}`, 'click');
      for (const frameClass of ['local', 'remote']) {
        const result = await fixture.runSteps(
          { action: 'fill', target: `input.${frameClass}`, text: `text ${round}` },
          { action: 'click', target: `button.${frameClass}` },
        );
        assert.match(
          result,
          new RegExp(`All 2 steps done\\.\n<untrusted>\n~ button "Count ${expectedLog.length}" e\\d+\n</untrusted>$`),
        );
      }
    }
    assert.deepEqual(await fixture.evaluateInPage('log'), expectedLog);
    assert.deepEqual(await fixture.chrome.evaluateInPage(frameUrl, 'log'), expectedLog);
  }

  it('loses, duplicates and misreports no input in a background tab', runInputSequence);
  it('loses, duplicates and misreports no input in a minimized window', () =>
    fixture.withMinimizedWindow(runInputSequence));
});
