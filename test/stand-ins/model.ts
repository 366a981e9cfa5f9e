// A scripted model that speaks every provider's protocol, and refuses what that provider refuses.
import type { ServerResponse } from "node:http";
import { listen, sendJson } from "./loopback.ts";
import { anthropic } from "./models/anthropic.ts";
import { chatCompletions } from "./models/chat-completions.ts";
import { type Dialect, everythingIn, type Json, type Reply, type Said, type Turn } from "./models/dialect.ts";
import { ollama } from "./models/ollama.ts";
import { responses } from "./models/responses.ts";

export type { Reply, Turn };

export const MODEL_KEY = "stand-in-model-key";

export interface ModelOptions {
  /** False: Ollama lists no such capability, and every provider refuses a request with tools. */
  tools?: boolean;
  /** Longer prompts get the provider's overflow error. Ollama also enforces the request's num_ctx. */
  window?: number;
  vision?: boolean;
  thinking?: boolean;
}

const ROUTES: Record<string, [provider: string, dialect: Dialect]> = {
  "/api/chat": ["ollama", ollama],
  "/v1/chat/completions": ["custom", chatCompletions],
  "/openai/responses": ["openai", responses],
  "/azure/openai/v1/responses": ["azure", responses],
  "/anthropic/v1/messages": ["anthropic", anthropic],
  "/gemini/chat/completions": ["gemini", chatCompletions],
  "/deepseek/chat/completions": ["deepseek", chatCompletions],
  "/openrouter/chat/completions": ["openrouter", chatCompletions],
};

function* checkHistory(messages: Said[]) {
  const seen = new Set<string>();
  const open = new Set<string | undefined>();
  if (messages.length === 0) yield "there are no messages";
  for (const { role, calls = [], callId } of messages) {
    if (role === "tool") {
      if (!open.delete(callId)) yield `the result for ${callId} follows no such call`;
      continue;
    }
    if (open.size > 0) break;
    for (const id of calls) {
      if (!id || seen.has(id)) yield `the call id "${id}" is empty or repeated`;
      seen.add(id);
      open.add(id);
    }
  }
  if (open.size > 0) yield `the calls ${[...open]} are not followed by their results`;
}

function* checkHosted({ provider, body }: Turn) {
  if (provider === "ollama") return;
  if (everythingIn(body).some((value) => typeof value === "string" && /\p{Surrogate}/u.test(value)))
    yield "The request body is not valid JSON: no low surrogate in string";
  for (const tool of body.tools ?? []) {
    const schema = tool.input_schema ?? (tool.function ?? tool).parameters;
    if (schema.type !== "object" || schema.anyOf || schema.oneOf || schema.allOf)
      yield "a tool's schema must be an object, with no oneOf, allOf or anyOf at the top level";
    if (provider !== "anthropic" && everythingIn(schema).some((node) => node?.type === "array" && !node.items))
      yield "array schema missing items";
  }
}

function turnOf(provider: string, dialect: Dialect, body: Json, headers: Json): Turn {
  const prompt = dialect.read(body);
  const { system, messages } = prompt;
  const texts = (some: Said[]) => some.map(({ text }) => text);
  const all = [system, ...texts(messages)].join("\n");
  const latest = texts(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)).join("\n");
  const results = texts(
    messages.filter(({ role, text }) => role === "tool" || (role === "user" && text.startsWith("Observation:"))),
  );
  const tokens = Math.ceil((all.length + JSON.stringify(body.tools ?? "").length) / 4);
  return { ...prompt, provider, body, headers, all, latest, results, tokens, cancelled: false };
}

async function* piecesOf({ text = "", chunks = [text] }: Reply, stops: string[] = []) {
  let sent = "";
  for await (const piece of chunks) {
    const cut = Math.min(...stops.map((stop) => (sent + piece).indexOf(stop)).filter((at) => at >= 0));
    const kept = piece.slice(0, Math.max(0, cut - sent.length));
    if (kept) yield kept;
    if (cut !== Infinity) return;
    sent += piece;
  }
}

