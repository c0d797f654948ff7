import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  serializeRedacted,
  getEncodedVariants,
} from '../../../chrome-extension/worker/credentials/password-redaction.ts';
import { SocketChannel } from '../../../src/protocol/rpc/socket-channel.ts';
import { authenticateAsServer } from '../../../src/protocol/rpc/handshake.ts';
import { RpcConnection } from '../../../src/protocol/rpc/rpc-connection.ts';
import { assertDestinationAllowed, findMatchingSite, getUrlBlockReason } from '../../../src/protocol/rules/urls.ts';
import { formatDuration, parseDuration } from '../../../src/safety/lease/duration.ts';
import { findGrantableSite, parseBlockedSites, parseSites } from '../../../src/safety/lease/site-list.ts';

const propertyOptions = { seed: 5, numRuns: 500 };
const assertProperty = (...args) => fc.assert(fc.property(...args), propertyOptions);
const assertAsyncProperty = (...args) => fc.assert(fc.asyncProperty(...args), propertyOptions);
const createStringArbitrary = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 14 });
const textArbitrary = fc.string({ unit: 'binary' });
// Shorter names can be public suffixes, such as sa.com.
const siteArbitrary = fc.stringMatching(/^[a-v][a-z0-9]{3,8}\.(com|test|co\.uk)$/);

/** Returns the result of `parse`, or undefined if it throws an error with `code`. Any other error fails the test. */
function tryParse(parse, code = 'INVALID_INPUT') {
  try {
    return parse();
  } catch (error) {
    assert.equal(error.code, code);
  }
}

describe('site lists', () => {
  it('parse identically for any site notation and separator', () => {
    const formatterArbitrary = fc.constantFrom(
      (name) => name.toUpperCase(),
      (name) => `https://www.${name}/a/b?c=d#e`,
      (name) => `"*.${name}"`,
      (name) => `<http://${name}.:80>`,
      (name) => `\ufeff${name}\u00a0`,
      (name) => `*://*.${name}/*`,
    );
    assertProperty(
      fc.array(fc.tuple(siteArbitrary, formatterArbitrary)),
      fc.constantFrom(',', ', ', ' ', '\r\n', ';', '，'),
      (entries, separator) => {
        const rawInput = entries.map(([name, formatSite]) => formatSite(name)).join(separator);
        assert.deepEqual(parseSites(rawInput), [...new Set(entries.map(([name]) => name))]);
      },
    );
  });

  it('throw INVALID_INPUT, or parse to sites that match their URLs', () => {
    assertProperty(
      fc.oneof(
        textArbitrary,
        createStringArbitrary('www.', 'a', 'ü', '.', ':', '8', '/', '*', '[', ']', '::1', '@', 'https://'),
      ),
      (rawInput) => {
        for (const site of tryParse(() => parseSites(rawInput)) ?? [])
          assert.equal(findMatchingSite(`http://${site}/`, [site]), site);
      },
    );
  });

  for (const [rawInput, expectedSites] of [
    ['https://tracker.example.com/?labels=bug,dev', ['tracker.example.com']],
    ['tracker.example.com/#/list?ids=1,2;3, wiki.example.com', ['tracker.example.com', 'wiki.example.com']],
    ['https://maps.example.com/@37.77,122.41,15z', ['maps.example.com']],
    ['https://shop.example.com/cart;jsessionid=A1.node', ['shop.example.com']],
    ['https://mail.example.com/?to=a@one.com,b@two.com', ['mail.example.com']],
    ['https://github.com/pulls,localhost:3000', ['github.com', 'localhost:3000']],
    ['"https://github.com/pulls","intranet"', ['github.com', 'intranet']],
    ['localhost,intranet;jenkins:8080 nas.local', ['localhost', 'intranet', 'jenkins:8080', 'nas.local']],
    ['ada.github.io 10.0.0.1:81 [::1]:3000', ['ada.github.io', '10.0.0.1:81', '[::1]:3000']],
    ['https://www.gov.uk/browse', ['www.gov.uk']],
  ]) {
    it(`parse ${rawInput}`, () => assert.deepEqual(parseSites(rawInput), expectedSites));
  }

  it('reject a public suffix', () => {
    for (const rawInput of ['com', '*.dev', 'example.com, app', 'co.uk', 'https://github.io/', 'DEV.:443', 'рф', 'ck'])
      assert.throws(() => parseSites(rawInput), { code: 'INVALID_INPUT', message: /is a public suffix/ }, rawInput);
  });

  it('reject a port without a host', () => {
    for (const parseList of [parseSites, parseBlockedSites])
      for (const rawInput of ['localhost 3000', 'localhost: 3000/app', 'localhost:3000,8080'])
        assert.throws(
          () => parseList(rawInput),
          { code: 'INVALID_INPUT', message: /like .* localhost:3000/ },
          rawInput,
        );
  });

  it('reject a host that may belong to a query string', () => {
    const rawInput = 'https://status.example.com/?hosts=one.com,two.com';
    assert.throws(() => parseSites(rawInput), { code: 'INVALID_INPUT', message: /"two.com" may be a site or part/ });
  });

  it('keep every entry of the blocked list', () => {
    const storedList = ['*.zip', 'github.io', 'https://one.com/?a=1,two.com'];
    assert.deepEqual(parseBlockedSites(storedList), ['zip', 'github.io', 'one.com', 'two.com']);
    assert.throws(() => parseBlockedSites('https://one.com/a,intranet'), { message: /"intranet" may be a site/ });
  });

  it('offer no public suffix for a visited URL', () => {
    const urls = ['https://www.example.com/', 'https://www.gov.uk/', 'https://s3.amazonaws.com/a', 'http://intranet/'];
    assert.deepEqual(urls.map(findGrantableSite), ['example.com', 'www.gov.uk', undefined, 'intranet']);
  });

  it('match subdomains, but no lookalike host', () => {
    assertProperty(siteArbitrary, (name) => {
      assert.ok(findMatchingSite(`https://a.${name}.:8/`, [name]));
      for (const url of [`https://x${name}/`, `https://${name}.example/`, `https://${name}@example/${name}`])
        assert.equal(findMatchingSite(url, [name]), undefined);
    });
  });
});

