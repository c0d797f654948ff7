import { truncateUrl } from '../../text/truncate.ts';
import { LanyardError } from '../../protocol/rpc/errors.ts';
import type { Tab } from './tab.ts';

/**
 * Finds the tab that `rawQuery` identifies by id, or by a substring of its URL or title. An exact match takes
 * precedence over a substring match. Throws `AMBIGUOUS` if several tabs match.
 */
export function matchTab(tabs: Tab[], rawQuery: string): Tab | undefined {
  const query = rawQuery.trim().toLowerCase();
  const id = /^[@#[]?t(\d+)\]?$/.exec(query)?.[1];
  const tabById = tabs.find((tab) => tab.id === `t${id ?? query}`);
  if (id ?? tabById) return tabById;
  const getSearchTexts = ({ url, title }: Tab): string[] => [url.toLowerCase(), title.toLowerCase()];
  const exactMatches = tabs.filter((tab) => getSearchTexts(tab).includes(query));
  const matches = exactMatches.length
    ? exactMatches
    : tabs.filter((tab) => getSearchTexts(tab).some((text) => text.includes(query)));
  if (matches.length < 2) return matches[0];
  const lines = matches.slice(0, 20).map((tab) => `${tab.id} ${JSON.stringify(tab.title)} ${truncateUrl(tab.url)}`);
  throw new LanyardError('AMBIGUOUS', `${matches.length} tabs match ${JSON.stringify(rawQuery)}.`, {
    remedy: 'Pass one id.',
    details: lines,
  });
}
