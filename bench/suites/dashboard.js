import { setTimeout as delay } from 'node:timers/promises';
import { renderIconLink, startDashboardFixture } from '../../test/support/editor/dashboard-fixture.js';
import { executeCommand } from '../../test/support/editor/user-actions.js';
import { waitUntil } from '../../test/support/wait-until.js';
import { getRoundCount } from '../options.js';

const [tabCount, callCount] = [500, 5000];
/** A lower bound for a model's latency between two tool calls. */
const modelTurnDelayMs = 300;
/** The time for VS Code and Chrome to finish their startup work. */
const startupDelayMs = 3000;
const computePercentile = (values, fraction) => values.toSorted((a, b) => a - b)[Math.floor(values.length * fraction)];
const computeMedians = (samplesByName) =>
  Object.fromEntries(Object.entries(samplesByName).map(([name, samples]) => [name, computePercentile(samples, 0.5)]));

const counterHtml = `<body style="background: rgb(0, 160, 0)"><h1>Basket</h1>${'<p>An item in the basket</p>'.repeat(20)}
  <button style="position: fixed; top: 0; right: 0" onclick="count.value++">Add one</button><output id="count" style="position: fixed; top: 30px; right: 0">0</output>`;
const animatedHtml = `${counterHtml}<style>@keyframes slide { to { translate: 600px } }</style>
  <div style="position: fixed; top: 99px; width: 99px; height: 99px; background: red; animation: slide 2s infinite"></div>`;

async function closePanel({ editor }) {
  await executeCommand(editor, 'workbench.action.closeAllEditors');
}

const webviewOpeners = {
  dashboard: ({ commands }) => {
    const startTime = Date.now();
    void commands.executeCommand('lanyard.dashboard');
    return startTime;
  },
  /** The baseline: VS Code's own webview startup. */
  emptyWebview: ({ window }) => {
    const startTime = Date.now();
    const { webview } = window.createWebviewPanel('empty', 'Empty', -1, { enableScripts: true });
    webview.html = '<!doctype html><div id="root">Empty</div>';
    return startTime;
  },
};

/** Measures the time from `openWebview` to the first contentful paint. */
async function measureFirstPaintMs(editor, openWebview) {
  const startTime = await editor.evaluateInExtensionHost(openWebview);
  // Polling earlier would compete with the webview for CPU time.
  await delay(1000);
  const getPaintTime = () => {
    const [paint] = performance.getEntriesByName('first-contentful-paint');
    return document.getElementById('root') && paint && performance.timeOrigin + paint.startTime;
  };
  const getFramePaintTimes = () =>
    Promise.all(editor.page.frames().map((frame) => frame.evaluate(getPaintTime).catch(() => 0)));
  const paintTime = await waitUntil(async () => (await getFramePaintTimes()).find(Boolean), 60_000);
  await closePanel({ editor });
  await delay(300);
  return paintTime - startTime;
}

/** A window's first webview also installs VS Code's service worker. */
async function measurePaintTimes({ editor }) {
  const firstInWindow = await measureFirstPaintMs(editor, webviewOpeners.dashboard);
  const durations = { dashboard: [], emptyWebview: [] };
  for (let round = 0; round < getRoundCount(7); round++)
    for (const [name, openWebview] of Object.entries(webviewOpeners))
      durations[name].push(await measureFirstPaintMs(editor, openWebview));
  return { firstInWindow, later: computeMedians(durations) };
}

function measureFrameRate({ webview }) {
  return webview.locator('canvas').evaluate(async (canvas) => {
    const context = canvas.getContext('2d');
    const drawImage = context.drawImage.bind(context);
    let frameCount = 0;
    context.drawImage = (...args) => {
      frameCount++;
      drawImage(...args);
    };
    await new Promise((resolve) => setTimeout(resolve, 4000));
    return frameCount / 4;
  });
}