describe('durations', () => {
  it('parse identically in every notation, including that of formatDuration', () => {
    assertProperty(fc.nat(700), fc.integer({ min: 1, max: 59 }), (hours, minutes) => {
      const durationMs = (hours * 60 + minutes) * 60_000;
      const clockNotation = `${hours}:${String(minutes).padStart(2, '0')}`;
      for (const rawInput of [
        `${durationMs / 60_000}`,
        `${hours}H${minutes}`,
        ` ${hours} hours and ${minutes} min `,
        clockNotation,
        formatDuration(durationMs),
      ])
        assert.equal(parseDuration(rawInput), durationMs);
    });
  });

  it('throw INVALID_INPUT, or parse to between 1 second and 30 days', () => {
    assertProperty(fc.oneof(textArbitrary, createStringArbitrary(...'0159.,:-e hmsd'.split(''))), (rawInput) => {
      const durationMs = tryParse(() => parseDuration(rawInput));
      assert.ok(durationMs === undefined || (durationMs >= 1000 && durationMs <= 30 * 86_400_000));
    });
  });
});

describe('the URL rules', () => {
  const rules = { blockedSites: ['blocked.test'], ports: [4100], editorHosts: ['localhost:8080', 'editor.test'] };
  const listAddressEncodings = ([a, b, c, d]) => [
    `${a}.${b}.${c}.${d}`,
    `${a}.${b}.${c}.${d}.`,
    `${((a * 256 + b) * 256 + c) * 256 + d}`,
    `0x${a.toString(16)}.0${b.toString(8)}.${c * 256 + d}`,
    `me:pw@${a}。${b}。${c}。${d}`,
    `[::FFFF:${a}.${b}.${c}.${d}]`,
  ];

  it('block link-local addresses and the bridge and editor ports in any encoding, and allow intranet addresses', () => {
    assertProperty(fc.nat(255), fc.nat(255), (c, d) => {
      for (const host of listAddressEncodings([169, 254, c, d]))
        assert.match(getUrlBlockReason(`http://${host}/`, rules), /link-local/);
      for (const host of listAddressEncodings([192, 168, c, d]))
        assert.equal(getUrlBlockReason(`http://${host}:4100/`, rules), undefined);
      for (const host of listAddressEncodings([127, 0, c, d])) {
        assert.match(getUrlBlockReason(`http://${host}:4100/`, rules), /own port/);
        assert.match(getUrlBlockReason(`http://${host}:8080/`, rules), /editor/);
        assert.equal(getUrlBlockReason(`http://${host}:3000/`, rules), undefined);
      }
    });
  });

  it("block cloud metadata hosts, extension stores and the editor's host", () => {
    for (const host of [
      'Metadata.Google.Internal.',
      '[FE80::1]',
      '[fd00:ec2::254]',
      '100.100.100.200',
      '[64:ff9b::169.254.169.254]',
      'chromewebstore.google.com.',
      'chrome.google.com/webstore/x',
      'editor.test',
      'editor.test.',
    ])
      assert.ok(getUrlBlockReason(`https://${host}`, rules), host);
  });

  it('allow only http, https and about:blank destinations', () => {
    const urlFragmentsArbitrary = createStringArbitrary(
      'http',
      's',
      'blob:',
      'file',
      'view-source:',
      'about:blank',
      ':',
      '//',
      '\\',
      'a.test',
      '\t',
      '@',
      '#',
    );
    assertProperty(fc.oneof(textArbitrary, urlFragmentsArbitrary, fc.webUrl()), (url) => {
      const isAllowed = tryParse(() => assertDestinationAllowed(url, rules) ?? true, 'BLOCKED_URL');
      if (isAllowed) assert.match(new URL(url).href, /^(https?:\/\/|about:blank$)/);
    });
  });
});

