import assert from 'node:assert/strict';
import fc from 'fast-check';
import { truncateText, truncateUrl } from '../../../src/text/truncate.ts';
import { Redactor } from '../../../src/safety/redaction/redactor.ts';

const opaqueToken = 'Zx81kQw0pLm3Vb7TnY5c';
const uuid = '550e8400-e29b-41d4-a716-446655440000';
const sha = '9fceb02d0ae598e95dc970b74767f19372d61af8';
const jwt = ['{"alg":"HS256"}', '{"sub":"1"}', 'signature']
  .map((part) => Buffer.from(part).toString('base64url'))
  .join('.');

/** In each text, «…» marks the spans that must be redacted. */
const textsWithSecrets = [
  'authorization: Bearer «abc123»',
  'Proxy-Authorization: Basic «dXNlcjpwYXNz»\nAccept: */*',
  'Authorization: Digest «username="ann", response="6629fa"»',
  '  cookie: sid=«abc»; theme=«dark»',
  'Set-Cookie: sid=«abc»; Path=/; Max-Age=60; HttpOnly',
  'x-api-key: «letters»\nx-request-id: 12345678',
  'X-CSRF-Token: «a1b2c3d4»',
  `curl -H 'Authorization: Bearer «abc123»' https://a.test/`,
  'GET /a?page=2&access_token=«abc123»&q=token',
  'https://a.test/#id_token=«abc123»&state=1',
  `/callback?code=«${opaqueToken}»&lang=en`,
  `/file?X-Amz-Signature=«${sha}»`,
  '/go?next=https%3A%2F%2Fa.test%2F%3Ftoken%3D«abc123»%26page%3D2',
  '/go?data=%7B%22password%22%3A%22«abc»%22%7D',
  '[reset](https://a.test/?token=«abc123») now',
  'user=ann&password=«p%40ss(1)x»&user%5Bpassword%5D=«x»&cvc=«123»',
  'Content-Disposition: form-data; name="password"\r\n\r\n«two words»\r\n--b',
  '{"id":7,"password":"«a \\"b\\" \\\\»","refreshToken": "«abc123»"}',
  '{"body":"{\\"client_secret\\":\\"«a\\\\\\"b»\\",\\"n\\":1}"}',
  '{"url":"/a?x=1\\u0026token=«abc123»","set-cookie":["a=«1»; Path=/","b=«2»"]}',
  '{"name":"Authorization","value":"Bearer «abc123»"}',
  '{"api_key":"«cut off he»',
  `{"recovery_codes":["«a1b2c-3d4e5»","«f6g7h»"],"api_keys":["«abc123»"],"tokens":["«${opaqueToken}»"]}`,
  '{"accessToken": {"value": "«abc123»"},"website_token":"«abc123»"}',
  '<login><user>ann</user><password>«two words»</password><s:Token>«abc123»</s:Token></login>',
  `{token: '«abc123»', password: "«two words»", user: 'ann'}`,
  'data-props="{&quot;token&quot;:&quot;«abc123»&quot;}"',
  'postgres://ann:«p@ss»@db.test/app',
  '<input value="«abc123»" type="hidden" name="authenticity_token"><input name="q" value="shoes">',
  '<meta name="csrf-token" content="«abc123»"><input type=password value=«x»>',
  '"<input autocomplete=\\"cc-csc\\" value=\\"«123»\\">"',
  `token «${jwt}», and\\n«${jwt}»`,
  `«ghp_${'a1'.repeat(18)}» «sk-${opaqueToken}» «AKIA${'A1'.repeat(8)}» «sk_live_${opaqueToken}»`,
  `-----BEGIN RSA PRIVATE KEY-----\n«${opaqueToken.repeat(3)}»\n«Ab==»\n-----END RSA PRIVATE KEY-----`,
  `"-----BEGIN PRIVATE KEY-----\\n«${opaqueToken.repeat(3)}»\\n-----END PRIVATE KEY-----\\n"`,
];

