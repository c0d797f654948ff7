import { get, update } from 'idb-keyval';
import { LanyardError } from '../../../src/protocol/rpc/errors.ts';
import type { LoginCredentials } from '../../../src/protocol/messages/page-script.ts';

interface StoredVault {
  version: number;
  /** Non-extractable: script can encrypt and decrypt with the key, but cannot export it. */
  key: CryptoKey;
  entries: Record<string, { iv: Uint8Array<ArrayBuffer>; sealed: ArrayBuffer }>;
}

const version = 1;
const vaultStorageKey = 'vault';

function validateVaultVersion(vault: StoredVault): StoredVault {
  if (vault.version === version) return vault;
  throw new LanyardError('BROWSER_ERROR', 'The stored credentials were written by a newer Lanyard.', {
    remedy: 'Update Lanyard.',
  });
}

async function loadVault(): Promise<StoredVault> {
  const existingVault = await get<StoredVault>(vaultStorageKey);
  if (existingVault) return validateVaultVersion(existingVault);
  const key = await crypto.subtle.generateKey({ name: 'AES-GCM', length: 256 }, false, ['encrypt', 'decrypt']);
  await update<StoredVault>(vaultStorageKey, (vault) => vault ?? { version, key, entries: {} });
  return loadVault();
}

/** `origin` is authenticated as additional data, so an entry cannot be decrypted under another origin. */
function createCipherParams(origin: string, iv: Uint8Array<ArrayBuffer>): AesGcmParams {
  return { name: 'AES-GCM', iv, additionalData: new TextEncoder().encode(origin) };
}

function updateEntries(mutateEntries: (entries: StoredVault['entries']) => void): Promise<void> {
  return update<StoredVault>(vaultStorageKey, (vault) => {
    mutateEntries(validateVaultVersion(vault as StoredVault).entries);
    return vault as StoredVault;
  });
}

export async function listStoredOrigins(): Promise<string[]> {
  return Object.keys((await loadVault()).entries).sort();
}

export async function readLogin(origin: string): Promise<LoginCredentials | undefined> {
  const { key, entries } = await loadVault();
  const entry = entries[origin];
  if (!entry) return undefined;
  const plaintext = await crypto.subtle.decrypt(createCipherParams(origin, entry.iv), key, entry.sealed);
  return JSON.parse(new TextDecoder().decode(plaintext)) as LoginCredentials;
}

export async function storeLogin(origin: string, login: LoginCredentials): Promise<void> {
  const iv = crypto.getRandomValues(new Uint8Array(12));
  const ciphertext = await crypto.subtle.encrypt(
    createCipherParams(origin, iv),
    (await loadVault()).key,
    new TextEncoder().encode(JSON.stringify(login)),
  );
  await updateEntries((entries) => (entries[origin] = { iv, sealed: ciphertext }));
}

export async function deleteLogin(origin: string): Promise<void> {
  await loadVault();
  await updateEntries((entries) => delete entries[origin]);
}
