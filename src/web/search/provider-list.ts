import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { SettingReader } from '../../protocol/rules/settings.ts';
import { exaMcpProvider } from './exa-mcp.ts';
import { exaProvider } from './exa.ts';
import type { SearchProvider } from './search-provider.ts';
import { tavilyProvider } from './tavily.ts';

export const searchProviders: SearchProvider[] = [exaProvider, tavilyProvider, exaMcpProvider];

/** Returns the providers in `search.providers`, then the others, each with its `search.endpoints` override applied. */
export function getOrderedProviders(readSetting: SettingReader): SearchProvider[] {
  const preferredProviders = readSetting('search.providers').map((name) => {
    const provider = searchProviders.find(({ id }) => id === name.trim().toLowerCase());
    if (provider) return provider;
    const knownIds = searchProviders.map(({ id }) => id).join(', ');
    throw new LanyardError('INVALID_INPUT', `The setting lanyard.search.providers names "${name}".`, {
      remedy: `Use ${knownIds}.`,
    });
  });
  return [...new Set([...preferredProviders, ...searchProviders])].map((provider) => {
    const endpoint = readSetting('search.endpoints')[provider.id]?.trim() || provider.endpoint;
    if (/^https?:/i.test(endpoint) && URL.canParse(endpoint)) return { ...provider, endpoint };
    throw new LanyardError(
      'INVALID_INPUT',
      `The setting lanyard.search.endpoints has no http(s) URL for ${provider.id}.`,
    );
  });
}
