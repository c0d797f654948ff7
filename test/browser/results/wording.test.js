import { useBrowserFixture } from '../../support/browser-fixture.js';
import { assertMatchesGoldenFile } from '../../support/results/golden-file.js';

const orderPageHtml = `<title>Order</title><h1>Order</h1>
  <label>Quantity <input></label><button onclick="out.textContent = 'Added to the cart'">Add</button>
  <button disabled>Continue</button><a href=#first>Details</a> <a href=#second>Details</a><p id=out></p>`;
const createClickStep = (target) => ({ action: 'click', target });

describe('the wording of browser results', () => {
  const fixture = useBrowserFixture();
  const openOrderPage = () => fixture.openHtml(orderPageHtml, { path: '/order' });

  /** Runs each `[tool, input]`, and returns the calls and their results with placeholders for ids and the port. */
  async function recordTranscript(calls) {
    const entries = [];
    for (const [tool, input] of calls)
      entries.push(`> ${tool} ${JSON.stringify(input)}\n${await fixture.callToolForText(tool, input)}`);
    return entries
      .join('\n\n')
      .replaceAll(`:${fixture.server.port}`, ':PORT')
      .replace(/\b([te])\d+\b/g, '$1N');
  }

  it('matches the golden file for successful calls', async () => {
    await openOrderPage();
    const transcript = await recordTranscript([
      ['chrome_snapshot', {}],
      ['chrome_act', { steps: [{ action: 'fill', target: 'Quantity', text: '2' }, createClickStep('Add')] }],
      ['chrome_find', { query: 'cart' }],
      ['chrome_tab', { action: 'close' }],
    ]);
    assertMatchesGoldenFile('browser-results', transcript);
  });

  it('matches the golden file for failed steps', async () => {
    await openOrderPage();
    const transcript = await recordTranscript([
      ['chrome_act', { steps: [createClickStep('Details')] }],
      ['chrome_act', { steps: [createClickStep('Continue')] }],
      ['chrome_act', { steps: ['Add', 'button "Add more"', 'Add'].map(createClickStep) }],
    ]);
    assertMatchesGoldenFile('step-errors', transcript);
  });

  it('matches the golden file for rejected calls', async () => {
    const invalidInputTranscript = await recordTranscript([
      ['chrome_snapshot', { scope: 'all' }],
      ['chrome_act', { steps: [{ action: 'press', key: 'Enter', count: 101 }] }],
      ['chrome_navigate', { url: 'my orders' }],
    ]);
    fixture.revokeLease();
    const lockedTranscript = await recordTranscript([['chrome_snapshot', {}]]);
    assertMatchesGoldenFile('rejected-calls', `${invalidInputTranscript}\n\n${lockedTranscript}`);
  });
});
