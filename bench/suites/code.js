import { generatePlaywrightTest } from '../../src/browser/recording/playwright-test.ts';
import { serveBundledCart } from '../../test/fixtures/apps/cart-app.js';
import { startBrowserFixture } from '../../test/support/browser-fixture.js';
import { computeMedian } from '../compare.js';
import { getRoundCount } from '../options.js';

const roundCount = getRoundCount(7);

async function measureMedianMs(operation) {
  const durations = [];
  for (let round = 0; round < roundCount; round++) {
    const startTime = performance.now();
    await operation(round);
    durations.push(performance.now() - startTime);
  }
  return computeMedian(durations);
}

const createTableHtml = (rowCount) =>
  `<table>${Array.from({ length: rowCount }, (_, index) => `<tr><td>Customer ${index}.<td><button id="b${index}">Edit</button>`).join('')}</table>`;

/** Measures the recording overhead of a step: computing the locator of one of `rowCount` identical buttons. */
async function measureLocatorMs(fixture, rowCount) {
  await fixture.openHtml(createTableHtml(rowCount));
  const { profile, chromeTabId: tabId } = fixture.getCurrentTab();
  const callPageScript = (method, params) => profile.call('callPageScript', { tabId, method, params });
  const query = { text: '#b7', mayBeSelector: true };
  const { value } = await callPageScript('matchTarget', { query, interaction: 'point' });
  const { id } = value.matches[0].item;
  return (
    (await measureMedianMs(() => callPageScript('computeLocator', { id }))) -
    (await measureMedianMs(() => callPageScript('getViewportMetrics', null)))
  );
}

/** Measures source mapping, locators, screenshot comparison, audits, emulation and test export. */
export async function measureMetrics() {
  const fixture = await startBrowserFixture();
  const callToolOrThrow = async (tool, input) => {
    const { text, error } = await fixture.callTool(tool, input);
    if (error) throw new Error(text);
    return text;
  };
  try {
    await fixture.navigateTo(await serveBundledCart(fixture.server, fixture.workspaceDirectory));
    const mappedErrorMs = await measureMedianMs(() =>
      callToolOrThrow('chrome_act', { steps: [{ action: 'click', target: 'Count' }] }),
    );
    const [locator5000Ms, locator50Ms] = [await measureLocatorMs(fixture, 5000), await measureLocatorMs(fixture, 50)];
    const [baselineId] = /\bs[\da-f]{6}\b/.exec(await callToolOrThrow('chrome_screenshot', {}));
    await fixture.evaluateInPage(`document.querySelector('button').style.background = 'red'`);
    return {
      mappedErrorMs,
      locator50Ms,
      locator5000Ms,
      compareMs: await measureMedianMs(() => callToolOrThrow('chrome_screenshot', { compare: baselineId })),
      accessibilityMs: await measureMedianMs(() => callToolOrThrow('chrome_inspect', { what: 'accessibility' })),
      performanceMs: await measureMedianMs(() => callToolOrThrow('chrome_inspect', { what: 'performance' })),
      emulateMs: await measureMedianMs((round) =>
        callToolOrThrow('chrome_emulate', { viewport: round % 2 ? 'tablet' : 'mobile' }),
      ),
      exportMs: await measureMedianMs(() =>
        generatePlaywrightTest(fixture.lanyard.recordings.getAll()[0], (text) => text),
      ),
    };
  } finally {
    await fixture.close();
  }
}
