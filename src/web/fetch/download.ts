import type { LookupAddress } from 'node:dns';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { isIP, type LookupFunction } from 'node:net';
import { pipeline, type Readable, type Transform } from 'node:stream';
import zlib from 'node:zlib';
import { ignoreError } from '../../async/promises.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { createBlockedUrlError, assertDestinationAllowed, hasScheme, parseUrl } from '../../protocol/rules/urls.ts';
import type { AddressPolicy } from './address-policy.ts';
import type { ResponseBody } from '../conversion-jobs.ts';
import { checkBodySize, readLimitedBody } from '../request-limits.ts';

const maxRedirectCount = 10;
const requestHeaders = {
  'user-agent': 'Mozilla/5.0 (compatible; Lanyard)',
  accept: 'text/html, text/markdown, application/pdf, application/json, */*;q=0.8',
  'accept-encoding': 'gzip, br',
  // A keep-alive connection would be reused without a DNS lookup, and thus without the address check.
  connection: 'close',
};
const decompressors = new Map<string, () => Transform>([
  ['gzip', zlib.createUnzip],
  ['x-gzip', zlib.createUnzip],
  ['deflate', zlib.createUnzip],
  ['br', zlib.createBrotliDecompress],
]);

export interface NetworkOptions {
  addressPolicy: AddressPolicy;
  resolveHost: (name: string) => Promise<LookupAddress[]>;
  /** The user's `sites.blocked`, parsed. */
  blockedSites: string[];
}

export async function downloadUrl(
  initialUrl: URL,
  networkOptions: NetworkOptions,
  signal: AbortSignal,
): Promise<ResponseBody> {
  let url = initialUrl;
  for (let redirectCount = 0; redirectCount <= maxRedirectCount; redirectCount++) {
    const response = await sendRequest(url, networkOptions, signal);
    try {
      const { statusCode: status = 0, headers: responseHeaders } = response;
      if (status >= 300 && status < 400 && responseHeaders.location) {
        url = resolveRedirectUrl(responseHeaders.location, url);
        continue;
      }
      if (status >= 300)
        throw new LanyardError('NAVIGATION_FAILED', `The server responded with HTTP ${status}.`, {
          remedy: getStatusRemedy(status),
        });
      checkBodySize(Number(responseHeaders['content-length']));
      const bytes = await readLimitedBody(decompressResponse(response));
      return { bytes, url: url.href, contentType: responseHeaders['content-type'] ?? '' };
    } finally {
      response.destroy();
    }
  }
  throw new LanyardError(
    'NAVIGATION_FAILED',
    `The URL redirects more than ${maxRedirectCount} times, perhaps because it requires cookies.`,
    { remedy: 'Open it with chrome_navigate.' },
  );
}

/**
 * VS Code patches `http` and `https` to apply its proxy settings. The patch discards a custom agent but keeps `lookup`.
 * A proxy resolves the hostname itself, so the addresses are also checked before the request.
 */
async function sendRequest(url: URL, networkOptions: NetworkOptions, signal: AbortSignal): Promise<IncomingMessage> {
  assertDestinationAllowed(url.href, { blockedSites: networkOptions.blockedSites, ports: [], editorHosts: [] });
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const assertHostsAllowed = (hosts: string[]) => {
    if (hosts.every(networkOptions.addressPolicy)) return;
    throw createBlockedUrlError(
      url.origin,
      'it is not a public address. Open local and intranet pages with chrome_navigate',
    );
  };
  const validateAddresses = (addresses: LookupAddress[]) => {
    assertHostsAllowed(addresses.map(({ address }) => address));
    return addresses;
  };
  assertHostsAllowed([host]);
  // Behind a proxy, this machine may be unable to resolve public names.
  if (!isIP(host)) await networkOptions.resolveHost(host).then(validateAddresses, ignoreError);
  signal.throwIfAborted();

  const lookup: LookupFunction = (name, { all }, callback) => {
    // A `name` other than `host` is that of the proxy, which the user configured.
    const addressesPromise =
      name === host ? networkOptions.resolveHost(name).then(validateAddresses) : networkOptions.resolveHost(name);
    addressesPromise.then(
      (addresses) => callback(null, all ? addresses : (addresses[0]?.address ?? ''), addresses[0]?.family),
      (error: Error) => callback(error, ''),
    );
  };
  const client = url.protocol === 'https:' ? https : http;
  return new Promise((resolve, reject) =>
    client.get(url, { headers: requestHeaders, lookup, signal }, resolve).on('error', reject),
  );
}

function resolveRedirectUrl(location: string, baseUrl: URL): URL {
  // Node reads header bytes as Latin-1; browsers read this one as UTF-8.
  const target = URL.parse(Buffer.from(location, 'latin1').toString(), baseUrl.href);
  if (!target) throw new LanyardError('NAVIGATION_FAILED', 'The redirect target is not a URL.');
  return target;
}

function getStatusRemedy(status: number): string {
  if (status === 401 || status === 403) return 'It needs a sign-in or a real browser. Open it with chrome_navigate.';
  return status === 429 || status >= 500 ? 'Try again later, or open it with chrome_navigate.' : 'Check the URL.';
}

function decompressResponse(response: IncomingMessage): Readable {
  const createDecompressor = decompressors.get(response.headers['content-encoding']?.toLowerCase() ?? '');
  return createDecompressor ? pipeline(response, createDecompressor(), ignoreError) : response;
}

/** Parses `rawUrl`, ignoring surrounding whitespace and angle brackets. The default scheme is `https`. */
export function parseFetchUrl(rawUrl: string): URL {
  const text = rawUrl.trim().replace(/^<(.*)>$/, '$1');
  const url = parseUrl(hasScheme(text) ? text : `https://${text}`);
  if (!url)
    throw new LanyardError('INVALID_INPUT', 'This is not a URL.', {
      remedy: 'Write it like https://example.com/page.',
    });
  return url;
}
