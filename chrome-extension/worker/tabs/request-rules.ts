import {
  isPageGeneratedUrl,
  loopbackHostPattern,
  metadataHostPatterns,
  splitSite,
  extensionStorePrefixes,
  type UrlRules,
} from '../../../src/protocol/rules/urls.ts';
import { createEmulationConditions, type EmulatedTab } from './emulation-rules.ts';

type RequestRuleCondition = chrome.declarativeNetRequest.RuleCondition;

export interface RequestRuleScope {
  rules: UrlRules;
  tabIds: number[];
  /** The hostnames of the frames in owned tabs. Their popups have no tab id until after their first request. */
  hosts: string[];
  emulatedTabs: EmulatedTab[];
}

function escapeHostPattern(text: string): string {
  return text.replace(/[.[\]]/g, '\\$&');
}

/** For `port` 80 or 443, the filter also matches URLs that omit it as the scheme's default port. */
function createPortRegexFilter(port: string): string {
  const schemes = { 80: 'http|ws', 443: 'https|wss' }[port];
  return `^[a-z]+://[^/]*:${port}/` + (schemes ? String.raw`|^(${schemes})://[^/]*[^\d:/]\d*/` : '');
}

/** Creates one condition per port, because Chrome limits the number of rules but not the domains per rule. */
function createSiteConditions(sites: string[]): RequestRuleCondition[] {
  return [...Map.groupBy(sites.map(splitSite), ({ port }) => port)].map(([port, group]) => ({
    requestDomains: group.flatMap(({ host }) => [host, `${host}.`]),
    ...(port && { regexFilter: createPortRegexFilter(port) }),
  }));
}

function createBlockConditions({ blockedSites, ports, editorHosts }: UrlRules): RequestRuleCondition[] {
  const createHostCondition = (host: string, port = String.raw`(:\d+)?`): RequestRuleCondition => ({
    regexFilter: `^[a-z]+://([^/]*@)?(${host})${port}/`,
  });
  const loopbackEditors = editorHosts
    .map(splitSite)
    .filter(({ host }) => new RegExp(`^(${loopbackHostPattern})$`).test(host));
  return [
    ...metadataHostPatterns.map((host) => createHostCondition(host)),
    ...[...ports, ...loopbackEditors.map(({ port }) => port ?? 80)].map((port) =>
      createHostCondition(loopbackHostPattern, `:${port}`),
    ),
    ...editorHosts.map((host) => createHostCondition(escapeHostPattern(host).replace(/(?=:\d+$)|$/, '\\.?'), '')),
    ...extensionStorePrefixes.map((prefix) => ({ urlFilter: `||${prefix}` })),
    ...createSiteConditions(blockedSites),
  ];
}

/**
 * Replaces the session rules, which block disallowed requests of owned tabs before they are sent. This covers
 * redirects, frames and requests that a page initiates.
 */
export async function installRequestRules(ruleScopes: RequestRuleScope[]): Promise<void> {
  const [existingRules, tabs] = await Promise.all([
    chrome.declarativeNetRequest.getSessionRules(),
    chrome.tabs.query({}),
  ]);
  // A tab without a loaded page may be a popup that has not sent its first request yet.
  const loadedTabs = tabs.filter(({ url = '' }) => !isPageGeneratedUrl(url));
  const excludedTabIds = [chrome.tabs.TAB_ID_NONE, ...loadedTabs.flatMap(({ id }) => id ?? [])];
  const conditions = ruleScopes.flatMap(({ rules, tabIds, hosts }) =>
    createBlockConditions(rules).flatMap((condition): RequestRuleCondition[] => [
      // Without a resource type filter, Chrome matches every type except `main_frame`.
      { ...condition, tabIds, excludedResourceTypes: ['csp_report'] },
      ...(hosts.length
        ? [{ ...condition, excludedTabIds, initiatorDomains: hosts, resourceTypes: ['main_frame' as const] }]
        : []),
    ]),
  );
  const emulatedTabs = ruleScopes.flatMap((ruleScope) => ruleScope.emulatedTabs);
  conditions.push(...createEmulationConditions(emulatedTabs, tabs));
  await chrome.declarativeNetRequest.updateSessionRules({
    removeRuleIds: existingRules.map(({ id }) => id),
    addRules: conditions.map((condition, index) => ({ id: index + 1, action: { type: 'block' }, condition })),
  });
}
