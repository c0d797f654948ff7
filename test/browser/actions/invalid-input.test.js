import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { tools } from '../../../src/tools/tool-list.ts';
import { getInputSchema } from '../../../src/tools/pipeline/tool-input.ts';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { assertSuccess } from '../../support/results/result-parsers.js';

describe('input validation', () => {
  const fixture = useBrowserFixture();
  const pageHtml = '<button onclick="this.textContent++">0</button><textarea></textarea>';
  const clickStep = { action: 'click', target: 'button' };

  it('names the invalid field for every input of every tool, and opens no tab', async () => {
    for (const tool of tools) {
      const { properties, required = [] } = getInputSchema(tool);
      for (const field of [...Object.keys(properties), 'surplus']) {
        assert.match(
          await fixture.callToolForText(tool.name, { [field]: { wrong: true } }),
          new RegExp(`^error INVALID_INPUT: .*${field}`),
          tool.name,
        );
      }
      for (const field of required)
        assert.match(
          await fixture.callToolForText(tool.name, {}),
          new RegExp(`^error INVALID_INPUT: .*${field}`),
          tool.name,
        );
      for (const input of ['text', 7, []])
        assert.match(await fixture.callToolForText(tool.name, input), /^error INVALID_INPUT/, tool.name);
    }
    for (const url of ['my orders', 'http://']) {
      assert.match(await fixture.navigateTo(url), /^error INVALID_INPUT: url/);
      assert.match(await fixture.runSteps({ action: 'navigate', url }), /^error INVALID_INPUT: steps\[0\]\.url/);
    }
    const fileUrl = pathToFileURL(fixture.workspaceDirectory).href;
    for (const url of [fileUrl, 'chrome://settings', 'javascript:alert(1)', 'data:text/html,x']) {
      assert.match(await fixture.navigateTo(url), /^error BLOCKED_URL/);
      assert.match(await fixture.runSteps({ action: 'navigate', url }), /^error BLOCKED_URL/);
    }
    assert.equal((await fixture.listChromeTabs()).length, 1);
  });

  it('runs no step if a later step is invalid', async () => {
    await fixture.openHtml(pageHtml);
    const invalidStepsByField = {
      target: { action: 'fill', text: 'x' },
      text: { action: 'fill', target: 'a' },
      key: { action: 'press', key: 'Ctrl+Nope' },
      modifiers: { ...clickStep, modifiers: 'Hyper' },
      action: { action: 'fly' },
      count: { ...clickStep, count: 0 },
      to: { action: 'drag', target: 'a' },
    };
    for (const [field, step] of Object.entries(invalidStepsByField))
      assert.match(
        await fixture.runSteps(clickStep, step),
        new RegExp(`^error INVALID_INPUT: steps\\[1\\]\\.${field}`),
      );
    assert.match(await fixture.callToolForText('chrome_snapshot', {}), /button "0"/);
  });

  it('accepts the input variants that models commonly send', async () => {
    await fixture.openHtml(pageHtml);
    const inputs = [
      { steps: JSON.stringify([clickStep]) },
      { steps: clickStep, tab: null },
      clickStep,
      { steps: [{ action: 'Click', selector: 'button', count: '1', text: null, url: '', button: 'LEFT' }], tab: '' },
    ];
    for (const [index, input] of inputs.entries())
      assert.match(await fixture.callToolForText('chrome_act', input), new RegExp(`button "${index + 1}"`));
  });

  it('accepts input at a size limit, and names the limit for input far above it', async () => {
    await fixture.openHtml(pageHtml);
    assert.match(await fixture.runSteps(...Array(100).fill(clickStep)), /button "100"/);
    assert.match(
      await fixture.callToolForText('chrome_act', { steps: Array(100_000).fill(clickStep) }),
      /^error TOO_LARGE.*100 steps/,
    );
    const fillTextarea = (length) =>
      fixture.runSteps({ action: 'fill', target: 'textarea', text: 'word '.repeat(length / 5) });
    assertSuccess(await fillTextarea(1_000_000));
    assert.equal(await fixture.evaluateInPage('document.querySelector("textarea").value.length'), 1_000_000);
    assert.match(await fillTextarea(50_000_000), /^error TOO_LARGE.*1 MB/);
    assert.match(await fixture.runSteps({ action: 'wait', timeoutMs: 1e9 }), /^error TOO_LARGE.*120000/);
  });
});
