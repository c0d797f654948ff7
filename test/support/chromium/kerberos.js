import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createTempDirectory } from '../temp-directory.js';

const realm = 'EXAMPLE.TEST';
const aes256EncryptionType = 18;

const concatBytes = (...chunks) => Buffer.concat(chunks.map((chunk) => Buffer.from(chunk)));
const encodeUint32 = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
const encodeLengthPrefixed = (data) => concatBytes(encodeUint32(data.length), data);
const encodePrincipal = (...names) =>
  concatBytes(encodeUint32(1), encodeUint32(names.length), ...[realm, ...names].map(encodeLengthPrefixed));

/** Encodes one DER element of less than 128 bytes. */
function encodeDer(tag, ...children) {
  const content = concatBytes(...children);
  return concatBytes([tag, content.length], content);
}

/** Encodes an RFC 4120 Ticket. A client forwards the encrypted part without reading it, so it can be any bytes. */
function encodeTicket(serviceNames) {
  const encodeInteger = (value) => encodeDer(0x02, [value]);
  const encodeString = (text) => encodeDer(0x1b, text);
  const serviceName = encodeDer(
    0x30,
    encodeDer(0xa0, encodeInteger(1)),
    encodeDer(0xa1, encodeDer(0x30, ...serviceNames.map(encodeString))),
  );
  const encryptedPart = encodeDer(
    0x30,
    encodeDer(0xa0, encodeInteger(aes256EncryptionType)),
    encodeDer(0xa2, encodeDer(0x04, Buffer.alloc(32))),
  );
  const fields = [encodeInteger(5), encodeString(realm), serviceName, encryptedPart];
  return encodeDer(0x61, encodeDer(0x30, ...fields.map((field, index) => encodeDer(0xa0 + index, field))));
}

function encodeCredential(serviceNames) {
  const nowSeconds = Math.floor(Date.now() / 1000);
  const [authTime, startTime, endTime, renewUntil] = [nowSeconds, nowSeconds, nowSeconds + 3600, 0];
  const [ticketFlags, addressCount, authDataCount] = [0, 0, 0];
  const sessionKey = concatBytes([0, aes256EncryptionType], encodeLengthPrefixed(Buffer.alloc(32, 1)));
  const isUserToUser = [0];
  return concatBytes(
    encodePrincipal('alice'),
    encodePrincipal(...serviceNames),
    sessionKey,
    ...[authTime, startTime, endTime, renewUntil].map(encodeUint32),
    isUserToUser,
    ...[ticketFlags, addressCount, authDataCount].map(encodeUint32),
    encodeLengthPrefixed(encodeTicket(serviceNames)),
    encodeLengthPrefixed(''),
  );
}

/**
 * Returns the environment of a fictitious user who is signed in to Kerberos. The MIT credential cache already has a
 * ticket for HTTP on `host`, so no KDC is contacted.
 */
export async function createKerberosEnvironment(host) {
  const directory = createTempDirectory('kerberos');
  const [cachePath, configPath] = [join(directory, 'cache'), join(directory, 'krb5.conf')];
  const version4Header = [5, 4, 0, 0];
  const credentials = [encodeCredential(['krbtgt', realm]), encodeCredential(['HTTP', host])];
  await writeFile(cachePath, concatBytes(version4Header, encodePrincipal('alice'), ...credentials));
  const defaults = [`default_realm = ${realm}`, 'dns_lookup_kdc = false', 'dns_canonicalize_hostname = false'];
  await writeFile(configPath, ['[libdefaults]', ...defaults, '[domain_realm]', `${host} = ${realm}`, ''].join('\n'));
  return { KRB5CCNAME: `FILE:${cachePath}`, KRB5_CONFIG: configPath };
}
