import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startChromium } from '../../support/chromium/start-chromium.js';
import { startMcpClient } from '../../support/mcp-client.js';
import { startFixtureServer } from '../../support/fixture-server.js';
import { waitUntil } from '../../support/wait-until.js';
import { startEngine } from '../../support/engine.js';
import { createTempDirectory } from '../../support/temp-directory.js';

/** Parses the format fixture, with each `"$NAME"` of `substitutions` replaced by its value. */
function readStoredFormat(substitutions) {
  const json = readFileSync(new URL('../../fixtures/stored-formats/version-1.json', import.meta.url), 'utf8');
  return JSON.parse(json.replace(/"\$(\w+)"/g, (match, name) => JSON.stringify(substitutions[name]) ?? match));
}

/** Runs in the companion's worker. It shares no code with the product, so a change of format there fails here. */
async function storeInProfile(origin, { chromeStorage, vault }) {
  await chrome.storage.local.set(chromeStorage);
  const encoder = new TextEncoder();
  const key = await crypto.subtle.generateKey({ name: 'AES-GCM', length: 256 }, false, ['encrypt', 'decrypt']);
  const iv = new Uint8Array(12);
  const algorithm = { name: 'AES-GCM', iv, additionalData: encoder.encode(origin) };
  const ciphertext = await crypto.subtle.encrypt(algorithm, key, encoder.encode(JSON.stringify(vault.plaintext)));
  const binaryValues = { $CRYPTO_KEY: key, $IV: iv, $CIPHERTEXT: ciphertext };
  const record = JSON.parse(JSON.stringify(vault.record), (_key, value) => binaryValues[value] ?? value);

  const openRequest = indexedDB.open(vault.database);
  openRequest.onupgradeneeded = () => openRequest.result.createObjectStore(vault.objectStore);
  await new Promise((resolve) => (openRequest.onsuccess = resolve));
  const transaction = openRequest.result.transaction(vault.objectStore, 'readwrite');
  transaction.objectStore(vault.objectStore).put(record, vault.recordKey);
  await new Promise((resolve) => (transaction.oncomplete = resolve));
}

describe('data in format version 1', () => {
  const resources = [];
  async function registerResource(pendingResource) {
    const resource = await pendingResource;
    resources.push(resource);
    return resource;
  }
  after(async () => {
    for (const resource of resources.reverse()) await resource.close();
  });

  it('is read completely: the pairing, a copy of the companion, the profile, the vault and the approvals', async () => {
    const [home, companionCopyDirectory, workspaceDirectory] = ['home', 'copy', 'workspace'].map(createTempDirectory);
    const server = await registerResource(startFixtureServer());
    const url = server.servePage(
      '<input autocomplete=username oninput="record(value)"><input type=password oninput="record(value)">',
      { host: 'localhost' },
    );
    const { origin } = new URL(url);
    const format = readStoredFormat({
      COMPANION_COPY: companionCopyDirectory,
      ORIGIN: origin,
      WORKSPACE: workspaceDirectory,
    });
    mkdirSync(join(home, 'extension'));
    for (const [path, content] of Object.entries(format.homeFiles))
      writeFileSync(join(home, path), JSON.stringify(content));
    const memory = new Map(Object.entries(format.workspaceState));

    const engine = await registerResource(startEngine({ home, workspaceDirectory, memory }));
    const expectedPairing = JSON.stringify(format.homeFiles['extension/pairing.json']);
    for (const companionDirectory of [join(home, 'extension'), companionCopyDirectory])
      assert.equal(readFileSync(join(companionDirectory, 'pairing.json'), 'utf8'), expectedPairing);
    const entryFileName = readdirSync(join(home, 'windows')).find((name) => name.endsWith('.json'));
    const windowEntry = JSON.parse(readFileSync(join(home, 'windows', entryFileName), 'utf8'));
    for (const key of format.windowEntryKeys) assert.ok(key in windowEntry, `The window entry lacks "${key}".`);
    assert.equal(await engine.getDefaultBrowserKind(), 'signed-in');
    const chrome = await registerResource(startChromium({ companion: companionCopyDirectory }));
    await waitUntil(() => engine.listProfiles().length, 30_000);
    await chrome.evaluateInWorker(
      `(${storeInProfile})('${origin}', ${JSON.stringify(format)}).then(() => void setTimeout(() => chrome.runtime.reload()))`,
    );
    assert.equal((await waitUntil(() => engine.getSelectedProfile(), 30_000)).name, 'Work');

    await engine.grantLease();
    const agent = await registerResource(startMcpClient({ home, cwd: workspaceDirectory }));
    await agent.navigateTo(url);
    await agent.callToolForText('chrome_credentials', { action: 'fill' });
    await waitUntil(() => server.records.length === 2);
    assert.deepEqual(new Set(server.records), new Set(['ana', 'kept-secret']));
    assert.deepEqual(engine.user.prompts, []);
  });
});
