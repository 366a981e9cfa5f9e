import OpenAI from "openai";
import type { Message } from "../../core/messages.ts";
import type { Settings } from "../../settings/index.ts";
import { type Adapter, type AssistantMessage, opaqueFor } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { HttpFailure } from "../failure.ts";
import { hostedWindow } from "../prices.ts";
import { type ChatOpaque, type Chunk, readChunks } from "./chat-chunks.ts";
import { modelFetch, SDK_OPTIONS } from "./http.ts";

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

export function clientFor({ url, key }: Endpoint, settings: Settings): OpenAI {
  // Left undefined, the key and account would be read from OpenAI's variables and sent to another company.
  return new OpenAI({
    ...SDK_OPTIONS,
    fetch: modelFetch(settings),
    baseURL: url,
    apiKey: key ?? "none",
    organization: null,
    project: null,
    defaultHeaders: key ? undefined : { Authorization: null },
  });
}

export function createAdapter(endpoint: Endpoint, settings: Settings): Adapter {
  const { provider, model } = endpoint;
  const local = provider === "custom";
  const client = clientFor(endpoint, settings);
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
      const { data, response } = await client.chat.completions
        .create(body as unknown as OpenAI.ChatCompletionCreateParamsStreaming, { signal })
        .withResponse();
      let chunks = data as AsyncIterable<Chunk> | Chunk[];
      // Plain JSON is either an error with status 200, or the reply of a server that does not stream.
      if (response.headers.get("content-type")?.includes("application/json")) {
        const whole = (await response.json()) as Chunk;
        if (!whole.choices) throw new HttpFailure(200, JSON.stringify(whole));
        chunks = [whole];
      }
      const output = await readChunks(chunks, onToken);
      if (output.reasoning) capped = false;
      return output;
    },
  };
}
