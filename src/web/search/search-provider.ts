export interface SearchQuery {
  query: string;
  maxResults: number;
  /** The hostnames to search. If empty, the search is unrestricted. */
  domains: string[];
}

/** A search result as the provider returns it, before normalization. */
export interface RawSearchHit {
  url: string;
  title?: string | null;
  date?: string | null;
  excerpt?: string | null;
}

/** The request and response format of one search service. */
export interface SearchProvider {
  /** The provider's identifier in the `search.*` settings. */
  id: string;
  label: string;
  endpoint: string;
  /** The environment variable that contains the API key. Undefined if the provider needs no key. */
  apiKeyEnvVariable?: string;
  /** Messages for provider-specific HTTP status codes. */
  statusMessages: Record<number, string>;
  buildRequest(
    query: SearchQuery,
    apiKey: string,
  ): { headers: Record<string, string>; body: unknown; params?: Record<string, string> };
  /** Throws a `LanyardError` if `body` reports an error, and any other error if `body` cannot be parsed. */
  parseResponse(body: string): RawSearchHit[];
}
