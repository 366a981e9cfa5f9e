import { Agent, request } from "undici";
import { HttpFailure } from "../failure.ts";

// Node's own fetch gives up after 300 s, and a CPU can take longer to read a prompt. wire-model.ts keeps the time.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 30_000 });

/**
 * The `fetch` of every model's SDK, on undici's lighter `request`. It follows no redirect, which would
 * take the key along. It throws on a failing status, because each SDK loses some providers' error bodies or prints them.
 */
export async function modelFetch(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const { method, signal } = init;
  const sent = { ...Object.fromEntries(new Headers(init.headers)), "accept-encoding": "identity" };
  const options = { dispatcher, method, signal, headers: sent, body: init.body as string | undefined };
  const { statusCode: status, body, ...response } = await request(String(url), options).catch(networkFailure);
  const headers = Object.fromEntries(Object.entries(response.headers).map(([name, value]) => [name, String(value)]));
  // A web page means that the address is not the API's.
  if (status === 200 && !headers["content-type"]?.includes("text/html"))
    return new Response(piecesOf(body), { headers });
  throw new HttpFailure(status < 300 ? 404 : status, await body.text().catch(networkFailure), headers);
}

async function* piecesOf(body: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* body;
  } catch (error) {
    networkFailure(error);
  }
}

/** In the form in which `fetch` reports one. */
function networkFailure(cause: unknown): never {
  throw new TypeError("fetch failed", { cause });
}

/** For the `openai` and Anthropic clients: no retries, timeouts or logging of their own. */
export const SDK_OPTIONS = { fetch: modelFetch, maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;
