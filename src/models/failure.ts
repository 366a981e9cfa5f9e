import { z } from "zod";
import { messageOf } from "../core/errors.ts";
import { ModelError } from "../core/ports/model.ts";
import type { Endpoint } from "./endpoint.ts";

export class HttpFailure extends Error {
  readonly status: number;
  readonly body: string;
  readonly headers: Record<string, string>;

  constructor(status: number, body: string, headers: Record<string, string> = {}) {
    super(`HTTP ${status}`);
    this.status = status;
    this.body = body;
    this.headers = headers;
  }
}

/** The server has no native tool calls for this model, so the text protocol may take over. */
export class NoToolsError extends ModelError {}

/** What went wrong, in the same terms for every provider, whether it came as a status or inside a stream. */
export interface Failure {
  status?: number;
  message: string;
  /** The provider's error type and code, and the names of any quotas that are spent. */
  labels: string;
  param?: string;
  retryAfterMs?: number;
  /** The system's code, when no connection was made or it broke. */
  network?: string;
}

const word = z.string().optional().catch(undefined);
const detail = z.object({
  message: z.string(),
  type: word,
  param: word,
  code: z.unknown().optional(),
  /** OpenRouter passes on the error of the provider behind it here. */
  metadata: z.object({ raw: z.unknown() }).optional().catch(undefined),
  /** Gemini says here how long to wait, and which quota is spent. */
  details: z
    .array(z.object({ retryDelay: word, violations: z.array(z.object({ quotaId: word })).optional() }))
    .optional()
    .catch(undefined),
});
const wrapped = z.object({ error: z.union([detail, z.string().transform((message) => ({ message }))]) });
const errorBody = z.union([
  wrapped.transform(({ error }) => error),
  z.tuple([wrapped]).transform(([{ error }]) => error),
  detail,
]) as z.ZodType<z.output<typeof detail>>;

/** Errors inside a stream have no status, so their type stands in for it. */
const STATUS_OF_LABEL: [RegExp, number][] = [
  [/rate_limit/, 429],
  [/invalid_request|invalid_prompt/, 400],
];

function fromBody(body: unknown, text: string): Failure {
  const { message = text, type, code, param, metadata, details = [] } = errorBody.safeParse(body).data ?? {};
  const quotas = details.flatMap(({ violations = [] }) => violations.map(({ quotaId }) => quotaId));
  const labels = [type, code, ...quotas].join(" ");
  const status = typeof code === "number" ? code : STATUS_OF_LABEL.find(([label]) => label.test(labels))?.[1];
  const raw = metadata?.raw;
  const upstream = raw ? fromText(typeof raw === "string" ? raw : JSON.stringify(raw)) : undefined;
  if (upstream?.message) return { ...upstream, status: status ?? upstream.status };
  const seconds = Number.parseFloat(details.find(({ retryDelay }) => retryDelay)?.retryDelay ?? "");
  return { message: message.slice(0, 2000), labels, param, status, retryAfterMs: seconds * 1000 || undefined };
}

function fromText(text: string): Failure {
  try {
    return fromBody(JSON.parse(text), text);
  } catch {
    // Plain text may give the cause, but a proxy's web page is not worth quoting.
    return fromBody(undefined, text.trimStart().startsWith("<") ? "" : text);
  }
}

export function failureOf(error: unknown): Failure {
  if (error instanceof HttpFailure) {
    const { status, body, headers } = error;
    const after = headers["retry-after"] ?? "";
    const wait = Number(headers["retry-after-ms"]) || Number(after) * 1000 || Date.parse(after) - Date.now();
    const failure = fromText(body);
    return { ...failure, ...(status !== 200 && { status }), ...(wait > 0 && { retryAfterMs: wait }) };
  }
  const { cause, error: inStream } = Object(error) as { cause?: NodeJS.ErrnoException; error?: unknown };
  // This is how fetch reports every network failure.
  if (error instanceof TypeError && cause)
    return { message: cause.message, labels: "", network: cause.code ?? cause.message };
  if (cause) return failureOf(cause);
  return fromBody(typeof inStream === "string" ? { error: inStream } : inStream, messageOf(error));
}

