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
  /** The provider's error type and code, as words. */
  labels: string;
  param?: string;
  retryAfterMs?: number;
  /** The system's code, when no connection was made or it broke. */
  network?: string;
}

const word = z.string().optional().catch(undefined);
const detail = z.object({ message: z.string(), type: word, param: word, code: z.unknown().optional() });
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
  const { message = text, type, code, param } = errorBody.safeParse(body).data ?? {};
  const labels = [type, code].join(" ");
  const status = typeof code === "number" ? code : STATUS_OF_LABEL.find(([label]) => label.test(labels))?.[1];
  return { message: message.slice(0, 2000), labels, param, status };
}

export function failureOf(error: unknown): Failure {
  if (error instanceof HttpFailure) {
    const { status, body, headers } = error;
    const after = headers["retry-after"] ?? "";
    const wait = Number(headers["retry-after-ms"]) || Number(after) * 1000 || Date.parse(after) - Date.now();
    let json: unknown;
    try {
      json = JSON.parse(body);
    } catch {
      // A proxy's page, or plain text.
    }
    const failure = fromBody(json, body.trimStart().startsWith("<") ? "" : body);
    return { ...failure, status: status === 200 ? failure.status : status, retryAfterMs: wait > 0 ? wait : undefined };
  }
  const { cause, error: inStream } = Object(error) as { cause?: NodeJS.ErrnoException; error?: unknown };
  // This is how fetch reports every network failure.
  if (error instanceof TypeError && cause) return { message: "", labels: "", network: cause.code ?? cause.message };
  if (cause) return failureOf(cause);
  return fromBody(typeof inStream === "string" ? { error: inStream } : inStream, messageOf(error));
}

const OVERFLOW =
  /context_length_exceeded|request_too_large|maximum context length|prompt is too long|input token count|(exceeds?|longer than) (the )?(available |model's )?context/i;
const NO_CREDIT = /insufficient_quota|credit.balance|(usage|spend)_limit_exceeded/i;
const NO_TOOLS =
  /not support (tools|tool (use|call)|function call)|(tools?|tool (use|calling)|function calling) (is |are )?not (supported|enabled)|support tool use|enable-auto-tool-choice|tools param requires/i;
const REJECTION =
  /unsupported|not (be )?(support|permit|allow|compatible|available)|unknown|unrecogni|unavailable|deprecated|invalid/i;
/** Ollama answers 500 to some bad requests, and to a model that does not fit. */
const HOPELESS = /must be of type|invalid JSON schema|requires more system memory|unable to load model/i;

/** The one of `fields` that the server objects to, if any. */
export function rejectedField({ status, message, labels, param }: Failure, fields: string[]): string | undefined {
  if ((status !== 400 && status !== 422) || OVERFLOW.test(`${labels} ${message}`)) return undefined;
  // Anthropic has no `param`, and starts its message with the field's path.
  const named = fields.find((field) => field === (param ?? message).split(/[.:[]/)[0]);
  if (named || param) return named;
  const words = REJECTION.test(message) ? message.split(/\W+/) : [];
  // "text" is a field of the Responses API, and also a word in many other complaints.
  return fields.find((field) => field !== "text" && words.includes(field));
}

/** A provider refuses its own earlier reasoning once the account, or the history before it, has changed. */
export function rejectsReasoning({ status, message }: Failure): boolean {
  return status === 400 && /signature|encrypted.content/i.test(message);
}

export function explain(failure: Failure, endpoint: Endpoint): ModelError {
  const { status = 500, message, labels, network, retryAfterMs } = failure;
  const { name, provider, model, key, keyVariable, urlVariable } = endpoint;
  const evidence = `${labels} ${message}`;
  const quote = (key ? message.replaceAll(key, "[key]") : message).replace(/\s+/g, " ").trim().slice(0, 300);
  const said = quote ? `It said: ${quote}` : `It answered with status ${status}.`;
  const permanent = (text: string): ModelError => new ModelError("permanent", text);
  const temporary = (text: string): ModelError => new ModelError("temporary", text, retryAfterMs);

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
  if (status === 429) return temporary(`The model ${name} is over its rate limit. Ask again in a minute.`);
  if ((status >= 500 && !HOPELESS.test(message)) || status === 408 || status === 409) {
    return temporary(`The model ${name} is failing or overloaded. Ask again in a moment. ${said}`);
  }
  return permanent(`The model ${name} refused the request. ${said}`);
}
