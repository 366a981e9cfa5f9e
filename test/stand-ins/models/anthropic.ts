import { countOf, type Dialect, event, everythingIn, halves, type Json, type Said, textOf } from "./dialect.ts";

const ofType = (content: Json[], type: string) => content.filter((block) => block.type === type);

/** A signature covers a block's thinking and the number of calls before it. */
const placed = (thinking: string, callsBefore: number) => JSON.stringify([thinking, callsBefore]);

const optionalIn = (node: Json) => Object.keys(node?.properties ?? {}).filter((name) => !node.required?.includes(name));

function saidIn({ role, content }: Json): Said[] {
  const results = ofType(content, "tool_result").map((block) => ({
    role: "tool",
    text: textOf(block.content),
    callId: block.tool_use_id,
  }));
  const calls = ofType(content, "tool_use").map(({ id }) => id);
  const rest = { role, text: textOf(content), calls, images: countOf(content, "image") };
  return results.length === content.length ? results : [...results, rest];
}

export const anthropic: Dialect = {
  contentType: "text/event-stream",

  read: (body) => ({
    system: textOf(body.system),
    messages: body.messages.flatMap(saidIn),
    tools: (body.tools ?? []).map((tool: Json) => tool.name),
    schema: body.output_config?.format?.schema,
    stop: body.stop_sequences,
  }),

  *check({ body, headers, schema }, signed) {
    if (!headers["anthropic-version"]) yield "anthropic-version: header is required";
    if (!Number.isInteger(body.max_tokens)) yield "max_tokens: Field required";
    if (body.stop_sequences?.some((stop: string) => !stop.trim()))
      yield "each stop sequence must contain non-whitespace";
    if (schema?.type === "object" && schema.additionalProperties !== false) yield "additionalProperties must be false";
    for (const [at, { content }] of body.messages.entries()) {
      if (content.length === 0) yield "all messages must have non-empty content";
      const answers = body.messages[at + 1]?.content.slice(0, countOf(content, "tool_use")) ?? [];
      if (countOf(answers, "tool_result") !== countOf(content, "tool_use"))
        yield "the next message must start with every result";
      for (const [index, block] of content.entries()) {
        if (block.type === "text" && !block.text.trim()) yield "text content blocks must contain non-whitespace text";
        if (block.type === "tool_use" && !/^[\w-]+$/.test(block.id + block.name))
          yield "tool_use does not match the pattern";
        if (block.type !== "thinking") continue;
        if (!signed(block.signature)) yield "Invalid `signature` in `thinking` block";
        else if (signed(block.signature) !== placed(block.thinking, countOf(content.slice(0, index), "tool_use")))
          yield "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be modified.";
      }
    }
  },

  unsupported({ body: { model, thinking, temperature, tool_choice }, schema }) {
    const optional = everythingIn(schema).flatMap(optionalIn).length;
    if (optional > 24) return `Schemas contains too many optional parameters (${optional}).`;
    if (thinking && model.includes("4-5")) return "adaptive thinking is not supported on this model";
    if (temperature !== undefined && model.includes("5-5")) return "`temperature` is deprecated for this model.";
    if (temperature !== undefined && thinking) return "`temperature` may only be set to 1 when thinking is enabled.";
    if (tool_choice?.type === "any" && model.includes("5-5"))
      return 'tool_choice: type "tool" and "any" are not supported for this model.';
  },

  error(_provider, status, message, details) {
    const type = status < 500 ? "invalid_request_error" : "overloaded_error";
    return { type: "error", error: { type, message, ...details } };
  },

  overflow: (_provider, tokens, window) => ({
    status: 400,
    error: `prompt is too long: ${tokens} tokens > ${window} maximum`,
  }),

  async *stream({
    turn,
    pieces,
    reasoning,
    thinksAgain,
    ending,
    calls,
    failure,
    breaks,
    cutOff,
    cached = 0,
    output,
    sign,
  }) {
    let index = 0;
    const start = (content_block: object) => event({ type: "content_block_start", index, content_block });
    const delta = (fields: object) => event({ type: "content_block_delta", index, delta: fields });
    const stop = () => event({ type: "content_block_stop", index: index++ });
    const usage = {
      input_tokens: turn.tokens - cached,
      cache_read_input_tokens: cached,
      cache_creation_input_tokens: 0,
    };
    yield event({ type: "message_start", message: { role: "assistant", content: [], usage } });
    yield event({ type: "ping" });
    function* think(whole: string, callsBefore: number) {
      const shown = turn.body.thinking?.display === "summarized" ? whole : "";
      yield start({ type: "thinking", thinking: "", signature: "" });
      for (const thinking of shown ? halves(shown) : []) yield delta({ type: "thinking_delta", thinking });
      yield delta({ type: "signature_delta", signature: sign(placed(shown, callsBefore)) }) + stop();
    }
    if (reasoning) yield* think(reasoning, 0);
    yield start({ type: "text", text: "" });
    for await (const text of pieces) yield delta({ type: "text_delta", text });
    yield stop();
    for (const [at, { id, name, json }] of calls.entries()) {
      if (thinksAgain && at > 0) yield* think(thinksAgain, at);
      yield start({ type: "tool_use", id, name, input: {} });
      for (const partial_json of halves(json)) yield delta({ type: "input_json_delta", partial_json });
      yield stop();
    }
    if (failure) yield event(failure);
    if (failure || breaks) return;
    const stop_reason = cutOff ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
    yield event({ type: "message_delta", delta: { stop_reason, ...ending }, usage: { output_tokens: output } });
    yield event({ type: "message_stop" });
  },
};
