import Anthropic from "@anthropic-ai/sdk";
import type { JsonSchema, Message } from "../../core/messages.ts";
import type { Settings } from "../../settings/index.ts";
import { type Adapter, type Output, opaqueFor, plainName } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { hostedWindow } from "../prices.ts";
import { SDK_OPTIONS } from "./http.ts";

type Thought = Anthropic.ThinkingBlock | Anthropic.RedactedThinkingBlock;

/** The API requires a limit, and thinking counts against it. */
const OUTPUT_LIMIT = 32_000;
const CACHED = { type: "ephemeral" };
const ENDS: Record<string, Output["end"]> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "refused",
};

function blocksFor(message: Message, model: string): object[] {
  if (message.role === "tool") {
    return [{ type: "tool_result", tool_use_id: plainName(message.callId), content: message.text }];
  }
  const text = message.text.trim() ? [{ type: "text", text: message.text }] : [];
  if (message.role === "user") {
    const images = (message.images ?? []).map(({ mediaType, base64 }) => ({
      type: "image",
      source: { type: "base64", media_type: mediaType, data: base64 },
    }));
    return [...images, ...text];
  }
  const calls = message.calls.map(({ id, name, args }) => ({
    type: "tool_use",
    id: plainName(id),
    name: plainName(name),
    input: args,
  }));
  return [...(opaqueFor<Thought[]>(model, message) ?? []), ...text, ...calls];
}

/** The results of one reply's calls must share one user turn. */
function turnsFor(messages: Message[], model: string): object[] {
  const turns: { role: string; content: object[] }[] = [];
  for (const message of messages) {
    const role = message.role === "assistant" ? "assistant" : "user";
    const content = blocksFor(message, model);
    const last = turns.at(-1);
    if (last?.role === role) last.content.push(...content);
    else if (content.length > 0) turns.push({ role, content });
  }
  return turns;
}

/** Structured output takes only objects that forbid other properties. */
function closed(schema: JsonSchema): JsonSchema {
  return JSON.parse(JSON.stringify(schema), (_key, node) =>
    node?.type === "object" && node.properties ? { ...node, additionalProperties: false } : node,
  );
}

async function readEvents(
  events: AsyncIterable<Anthropic.RawMessageStreamEvent>,
  onToken: (text: string) => void,
): Promise<Output> {
  const output: Output = { text: "", reasoning: "", calls: [] };
  const thoughts: Thought[] = [];
  for await (const event of events) {
    if (event.type === "message_start") {
      const { input_tokens, cache_read_input_tokens: cached, cache_creation_input_tokens } = event.message.usage;
      output.cacheWrites = cache_creation_input_tokens ?? 0;
      // Anthropic's own count leaves out what it read from its cache or wrote to it.
      output.usage = {
        input: input_tokens + (cached ?? 0) + output.cacheWrites,
        output: 0,
        ...(cached ? { cached } : {}),
      };
    } else if (event.type === "content_block_start") {
      const block = event.content_block;
      if (block.type === "tool_use") output.calls.push({ id: block.id, name: block.name, json: "" });
      if (block.type === "thinking" || block.type === "redacted_thinking") thoughts.push(block);
    } else if (event.type === "content_block_delta") {
      const { delta } = event;
      const [call, thought] = [output.calls.at(-1), thoughts.at(-1)];
      if (delta.type === "text_delta") output.text += delta.text;
      if (delta.type === "input_json_delta" && call) call.json += delta.partial_json;
      if (delta.type === "thinking_delta" && thought?.type === "thinking") thought.thinking += delta.thinking;
      if (delta.type === "signature_delta" && thought?.type === "thinking") thought.signature = delta.signature;
      onToken(delta.type === "text_delta" ? delta.text : "");
    } else if (event.type === "message_delta") {
      if (event.delta.stop_reason) output.end = ENDS[event.delta.stop_reason] ?? "complete";
      if (output.usage) output.usage.output = event.usage.output_tokens;
    }
  }
  output.reasoning = thoughts.flatMap((thought) => (thought.type === "thinking" && thought.thinking) || []).join("\n");
  return thoughts.length > 0 ? { ...output, opaque: thoughts } : output;
}

export function createAdapter(endpoint: Endpoint, settings: Settings): Adapter {
  const { name, model, url, key } = endpoint;
  const client = new Anthropic({ ...SDK_OPTIONS, baseURL: url, apiKey: key, authToken: null });

  return {
    optional: ["temperature", "stop_sequences", "tool_choice", "output_config", "cache_control"],
    schemaField: "output_config",

    profile: async () => ({
      window: settings.MODEL_CONTEXT ?? (await hostedWindow(endpoint)),
      nativeTools: true,
      vision: true,
      small: false,
    }),

    body: ({ system, messages, tools, toolChoice, schema, stop, temperature }) => ({
      model,
      stream: true,
      max_tokens: OUTPUT_LIMIT,
      // Two cache marks: the tools and system prompt that threads share, and the end of this thread so far.
      system: system ? [{ type: "text", text: system, cache_control: CACHED }] : undefined,
      cache_control: CACHED,
      messages: turnsFor(messages, name),
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
        tool_choice: schema || toolChoice === "none" ? { type: "none" } : toolChoice && { type: "any" },
      }),
      output_config: schema && { format: { type: "json_schema", schema: closed(schema) } },
      stop_sequences: stop?.filter((sequence) => sequence.trim()),
      temperature,
    }),

    async send(body, signal, onToken) {
      const parameters = body as unknown as Anthropic.MessageCreateParamsStreaming;
      return readEvents(await client.messages.create(parameters, { signal }), onToken);
    },
  };
}
