import { Agent, interceptors, request } from "undici";

const dispatcher = new Agent({ maxResponseSize: 2 * 2 ** 20 }).compose(interceptors.redirect({ maxRedirections: 3 }));

interface TextRequest {
  signal: AbortSignal;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
  /** What a status means on this service. */
  advice?: Record<number, string>;
}

/** For a search service that the operator chose, never for an address from the model. Any status but 200 throws. */
export async function fetchText(url: string | URL, { advice, ...options }: TextRequest): Promise<string> {
  const { statusCode, body } = await request(url, { ...options, method: options.body ? "POST" : "GET", dispatcher });
  if (statusCode === 200) return body.text();
  await body.dump();
  const meaning = advice?.[statusCode] ?? ([202, 403, 418, 429].includes(statusCode) ? "blocked" : "failed");
  throw new Error(`${meaning} (HTTP ${statusCode})`);
}
