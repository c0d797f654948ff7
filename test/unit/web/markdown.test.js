import assert from 'node:assert/strict';
import { convertHtmlToMarkdown } from '../../../src/web/conversion-jobs.ts';
import { convertHtml } from '../../../src/web/markdown/convert-html.ts';
import { createJobRunner } from '../../support/results/job-runner.js';

const url = 'https://a.test/docs/page';
const convertMainContent = (html) => convertHtml({ html, url }).markdown;
const longParagraph = `<p>${'Your storage is almost full, so delete some mail. '.repeat(15)}</p>`;

describe('HTML to Markdown', () => {
  for (const [name, html, expected] of [
    [
      'headings and emphasis',
      '<h2>A <i>b</i></h2><p>c<b> d </b>e<br>f 10<sup>3</sup>',
      '## A *b*\n\nc **d** e\nf 10^3',
    ],
    ['links', '<a href="../x y">a]</a> <a href="javascript:go()">b</a>', '[a\\]](https://a.test/x%20y) b'],
    ['links under a <base> element', '<base href="/v2/"><a href="x">a</a>', '[a](https://a.test/v2/x)'],
    ['fragment links and hash routes', '<a id=n href="#n">1</a> <a href="#/m/7">m</a>', `1 [m](${url}#/m/7)`],
    ['a link with block content', '<a href="/c"><h3>T</h3><p>d</p></a>', '[T d](https://a.test/c)'],
    ['images', '<img alt=A src=a.png> <img alt=B src="data:,x"><img src=c.png>', '![A](https://a.test/docs/a.png) B'],
    ['a reversed list', '<ol reversed><li>a<li>b<li>c</ol>', '3. a\n2. b\n1. c'],
    ['explicit list item numbers', '<ol start=0><li>a<li value=7>b<li>c</ol>', '0. a\n7. b\n8. c'],
    ['lists', '<ol start=9><li>a<ul><li>b</ul><li>c</ol>', '9. a\n   - b\n10. c'],
    ['quotes', '<blockquote><p>a<p>b</blockquote>', '> a\n> \n> b'],
    [
      'code',
      '<pre><code class=language-js>a\n  ```&lt;b></code></pre><code>`</code>',
      '````js\na\n  ```<b>\n````\n\n`` ` ``',
    ],
    ['text that resembles Markdown', '<p># a *b &lt;img> [c](d) x_-_y</p>', '\\# a \\*b \\<img> [c]\\(d) x_-_y'],
    ['fields', '<input type=checkbox checked><input value=v><input type=password value=p>', '[x] v'],
    ['hidden elements', 'a<p hidden>b</p><style>c</style><i style="display: none">d</i>', 'a'],
    ['a row outside a table', '<tr><td>a<td>b</tr>', 'a b'],
    ['a layout table', '<table role=presentation><tr><td><p>a</table>', 'a'],
    [
      'colspan and rowspan',
      '<table><caption>C</caption><tr><th colspan=2>h<tr><td rowspan=2>a|b<td>1<tr><td>2</table>',
      'C\n\n| h |  |\n| --- | --- |\n| a\\|b | 1 |\n| a\\|b | 2 |',
    ],
    [
      'an ARIA grid',
      '<div role=grid><div role=row><i role=gridcell>a</i><i role=gridcell>b</i></div></div>',
      '|  |  |\n| --- | --- |\n| a | b |',
    ],
  ]) {
    it(`converts ${name}`, () => assert.equal(convertHtml({ html, url, shouldConvertAll: true }).markdown, expected));
  }

  it('keeps every row of an inbox beside a long paragraph, and an open dialog', () => {
    const renderRow = (index) => `<div><a href="/m/${index}">Subject ${index}</a></div>`;
    const rows = Array.from({ length: 50 }, (_, index) => renderRow(index)).join('');
    const text = convertMainContent(
      `<nav>Folders</nav><main>${rows}${longParagraph}</main><dialog open>Discard?</dialog>`,
    );
    assert.equal(text.match(/Subject/g).length, 50);
    assert.match(text, /Discard\?/);
    assert.doesNotMatch(text, /Folders/);
  });

  it('keeps each comment and the checks of a pull request', () => {
    const text =
      convertMainContent(`<header>Site</header><main><header><h1>Fix</h1></header><article>${longParagraph}</article>
      <article><header>ann</header>LGTM</article><aside>Reviewers: bo</aside><div>2 checks failed</div></main>`);
    assert.match(text, /^# Fix.*storage.*ann.*LGTM.*Reviewers: bo.*2 checks failed$/s);
  });

  it('keeps a dashboard that has no landmarks, and counts the omitted characters', () => {
    const html = '<div class=navbar><div><a href=/>Home</a></div></div><div>Revenue</div><div>$5</div>';
    assert.deepEqual(convertHtml({ html, url }), { title: '', markdown: 'Revenue\n\n$5', omittedCharCount: 4 });
  });

  it("drops an article's boilerplate, but not rows or cells with similar class names", () => {
    const text = convertMainContent(
      `${longParagraph}<div class=share-box>Tweet</div><table><tr><td>Us<td class=market-share>40%</table>`,
    );
    assert.match(text, /40%/);
    assert.doesNotMatch(text, /Tweet/);
    assert.equal(
      convertMainContent(longParagraph + '<div class="mail social">New follower</div>'.repeat(50)).match(/follower/g)
        .length,
      50,
    );
  });

  it('keeps the content when landmarks are misplaced', () => {
    assert.match(convertMainContent(`<nav>Menu ${longParagraph}`), /storage/);
    assert.match(convertMainContent(`<main>Hi</main>${longParagraph}`), /storage/);
    assert.equal(convertMainContent('<nav>Only this</nav>'), 'Only this');
  });

  it('runs in the job thread, and rejects excessive nesting', async () => {
    const jobs = createJobRunner();
    assert.equal((await convertHtmlToMarkdown(jobs, { html: `${'<div>'.repeat(990)}a`, url })).markdown, 'a');
    await assert.rejects(convertHtmlToMarkdown(jobs, { html: '<div>'.repeat(100_000), url }), { code: 'TOO_LARGE' });
    jobs.dispose();
  });
});
