import assert from 'node:assert/strict';
import {
  getEncodedVariants,
  serializeRedacted,
} from '../../../chrome-extension/worker/credentials/password-redaction.ts';
import { Redactor } from '../../../src/safety/redaction/redactor.ts';

describe('secret encodings', () => {
  const password = 'Zoë "k9"/<x>&7 q';
  const encodedPasswords = {
    base64: Buffer.from(password).toString('base64').replace(/=+$/, ''),
    'UTF-8 decoded as Latin-1': Buffer.from(password).toString('latin1'),
    'HTML text': 'Zoë "k9"/&lt;x&gt;&amp;7 q',
    'an HTML attribute': 'Zoë &quot;k9&quot;/&lt;x&gt;&amp;7 q',
    'lowercase percent-encoding': 'Zo%c3%ab%20%22k9%22%2f%3cx%3e%267%20q',
    'double percent-encoding': encodeURIComponent(encodeURIComponent(password)),
    'JSON with escaped slashes': String.raw`Zoë \"k9\"\/<x>&7 q`,
    'JSON in a JSON string': String.raw`Zoë \\\"k9\\\"/<x>&7 q`,
  };

  for (const [encoding, encodedPassword] of Object.entries(encodedPasswords)) {
    it(`are redacted by the host and by the companion for ${encoding}`, () => {
      const text = `before ${encodedPassword} after`;
      const redactor = new Redactor();
      redactor.registerSecrets([{ kind: 'field', name: 'password', value: password }]);
      assert.equal(redactor.redactRegistered(text), 'before [redacted] after');
      const json = serializeRedacted({ result: text }, getEncodedVariants({ username: 'ana', password }));
      assert.equal(JSON.parse(json).result, 'before [redacted] after');
    });
  }

  it('accept a password with a lone surrogate', () => {
    assert.ok(getEncodedVariants({ username: 'ana', password: 'secret\ud800' }).includes('secret%EF%BF%BD'));
  });
});
