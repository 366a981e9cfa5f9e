// Requests to a search service that the operator chose. An address from the model goes to fetch-page.ts instead.
import { createRequire } from "node:module";
import type { z } from "zod";
import { httpClient, type ProxySettings, readBody, reasonOf } from "../../http/index.ts";

const MAX_MB = 5;
const { version }: { version: string } = createRequire(import.meta.url)("threadwright/package.json");

interface TextRequest {
  signal: AbortSignal;
  headers?: Record<string, string>;
  /** With a body, the request is a POST. */
  body?: string;
  /** What a status means on this service. */
  advice?: Record<number, string>;
}

export class HttpError extends Error {
  readonly status: number;
  readonly body: string;
  /** How long the service asked to be left alone, or 0. */
  readonly retryAfterMs: number;

  constructor(meaning: string, { status, headers }: Response, body: string) {
    super(`${meaning} (HTTP ${status})`);
    this.status = status;
    this.body = body;
    const after = String(headers.get("retry-after"));
    // GitHub gives the time at which its limit resets instead.
    const spent = headers.get("x-ratelimit-remaining") === "0";
    const reset = spent ? Number(headers.get("x-ratelimit-reset")) * 1000 : Number.NaN;
    this.retryAfterMs = Math.max(0, Number(after) * 1000 || (reset || Date.parse(after)) - Date.now() || 0);
  }
}

export function userAgent(contact?: string): string {
  return `Threadwright/${version} (self-hosted research bot${contact ? `; mailto:${contact}` : ""})`;
}

export async function fetchText(
  settings: ProxySettings,
  url: string | URL,
  { advice, headers, ...options }: TextRequest,
): Promise<string> {
  const method = options.body ? "POST" : "GET";
  return httpClient(settings)
    .fetch(url, { ...options, method, headers: { "user-agent": userAgent(), ...headers } })
    .then((response) => textOf(response, advice))
    .catch((error: unknown) => {
      throw error instanceof TypeError ? new Error(reasonOf(error).replace(/\.$/, ""), { cause: error }) : error;
    });
}

/** Any status but 200 throws. */
export async function textOf(response: Response, advice: TextRequest["advice"] = {}): Promise<string> {
  const { status } = response;
  const reading = readBody(response, MAX_MB * 2 ** 20).then((bytes) => bytes && new TextDecoder().decode(bytes));
  if (status !== 200) {
    const meaning = advice[status] ?? ([202, 403, 418, 429].includes(status) ? "blocked" : "failed");
    throw new HttpError(meaning, response, (await reading.catch(() => "")) ?? "");
  }
  return (await reading) ?? Promise.reject(new Error(`its answer was over ${MAX_MB} MB`));
}

export function parseAnswer<Schema extends z.ZodType>(schema: Schema, json: string): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(json));
  } catch (cause) {
    throw new Error("its answer was not a list of results; check the address and the network", { cause });
  }
}
