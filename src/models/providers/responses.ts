import OpenAI from "openai";
import type { Message } from "../../core/messages.ts";
import type { Settings } from "../../settings/index.ts";
import { type Adapter, type OnToken, type Output, opaqueFor, plainName } from "../adapter.ts";
import type { Endpoint } from "../endpoint.ts";
import { HttpFailure } from "../failure.ts";
import { hostedWindow } from "../prices.ts";
import { modelFetch, SDK_OPTIONS } from "./http.ts";

/** With `store: false` OpenAI keeps nothing, so each request carries the earlier reasoning, encrypted. */
interface ResponsesOpaque {
  reasoning: OpenAI.Responses.ResponseReasoningItem[];
  /** Whether the text was a remark on the way or the final answer. */
  phase?: string;
}

function itemsFor(message: Message, model: string): object[] {
  const { role, text } = message;
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: plainName(message.callId), output: text }];
  if (message.role === "user") {
    const images = (message.images ?? []).map(({ mediaType, base64 }) => ({
      type: "input_image",
      image_url: `data:${mediaType};base64,${base64}`,
      detail: "auto",
    }));
    return [{ role, content: images.length > 0 ? [{ type: "input_text", text }, ...images] : text }];
  }
  const { reasoning = [], phase } = opaqueFor<ResponsesOpaque>(model, message) ?? {};
  const calls = message.calls.map(({ id, name, args }) => ({
    type: "function_call",
    call_id: plainName(id),
    name: plainName(name),
    arguments: JSON.stringify(args),
  }));
  return [...reasoning, ...(text ? [{ role, content: text, phase }] : []), ...calls];
}

async function readEvents(
  events: AsyncIterable<OpenAI.Responses.ResponseStreamEvent>,
  onToken: OnToken,
): Promise<Output> {
  const output: Output = { text: "", reasoning: "", calls: [] };
  const opaque: ResponsesOpaque = { reasoning: [] };
  for await (const event of events) {
    if (event.type === "response.output_text.delta" || event.type === "response.refusal.delta") {
      output.text += event.delta;
      onToken(event.delta);
    } else if (event.type.endsWith(".delta")) {
      onToken("", "delta" in event ? String(event.delta) : "");
    } else if (event.type === "response.output_item.done") {
      const { item } = event;
      if (item.type === "function_call") output.calls.push({ id: item.call_id, name: item.name, json: item.arguments });
      if (item.type === "message" && item.phase) opaque.phase = item.phase;
      if (item.type === "reasoning" && item.encrypted_content) opaque.reasoning.push(item);
      if (item.type === "reasoning") output.reasoning += item.summary.map(({ text }) => `${text}\n`).join("");
    } else if (event.type === "response.completed" || event.type === "response.incomplete") {
      const { usage, incomplete_details } = event.response;
      const early = incomplete_details?.reason === "content_filter" ? "refused" : "length";
      output.end = event.type === "response.completed" ? "complete" : early;
      const cached = usage?.input_tokens_details?.cached_tokens;
      if (usage)
        output.usage = { input: usage.input_tokens, output: usage.output_tokens, ...(cached ? { cached } : {}) };
    } else if (event.type === "response.failed" || event.type === "error") {
      throw new HttpFailure(200, JSON.stringify(event.type === "error" ? event : event.response.error));
    }
  }
  output.reasoning = output.reasoning.trim();
  return opaque.reasoning.length > 0 || opaque.phase ? { ...output, opaque } : output;
}

/** OpenAI and Azure. Their current models take tools only on this API, which has no stop sequences. */
export function createAdapter(endpoint: Endpoint, settings: Settings): Adapter {
  const { name, provider, model, url, key } = endpoint;
  const account = provider === "azure" ? { organization: null, project: null } : {};
  const client = new OpenAI({ ...SDK_OPTIONS, fetch: modelFetch(settings), ...account, baseURL: url, apiKey: key });

  return {
    optional: ["temperature", "reasoning", "include", "tool_choice", "text"],
    schemaField: "text",

    profile: async () => ({
      window: settings.MODEL_CONTEXT ?? (await hostedWindow(endpoint)),
      nativeTools: true,
      vision: !/^(gpt-3|gpt-4(-0|$)|gpt-oss|o[13]-mini)/.test(model),
      small: false,
    }),

    body: ({ system, messages, tools, toolChoice, schema, temperature }) => ({
      model,
      stream: true,
      store: false,
      include: ["reasoning.encrypted_content"],
      reasoning: { summary: "auto" },
      instructions: system || undefined,
      input: messages.flatMap((message) => itemsFor(message, name)),
      ...(tools.length > 0 && {
        // Strict mode, the default here, would make every optional argument required.
        tools: tools.map(({ name, description, parameters }) => ({
          type: "function",
          name,
          description,
          parameters,
          strict: false,
        })),
        tool_choice: schema ? "none" : toolChoice,
      }),
      text: schema && { format: { type: "json_schema", name: "reply", schema, strict: false } },
      temperature,
    }),

    async send(body, signal, onToken) {
      const parameters = body as unknown as OpenAI.Responses.ResponseCreateParamsStreaming;
      return readEvents(await client.responses.create(parameters, { signal }), onToken);
    },
  };
}
