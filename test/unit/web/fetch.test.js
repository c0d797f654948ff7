import assert from 'node:assert/strict';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import { isPublicHost } from '../../../src/web/fetch/address-policy.ts';
import { webFetchTool } from '../../../src/tools/web-fetch.ts';
import { convertPdfToText } from '../../../src/web/conversion-jobs.ts';
import { parseFetchUrl } from '../../../src/web/fetch/download.ts';
import { waitUntil } from '../../support/wait-until.js';
import { createPdf, useWebToolsFixture } from '../../support/web-tools-fixture.js';
import { parseUntrustedText } from '../../support/results/result-parsers.js';
import { phrases } from '../../support/results/phrases.js';

describe('lanyard_web_fetch', () => {
  const tools = useWebToolsFixture();
  const fetchUrls = (urls, options) => tools.runTool(webFetchTool, { urls: [urls].flat() }, options);
  const serveBody = (body, type, headers) =>
    tools.server.addRoute('/a', { body, headers: { 'content-type': type, ...headers } });
  const serveRedirect = (path, location) =>
    tools.server.addRoute(path, (_, response) => response.writeHead(302, { location, 'set-cookie': 'a=1' }).end());
  const decodeHex = (digits) => Buffer.from(digits, 'hex');

  it('follows redirects without cookies, and resolves links against the final URL', async () => {
    const url = tools.server.servePage('<title>T</title><nav>Menu</nav><a href="b">Next</a>', { path: '/docs/a' });
    const text = await fetchUrls(` ${serveRedirect('/old', '/docs/a')}\n`);
    assert.ok(text.startsWith(url));
    assert.equal(parseUntrustedText(text), `Title: T\n\n[Next](${tools.server.getUrl('/docs/b')})`);
    assert.equal(tools.server.requests[1].headers.cookie, undefined);
  });

  for (const [name, body, type, expected] of [
    ['Shift_JIS', decodeHex('93fa967b8cea'), 'text/html; charset=Shift_JIS', '日本語'],
    ['GBK', Buffer.concat([Buffer.from('<meta charset=gbk>'), decodeHex('d6d0cec4')]), 'text/html', '中文'],
    ['windows-1252', decodeHex('93636166e99480'), 'text/plain; charset="ISO-8859-1"', '“café”€'],
    ['unlabelled UTF-8', 'café 日本', 'text/html', 'café 日本'],
    ['UTF-16 with a BOM', Buffer.from('\ufeffé\r\nb', 'utf16le'), 'text/plain', 'é\nb'],
    ['JSON', '{"id": 12345678901234567890}', 'application/json', '{"id": 12345678901234567890}'],
    ['HTML without a content type', '<!DOCTYPE html><b>x</b>', '', '**x**'],
    ['a PDF', createPdf('One', 'Two'), 'application/octet-stream', '## Page 1\n\nOne\n\n## Page 2\n\nTwo'],
  ]) {
    it(`decodes ${name}`, async () =>
      assert.equal(parseUntrustedText(await fetchUrls(serveBody(body, type))), expected));
  }

  for (const [contentEncoding, compress] of Object.entries({
    gzip: gzipSync,
    deflate: deflateSync,
    br: brotliCompressSync,
  })) {
    it(`decompresses ${contentEncoding}`, async () => {
      assert.equal(
        parseUntrustedText(
          await fetchUrls(serveBody(compress('plain'), 'text/plain', { 'content-encoding': contentEncoding })),
        ),
        'plain',
      );
    });
  }

  it('returns one text per page from convertPdfToText', async () => {
    assert.deepEqual(await convertPdfToText(tools.layer.jobs, { bytes: createPdf('One', 'Two') }), ['One', 'Two']);
  });

  it('reports the cause of an unreadable response or invalid URL', async () => {
    await assert.rejects(fetchUrls(serveBody('%PDF-1.4 nothing', 'application/pdf')), /PDF cannot be read/);
    await assert.rejects(fetchUrls(serveBody(decodeHex('89504e470000'), 'image/png')), /This is "image\/png"/);
    await assert.rejects(
      fetchUrls(serveBody('plain', 'text/plain', { 'content-encoding': 'gzip' })),
      /download failed/,
    );
    await assert.rejects(fetchUrls(serveRedirect('/loop', '/loop')), /redirects more than 10 times/);
    await assert.rejects(fetchUrls('not a url'), { code: 'INVALID_INPUT' });
  });

  it('aborts an infinite body and a compression bomb at the size limit', async () => {
    const chunk = Buffer.alloc(2 ** 20, 'a');
    let isClosed = false;
    const endlessUrl = tools.server.addRoute('/endless', (_, response) => {
      response.on('drain', () => response.write(chunk)).on('close', () => (isClosed = true));
      response.write(chunk);
    });
    await assert.rejects(fetchUrls(endlessUrl), { code: 'TOO_LARGE', message: /25 MB/ });
    await waitUntil(() => isClosed);
    const compressionBomb = Buffer.concat(Array(2000).fill(gzipSync(chunk)));
    await assert.rejects(fetchUrls(serveBody(compressionBomb, 'text/plain', { 'content-encoding': 'gzip' })), {
      code: 'TOO_LARGE',
    });
  });

  it('times out on a stalled body, and aborts when cancelled', async () => {
    const url = tools.server.addRoute('/slow', (_, response) => response.write('a'));
    await assert.rejects(fetchUrls(url, { web: { timeoutMs: 100 } }), { code: 'TIMEOUT' });
    const controller = new AbortController();
    tools.server.addRoute('/slow', () => controller.abort(new LanyardError('CANCELLED', 'Stopped.')));
    await assert.rejects(fetchUrls(url, { signal: controller.signal }), { code: 'CANCELLED' });
  });

  it('suggests chrome_navigate for a page that requires JavaScript or a sign-in', async () => {
    const { servePage, addRoute } = tools.server;
    assert.match(
      await fetchUrls(servePage('<div id=root></div><script src=a.js></script>')),
      /need script.*chrome_navigate/,
    );
    assert.match(await fetchUrls(servePage('<form>Password <input type=password></form>')), /sign-in.*chrome_navigate/);
    await assert.rejects(fetchUrls(addRoute('/in', (_, response) => response.writeHead(401).end())), {
      message: /401/,
      remedy: phrases.navigateHint,
    });
    assert.doesNotMatch(await fetchUrls(servePage('<p>Short.</p>')), phrases.navigateHint);
  });

  it('fetches in parallel', async () => {
    const pendingResponses = [];
    const url = tools.server.addRoute('/both', (_, response) => {
      if (pendingResponses.push(response) === 2)
        for (const pendingResponse of pendingResponses) pendingResponse.end('met');
    });
    assert.equal((await fetchUrls([url, `${url}?2`])).match(/met/g).length, 2);
  });

  it('divides the budget among URLs, isolates a failed URL, and offers a continuation for each long page', async () => {
    const serveLongPage = (word) =>
      tools.server.servePage(Array.from({ length: 2000 }, (_, index) => `<p>${word} ${index}`).join(''));
    const text = await fetchUrls([
      serveLongPage('ant'),
      tools.server.getUrl('/gone'),
      serveLongPage('bee'),
      tools.server.servePage('Short one'),
    ]);
    assert.match(text, /\[2\] \S+ failed, NAVIGATION_FAILED: .*404/);
    assert.match(text, /Short one/);
    const [antCount, beeCount] = [/ant \d/g, /bee \d/g].map((pattern) => text.match(pattern).length);
    assert.ok(antCount > 300 && Math.abs(antCount - beeCount) < 5, `antCount=${antCount}, beeCount=${beeCount}`);
    const [, id, lines] = /\[3\] is truncated.* id=(\w+) lines="(.*)"/.exec(text);
    assert.equal(/bee (\d+)/.exec((await tools.layer.queryCapture({ id, lines })).text)[1], String(beeCount));
    assert.equal(text.match(/overflow_query/g).length, 2);
  });

  it('normalizes informal URLs', () => {
    assert.equal(parseFetchUrl(' example.com/a b ').href, 'https://example.com/a%20b');
    assert.equal(parseFetchUrl('example.com:8443').href, 'https://example.com:8443/');
  });

  describe('address policy', () => {
    const assertUrlBlocked = (url, web) => assert.rejects(fetchUrls(url, { web }), { code: 'BLOCKED_URL' });

    it('blocks loopback by default, in any encoding or by host name', async () => {
      for (const host of ['127.0.0.1', '2130706433', '0x7f.1', '[::ffff:127.0.0.1]', 'localhost', 'app.test']) {
        await assertUrlBlocked(tools.server.getUrl('/', host), { addressPolicy: undefined });
      }
      assert.deepEqual(tools.server.requests, []);
    });

    it('checks the resolved address of each connection', async () => {
      const dnsAnswers = ['127.0.0.2', '127.0.0.1'];
      const resolveHost = async () => [{ address: dnsAnswers.shift(), family: 4 }];
      await assertUrlBlocked(tools.server.servePage('x'), {
        resolveHost,
        addressPolicy: (host) => host !== '127.0.0.1',
      });
      assert.deepEqual([dnsAnswers, tools.server.requests], [[], []]);
    });

    it('checks every redirect, and sites.blocked', async () => {
      const url = serveRedirect('/out', tools.server.getUrl('/secret', 'inner.test'));
      await assertUrlBlocked(url, { addressPolicy: (host) => host !== 'inner.test' });
      await assertUrlBlocked(url, { getBlockedSites: () => ['inner.test'] });
      await assertUrlBlocked(serveRedirect('/out', 'file:///notes.txt'));
      assert.deepEqual(new Set(tools.server.requests.map(({ path }) => path)), new Set(['/out']));
    });

    it('distinguishes public from non-public hosts', () => {
      const nonPublicHosts = `0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 169.254.169.254 168.63.129.16 224.0.0.1 :: ::1
        fe80::1 fd00::1 ::ffff:10.0.0.1 ::a00:1 64:ff9b::a00:1 2002:a00:1:: wiki printer.local metadata.google.internal.`;
      assert.deepEqual(nonPublicHosts.split(/\s+/).filter(isPublicHost), []);
      const publicHosts = ['8.8.8.8', '2606:4700::1111', '::ffff:8.8.8.8', '64:ff9b::808:808', 'example.com'];
      assert.deepEqual(publicHosts.filter(isPublicHost), publicHosts);
    });
  });
});
