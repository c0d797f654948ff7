import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '../temp-directory.js';

/** Returns a new `{ key, cert }` for app.test that no browser trusts. */
export function createSelfSignedCertificate() {
  const directory = createTempDirectory('certificate');
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(directory, name));
  const opensslArgs = 'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=app.test'.split(' ');
  execFileSync('openssl', [...opensslArgs, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  return { key: readFileSync(key), cert: readFileSync(cert) };
}
