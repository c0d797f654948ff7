import type { Profile } from '../../bridge/profile-registry.ts';
import type { ListedTab } from '../../browser/tabs/tab-finder.ts';
import type { Lanyard } from '../../lanyard.ts';
import { truncateText } from '../../text/truncate.ts';
import type { DashboardState, DashboardTabRow } from '../../protocol/messages/dashboard.ts';
import { getSite } from '../../protocol/rules/urls.ts';
import type { TabAssignment } from './tab-assignment.ts';
import { formatErrorForUser } from '../../protocol/rpc/errors.ts';

/** Lists every tab that the lease covers, in all connected profiles. */
export async function listDashboardTabs(
  lanyard: Lanyard,
  tabAssignment: TabAssignment,
  includeIcons: boolean,
): Promise<Pick<DashboardState, 'icons'> & { rows: DashboardTabRow[]; errorMessage?: string }> {
  const { browser, profiles, lease, redactor } = lanyard;
  const { signal, grant } = lease;
  const profilesInScope = profiles
    .getAll()
    .filter(({ connection, isIsolated }) => connection && (isIsolated || !grant?.isolatedOnly));
  const errorMessages: string[] = [];
  const listProfileTabs = (profile: Profile): Promise<ListedTab[]> =>
    browser.listProfileTabs(profile, { icons: includeIcons, signal }).catch((error: unknown) => {
      if (!profile.isIsolated) errorMessages.push(`${profile.name}: ${formatErrorForUser(error)}`);
      return [];
    });
  const tabsByProfile = await Promise.all(
    profilesInScope.sort((a, b) => Number(b.isIsolated) - Number(a.isIsolated)).map(listProfileTabs),
  );

  const rows = tabsByProfile.flatMap((profileTabs) => {
    const windowIds = [...new Set(profileTabs.map(({ info }) => info.windowId))];
    return profileTabs.map(({ tab, info }): DashboardTabRow => {
      const { isIsolated, name } = tab.profile;
      const windowSuffix = windowIds.length > 1 ? ` · Window ${windowIds.indexOf(info.windowId) + 1}` : '';
      const browserKind = isIsolated ? 'isolated' : 'signed-in';
      return {
        id: tab.id,
        group: isIsolated ? 'Isolated browser' : name + windowSuffix,
        title: redactor.redact(truncateText(info.title, 300)),
        url: redactor.redact(truncateText(info.url, 2000)),
        site: getSite(info.url),
        kind: tab === tabAssignment.embeddedTab ? 'embedded' : browserKind,
        ownerName: tab.agent?.name,
        isAssignedToAgent: !!tab.agent && tab.agent !== tabAssignment.humanAgent,
        otherWindowName: info.ownerWindowName,
        isDiscarded: info.discarded,
      };
    });
  });
  const iconEntries = tabsByProfile
    .flat()
    .flatMap(({ info }) => (info.icon ? [[getSite(info.url), info.icon] as const] : []));
  return { rows, icons: Object.fromEntries(iconEntries), errorMessage: errorMessages.join('\n') || undefined };
}
