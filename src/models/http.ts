import { Agent, fetch } from "undici";
import { HttpFailure } from "./failure.ts";

// Node's own fetch gives up after 300 s, and a CPU can take longer to read a prompt. wire-model.ts keeps the time.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 30_000 });

/** Throws on a failing status itself, because each SDK loses some providers' error bodies or prints them. */
export async function modelFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  // A redirect would take the key along to another address.
  const response = await fetch(String(url), { ...(init as object), dispatcher, redirect: "manual" });
  // A web page means that the address is not the API's.
  const isPage = response.headers.get("content-type")?.includes("text/html");
  if (response.ok && !isPage) return response as unknown as Response;
  throw new HttpFailure(
    response.ok ? 404 : response.status,
    await response.text(),
    Object.fromEntries(response.headers),
  );
}

/** For the `openai` and Anthropic clients: no retries, timeouts or logging of their own. */
export const SDK_OPTIONS = { fetch: modelFetch, maxRetries: 0, timeout: 2 ** 31 - 1, logLevel: "off" } as const;
