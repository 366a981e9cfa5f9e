import Anthropic from "@anthropic-ai/sdk";
import type { JsonSchema, Message } from "../../core/messages.ts";
import type { Settings } from "../../settings/index.ts";
import { type Adapter, type AssistantMessage, type OnToken, type Output, opaqueFor, plainName } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { hostedWindow } from "../prices.ts";
import { modelFetch, SDK_OPTIONS } from "./http.ts";

type Thought = Anthropic.ThinkingBlock | Anthropic.RedactedThinkingBlock;
/** What is kept of each block of a reply. The calls themselves are in the message, so only their places are marked. */
type Block = Thought | { type: "text"; text: string } | { type: "tool_use" };

/** The API requires a limit, and thinking counts against it. */
const OUTPUT_LIMIT = 32_000;
const CACHED = { type: "ephemeral" };
const OFF_SCHEMA =
  "Your reply did not fit the schema, so it was discarded. Reply again, and follow the schema exactly.";
const ENDS: Record<string, Output["end"]> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "refused",
};

function blocksFor(message: Message, model: string): object[] {
  if (message.role === "tool") {
    return [{ type: "tool_result", tool_use_id: plainName(message.callId), content: message.text }];
  }
  if (message.role === "assistant") return assistantBlocks(message, model);
  const images = (message.images ?? []).map(({ mediaType, base64 }) => ({
    type: "image",
    source: { type: "base64", media_type: mediaType, data: base64 },
  }));
  return [...images, ...textBlocks(message.text)];
}

function textBlocks(text: string): object[] {
  return text.trim() ? [{ type: "text", text }] : [];
}

/** Claude may think between its calls, and rejects a history in which those blocks have moved. */
function assistantBlocks(message: AssistantMessage, model: string): object[] {
  const written = opaqueFor<Block[]>(model, message) ?? [];
  const calls = message.calls.map(({ id, name, args }) => ({
    type: "tool_use",
    id: plainName(id),
    name: plainName(name),
    input: args,
  }));
  // Text that has been tidied or shortened since takes the place of the first text block.
  const writtenText = written.map((block) => (block.type === "text" ? block.text : "")).join("");
  const changed = writtenText.trim() !== message.text.trim();
  const newText = changed ? textBlocks(message.text) : [];
  const placed = written.flatMap((block): object[] => {
    if (block.type === "tool_use") return calls.splice(0, 1);
    if (block.type === "text") return changed ? newText.splice(0) : textBlocks(block.text);
    return [block];
  });
  return [...placed, ...newText, ...calls];
}

function isThought(block: { type: string }): block is Thought {
  return block.type === "thinking" || block.type === "redacted_thinking";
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

async function readEvents(events: AsyncIterable<Anthropic.RawMessageStreamEvent>, onToken: OnToken): Promise<Output> {
  const output: Output = { text: "", reasoning: "", calls: [] };
  const blocks: Block[] = [];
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
      if (block.type === "tool_use") {
        output.calls.push({ id: block.id, name: block.name, json: "" });
        blocks.push({ type: "tool_use" });
      } else if (block.type === "text") blocks.push({ type: "text", text: "" });
      else if (isThought(block)) blocks.push(block);
    } else if (event.type === "content_block_delta") {
      const { delta } = event;
      const [call, block] = [output.calls.at(-1), blocks.at(-1)];
      if (delta.type === "text_delta") {
        output.text += delta.text;
        if (block?.type === "text") block.text += delta.text;
        onToken(delta.text);
      } else if (delta.type === "input_json_delta" && call) {
        call.json += delta.partial_json;
        onToken("", delta.partial_json);
      } else if (delta.type === "thinking_delta" && block?.type === "thinking") {
        block.thinking += delta.thinking;
        onToken("", delta.thinking);
      } else if (delta.type === "signature_delta" && block?.type === "thinking") block.signature = delta.signature;
    } else if (event.type === "message_delta") {
      const { stop_reason: reason, stop_details: details } = event.delta;
      if (reason) output.end = ENDS[reason] ?? "complete";
      if (reason === "refusal") output.refusal = [details?.category, details?.explanation].filter(Boolean).join(": ");
      if (reason === "schema_enforcement_failed")
        Object.assign(output, { text: "", problem: { correction: OFF_SCHEMA } });
      if (output.usage) output.usage.output = event.usage.output_tokens;
    }
  }
  const thoughts = blocks.filter(isThought);
  output.reasoning = thoughts.flatMap((thought) => (thought.type === "thinking" && thought.thinking) || []).join("\n");
  // When all the thinking comes first, as it usually does, the rest need not be stored a second time.
  const thinksFirst = blocks.slice(0, thoughts.length).every(isThought);
  return thoughts.length > 0 ? { ...output, opaque: thinksFirst ? thoughts : blocks } : output;
}

export function createAdapter(endpoint: Endpoint, settings: Settings): Adapter {
  const { name, model, url, key } = endpoint;
  const client = new Anthropic({
    ...SDK_OPTIONS,
    fetch: modelFetch(settings),
    baseURL: url,
    apiKey: key,
    authToken: null,
  });

  return {
    optional: ["thinking", "temperature", "stop_sequences", "tool_choice", "output_config", "cache_control"],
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
      // Without `display`, newer models send their thinking with no text, and there would be no thought to show.
      thinking: { type: "adaptive", display: "summarized" },
      // One mark caches the tools and system prompt, which threads share. The other caches this thread so far.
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
