import { type Dialect, type Json, splitSystem } from "./dialect.ts";

const line = (message: object, more = {}) =>
  `${JSON.stringify({ message: { role: "assistant", content: "", ...message }, done: false, ...more })}\n`;

function parsed(json: string) {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export const ollama: Dialect = {
  contentType: "application/x-ndjson",

  read: (body) => ({
    ...splitSystem(
      body.messages.map((message: Json) => ({
        role: message.role,
        text: message.content,
        calls: message.tool_calls?.map((call: Json) => call.id),
        callId: message.tool_call_id,
        images: message.images?.length,
      })),
    ),
    tools: (body.tools ?? []).map((tool: Json) => tool.function.name),
    schema: body.format,
    stop: body.options?.stop,
  }),

  *check({ body }) {
    if (!Number.isInteger(body.options?.num_ctx)) yield 'option "num_ctx" must be of type integer';
    if (body.truncate !== false) yield "without truncate:false, old messages are dropped silently";
    if (/"m(?:ax|in)(?:Length|Items)":\d{4}/.test(JSON.stringify(body.format ?? "")))
      yield "so many repetitions crash the runner as it parses the grammar";
    if (body.format && body.tools) yield "the grammar of format blocks every tool call";
    for (const message of body.messages) {
      if (message.role === "tool" && !message.tool_name) yield "a result has no tool_name";
      if (message.tool_calls?.some((call: Json) => typeof call.function.arguments !== "object")) {
        yield "Value looks like object, but can't find closing '}' symbol";
      }
    }
  },

  error: (_provider, _status, message) => ({ error: message }),
  overflow: () => ({ status: 400, error: "the input length exceeds the context length" }),

  async *stream({ turn, pieces, reasoning, calls, failure, breaks, cutOff, output }) {
    if (reasoning) yield line({ thinking: reasoning });
    for await (const content of pieces) yield line({ content });
    for (const [index, { id, name, json }] of calls.entries()) {
      // As the real server does, it swallows a call with broken JSON or to a tool that is not on offer.
      const args = parsed(json);
      if (args && turn.tools.includes(name))
        yield line({ tool_calls: [{ id, function: { index, name, arguments: args } }] });
    }
    if (failure) yield `${JSON.stringify(failure)}\n`;
    if (failure || breaks) return;
    const done_reason = cutOff ? "length" : "stop";
    yield line({}, { done: true, done_reason, prompt_eval_count: turn.tokens, eval_count: output });
  },
};
