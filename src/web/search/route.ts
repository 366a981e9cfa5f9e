export interface SearchResult {
  title: string;
  url: string;
  snippet: string;
}

/** One way to search. It returns nothing only when the service said that nothing matched, and otherwise throws. */
export interface Route {
  name: string;
  search(query: string, signal: AbortSignal): Promise<SearchResult[]>;
}
