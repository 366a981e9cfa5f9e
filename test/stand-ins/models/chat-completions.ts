import { countOf, type Dialect, event, halves, type Json, splitSystem, textOf } from "./dialect.ts";

const delta = (fields: object, finish_reason: string | null = null) =>
  event({ object: "chat.completion.chunk", choices: [{ index: 0, delta: fields, finish_reason }] });

export const chatCompletions: Dialect = {
  contentType: "text/event-stream",

  read: (body) => ({
    ...splitSystem(
      body.messages.map((message: Json) => ({
        role: message.role,
        text: textOf(message.content),
        calls: message.tool_calls?.map((call: Json) => call.id),
        callId: message.tool_call_id,
        images: countOf(message.content, "image_url"),
      })),
    ),
    tools: (body.tools ?? []).map((tool: Json) => tool.function.name),
    schema: body.response_format?.json_schema?.schema,
    stop: body.stop,
  }),

  *check({ body, provider }, signed) {
    if (body.tools?.length === 0) yield "tools must not be an empty array";
    if (body.tool_choice && !body.tools) yield "tool_choice needs tools";
    const turnStart = body.messages.findLastIndex((message: Json) => message.role === "user");
    for (const [at, message] of body.messages.entries()) {
      if (message.role !== "assistant") continue;
      const { content, tool_calls: calls, reasoning_content, reasoning_details } = message;
      if (calls?.length === 0) yield "tool_calls must not be an empty array";
      if (!content && !calls) yield "an assistant message needs content or tool_calls";
      if (calls?.some((call: Json) => typeof call.function.arguments !== "string")) yield "arguments must be a string";
      const signature = calls?.[0]?.extra_content?.google?.thought_signature;
      if (provider === "gemini" && calls && at > turnStart) {
        const valid = signature === "skip_thought_signature_validator" || signed(signature) !== undefined;
        if (!valid) yield "Function call is missing a thought_signature";
      }
      if (provider !== "gemini" && signature) yield "extra_content is another provider's field";
      if (provider === "deepseek" && body.tools && typeof reasoning_content !== "string") {
        yield "The reasoning_content in the thinking mode must be passed back to the API.";
      }
      if (reasoning_details?.some((detail: Json) => signed(detail.signature) !== detail.text)) {
        yield "reasoning_details were changed, or belong to another provider";
      }
    }
  },

  error(provider, status, message, details) {
    const error = { message, ...(["gemini", "openrouter"].includes(provider) && { code: status }), ...details };
    return provider === "gemini" && status < 500 ? [{ error }] : { error };
  },

  overflow(provider, tokens, window) {
    const wording: Record<string, string> = {
      gemini: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
      custom: "the request exceeds the available context size, try increasing it",
    };
    return { status: 400, error: wording[provider] ?? `This model's maximum context length is ${window} tokens.` };
  },

  async *stream({ turn, pieces, reasoning, calls, failure, breaks, cutOff, cached, output, sign }) {
    const { provider, body, tokens } = turn;
    if (provider === "openrouter") yield ": OPENROUTER PROCESSING\n\n";
    yield delta({ role: "assistant", content: "" });
    const detail = (fields: object) => [{ type: "reasoning.text", index: 0, ...fields }];
    for (const text of reasoning ? halves(reasoning) : []) {
      if (provider === "openrouter") yield delta({ reasoning: text, reasoning_details: detail({ text }) });
      else yield delta({ reasoning_content: text, content: null });
    }
    if (reasoning && provider === "openrouter")
      yield delta({ reasoning_details: detail({ signature: sign(reasoning) }) });
    for await (const content of pieces) yield delta({ content });
    for (const [position, { id, name, json }] of calls.entries()) {
      // Gemini sends no index, and signs only the first call, in a delta of its own.
      const index = provider === "gemini" ? undefined : position;
      yield delta({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] });
      for (const half of halves(json)) yield delta({ tool_calls: [{ index, function: { arguments: half } }] });
      if (provider === "gemini" && position === 0) {
        yield delta({ tool_calls: [{ extra_content: { google: { thought_signature: sign(reasoning ?? "") } } }] });
      }
    }
    if (failure) yield event(failure);
    if (failure || breaks) return;
    yield delta({}, cutOff ? "length" : calls.length > 0 && provider !== "gemini" ? "tool_calls" : "stop");
    const usage = {
      prompt_tokens: tokens,
      completion_tokens: output,
      total_tokens: tokens + output,
      prompt_tokens_details: { cached_tokens: cached ?? 0 },
    };
    if (body.stream_options?.include_usage) yield event({ choices: [], usage });
    yield "data: [DONE]\n\n";
  },
};
