import {
  type EmulationSettings,
  slowNetworkConditions,
  type EmulatedViewport,
} from '../../protocol/messages/emulation.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import { findMatchingSite, getSite } from '../../protocol/rules/urls.ts';
import type { TabCallContext } from '../tabs/tab-call-context.ts';

const mobileViewport = { width: 390, height: 844, device: { name: 'mobile', pixelRatio: 3 } };
const tabletViewport = { width: 820, height: 1180, device: { name: 'tablet', pixelRatio: 2 } };
const viewportPresets = new Map(
  Object.entries({
    mobile: mobileViewport,
    phone: mobileViewport,
    tablet: tabletViewport,
    desktop: { width: 1280, height: 800 },
  }),
);
const [minSidePixels, maxSidePixels] = [50, 8000];

export function parseViewport(rawViewport: string): EmulatedViewport {
  const text = rawViewport.trim().toLowerCase();
  const [, width, height] = (/^(\d+)\s*(?:px)?\s*[x×*, ]\s*(\d+)\s*(?:px)?$/.exec(text) ?? []).map(Number);
  const viewport = viewportPresets.get(text) ?? { width: width ?? 0, height: height ?? 0 };
  if ([viewport.width, viewport.height].every((side) => side >= minSidePixels && side <= maxSidePixels))
    return viewport;
  throw new LanyardError(
    'INVALID_INPUT',
    `viewport: expected mobile, tablet, or a size such as 390x844 with sides from ${minSidePixels} to ${maxSidePixels}.`,
  );
}

/**
 * Requests consent to apply `mocks` on the tab's site and on each site that a mock's absolute URL names. Returns the
 * approved sites, or undefined for an isolated browser, which needs no consent.
 */
export async function requestMockConsent(
  context: TabCallContext,
  mocks: Required<EmulationSettings>['mocks'],
): Promise<string[] | undefined> {
  if (context.tab.profile.isIsolated) return undefined;
  const origins = mocks.flatMap(({ url }) => /^https?:\/\/[^/*?#]+(?=[/?#]|$)/i.exec(url)?.[0] ?? []);
  const urls = [context.tab.url, ...origins].filter(getSite);
  if (mocks.length && !urls.length)
    throw new LanyardError('INVALID_INPUT', 'mock: open the page first, or start a url with its http://host.');
  const text = mocks.map(({ url, status, body }) => `${url}: ${status || 'fails'} ${body}`).join('\n');
  const approvedSites: string[] = [];
  for (const url of mocks.length ? urls : []) {
    if (findMatchingSite(url, approvedSites)) continue;
    await context.requireConsent(
      { level: 'pre-approval', kind: 'mock', actionDescription: 'mock requests', text },
      { url },
    );
    approvedSites.push(getSite(url));
  }
  return approvedSites;
}

export async function applyEmulation(context: TabCallContext, emulation: EmulationSettings): Promise<void> {
  const { tab } = context;
  await context.callCompanion('setEmulation', { tabId: tab.chromeTabId, emulation });
  tab.saveEmulation(describeEmulation(emulation).length ? emulation : undefined);
}

export function describeEmulation({
  viewport,
  colorScheme,
  network,
  mocks = [],
  mockSites,
}: EmulationSettings = {}): string[] {
  const deviceText = viewport?.device
    ? ` (${viewport.device.name}: touch, pixel ratio ${viewport.device.pixelRatio})`
    : '';
  const slowNetworkText = `slow network (${slowNetworkConditions.latency} ms, ${Math.round(slowNetworkConditions.downloadThroughput / 1024)} KB/s)`;
  const mockText = mocks.map(({ url, status }) => `${url.slice(0, 100)} ${status || 'fails'}`).join(', ');
  return [
    viewport && `viewport ${viewport.width}x${viewport.height}${deviceText}`,
    colorScheme && `${colorScheme} colour scheme`,
    network === 'slow' ? slowNetworkText : network,
    mockText && `mocks${mockSites ? ` for pages of ${mockSites.join(', ')}` : ''}: ${mockText}`,
  ].flatMap((description) => description || []);
}
