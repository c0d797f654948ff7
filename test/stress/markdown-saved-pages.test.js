import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { convertHtml } from '../../src/web/markdown/convert-html.ts';
import { sharedDataDirectory, describeWithSharedData } from '../support/shared-data.js';

describeWithSharedData('HTML to Markdown on saved pages', () => {
  for (const [name, firstText, lastText, navigation] of [
    ['bbc-1', 'President Barack Obama has admitted', 'Ethiopia on Sunday', 'Accessibility Help'],
    ['cnn', 'land of opportunity', 'First published', 'Personal Finance'],
    ['guardian-1', 'Whale whisperer Hori Parata', 'We need to listen', 'Crosswords'],
    ['medium-1', 'Better Student Journalism', 'all in this together', 'Sign in'],
    ['mozilla-1', 'Make your Firefox your own', 'wherever you use it', 'Report Trademark Abuse'],
    ['nytimes-1', 'After nearly 20 years', 'being manipulated', 'Site Index'],
    ['wikipedia', 'community, created in', 'Mozilla Mercurial Repository', 'Random article'],
    ['wikipedia-2', 'southwestern', 'Invercargill', 'Random article'],
  ]) {
    it(`keeps the article of ${name} and drops its navigation`, () => {
      const html = readFileSync(join(sharedDataDirectory, 'pages', `${name}.html`), 'utf8');
      const text = convertHtml({ html, url: 'https://a.test/docs/page' }).markdown;
      assert.ok(html.includes(navigation));
      assert.deepEqual(
        [firstText, lastText, navigation, '(data:'].filter((part) => text.includes(part)),
        [firstText, lastText],
      );
    });
  }
});