const textsWithoutSecrets = [
  'textbox "Password" e4',
  'textbox "Password:" e4 value="x"',
  'link "Forgot password" e5\nlink "API key": "x"',
  'Password: at least 8 characters',
  'Password: required\nToken: e4\nSecret: Santa',
  'Authorization: required for all users\nAuthorization: Bearer <token>',
  'Cookie: a small file that a site stores',
  'Forgot password: https://a.test/reset/12345',
  '{"label":"Password:","hint":"token=","next":"abcdefgh"}',
  `{"id":"${uuid}","sha":"${sha}","price":19.99,"key":"${uuid}","code":"ERR_404"}`,
  `{"token_type":"bearer","max_tokens":4096,"nextPageToken":"${opaqueToken}","password":null,"has_password":"yes","token":"ETH"}`,
  `{"tokens":["the","cat"],"keys":["${uuid}"],"codes":["US"],"site_key":"${opaqueToken}"} <code>${opaqueToken}</code> login <password> now`,
  '/search?q=password&code=US&key=name&session=morning',
  'https://a.test:8080/@ann ssh://git@a.test/repo',
  '<input type="checkbox" name="password" value="1"><meta name="description" content="A secret">',
  'task-management-and-planning-tools-2024 sk-learn-is-a-library-for-python',
  'It begins with -----BEGIN RSA PRIVATE KEY----- and ends with -----END RSA PRIVATE KEY-----',
];

