import { json } from "node:stream/consumers";
import { createParser } from "eventsource-parser";
import type { Message } from "../../core/messages.ts";
import { httpClient } from "../../http/index.ts";
import type { Settings } from "../../settings/index.ts";
import { type Adapter, type AssistantMessage, opaqueFor } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { HttpFailure } from "../failure.ts";
import { hostedWindow } from "../prices.ts";
import { type ChatOpaque, type Chunk, readChunks } from "./chat-chunks.ts";
import { type ModelResponse, requestModel } from "./http.ts";

/** A server does not say what its window is, and local ones are seldom started with less. */
const CUSTOM_WINDOW = 8192;
/** Gemini takes this in place of a signature, on a call that it did not write. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

function assistantFor(message: AssistantMessage, { name, provider }: Endpoint): object {
  const { extras, reasoning_content, reasoning_details } = opaqueFor<ChatOpaque>(name, message) ?? {};
  const calls = message.calls.map((call, index) => ({
    ...(provider === "gemini" && index === 0 && { extra_content: UNSIGNED }),
    ...extras?.[index],
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.args) },
  }));
  return {
    role: "assistant",
    content: message.text,
    tool_calls: calls.length > 0 ? calls : undefined,
    // DeepSeek wants the field on every turn, even those that another model wrote.
    reasoning_content: reasoning_content ?? (provider === "deepseek" ? "" : undefined),
    reasoning_details,
  };
}

function messageFor(message: Message, endpoint: Endpoint): object {
  if (message.role === "assistant") return assistantFor(message, endpoint);
  if (message.role === "tool") return { role: "tool", tool_call_id: message.callId, content: message.text };
  if (!message.images?.length) return { role: "user", content: message.text };
  const images = message.images.map(({ mediaType, base64 }) => ({
    type: "image_url",
    image_url: { url: `data:${mediaType};base64,${base64}` },
  }));
  return { role: "user", content: [{ type: "text", text: message.text }, ...images] };
}

/** Many local models' chat templates fail on two user turns in a row. */
function joinUserTurns(messages: Message[]): Message[] {
  const joined: Message[] = [];
  for (const message of messages) {
    const last = joined.at(-1);
    if (last?.role === "user" && message.role === "user") {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      joined[joined.length - 1] = { role: "user", text: `${last.text}\n\n${message.text}`, images };
    } else joined.push(message);
  }
  return joined;
}

/** The SDK is not used here, because its web streams would take a fifth of a step's time. */
async function* chunksOf({ headers, body }: ModelResponse): AsyncGenerator<Chunk> {
  // Plain JSON is either an error with status 200, or the reply of a server that does not stream.
  if (headers["content-type"]?.includes("application/json")) {
    const whole = (await json(body)) as Chunk;
    if (!whole.choices) throw new HttpFailure(200, JSON.stringify(whole));
    return yield whole;
  }
  const events: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => events.push(data) });
  const decoder = new TextDecoder();
  let isDone = false;
  for await (const bytes of body) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    // The rest is read even after the last event, so that the connection can be used again.
    for (const data of events.splice(0)) {
      isDone ||= data.startsWith("[DONE]");
      if (data && !isDone) yield JSON.parse(data);
    }
  }
}

export function createAdapter(endpoint: Endpoint, settings: Settings): Adapter {
  const { provider, model } = endpoint;
  const local = provider === "custom";
  const http = httpClient(settings);
  const url = `${endpoint.url.replace(/\/$/, "")}/chat/completions`;
  const headers = {
    "content-type": "application/json",
    ...(endpoint.key && { authorization: `Bearer ${endpoint.key}` }),
  };
  // OpenRouter caches Claude's prompts only when it is asked to.
  const cached = provider === "openrouter" && model.includes("anthropic/");
  // Reasoning counts against the output limit, so only a local model that has shown none gets one.
  let capped = local;

  return {
    optional: [
      "temperature",
      "stop",
      "max_tokens",
      "stream_options",
      "tool_choice",
      "response_format",
      "cache_control",
    ],
    schemaField: "response_format",

    profile: async () => ({
      window: settings.MODEL_CONTEXT ?? (local ? CUSTOM_WINDOW : await hostedWindow(endpoint)),
      nativeTools: true,
      vision: provider === "gemini" || /vision|vl\b|llava|gemma-?[3-9]|gemini|claude|gpt-(4o|4\.1|[5-9])/i.test(model),
      small: local,
    }),

    body: ({ system, messages, tools, toolChoice, schema, stop, maxTokens, temperature }) => ({
      model,
      stream: true,
      stream_options: { include_usage: true },
      messages: [
        ...(system ? [{ role: "system", content: system }] : []),
        ...joinUserTurns(messages).map((message) => messageFor(message, endpoint)),
      ],
      ...(tools.length > 0 &&
        !schema && {
          tools: tools.map(({ name, description, parameters }) => ({
            type: "function",
            function: { name, description, parameters },
          })),
          tool_choice: toolChoice,
        }),
      response_format: schema && { type: "json_schema", json_schema: { name: "reply", schema } },
      cache_control: cached ? { type: "ephemeral" } : undefined,
      stop,
      max_tokens: capped ? maxTokens : undefined,
      temperature,
    }),

    async send(body, signal, onToken) {
      const response = await requestModel(http, url, { method: "POST", headers, body: JSON.stringify(body), signal });
      const output = await readChunks(chunksOf(response), onToken);
      if (output.reasoning) capped = false;
      return output;
    },
  };
}
