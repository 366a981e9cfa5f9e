import { countOf, type Dialect, event, halves, type Json, type Said, textOf } from "./dialect.ts";

const FIELDS =
  "model stream store include reasoning instructions input tools tool_choice text temperature max_output_tokens";

function messagesOf(input: Json[]) {
  const messages: Said[] = [];
  for (const item of input) {
    const last = messages.at(-1);
    if (item.type === "function_call_output") messages.push({ role: "tool", text: item.output, callId: item.call_id });
    if (item.role)
      messages.push({ role: item.role, text: textOf(item.content), images: countOf(item.content, "input_image") });
    if (item.type !== "function_call") continue;
    if (last?.role === "assistant") last.calls = [...(last.calls ?? []), item.call_id];
    else messages.push({ role: "assistant", text: "", calls: [item.call_id] });
  }
  return messages;
}

export const responses: Dialect = {
  contentType: "text/event-stream",

  read: (body) => ({
    system: body.instructions ?? "",
    messages: messagesOf(body.input),
    tools: (body.tools ?? []).map((tool: Json) => tool.name),
    schema: body.text?.format?.schema,
  }),

  *check({ body }, signed) {
    for (const field of Object.keys(body))
      if (!FIELDS.split(" ").includes(field)) yield `Unknown parameter: '${field}'.`;
    if (body.store !== false) yield "without store:false, the conversation is kept for 30 days";
    if (body.tools?.some((tool: Json) => tool.strict !== false)) yield "strict mode makes optional arguments required";
    for (const [at, item] of body.input.entries()) {
      if (item.call_id?.length > 64) yield "call_id is too long";
      if (item.type === "function_call" && !/^[\w-]+$/.test(item.name))
        yield "a call's name does not match the pattern";
      if (item.type !== "reasoning") continue;
      if (signed(item.encrypted_content) === undefined)
        yield `The encrypted content for item ${item.id} could not be verified.`;
      const next = body.input[at + 1];
      if (next?.role !== "assistant" && next?.type !== "function_call") yield "reasoning has no following item";
    }
  },

  error: (_provider, _status, message, details) => ({ error: { message, param: null, code: null, ...details } }),

  // It arrives inside the stream.
  overflow: () => ({
    error: "Your input exceeds the context window of this model.",
    details: { code: "context_length_exceeded" },
  }),

  async *stream({ turn, pieces, reasoning, calls, failure, breaks, cutOff, cached, output, sign }) {
    const done = (item: object) => event({ type: "response.output_item.done", item });
    yield event({ type: "response.created", response: { status: "in_progress" } });
    if (reasoning) {
      yield event({ type: "response.reasoning_summary_text.delta", delta: reasoning });
      const encrypted_content = turn.body.include?.includes("reasoning.encrypted_content") ? sign(reasoning) : null;
      yield done({
        type: "reasoning",
        id: "rs_1",
        summary: [{ type: "summary_text", text: reasoning }],
        encrypted_content,
      });
    }
    let text = "";
    for await (const delta of pieces) {
      text += delta;
      yield event({ type: "response.output_text.delta", delta });
    }
    const phase = calls.length > 0 ? "commentary" : "final_answer";
    if (text) yield done({ type: "message", role: "assistant", phase, content: [{ type: "output_text", text }] });
    for (const { id, name, json } of calls) {
      for (const delta of halves(json)) yield event({ type: "response.function_call_arguments.delta", delta });
      yield done({ type: "function_call", id: `fc_${id}`, call_id: id, name, arguments: json });
    }
    if (failure) yield event({ type: "response.failed", response: { status: "failed", ...failure } });
    if (failure || breaks) return;
    const usage = {
      input_tokens: turn.tokens,
      output_tokens: output,
      input_tokens_details: { cached_tokens: cached ?? 0 },
    };
    const incomplete_details = cutOff ? { reason: "max_output_tokens" } : null;
    yield event({
      type: cutOff ? "response.incomplete" : "response.completed",
      response: { usage, incomplete_details },
    });
  },
};
