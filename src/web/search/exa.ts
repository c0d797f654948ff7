import * as z from 'zod';
import type { SearchProvider } from './search-provider.ts';

const responseSchema = z.object({
  results: z.array(
    z.object({
      url: z.string(),
      title: z.string().nullish(),
      publishedDate: z.string().nullish(),
      highlights: z.array(z.string()).nullish(),
      text: z.string().nullish(),
    }),
  ),
});

export const exaProvider: SearchProvider = {
  id: 'exa',
  label: 'Exa',
  endpoint: 'https://api.exa.ai/search',
  apiKeyEnvVariable: 'EXA_API_KEY',
  statusMessages: { 402: 'the credits are exhausted', 403: 'the plan does not allow this', 503: 'it is overloaded' },
  buildRequest: ({ query, maxResults, domains }, apiKey) => ({
    headers: { 'x-api-key': apiKey },
    body: {
      query,
      type: 'auto',
      numResults: maxResults,
      ...(domains.length > 0 && { includeDomains: domains }),
      contents: { highlights: true },
    },
  }),
  parseResponse: (body) =>
    responseSchema
      .parse(JSON.parse(body))
      .results.map(({ url, title, publishedDate, highlights, text }) => ({
        url,
        title,
        date: publishedDate,
        excerpt: highlights?.join(' … ') || text,
      })),
};