describe('bridge messages', () => {
  const methodNameArbitrary = fc.constantFrom('echo', 'constructor', '__proto__', 'toString');
  const fieldArbitrary = fc.oneof(fc.nat(3), methodNameArbitrary, fc.jsonValue());
  const requestArbitrary = fc.record(
    {
      id: fieldArbitrary,
      method: fieldArbitrary,
      params: fieldArbitrary,
      error: fieldArbitrary,
      cancel: fieldArbitrary,
      proof: fieldArbitrary,
      nonce: fieldArbitrary,
    },
    { requiredKeys: [] },
  );
  const messageArbitrary = fc.oneof(
    textArbitrary,
    fc.json(),
    requestArbitrary.map((value) => JSON.stringify(value)),
  );

  it('cannot complete the handshake without the secret', () =>
    assertAsyncProperty(messageArbitrary, (text) =>
      assert.rejects(authenticateAsServer({ send() {}, receiveMessage: async () => text }, ['secret'], 1, 'mcp')),
    ));

  it('either close the connection or leave it functional', () =>
    assertAsyncProperty(fc.array(messageArbitrary), async (texts) => {
      const [listeners, replies] = [{}, []];
      let isClosed = false;
      const channel = new SocketChannel({
        close: () => (isClosed = true),
        addEventListener: (type, listener) => (listeners[type] = listener),
      });
      const rpcConnection = new RpcConnection((reply) => replies.push(reply), { echo: (params) => params });
      channel.setMessageHandler((text) => rpcConnection.receive(text));
      for (const data of [...texts, '{"id":9,"method":"echo","params":"still here"}']) listeners.message({ data });
      await new Promise(setImmediate);
      assert.ok(isClosed || replies.some(({ result }) => result === 'still here'));
    }));

  it('have a filled password redacted in every encoding, and their protocol fields unchanged', () => {
    assertProperty(fc.string({ unit: 'grapheme', minLength: 1 }), (suffix) => {
      const password = `Zq9${suffix}`;
      const body = Buffer.from(`<p>${password}</p>`).toString('base64');
      const url = `http://app.test/?${new URLSearchParams({ password })}`;
      const message = {
        result: [
          { url, data: password, text: JSON.stringify({ password }) },
          { body, base64Encoded: true },
        ],
      };
      const { result } = JSON.parse(serializeRedacted(message, getEncodedVariants({ username: 'ana', password })));
      assert.doesNotMatch(JSON.stringify(result[0]) + atob(result[1].body), /Zq9/);
    });
    const protocolMessage = {
      method: 'event',
      params: { role: 'button', frameId: 'A1', url: 'http://test:81', states: ['checked'] },
    };
    for (const password of ['e', '1', 'button', 'test'])
      assert.equal(
        serializeRedacted(protocolMessage, getEncodedVariants({ username: 'ana', password })),
        JSON.stringify(protocolMessage),
      );
  });
});
