import * as vscode from 'vscode';
import type { Lanyard } from '../../lanyard.ts';
import { ignoreError } from '../../async/promises.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { SearchProvider } from '../../web/search/search-provider.ts';
import { searchProviders } from '../../web/search/provider-list.ts';
import { selectVisionModel } from '../../web/vision-service.ts';
import { showNotification } from '../commands.ts';
import { type MenuItem, promptForValue, createSeparator, showMenu } from '../quick-pick.ts';
import { escapeIcons } from '../text-escaping.ts';
import { getApiKeyStorageKey } from '../editor-adapter.ts';
import { saveSetting } from '../settings.ts';

export async function showConfigureMenu(lanyard: Lanyard, secretStorage: vscode.SecretStorage): Promise<void> {
  const { readSetting } = lanyard;
  const providersWithApiKey = searchProviders.filter(({ apiKeyEnvVariable }) => apiKeyEnvVariable);
  const apiKeyItems = await Promise.all(
    providersWithApiKey.map((provider) => createApiKeyMenuItems(provider, secretStorage, lanyard)),
  );
  await showMenu('Chrome: Configure', [
    createSeparator('Search'),
    ...apiKeyItems.flat(),
    { label: 'Provider order', description: readSetting('search.providers').join(', '), run: pickProviderOrder },
    createSeparator('Vision'),
    {
      label: 'Vision model',
      description: escapeIcons(readSetting('vision.model')) || 'automatic',
      run: () => pickVisionModel(lanyard),
    },
    createSeparator(),
    {
      label: 'All settings',
      run: () => vscode.commands.executeCommand('workbench.action.openSettings', '@ext:lanyard.lanyard'),
    },
  ]);
}

async function createApiKeyMenuItems(
  provider: SearchProvider,
  secretStorage: vscode.SecretStorage,
  { prompts }: Lanyard,
): Promise<MenuItem[]> {
  const { id, label, apiKeyEnvVariable = '' } = provider;
  const isStored = !!(await secretStorage.get(getApiKeyStorageKey(id)));
  async function promptForApiKey(): Promise<void> {
    const prompt = "It is kept in VS Code's secret storage.";
    const apiKey = await promptForValue({ title: `${label} key`, prompt, password: true }, parseApiKey);
    if (!apiKey) return;
    await secretStorage.store(getApiKeyStorageKey(id), apiKey);
    showNotification(`The ${label} key is stored.`);
  }
  async function removeApiKey(): Promise<void> {
    if (await prompts.showModal(`Remove the ${label} key?`, 'Lanyard keeps no copy.', ['Remove']))
      await secretStorage.delete(getApiKeyStorageKey(id));
  }
  const environmentStatus = process.env[apiKeyEnvVariable]?.trim() ? `from ${apiKeyEnvVariable}` : 'not set';
  const description = isStored ? 'stored' : environmentStatus;
  return [
    { label: `${label} key`, description, run: promptForApiKey },
    ...(isStored ? [{ label: `Remove the ${label} key`, run: removeApiKey }] : []),
  ];
}

/** Also accepts a key that was copied as a `.env` assignment or with a `Bearer` prefix. */
function parseApiKey(rawValue: string): string {
  const apiKey = rawValue
    .trim()
    .replace(/^(?:export\s+)?\w+_API_KEY\s*=\s*|^Bearer\s+/i, '')
    .replace(/^(["'])(.*)\1$/, '$2');
  if (!/^[!-~]+$/.test(apiKey))
    throw new LanyardError('INVALID_INPUT', 'The key must not contain spaces.', { remedy: 'Paste only the key.' });
  return apiKey;
}

function pickProviderOrder(): Promise<void> {
  const orders = searchProviders.map((firstProvider) => [...new Set([firstProvider, ...searchProviders])]);
  return showMenu(
    'Which provider is queried first? Those that need a key and have none are skipped.',
    orders.map((order) => ({
      label: order.map(({ label }) => label).join(', then '),
      run: () =>
        saveSetting(
          'search.providers',
          order.map(({ id }) => id),
        ),
    })),
  );
}

async function pickVisionModel({ vision, readSetting }: Lanyard): Promise<void> {
  const models = await vision.listModels();
  if (!models.length)
    return showNotification('VS Code has no model that accepts images. Sign in to Copilot, or add one.');
  const currentModel = await selectVisionModel(vision, readSetting('vision.model')).catch(ignoreError);
  await showMenu('Which model looks at images for agents that cannot?', [
    { label: 'Automatic', description: 'the first that accepts images', run: () => saveSetting('vision.model', '') },
    ...models.map(({ id, vendor, name }) => ({
      label: escapeIcons(name),
      description: escapeIcons(vendor) + (currentModel?.id === id && currentModel.vendor === vendor ? ', in use' : ''),
      run: () => saveSetting('vision.model', `${vendor}/${id}`),
    })),
  ]);
}
