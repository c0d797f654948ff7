import assert from 'node:assert/strict';
import { text } from 'node:stream/consumers';
import { openPromise } from 'yauzl';
import { vsixPath } from '../../scripts/vsix.js';

describe('the VSIX', () => {
  const files = new Map();
  before(async () => {
    const zip = await openPromise(vsixPath);
    for await (const entry of zip.eachEntry()) {
      const [, name] = /^extension\/(.+)/.exec(entry.fileName) ?? [];
      if (name) files.set(name, await text(await zip.openReadStreamPromise(entry)));
    }
  });

  it('contains only the bundles, the companion, the documentation and the files that the manifest references', () => {
    const staticFilePattern = /^(package\.json|(readme|changelog|SECURITY)\.md|LICENSE\.txt|media\/icon\.svg)$/;
    const buildOutputPattern =
      /^dist\/(\w+\.(c?js|css)|ThirdPartyNotices\.txt|companion\/[\w.-]+\.(js|json|html|css|png))$/;
    const isNeeded = (name) =>
      staticFilePattern.test(name) || buildOutputPattern.test(name) || files.get('package.json').includes(name);
    assert.ok(files.has('dist/extension.cjs'));
    assert.deepEqual(
      [...files.keys()].filter((name) => !isNeeded(name)),
      [],
    );
  });

  it('includes the license of each bundled package', () => {
    const notices = files.get('dist/ThirdPartyNotices.txt');
    for (const name of Object.keys(JSON.parse(files.get('package.json')).dependencies))
      assert.match(notices, new RegExp(`^${name}\\b`, 'm'));
  });

  it('has a README without relative links, which the Marketplace cannot resolve', () => {
    assert.match(files.get('readme.md'), /^# Lanyard\n[^]*Chrome: Set Up/);
    assert.doesNotMatch(files.get('readme.md'), /\]\((?!https:)/);
  });
});
