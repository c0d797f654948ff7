import { assessRisk } from '../../src/safety/risk/assess-risk.ts';
import { startBrowserFixture } from '../../test/support/browser-fixture.js';
import { computeMedian } from '../compare.js';
import { getRoundCount } from '../options.js';

const roundCount = getRoundCount(300);

/** Measures the policy overhead of a button click: building, transferring and assessing its control descriptor. */
export async function measureMetrics() {
  const fixture = await startBrowserFixture();
  try {
    const fields = Array.from(
      { length: 10 },
      (_, index) => `<p><label>Field ${index} <input value="text"></label>`,
    ).join('');
    await fixture.openHtml(`<h1>Profile</h1><form>${fields}<button>Save</button></form>`);
    await fixture.runSteps({ action: 'press', key: 'Shift', target: 'Save' });
    const { profile, chromeTabId: tabId } = fixture.getCurrentTab();
    const callPageScript = (method, params = null) => profile.call('callPageScript', { tabId, method, params });
    const assessFocusedControl = async () =>
      assessRisk({ kind: 'activate', control: (await callPageScript('getFocusState', {})).value.descriptor });
    const durations = [[], []];
    for (let round = 0; round < 2 * roundCount; round++) {
      for (const [index, operation] of [assessFocusedControl, () => callPageScript('getViewportMetrics')].entries()) {
        const startTime = performance.now();
        await operation();
        if (round >= roundCount) durations[index].push(performance.now() - startTime);
      }
    }
    return { policyMs: computeMedian(durations[0]) - computeMedian(durations[1]) };
  } finally {
    await fixture.close();
  }
}