/** Measures the median click duration with and without the live view, in alternating rounds, and their ratio. */
async function measureClickSlowdown(fixture, clickIntervalMs) {
  const durations = { withLiveView: [], withoutLiveView: [] };
  for (let round = 0; round < 2 * getRoundCount(3); round++) {
    const isLiveViewOpen = round % 2 === 1;
    await (isLiveViewOpen
      ? fixture.openDashboard().then(() => fixture.waitForLiveViewColor([0, 160, 0]))
      : closePanel(fixture));
    await delay(300);
    for (let clickIndex = 0; clickIndex < 10; clickIndex++) {
      const { ms, text } = await fixture.editor.invokeTool('chrome_act', {
        steps: [{ action: 'click', target: 'Add one' }],
      });
      if (text.startsWith('error')) throw new Error(text);
      await delay(clickIntervalMs);
      if (clickIndex >= 2) durations[isLiveViewOpen ? 'withLiveView' : 'withoutLiveView'].push(ms);
    }
  }
  const medians = computeMedians(durations);
  return { ...medians, ratio: medians.withLiveView / medians.withoutLiveView };
}

/** Returns the median and 95th percentile frame interval while `list` scrolls four rows per frame. */
async function measureScrollFrameMs(list) {
  const frameIntervals = await list.evaluate(async (element) => {
    const intervals = [];
    element.scrollTop = 0;
    for (let previousTime = await new Promise(requestAnimationFrame); intervals.length < 120;) {
      element.scrollTop += 96;
      const now = await new Promise(requestAnimationFrame);
      intervals.push(now - previousTime);
      previousTime = now;
    }
    return intervals;
  });
  return { median: computePercentile(frameIntervals, 0.5), p95: computePercentile(frameIntervals, 0.95) };
}

async function fillLists(fixture) {
  const url = fixture.server.servePage(`<title>A tab among many</title>${renderIconLink('#57606a', 'T')}`);
  await fixture.chrome.evaluateInWorker(`(async () => {
    for (let n = 0; n < ${tabCount}; n++) await chrome.tabs.create({ url: '${url}?' + n, active: false });
  })()`);
  await waitUntil(
    () => fixture.chrome.evaluateInWorker(`chrome.tabs.query({ status: 'loading' }).then(({ length }) => !length)`),
    300_000,
  );
  await fixture.editor.evaluateInExtensionHost(async ({ lm }, count) => {
    const callTool = () => lm.invokeTool('overflow_query', { input: { id: 'c1', lines: '1' } });
    for (let completedCount = 0; completedCount < count; completedCount += 50)
      await Promise.all(Array.from({ length: 50 }, callTool));
  }, callCount);
}

async function measureLiveView(fixture) {
  await fixture.callToolForText('chrome_navigate', { url: fixture.server.servePage(counterHtml) });
  const staticPage = {
    withPauses: await measureClickSlowdown(fixture, modelTurnDelayMs),
    backToBack: await measureClickSlowdown(fixture, 0),
  };
  await fixture.callToolForText('chrome_navigate', { url: fixture.server.servePage(animatedHtml) });
  const animatedPage = {
    withPauses: await measureClickSlowdown(fixture, modelTurnDelayMs),
    backToBack: await measureClickSlowdown(fixture, 0),
  };
  const result = { clickMs: { staticPage, animatedPage }, framesPerSecond: await measureFrameRate(fixture) };
  await fixture.callToolForText('chrome_tab', { action: 'close' });
  await closePanel(fixture);
  return result;
}

async function measureScrolling(fixture) {
  await fillLists(fixture);
  const webview = await fixture.openDashboard();
  await webview.getByRole('tab', { name: `Activity ${callCount}` }).waitFor();
  await webview.locator('.favicon').first().waitFor();
  await delay(startupDelayMs);
  return {
    tabs: await measureScrollFrameMs(webview.getByRole('tree')),
    calls: await measureScrollFrameMs(webview.getByRole('listbox')),
  };
}

export async function measureMetrics() {
  const fixture = await startDashboardFixture();
  try {
    await fixture.connectChrome(['--renderer-process-limit=4']);
    await fixture.grantLease();
    await delay(startupDelayMs);
    return {
      firstPaintMs: await measurePaintTimes(fixture),
      ...(await measureLiveView(fixture)),
      scrollFrameMs: await measureScrolling(fixture),
    };
  } finally {
    await fixture.close();
  }
}
