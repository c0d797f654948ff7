import type { PopupRequest, PopupState } from '../../../src/protocol/messages/popup.ts';
import type { WorkerDependencies } from './companion-handlers.ts';
import { getCompanionInfo, renameProfile } from './profile-identity.ts';
import type { WindowConnector } from './window-connector.ts';
import { activateTab } from '../tabs/chrome-tabs.ts';
import { deleteLogin, readLogin, listStoredOrigins } from '../credentials/vault.ts';

export async function handlePopupRequest(
  request: PopupRequest,
  connector: WindowConnector,
  { ownerships, leases, credentials }: WorkerDependencies,
): Promise<PopupState> {
  if (request.kind === 'revokeLeases') await leases.revokeAllLeases();
  if (request.kind === 'activateTab') await activateTab(request.tabId, true);
  if (request.kind === 'storeLogin') await credentials.saveLogin(request.origin, request.login);
  if (request.kind === 'deleteLogin') await deleteLogin(request.origin);
  if (request.kind === 'renameProfile') await renameProfile(request.name);

  const [companionInfo, tabs, origins] = await Promise.all([
    getCompanionInfo(),
    chrome.tabs.query({}),
    listStoredOrigins(),
  ]);
  if (request.kind === 'renameProfile')
    for (const connection of connector.getAll()) connection.sendNotification('registerCompanion', companionInfo);
  return {
    profileName: companionInfo.name,
    windows: connector
      .getAll()
      .map(({ hasActiveLease, state }) => ({
        name: state.name,
        grant: hasActiveLease ? state.grant : null,
        tabs: tabs
          .filter(({ id = -1 }) => hasActiveLease && ownerships.get(id)?.owner === state.id)
          .map(({ id = -1, title = '' }) => ({ tabId: id, title })),
      })),
    logins: await Promise.all(
      origins.map(async (origin) => ({ origin, username: (await readLogin(origin))?.username ?? '' })),
    ),
  };
}
