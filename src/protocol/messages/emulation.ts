import { matchesUrlPattern } from '../rules/urls.ts';

export interface EmulatedViewport {
  width: number;
  height: number;
  /** Enables touch input, the device's pixel ratio and mobile page layout. */
  device?: { name: string; pixelRatio: number };
}

export interface RequestMock {
  /** A substring of the URL, in which `*` is a wildcard. */
  url: string;
  /** The HTTP status, or 0 to fail the request. */
  status: number;
  body: string;
}

export interface EmulationSettings {
  viewport?: EmulatedViewport;
  colorScheme?: 'light' | 'dark';
  network?: 'offline' | 'slow';
  mocks?: RequestMock[];
  /** The sites on whose pages `mocks` apply, since a mocked response can run script there. Undefined means all. */
  mockSites?: string[];
}

/** Lighthouse's slow 4G profile, applied per request. Latency is in milliseconds, throughput in bytes per second. */
export const slowNetworkConditions = { latency: 562, downloadThroughput: 184_320, uploadThroughput: 84_375 };

/** Returns the first mock that matches `url`, ignoring case. A pattern with a scheme is anchored at the start. */
export function findMock(mocks: RequestMock[], url: string): RequestMock | undefined {
  const matchesPrefix = (pattern: string): boolean =>
    !/^https?:/.test(pattern) || url.toLowerCase().startsWith(pattern.toLowerCase().replace(/\*.*/, ''));
  return mocks.find((mock) => matchesPrefix(mock.url) && matchesUrlPattern(url, mock.url));
}

/** Returns the `Content-Type` that Chrome requires for `resourceType`, or else the type sniffed from `body`. */
export function inferContentType(body: string, resourceType: string): string {
  const typesByResource: Record<string, string> = {
    script: 'text/javascript',
    stylesheet: 'text/css',
    image: 'image/svg+xml',
  };
  return `${typesByResource[resourceType.toLowerCase()] ?? sniffContentType(body)}; charset=utf-8`;
}

function sniffContentType(body: string): string {
  if (/^\s*</.test(body)) return 'text/html';
  return /^\s*[[{]/.test(body) ? 'application/json' : 'text/plain';
}
