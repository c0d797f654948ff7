import * as z from 'zod';
import type { SearchProvider } from './search-provider.ts';

const responseSchema = z.object({
  results: z.array(
    z.object({
      url: z.string(),
      title: z.string().nullish(),
      published_date: z.string().nullish(),
      content: z.string().nullish(),
    }),
  ),
});

export const tavilyProvider: SearchProvider = {
  id: 'tavily',
  label: 'Tavily',
  endpoint: 'https://api.tavily.com/search',
  apiKeyEnvVariable: 'TAVILY_API_KEY',
  statusMessages: { 432: "the plan's limit is reached", 433: 'the pay-as-you-go limit is reached' },
  buildRequest: ({ query, maxResults, domains }, apiKey) => ({
    headers: { authorization: `Bearer ${apiKey}` },
    body: {
      query,
      max_results: maxResults,
      search_depth: 'basic',
      ...(domains.length > 0 && { include_domains: domains }),
    },
  }),
  parseResponse: (body) =>
    responseSchema
      .parse(JSON.parse(body))
      .results.map(({ url, title, published_date, content }) => ({
        url,
        title,
        date: published_date,
        excerpt: content,
      })),
};
