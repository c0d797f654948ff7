import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { useBrowserFixture } from '../../support/browser-fixture.js';
import { serveShop } from '../../fixtures/apps/tea-shop.js';

describe('the documentation', () => {
  const fixture = useBrowserFixture({ settings: { 'sites.preApproved': ['localhost'] } });

  it('shows the actual result of each example call', async () => {
    const address = serveShop(fixture.server);
    const markdown = readFileSync('docs/examples.md', 'utf8').replaceAll('localhost:3000', address);
    const calls = [...markdown.matchAll(/^```text\n> (\w+) (.*(?:\n {4}.*)*)\n([^]*?)\n```/gm)];
    assert.equal(calls.length, markdown.split('```text').length - 1);
    // Chrome requests the favicon at a nondeterministic time, which shifts the request ids.
    const stripRequestIds = (text) => text.replace(/\br\d+\b/g, 'r');
    for (const [, tool, input, expectedResult] of calls)
      assert.equal(
        stripRequestIds(await fixture.callToolForText(tool, JSON.parse(input))),
        stripRequestIds(expectedResult),
      );
  });

  it('links only to files that exist', () => {
    const documentPaths = ['README.md', 'SECURITY.md', ...readdirSync('docs').map((name) => join('docs', name))];
    const links = documentPaths.flatMap((documentPath) =>
      [...readFileSync(documentPath, 'utf8').matchAll(/\]\(([\w./-]+\.\w+|LICENSE)(?:#.*?)?\)/g)].map(
        ([, linkTarget]) => join(dirname(documentPath), linkTarget),
      ),
    );
    assert.ok(links.length > 20);
    assert.deepEqual(
      links.filter((link) => !existsSync(link)),
      [],
    );
  });
});
