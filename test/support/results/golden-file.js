import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';

/** Asserts that `text` equals `test/fixtures/golden/NAME.txt`. With `LANYARD_UPDATE_GOLDEN=1`, writes the file first. */
export function assertMatchesGoldenFile(name, text) {
  const fileUrl = new URL(`../../fixtures/golden/${name}.txt`, import.meta.url);
  if (process.env.LANYARD_UPDATE_GOLDEN === '1') writeFileSync(fileUrl, `${text}\n`);
  assert.equal(`${text}\n`, readFileSync(fileUrl, 'utf8').replaceAll('\r\n', '\n'));
}
