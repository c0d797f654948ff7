import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { getPixelColor, getImageSize, findColorCentroid } from '../../support/pixels.js';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { findRef } from '../../support/results/result-parsers.js';

const red = [255, 0, 0];
const blue = [0, 0, 255];
const maskColor = [51, 51, 51];
const annotationColor = [208, 0, 111];
const renderDot = (left, top, size = 20) =>
  `<div id=dot onclick="this.title = 'hit'" style="position:absolute;left:${left}px;top:${top}px;width:${size}px;height:${size}px;background:#f00"></div>`;

for (const [displayScale, zoom] of [
  [1, 1],
  [1.25, 0.8],
  [2, 1],
]) {
  describe(`screenshots at display scale ${displayScale} and zoom ${zoom * 100}%`, () => {
    const fixture = useBrowserFixture({ chromium: { args: [`--force-device-scale-factor=${displayScale}`] } });
    const takeScreenshot = (input = {}) => fixture.callTool('chrome_screenshot', input);
    const openZoomedPage = async (html) => {
      const snapshot = await fixture.openHtml(`<body style="margin:0">${html}`);
      await fixture.chrome.evaluateInWorker(`chrome.tabs.setZoom(${fixture.getCurrentTab().chromeTabId}, ${zoom})`);
      await fixture.evaluateInPage(
        `new Promise(function poll(resolve) { Math.abs(devicePixelRatio - ${displayScale * zoom}) < 0.01 ? resolve() : requestAnimationFrame(() => poll(resolve)) })`,
      );
      return snapshot;
    };

    it('clicks a 20 px target at its coordinates in the screenshot', async () => {
      await openZoomedPage(renderDot(600, 250));
      const { x, y } = findColorCentroid((await takeScreenshot()).images[0], red);
      await fixture.runSteps({ action: 'click', target: `${x},${y}` });
      assert.equal(await fixture.evaluateInPage('dot.title'), 'hit');
    });

    it('returns a 12,000 px page as a limited number of tiles, with a scroll hint for the remainder', async () => {
      await openZoomedPage(
        `<div style="height:12000px"></div>${renderDot(100, 2000, 100)}<div style="position:absolute;top:11900px;width:100px;height:100px;background:#00f"></div>`,
      );
      let { text, images } = await takeScreenshot({ fullPage: true });
      assert.equal(images.length, 4);
      assert.ok(text.length < 400);
      for (const [width, height] of images.map(getImageSize))
        assert.ok(Math.min(width, height) <= 768 && Math.max(width, height) <= 1568 && width >= 600);
      assert.ok(images.some((image) => findColorCentroid(image, red).count > 1000));
      const findScrollDistance = () => /scroll with dy (\d+)/.exec(text)?.[1];
      while (findScrollDistance()) {
        await fixture.runSteps({ action: 'scroll', dy: findScrollDistance() });
        ({ text, images } = await takeScreenshot({ fullPage: true }));
      }
      assert.ok(images.some((image) => findColorCentroid(image, blue).count > 1000));
    });

    it('crops to an element, inside, below or taller than the viewport', async () => {
      for (const [top, size] of [
        [50, 60],
        [3000, 60],
        [3000, 1100],
      ]) {
        await openZoomedPage(renderDot(40, top, size));
        const { images, text } = await takeScreenshot({ target: '#dot' });
        const [width, height] = getImageSize(images[0]);
        assert.match(text, /its top left is the point \d+,-?\d+, at scale/);
        assert.ok(findColorCentroid(images[0], red).count > width * height * 0.93, `top=${top} size=${size}`);
      }
    });

    it('masks secret fields, in frames and in a full page too', async () => {
      const fieldHtml =
        '<input autocomplete=cc-number value=4242424242424242 style="background:#f00;border:0;margin:20px;width:200px">';
      await openZoomedPage(
        `${fieldHtml}<iframe src="${fixture.server.servePage(fieldHtml, { host: 'pay.test' })}"></iframe><center style="margin-top:1500px">${fieldHtml}</center>`,
      );
      for (const input of [{}, { fullPage: true }, { target: 'iframe' }]) {
        const { images } = await takeScreenshot(input);
        assert.deepEqual(
          images.map((image) => findColorCentroid(image, red).count),
          images.map(() => 0),
        );
        assert.ok(findColorCentroid(images[0], maskColor).count > 500);
      }
    });

    if (displayScale !== 1) return;

    it('annotates the screenshot with refs, and does not mutate the page', async () => {
      const snapshot = await openZoomedPage(
        `<button>Go</button><script>changes = 0; onload = () => new MutationObserver(() => changes++).observe(document, { subtree: true, childList: true, attributes: true })</script>`,
      );
      const { text, images } = await takeScreenshot({ annotate: true });
      assert.equal(findRef(text, 'Go'), findRef(snapshot, 'Go'));
      assert.ok(findColorCentroid(images[0], annotationColor).count > 50);
      assert.equal(findColorCentroid((await takeScreenshot()).images[0], annotationColor).count, 0);
      assert.equal(await fixture.evaluateInPage('changes'), 0);
    });

    it('saves to the workspace only', async () => {
      await openZoomedPage(renderDot(0, 0));
      assert.match((await takeScreenshot({ path: 'shots/a b.png' })).text, /Saved as shots\/a b\.png/);
      assert.deepEqual(
        getPixelColor({ bytes: await readFile(join(fixture.workspaceDirectory, 'shots/a b.png')) }, 5, 5),
        red,
      );
      for (const path of ['../out.png', '.git/x.png', 'a.md']) assert.ok((await takeScreenshot({ path })).error, path);
    });

    it('fails when the page navigates during the capture', async () => {
      await openZoomedPage(
        `<div style="height:5000px"></div><script>onresize = () => (location = '${fixture.server.servePage('<body style="background:#f00">')}')</script>`,
      );
      const { error, images } = await takeScreenshot({ fullPage: true });
      assert.deepEqual([error, images], ['PAGE_CHANGED', []]);
    });
  });
}
