import { type ChatRequest, Ollama } from "ollama";
import type { JsonSchema, Message, ToolSpec } from "../../core/messages.ts";
import type { Settings } from "../../settings/index.ts";
import type { Adapter, Output } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { failureOf } from "../failure.ts";
import { modelFetch } from "./http.ts";

const DEFAULT_WINDOW = 8192;
/** `truncate` and `shift` would drop the oldest messages without a word, the question included. */
const EVERY_REQUEST = { truncate: false, shift: false, keep_alive: "30m" };
const PARSER_ERROR = /XML syntax error|error parsing tool call|failed to parse (JSON|tool)/i;
const UNREADABLE = "Your tool call could not be read. Call a listed tool by its exact name, with valid arguments.";
const DISCARDED_KEYWORDS = ["minimum", "maximum", "maxLength", "default", "format"];

function messageFor(message: Message): object {
  const { role, text: content } = message;
  if (message.role === "user") return { role, content, images: message.images?.map(({ base64 }) => base64) };
  if (message.role === "tool") return { role, content, tool_name: message.name, tool_call_id: message.callId };
  const calls = message.calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } }));
  return { role, content, tool_calls: calls.length > 0 ? calls : undefined };
}

/** Ollama discards most of a property's schema, so its limits go where the model will see them. */
function propertyFor({ oneOf, ...property }: JsonSchema): JsonSchema {
  const limits = DISCARDED_KEYWORDS.filter(
    (keyword) => keyword in property && Math.abs(Number(property[keyword])) !== Number.MAX_SAFE_INTEGER,
  ).map((keyword) => `${keyword} ${JSON.stringify(property[keyword])}`);
  if (limits.length > 0) property.description = `${property.description ?? ""} (${limits.join(", ")})`.trim();
  return oneOf ? { ...property, anyOf: oneOf } : property;
}

function toolFor({ name, description, parameters }: ToolSpec): object {
  const declared = Object.entries((parameters.properties ?? {}) as Record<string, JsonSchema>);
  const properties = Object.fromEntries(declared.map(([key, property]) => [key, propertyFor(property)]));
  return { type: "function", function: { name, description, parameters: { ...parameters, properties } } };
}

/** The client takes no signal, so each request has a client of its own. */
export function clientFor({ url, key }: Endpoint, settings: Settings, signal: AbortSignal): Ollama {
  const headers = key ? { Authorization: `Bearer ${key}` } : undefined;
  return new Ollama({ host: url, headers, fetch: (input, init) => modelFetch(settings)(input, { ...init, signal }) });
}

export function createAdapter(endpoint: Endpoint, settings: Settings): Adapter {
  const { model } = endpoint;
  let thinks = false;

  return {
    optional: ["format"],
    schemaField: "format",
    buffersCalls: true,

    async profile(signal) {
      // Servers from before 2025 list no capabilities. A refusal then tells us about tools.
      const { capabilities = ["tools"], model_info } = await clientFor(endpoint, settings, signal).show({ model });
      const trained = Object.entries(model_info ?? {}).find(([field]) => /^[^.]+\.context_length$/.test(field))?.[1];
      thinks = capabilities.includes("thinking");
      return {
        window: Math.min(settings.MODEL_CONTEXT ?? DEFAULT_WINDOW, Number(trained) || Infinity),
        nativeTools: capabilities.includes("tools"),
        vision: capabilities.includes("vision"),
        small: true,
      };
    },

    async load({ window }, signal) {
      await clientFor(endpoint, settings, signal).generate({
        model,
        prompt: "",
        ...EVERY_REQUEST,
        options: { num_ctx: window },
      });
    },

    body: ({ system, messages, tools, schema, stop, maxTokens, temperature = 0 }, { window }) => ({
      model,
      stream: true,
      messages: [...(system ? [{ role: "system", content: system }] : []), ...messages.map(messageFor)],
      // Under `format` the model cannot write the tags of a call, so tools would be of no use.
      tools: tools.length > 0 && !schema ? tools.map(toolFor) : undefined,
      format: schema,
      ...EVERY_REQUEST,
      // A changed num_ctx reloads the model. A stop or a cap would fire inside thinking, and leave no answer.
      options: {
        num_ctx: window,
        temperature,
        ...(!thinks && { stop, num_predict: maxTokens ?? (schema && Math.floor(window / 4)) }),
        // Ollama's default penalty steers the model away from the names and numbers that it has just read.
        // Without it a reply could loop, which is why one under a schema is always capped.
        ...(!thinks && schema && { repeat_penalty: 1 }),
      },
    }),

    async send(body, signal, onToken) {
      const output: Output = { text: "", reasoning: "", calls: [] };
      try {
        for await (const part of await clientFor(endpoint, settings, signal).chat(
          body as unknown as ChatRequest & { stream: true },
        )) {
          const { content = "", thinking = "", tool_calls } = part.message ?? {};
          output.text += content;
          output.reasoning += thinking;
          for (const call of tool_calls ?? []) {
            const { id = "" } = call as { id?: string };
            output.calls.push({ id, name: call.function.name, json: JSON.stringify(call.function.arguments ?? {}) });
          }
          onToken(content, tool_calls ? thinking + JSON.stringify(tool_calls) : thinking);
          if (!part.done) continue;
          output.end = part.done_reason === "length" ? "length" : "complete";
          output.usage = { input: part.prompt_eval_count ?? 0, output: part.eval_count ?? 0 };
        }
      } catch (error) {
        const { message } = failureOf(error);
        if (PARSER_ERROR.test(message)) return { ...output, end: "complete", problem: { correction: UNREADABLE } };
        // Ollama's guard against a repeating model ends the stream with neither `done` nor an error.
        if (message.startsWith("Did not receive done")) return output;
        throw error;
      }
      // When tokens were generated and none arrived, Ollama has dropped a call that it could not parse.
      const nothing = !output.text.trim() && output.calls.length === 0 && (output.usage?.output ?? 0) > 1;
      if (nothing && body.tools) output.problem = { correction: UNREADABLE, swallowed: true };
      return output;
    },
  };
}