const OVERFLOW =
  /context_length_exceeded|request_too_large|maximum context length|prompt is too long|input token count|(exceeds?|longer than) (the )?(available |model's )?context/i;
const NO_CREDIT =
  /insufficient_quota|credit.balance|(usage|spend)_limit_exceeded|reached your specified .*usage limit/i;
const DAILY_QUOTA = /PerDay|per[- ]day/;
const FILTERED = /content_filter|content_policy|invalid_prompt|was flagged|content exists risk/i;
const NO_TOOLS =
  /not support (tools|tool (use|call)|function call)|(tools?|tool (use|calling)|function calling) (is |are )?not (supported|enabled)|support tool use|enable-auto-tool-choice|tools param requires/i;
/** Ollama answers 500 to some bad requests, and to a model that does not fit. */
const HOPELESS = /must be of type|invalid JSON schema|requires more system memory|unable to load model/i;

/** The error for a request or a reply that a content filter stopped. */
export function refusal(name: string, why?: string): ModelError {
  const reason = why ? ` (${why})` : "";
  return new ModelError("refused", `The content filter of ${name} stopped the reply${reason}.`);
}

/** Says what the failure means and how to put it right, in words that can be shown in a thread. */
export function explain(failure: Failure, endpoint: Endpoint): ModelError {
  const { status = 500, message, labels, network, retryAfterMs } = failure;
  const { name, provider, model, key, keyVariable, urlVariable } = endpoint;
  const evidence = `${labels} ${message}`;
  const quote = (key ? message.replaceAll(key, "[key]") : message).replace(/\s+/g, " ").trim().slice(0, 300);
  const said = quote ? `It said: ${quote}` : `It answered with status ${status}.`;
  const permanent = (text: string): ModelError => new ModelError("permanent", text);
  const temporary = (text: string): ModelError => new ModelError("temporary", text, retryAfterMs);

  // A failure at the proxy comes with its own fix.
  if (network && message.startsWith("The proxy"))
    return temporary(`The model ${name} could not be reached. ${message}`);
  if (status === 407) {
    return permanent(
      `The model ${name} could not be reached. The proxy refused the login. Check the user name and password in HTTP_PROXY.`,
    );
  }
  if (network === "UND_ERR_SOCKET" || network === "ECONNRESET") {
    return temporary(`The connection to the model ${name} broke. Ask again.`);
  }
  if (network) {
    const fix = provider === "ollama" ? "Start Ollama with `ollama serve`" : "Check that it is up";
    return temporary(`The model ${name} could not be reached (${network}). ${fix}, or correct ${urlVariable}.`);
  }
  if (status === 402 || NO_CREDIT.test(evidence)) {
    return permanent(
      `The ${provider} account is out of credit or over its spending limit. Add credit, then ask again.`,
    );
  }
  if (status !== 429 && (status === 413 || OVERFLOW.test(evidence))) {
    return new ModelError("overflow", `The conversation is too long for ${name}. Clear it, or check MODEL_CONTEXT.`);
  }
  if (status === 429 && DAILY_QUOTA.test(evidence)) {
    return permanent(`The daily quota for ${name} is spent. Raise it with ${provider}, or ask again once it resets.`);
  }
  if (FILTERED.test(evidence)) return refusal(name, quote);
  // Providers quote part of a wrong key, so their words are left out.
  if (status === 401 || (status < 500 && status !== 429 && /api.?key/i.test(message))) {
    return permanent(`The server of ${name} did not accept the key. Check ${keyVariable}.`);
  }
  if (NO_TOOLS.test(message)) {
    return new NoToolsError("permanent", `The model ${name} has no native tool calls. Set MODEL_PROTOCOL=text.`);
  }
  if (status === 404 && provider === "ollama" && /model/.test(message)) {
    return permanent(`Ollama does not have the model ${model}. Run \`ollama pull ${model}\`.`);
  }
  if (status === 404 || status < 400) {
    return permanent(`The model ${name} was not found. Check its name and ${urlVariable}. ${said}`);
  }
  if (status === 429) {
    const minutes = Math.ceil((retryAfterMs ?? 0) / 60_000);
    const wait = minutes > 1 ? `${minutes} minutes` : "a minute";
    return temporary(`The model ${name} is over its rate limit. Ask again in ${wait}.`);
  }
  if ((status >= 500 && !HOPELESS.test(message)) || status === 408 || status === 409) {
    return temporary(`The model ${name} is failing or overloaded. Ask again in a moment. ${said}`);
  }
  return new ModelError("rejected", `The model ${name} refused the request. ${said}`);
}