export async function startModel(options: ModelOptions = {}) {
  const model = {
    script: (() => ({ text: "Hello." })) as (turn: Turn) => Reply | Promise<Reply>,
    /** Every request for a reply, the refused ones too. */
    turns: [] as Turn[],
    /** The providers' rules that requests broke, and errors thrown by the script. */
    violations: [] as string[],
    /** May be changed while it runs. */
    options,
  };
  const signatures = new Map<string, string>();
  let count = 0;

  async function decide(turn: Turn, dialect: Dialect): Promise<Reply> {
    const { provider, headers, body, tokens } = turn;
    const key = headers["x-api-key"] ?? headers.authorization?.replace("Bearer ", "");
    if (key !== MODEL_KEY && (key || !["ollama", "custom"].includes(provider))) {
      return { status: 401, error: `Incorrect API key provided: ${key}` };
    }
    const signed = (signature: string) => signatures.get(`${provider} ${signature}`);
    const breaches = [...checkHistory(turn.messages), ...checkHosted(turn), ...dialect.check(turn, signed)];
    model.violations.push(...breaches.map((breach) => `${provider}: ${breach}`));
    if (breaches.length > 0) return { status: 400, error: breaches[0] };
    const unsupported = dialect.unsupported?.(turn);
    if (unsupported) return { status: 400, error: unsupported };
    if (options.tools === false && body.tools) return { status: 400, error: `${body.model} does not support tools` };
    const window = Math.min(options.window ?? Infinity, body.options?.num_ctx ?? Infinity);
    return tokens > window ? dialect.overflow(provider, tokens, window) : model.script(turn);
  }

  async function answer(turn: Turn, dialect: Dialect, response: ServerResponse) {
    const reply = await decide(turn, dialect);
    const { status, error, details, headers, raw } = reply;
    if (raw) return response.writeHead(status ?? 200, { "content-type": raw.type }).end(raw.body);
    const failure = (status || error) && dialect.error(turn.provider, status ?? 502, error ?? "failed", details);
    if (status) return sendJson(response, failure, status, headers);
    const calls = (reply.calls ?? []).map(([name, args]) => {
      return { id: `call_${++count}`, name, json: typeof args === "string" ? args : JSON.stringify(args) };
    });
    const sign = (reasoning: string) => {
      signatures.set(`${turn.provider} signature_${++count}`, reasoning);
      return `signature_${count}`;
    };
    const output = 1 + Math.ceil((reply.text?.length ?? (reply.chunks ? 40 : 0)) / 4) + 10 * calls.length;
    const pieces = piecesOf(reply, turn.stop);
    response.writeHead(200, { "content-type": dialect.contentType });
    for await (const text of dialect.stream({ ...reply, turn, pieces, calls, failure, output, sign })) {
      if (turn.cancelled) return;
      response.write(text);
    }
    if (reply.breaks === "abruptly") response.socket?.end();
    else response.end();
  }

  function describe(path: string) {
    const { tools = true, vision, thinking, window = 131_072 } = options;
    const capabilities = Object.entries({ completion: true, tools, vision, thinking }).flatMap(([name, has]) =>
      has ? [name] : [],
    );
    const pages: Record<string, object> = {
      "/api/version": { version: "0.24.0" },
      "/api/tags": { models: [{ name: "scripted:latest", model: "scripted:latest" }] },
      "/api/show": { capabilities, model_info: { "general.architecture": "llama", "llama.context_length": window } },
      "/v1/models": { object: "list", data: [{ id: "scripted", object: "model" }] },
    };
    return pages[path];
  }

  const { url, close } = await listen(async (request, raw, response) => {
    const path = request.url ?? "";
    const page = describe(path);
    if (page) return sendJson(response, page);
    const route = ROUTES[path];
    if (!route) return response.writeHead(404).end("404 page not found");
    try {
      const turn = turnOf(...route, JSON.parse(raw.toString()), request.headers);
      model.turns.push(turn);
      response.on("close", () => Object.assign(turn, { cancelled: !response.writableEnded }));
      await answer(turn, route[1], response);
    } catch (error) {
      model.violations.push(`the stand-in or its script threw: ${error}`);
      response.destroy();
    }
  });

  const at = (MODEL: string, path: string) => ({ MODEL, MODEL_URL: url + path, MODEL_API_KEY: MODEL_KEY });
  const env = {
    ollama: { MODEL: "ollama/scripted", OLLAMA_HOST: url },
    custom: at("custom/scripted", "/v1"),
    openai: at("openai/gpt-5.4-mini", "/openai"),
    azure: at("azure/our-deployment", "/azure"),
    anthropic: at("anthropic/claude-sonnet-5-5", "/anthropic"),
    gemini: at("gemini/gemini-3.8-flash", "/gemini"),
    deepseek: at("deepseek/deepseek-flash", "/deepseek"),
    openrouter: at("openrouter/anthropic/claude-sonnet-5.5", "/openrouter"),
  };
  return Object.assign(model, { url, env, close });
}

export type ModelStandIn = Awaited<ReturnType<typeof startModel>>;
