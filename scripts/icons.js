import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { findChromiumPath, offlineFlags } from '../test/support/chromium/start-chromium.js';
import { rootDirectory } from './subprocess.js';

const svg = await readFile(join(rootDirectory, 'media/icon.svg'), 'utf8');
const browser = await chromium.launch({ executablePath: findChromiumPath(), args: offlineFlags });
const page = await browser.newPage();
await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${svg}`);
for (const size of [16, 32, 48, 128, 256]) {
  await page.setViewportSize({ width: size, height: size });
  const fileName = size === 256 ? 'icon.png' : `icon-${size}.png`;
  await page.screenshot({ path: join(rootDirectory, 'media', fileName), omitBackground: true });
}
await browser.close();
