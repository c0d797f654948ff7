import type { CompanionInfo } from '../../../src/protocol/messages/companion.ts';
import { createRandomHex } from '../../../src/protocol/rpc/handshake.ts';

interface StoredProfileIdentity {
  version: 1;
  id: string;
  name: string;
}

function detectBrowserName(): string {
  const { brands = [] } = (navigator as { userAgentData?: { brands: { brand: string }[] } }).userAgentData ?? {};
  const brand = brands.map((entry) => entry.brand).find((name) => !/^Not|^Chromium$/i.test(name.trim()));
  return brand?.replace(/^(Google|Microsoft) /, '') ?? 'Chromium';
}

/** Generates the profile's id and the epoch of this run of the companion, if they are not stored yet. */
export async function ensureProfileIdentity(): Promise<void> {
  const [{ profile }, { epoch }] = await Promise.all([
    chrome.storage.local.get('profile'),
    chrome.storage.session.get('epoch'),
  ]);
  if (!profile)
    await chrome.storage.local.set({
      profile: { version: 1, id: createRandomHex(8), name: '' } satisfies StoredProfileIdentity,
    });
  if (!epoch) await chrome.storage.session.set({ epoch: createRandomHex(8) });
}

async function readProfileIdentity(): Promise<StoredProfileIdentity> {
  return (await chrome.storage.local.get<{ profile: StoredProfileIdentity }>('profile')).profile;
}

export async function renameProfile(name: string): Promise<void> {
  await chrome.storage.local.set({ profile: { ...(await readProfileIdentity()), name: name.trim().slice(0, 60) } });
}

export async function getCompanionInfo(): Promise<CompanionInfo> {
  const [{ id, name }, { epoch }, { os }, fileAccess] = await Promise.all([
    readProfileIdentity(),
    chrome.storage.session.get<{ epoch: string }>('epoch'),
    chrome.runtime.getPlatformInfo(),
    chrome.extension.isAllowedFileSchemeAccess(),
  ]);
  const browser = detectBrowserName();
  return {
    profileId: id,
    name: name || `${browser} ${id.slice(0, 4)}`,
    browser,
    version: chrome.runtime.getManifest().version,
    platform: os,
    fileAccess,
    epoch,
  };
}
