import type { Protocol } from 'devtools-protocol';
import type { Tab } from '../browser/tabs/tab.ts';

type CdpTargetInfo = Protocol.Target.TargetInfo;

/** Playwright ignores a target that has no `browserContextId`. */
const browserContextId = 'default';

export const browserTargetInfo: CdpTargetInfo = {
  targetId: 'browser',
  type: 'browser',
  title: '',
  url: '',
  attached: true,
  canAccessOpener: false,
};

/** The id of a page target is the id of its main frame. */
export function getPageTargetInfo({ navigation, title, url, opener }: Tab): CdpTargetInfo {
  return {
    targetId: navigation.mainFrameId,
    type: 'page',
    title,
    url: url || 'about:blank',
    attached: true,
    openerId: opener?.navigation.mainFrameId,
    canAccessOpener: !!opener,
    browserContextId,
  };
}

/** In Chrome each page target is the child of a tab target, and Puppeteer attaches to a page only through that. */
export function getTabTargetInfo(tab: Tab): CdpTargetInfo {
  return { ...getPageTargetInfo(tab), targetId: `tab-${tab.navigation.mainFrameId}`, type: 'tab', openerId: undefined };
}

/** The first entry of `filter` that matches `type` determines the result. Without a filter, only pages match. */
export function matchesTargetFilter(type: string, filter: unknown): boolean {
  if (!Array.isArray(filter)) return type === 'page';
  const entry = (filter as Protocol.Target.FilterEntry[]).find((candidate) => (candidate.type ?? type) === type);
  return !!entry && !entry.exclude;
}

export function listTargetInfos(tab: Tab, filter: unknown): CdpTargetInfo[] {
  return [getTabTargetInfo(tab), getPageTargetInfo(tab)].filter(({ type }) => matchesTargetFilter(type, filter));
}
