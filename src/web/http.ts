import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { Agent, type Dispatcher, interceptors, request } from "undici";
import type { z } from "zod";

const MAX_BYTES = 5 * 2 ** 20;
const dispatcher = new Agent({ maxResponseSize: MAX_BYTES }).compose(interceptors.redirect({ maxRedirections: 3 }));

interface TextRequest {
  signal: AbortSignal;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
  /** What a status means on this service. */
  advice?: Record<number, string>;
}

export class HttpError extends Error {
  readonly status: number;
  readonly body: string;
  /** How long the service asked to be left alone, or 0. */
  readonly retryAfterMs: number;

  constructor(meaning: string, { statusCode, headers }: Dispatcher.ResponseData, body: string) {
    super(`${meaning} (HTTP ${statusCode})`);
    this.status = statusCode;
    this.body = body;
    const after = String(headers["retry-after"]);
    // GitHub gives the time at which its limit resets instead.
    const reset = headers["x-ratelimit-remaining"] === "0" ? Number(headers["x-ratelimit-reset"]) * 1000 : Number.NaN;
    this.retryAfterMs = Math.max(0, Number(after) * 1000 || (reset || Date.parse(after)) - Date.now() || 0);
  }
}

/** For a search service that the operator chose, never for an address from the model. Any status but 200 throws. */
export async function fetchText(url: string | URL, { advice, ...options }: TextRequest): Promise<string> {
  const response = await request(url, { ...options, method: options.body ? "POST" : "GET", dispatcher });
  const { statusCode } = response;
  if (statusCode === 200) return textOf(response);
  const meaning = advice?.[statusCode] ?? ([202, 403, 418, 429].includes(statusCode) ? "blocked" : "failed");
  throw new HttpError(meaning, response, await textOf(response).catch(() => ""));
}

/** Stack Exchange compresses every answer, asked or not. */
async function textOf({ headers, body }: Dispatcher.ResponseData): Promise<string> {
  if (headers["content-encoding"] !== "gzip") return body.text();
  return String(await promisify(gunzip)(await body.arrayBuffer(), { maxOutputLength: MAX_BYTES }));
}

export function parseAnswer<Schema extends z.ZodType>(schema: Schema, json: string): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(json));
  } catch (cause) {
    throw new Error("its answer was not a list of results; check the address and the network", { cause });
  }
}
