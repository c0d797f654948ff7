import assert from 'node:assert/strict';
import { savedPageNames, serveSavedPage } from '../../test/fixtures/pages/sample-pages.js';
import { assertContainsText, getVisibleLinkTexts } from '../assertions.js';

/** Returns snapshot cases for saved web pages. Each snapshot must contain the last visible link in its scope. */
export function createCases(server) {
  if (savedPageNames.length === 0) console.log('Skipped: ../shared/data is absent.');
  return savedPageNames.flatMap((name) => {
    const url = serveSavedPage(server, name);
    return ['viewport', 'page'].map((scope) => ({
      name: `${name}, ${scope}`,
      roundCount: 15,
      async setUp(client) {
        await client.navigateTo(url);
        const expectedText = (await getVisibleLinkTexts(client, url))[scope].at(-1);
        assert.ok(expectedText, `Page "${name}" has no visible plain-text link in scope "${scope}".`);
        return expectedText;
      },
      run: ({ call }) => call('chrome_snapshot', { scope }),
      check: (result, { client, setupResult }) => assertContainsText(result, setupResult, client),
    }));
  });
}