describe('Redactor', () => {
  let redactor;
  beforeEach(() => (redactor = new Redactor()));
  const registerSecret = (kind, name, value) => redactor.registerSecrets([{ kind, name, value }]);

  for (const text of textsWithSecrets) {
    it(`redacts the secret in ${JSON.stringify(text.slice(0, 50))}`, () => {
      const expected = text.replace(/«.*?»/g, '[redacted]');
      assert.equal(redactor.redact(text.replace(/[«»]/g, '')), expected);
      assert.equal(redactor.redact(expected), expected);
    });
  }

  for (const text of textsWithoutSecrets) {
    it(`leaves ${JSON.stringify(text.slice(0, 50))} unchanged`, () => assert.equal(redactor.redact(text), text));
  }

  it('redacts registered session cookies and stored tokens in any context', () => {
    for (const [kind, name, value, secret = value] of [
      ['cookie', 'sid', 'abc123'],
      ['cookie', 'JSESSIONID', sha],
      ['cookie', 'x', uuid],
      ['cookie', 'connect.sid', 's%3Aabc.def%2Fghi', 's:abc.def/ghi'],
      ['storage', 'authToken', 'marked-storage-value'],
      ['storage', 'state', JSON.stringify({ auth: JSON.stringify({ access: opaqueToken }) }), opaqueToken],
      ['key', 'exa', uuid],
    ]) {
      redactor = new Redactor();
      registerSecret(kind, name, value);
      assert.equal(redactor.redact(`saw ${secret}.`), 'saw [redacted].', name);
    }
  });

  it('leaves non-secret cookie and storage values unchanged', () => {
    const values = {
      logged_in: 'true',
      theme: 'dark-high-contrast',
      auth_user: 'ann_example',
      who: 'ann.example@a.test',
      tz: 'America/Los_Angeles',
      cart_id: uuid,
      commit: sha,
      total: '1299.00',
      session_start: '1700000000000',
    };
    for (const [name, value] of Object.entries(values)) {
      for (const kind of ['cookie', 'storage']) registerSecret(kind, name, value);
    }
    registerSecret(
      'storage',
      'auth',
      JSON.stringify({ user: { id: uuid, name: 'Ann Example' }, token_type: 'bearer' }),
    );
    registerSecret('storage', 'recent', sha);
    const text = `${Object.values(values).join(' ')} Ann Example bearer`;
    assert.equal(redactor.redact(text), text);
  });

  it('redacts a field value in each encoding', () => {
    const value = 'p@ss "wörd"/1&';
    registerSecret('field', 'pw', value);
    const encodedValues = [
      value,
      encodeURIComponent(value),
      `${new URLSearchParams({ x: value })}`,
      JSON.stringify(JSON.stringify(value)),
    ];
    assert.deepEqual(
      encodedValues.map((text) => redactor.redact(text)),
      ['[redacted]', '[redacted]', 'x=[redacted]', '"\\"[redacted]\\""'],
    );
  });

  it('redacts a card number in any digit grouping, and its CVC only as a complete value', () => {
    registerSecret('field', 'number', '4242 4242 4242 4242');
    registerSecret('field', 'cvc', '123');
    assert.equal(
      redactor.redact('{"n":4242424242424242,"c":"123","cvv":456}'),
      '{"n":"[redacted]","c":"[redacted]","cvv":"[redacted]"}',
    );
    assert.equal(redactor.redact('123'), '[redacted]');
    assert.equal(redactor.redact('123 Main St, order 41234, e123, $123'), '123 Main St, order 41234, e123, $123');
  });

  it('redacts the full span of two overlapping secrets', () => {
    registerSecret('field', 'a', 'hunter2hunter');
    registerSecret('field', 'a', 'hunter2hunter3!');
    assert.equal(redactor.redact('hunter2hunter3!'), '[redacted]');
  });

  it('evicts the oldest secrets at capacity, except re-registered secrets and other kinds', () => {
    registerSecret('field', 'pw', 'first-password');
    const cookieValues = Array.from({ length: 5000 }, (_, index) => `${opaqueToken}-${index}-x`);
    for (const value of cookieValues)
      redactor.registerSecrets([
        { kind: 'cookie', name: 'sid', value: sha },
        { kind: 'cookie', name: 'sid', value },
      ]);
    assert.equal(
      redactor.redact(`first-password ${sha} ${cookieValues.at(-1)} ${cookieValues[0]}`),
      `[redacted] [redacted] [redacted] ${cookieValues[0]}`,
    );
  });

  it('keeps only API keys after clear, and accepts new registrations', () => {
    registerSecret('cookie', 'sid', opaqueToken);
    registerSecret('key', 'exa', uuid);
    redactor.clear();
    assert.equal(redactor.redact(`${opaqueToken} ${uuid}`), `${opaqueToken} [redacted]`);
    registerSecret('cookie', 'sid', opaqueToken);
    assert.equal(redactor.redact(opaqueToken), '[redacted]');
  });

  it('yields to the event loop in redactInChunks, and returns the same text as redact', async () => {
    const key = `-----BEGIN PRIVATE KEY-----\n${`${opaqueToken.repeat(3)}\n`.repeat(20)}-----END PRIVATE KEY-----\n`;
    for (const text of [key.repeat(1000), '{"name":"token","value":"abc123"},'.repeat(60_000)]) {
      let hasYielded = false;
      setImmediate(() => (hasYielded = true));
      const redacted = await redactor.redactInChunks(text);
      assert.ok(hasYielded && redacted === redactor.redact(text));
    }
  });

  it('receives no prefix of a secret from truncation, which keeps the start of a long path', () => {
    for (let length = 1; length < 60; length++)
      for (const url of [
        `https://a.test/reset/${opaqueToken}/done`,
        `https://a.test/a?b=${opaqueToken.replace('Q', '/')}&c=and-more`,
      ])
        for (const displayText of [truncateText(url, length), truncateUrl(url, length)])
          assert.ok(!displayText.includes(opaqueToken[0]) || displayText.includes(opaqueToken.slice(-4)), displayText);
    assert.equal(truncateUrl(`/api/${'segment/'.repeat(30)}`, 20), '/api/segment/…');
  });

  it('preserves the validity and line count of any JSON', () => {
    const syntaxTokens = [
      'password',
      'token',
      'cookie',
      'authorization',
      'Bearer ',
      ':',
      ': ',
      '=',
      '"',
      "'",
      '\\',
      '\n',
      ' ',
      ',',
      '[',
      '&',
      ';',
      opaqueToken,
      jwt,
      '<input type=password value="x">',
      '://',
      '@',
      '%22',
    ];
    const stringArbitrary = fc
      .array(fc.constantFrom(...syntaxTokens), { maxLength: 8 })
      .map((fragments) => fragments.join(''));
    const keyArbitrary = fc.oneof(
      fc.constantFrom('password', 'token', 'cookie', 'authorization', 'name', 'value'),
      stringArbitrary,
    );
    const flatObjectArbitrary = fc.dictionary(
      keyArbitrary,
      fc.oneof(stringArbitrary, fc.double(), fc.array(stringArbitrary, { maxLength: 3 })),
      { maxKeys: 3 },
    );
    const documentArbitrary = fc.dictionary(
      keyArbitrary,
      fc.oneof(
        flatObjectArbitrary,
        flatObjectArbitrary.map((inner) => JSON.stringify(inner)),
      ),
      { maxKeys: 3 },
    );
    const property = fc.property(documentArbitrary, fc.constantFrom(0, 2), (value, indent) => {
      const text = JSON.stringify(value, null, indent);
      const redacted = redactor.redact(text);
      assert.doesNotThrow(() => JSON.parse(redacted), redacted);
      assert.equal(redacted.split('\n').length, text.split('\n').length);
    });
    fc.assert(property, { seed: 4, numRuns: 2000 });
  });
});
