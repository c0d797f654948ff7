import type { EmulationSettings } from '../../../src/protocol/messages/emulation.ts';
import { isPageGeneratedUrl, parseUrl, splitSite } from '../../../src/protocol/rules/urls.ts';

export interface EmulatedTab {
  tabId: number;
  /** The hostname of the main frame. Undefined until the debugger has attached. */
  hostname?: string;
  mockUrlPatterns: string[];
  /** The sites whose pages the mocks apply to. Undefined means all. */
  mockSites: EmulationSettings['mockSites'];
  isOffline: boolean;
  /** Whether the current debugger attachment has applied the emulation. */
  isActive: boolean;
}

/** `urlFilter` accepts only ASCII and treats `|` and `^` as operators, so those characters become wildcards. */
function toUrlFilter(mockUrlPattern: string): string {
  const anchor = /^https?:/.test(mockUrlPattern) ? '|' : '';
  return anchor + mockUrlPattern.replace(/[^!-~]+|[|^]/g, '*');
}

function isOnHost({ url = '' }: chrome.tabs.Tab, hostname: string): boolean {
  return `.${parseUrl(url)?.hostname}`.endsWith(`.${hostname}`);
}

/**
 * Returns conditions that block the mocked and offline requests which CDP cannot reach: those of a popup before the
 * debugger attaches, of a tab after a forced detach, and of service and shared workers. Rules apply before `Fetch`, so
 * they exempt a tab whose emulation is active.
 */
export function createEmulationConditions(
  emulatedTabs: EmulatedTab[],
  openTabs: chrome.tabs.Tab[],
): chrome.declarativeNetRequest.RuleCondition[] {
  const otherTabs = openTabs.filter(({ id }) => !emulatedTabs.some(({ tabId }) => tabId === id));
  // A tab without a loaded page may be a popup that has not sent its first request yet.
  const exemptTabIds = [
    ...otherTabs.filter(({ url = '' }) => !isPageGeneratedUrl(url)).flatMap(({ id }) => id ?? []),
    ...emulatedTabs.filter(({ isActive }) => isActive).map(({ tabId }) => tabId),
  ];
  const createCondition = (hostname: string, urlFilter?: string): chrome.declarativeNetRequest.RuleCondition[] => {
    // The workers and popups of the user's own tabs on the same host must keep working.
    const isHostShared = otherTabs.some((tab) => isOnHost(tab, hostname));
    if (isHostShared && !urlFilter) return [];
    const excludedTabIds = isHostShared ? [...exemptTabIds, chrome.tabs.TAB_ID_NONE] : exemptTabIds;
    return [
      {
        urlFilter,
        initiatorDomains: [hostname],
        excludedResourceTypes: ['websocket'],
        ...(excludedTabIds.length > 0 && { excludedTabIds }),
      },
    ];
  };
  return emulatedTabs.flatMap(({ hostname, mockUrlPatterns, mockSites, isOffline }) => {
    const pageHostnames = hostname ? [hostname] : [];
    const mockHostnames = mockSites?.map((site) => splitSite(site).host) ?? pageHostnames;
    return [
      ...(isOffline ? pageHostnames.flatMap((host) => createCondition(host)) : []),
      ...mockHostnames.flatMap((host) => mockUrlPatterns.flatMap((url) => createCondition(host, toUrlFilter(url)))),
    ];
  });
}
