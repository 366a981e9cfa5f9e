import { type HttpClient, httpClient, type ProxySettings, type RequestOptions } from "../../http/index.ts";
import { HttpFailure } from "../failure.ts";

export interface ModelResponse {
  headers: Record<string, string>;
  body: AsyncIterable<Uint8Array>;
}

/**
 * Every request to a model. It has no time limit, because a CPU can take many minutes to read a prompt, and it follows
 * no redirect, which would take the key along. It throws on a failing status, because each SDK loses or prints some
 * providers' error bodies.
 */
export async function requestModel(http: HttpClient, url: string, given: RequestOptions): Promise<ModelResponse> {
  const options = { ...given, headers: { ...given.headers, "accept-encoding": "identity" } };
  const { statusCode: status, body, ...response } = await http.request(url, options).catch(networkFailure);
  const headers = Object.fromEntries(Object.entries(response.headers).map(([name, value]) => [name, String(value)]));
  // A web page means that the address is not the API's.
  if (status === 200 && !headers["content-type"]?.includes("text/html")) return { headers, body: piecesOf(body) };
  throw new HttpFailure(status < 300 ? 404 : status, await body.text().catch(networkFailure), headers);
}

/** The same as an SDK's `fetch`. */
export function modelFetch(settings: ProxySettings): typeof fetch {
  const http = httpClient(settings);
  return async (url, init = {}) => {
    const { method, signal } = init;
    // The HTTP library takes only its own FormData, so a form goes as bytes.
    const form = init.body instanceof FormData ? new Response(init.body) : undefined;
    const sent = Object.fromEntries([...new Headers(init.headers), ...(form?.headers ?? [])]);
    const content = form ? Buffer.from(await form.arrayBuffer()) : (init.body as string | undefined);
    const { body, headers } = await requestModel(http, String(url), { method, signal, headers: sent, body: content });
    return new Response(body, { headers });
  };
}

async function* piecesOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    networkFailure(error);
  }
}

/** Throws in the form in which `fetch` reports a network failure. */
function networkFailure(cause: unknown): never {
  throw new TypeError("fetch failed", { cause });
}

/** These turn off the retries, timeouts and logging of the OpenAI and Anthropic clients. */
export const SDK_OPTIONS = { maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;
