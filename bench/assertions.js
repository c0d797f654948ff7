import assert from 'node:assert/strict';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { parseCaptureId, parseUntrustedText } from '../test/support/results/result-parsers.js';

export function assertInlineText({ text }, expectedText) {
  assert.ok(text.includes(expectedText), `Expected "${expectedText}" in the result text: ${text}`);
}

/** Returns a check that asserts that a result's inline text contains `expectedText`. */
export const expectInlineText = (expectedText) => (result) => assertInlineText(result, expectedText);

/** Like `assertInlineText`, but also searches the capture if `result` is truncated. */
export async function assertContainsText(result, expectedText, client) {
  const captureId = !result.text.includes(expectedText) && parseCaptureId(result.text);
  const searchResult = captureId
    ? await client.call('overflow_query', { id: captureId, pattern: expectedText.replaceAll(/\W/g, '.') })
    : result;
  assertInlineText(
    { text: captureId ? (parseUntrustedText(searchResult.text) ?? '') : searchResult.text },
    expectedText,
  );
}

/** Returns a result's full text, from its capture file if it is truncated. */
export async function readFullText({ text }, { home }) {
  const captureId = home && parseCaptureId(text);
  if (!captureId) return text;
  const files = await readdir(home, { recursive: true });
  return readFile(
    join(
      home,
      files.find((file) => file.includes(captureId)),
    ),
    'utf8',
  );
}

export const expectText =
  (expectedText) =>
  (result, { client }) =>
    assertContainsText(result, expectedText, client);

export function assertHasImage({ images, text }) {
  assert.ok(images?.length > 0, `Expected an image in the result: ${text}`);
}

/** Returns the texts of the visible plain-text links at `url` as `{ viewport, page }`, read directly over CDP. */
export function getVisibleLinkTexts(client, url) {
  return client.chrome.evaluateInPage(
    url,
    `(() => {
      const links = [...document.links].filter((link) => {
        const { width, height, left } = link.getBoundingClientRect();
        const isPlain = /^[A-Za-z]+( [A-Za-z]+){0,4}$/.test(link.textContent.trim()) && link.innerText.trim() === link.textContent.trim();
        return isPlain && width > 9 && height > 9 && left >= 0 && !link.closest('[aria-hidden], [aria-label]');
      });
      const getTexts = (list) => list.map((link) => link.textContent.trim());
      const viewportLinks = links.filter((link) => link.getBoundingClientRect().bottom < innerHeight && link.getBoundingClientRect().top >= 0);
      return { viewport: getTexts(viewportLinks), page: getTexts(links) };
    })()`,
  );
}
