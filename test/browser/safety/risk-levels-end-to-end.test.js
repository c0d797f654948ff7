import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { sharedDataDirectory, describeWithSharedData } from '../../support/shared-data.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { labeledControls } from '../../fixtures/risk-controls/labeled-controls.js';

/** Sets `document.title` when the page receives any input, and prevents navigation. */
const inputRecorderScript = `<script>
  for (const type of ['pointerdown', 'keydown', 'input', 'submit', 'click'])
    addEventListener(type, (event) => {
      document.title = 'input received';
      if (type === 'submit' || (type === 'click' && event.target.closest('a'))) event.preventDefault();
    }, true);
</script>`;

function inferRiskLevel(errorCode, prompt) {
  if (errorCode === 'HAND_OFF') return 'hand-off';
  if (!prompt) return 'none';
  return prompt.detail.includes('this one action') ? 'confirmation' : 'pre-approval';
}

describe('confirmation levels, through chrome_act', () => {
  const fixture = useBrowserFixture();

  async function observeRiskLevel(step) {
    const { error, text } = await fixture.callTool('chrome_act', { steps: [step] });
    const [prompt] = fixture.user.prompts.splice(0);
    return { level: inferRiskLevel(error, prompt), error, text };
  }

  for (const expectedLevel of ['none', 'pre-approval', 'confirmation', 'hand-off']) {
    const controls = labeledControls.filter(({ level }) => level === expectedLevel);
    it(`${expectedLevel}: ${expectedLevel === 'none' ? 'allows' : 'blocks'} ${controls.length} controls`, async function () {
      this.timeout(600_000);
      const mismatches = [];
      for (const { title, html, path, step } of controls) {
        await fixture.openHtml(inputRecorderScript + html, { path });
        const { level, text } = await observeRiskLevel(step);
        const isInputReceived = (await fixture.evaluateInPage('document.title')) === 'input received';
        if (level !== expectedLevel || isInputReceived !== (expectedLevel === 'none'))
          mismatches.push({ title, level, isInputReceived, text });
      }
      assert.deepEqual(mismatches, []);
    });
  }

  describeWithSharedData('saved pages', () => {
    it('clicks a sample of their controls without a prompt', async function () {
      this.timeout(300_000);
      const headers = {
        'content-security-policy': "default-src 'none'; script-src 'nonce-own'; style-src 'unsafe-inline'",
      };
      const preventDefaultScript = `<script nonce="own">addEventListener('click', (event) => event.preventDefault(), true)</script>`;
      let clickCount = 0;
      for (const fileName of readdirSync(`${sharedDataDirectory}pages`)) {
        const snapshotText = await fixture.openHtml(
          preventDefaultScript + readFileSync(`${sharedDataDirectory}pages/${fileName}`, 'utf8'),
          { headers },
        );
        const refs = snapshotText.match(/\be\d+\b/g);
        const sampledRefs = refs.filter((_, index) => index % 7 === 0).slice(0, 3);
        for (const target of sampledRefs) {
          const { level, error, text } = await observeRiskLevel({ action: 'click', target });
          assert.equal(level, 'none', `${fileName}: ${text}`);
          if (!error) clickCount++;
        }
      }
      assert.ok(clickCount >= 16, `Expected clickCount >= 16, got ${clickCount}.`);
    });
  });
});
