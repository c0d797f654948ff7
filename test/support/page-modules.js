import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { findChromiumPath, offlineFlags } from './chromium/start-chromium.js';
import { startFixtureServer } from './fixture-server.js';

const pageScriptDirectory = fileURLToPath(new URL('../../chrome-extension/page/', import.meta.url));

/**
 * Starts a Chromium page for the enclosing suite, in which the global `lanyard` has the exports of `files` (relative to
 * chrome-extension/page/). Returns a function that loads HTML in the page.
 */
export function usePageModules(...files) {
  let browser, server, page;
  before(async () => {
    const { outputFiles } = await build({
      stdin: { contents: files.map((file) => `export * from './${file}';`).join(''), resolveDir: pageScriptDirectory },
      bundle: true,
      write: false,
      globalName: 'lanyard',
      // Only a content script has `chrome.dom`.
      banner: { js: 'const chrome = { dom: { openOrClosedShadowRoot: (element) => element.shadowRoot } };' },
      footer: { js: 'globalThis.lanyard = lanyard;' },
    });
    server = await startFixtureServer();
    browser = await chromium.launch({ executablePath: findChromiumPath(), args: offlineFlags });
    page = await browser.newPage();
    await page.addInitScript(`{${outputFiles[0].text}}`);
  });
  after(async () => {
    await browser?.close();
    await server?.close();
  });
  return async function openHtml(html, path) {
    const headers = { 'content-security-policy': "default-src 'none'; style-src 'unsafe-inline'" };
    await page.goto(server.servePage(html, { path, headers }));
    return page;
  };
}
