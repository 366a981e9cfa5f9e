// The two loops that a tutorial would write. They report errors to the model, and repair nothing.
import { z } from "zod";
import { messageOf } from "../../src/core/errors.ts";
import type { Call, Message, ModelReply } from "../../src/core/messages.ts";
import type { Model, ModelRequest } from "../../src/core/ports/model.ts";
import { specOf, type Tool, type ToolContext } from "../../src/core/ports/tool.ts";
import { type Attempt, type Loop, MAX_STEPS } from "./loop.ts";

const SYSTEM = "You are a helpful assistant.";
const signal = new AbortController().signal;

export interface Protocol {
  request(tool: Tool): Pick<ModelRequest, "system" | "tools" | "stop">;
  /** A reply with no call is the answer. */
  read(reply: ModelReply, tool: Tool): { calls: Call[]; answer: string };
  history(reply: ModelReply, results: { call: Call; text: string }[]): Message[];
}

export const NATIVE: Protocol = {
  request: (tool) => ({ system: SYSTEM, tools: [specOf(tool)] }),
  read: ({ calls, text }) => ({ calls, answer: text }),
  history: ({ text, calls, opaque }, results) => [
    { role: "assistant", text, calls, opaque },
    ...results.map(({ call, text }): Message => ({ role: "tool", callId: call.id, name: call.name, text })),
  ],
};

/** It holds the real names, because a small model copies a placeholder such as "the tool's name" word for word. */
function reactForm(tool: Tool): string {
  const input = Object.keys(tool.schema.shape).map((name) => `"${name}": ...`);
  return `You have this tool:
${JSON.stringify(specOf(tool))}

To use it, reply in this form, and wait for the Observation:
Thought: ...
Action: ${tool.name}
Action Input: {${input.join(", ")}}

Once an Observation gives you the answer, or if the tool does not fit the question, reply:
Thought: I know the answer.
Final Answer: ...`;
}

export const REACT: Protocol = {
  request: (tool) => ({
    system: `${SYSTEM}\n\n${reactForm(tool)}`,
    tools: [],
    stop: ["Observation:"],
  }),
  read({ text }, tool) {
    const [, name, input] = /Action:\s*(\S+)\s*Action Input:\s*(\{[\s\S]*\}|.*)/.exec(text) ?? [];
    if (!name) return { calls: [], answer: text.split("Final Answer:").at(-1) ?? "" };
    return { calls: [{ id: "", name, args: argumentsOf(input ?? "", tool) }], answer: "" };
  },
  history: ({ text }, results) => [
    { role: "assistant", text, calls: [] },
    ...results.map(({ text }): Message => ({ role: "user", text: `Observation: ${text}` })),
  ],
};

/** Anything but a JSON object stands for the first argument. */
function argumentsOf(input: string, { schema }: Tool): Call["args"] {
  try {
    return z.looseObject({}).parse(JSON.parse(input));
  } catch {
    return { [Object.keys(schema.shape)[0] ?? ""]: input.replace(/^"(.*)"$/, "$1") };
  }
}

async function observe({ name, args }: Call, tool: Tool): Promise<string> {
  if (name !== tool.name) return `Error: there is no tool ${name}. The only tool is ${tool.name}.`;
  const { data, error } = tool.schema.safeParse(args);
  if (error) return `Error: wrong arguments.\n${z.prettifyError(error)}`;
  return tool.run(data, { signal } as ToolContext).then(
    ({ text }) => text,
    (failure: unknown) => `Error: ${messageOf(failure)}`,
  );
}

export function bareLoop(model: Model, protocol: Protocol): Loop {
  return async ({ question, tool, endsAtCall }) => {
    const messages: Message[] = [{ role: "user", text: question }];
    const attempt: Attempt = { end: "limit", answer: "", calls: [], replies: [] };
    // One more than MAX_STEPS, because ours gets a last call to wrap up.
    while (attempt.replies.length <= MAX_STEPS) {
      const reply = await model.complete({ thread: "eval", messages, ...protocol.request(tool) }, signal, () => {});
      const { calls, answer } = protocol.read(reply, tool);
      attempt.replies.push(reply);
      attempt.calls.push(...calls);
      if (calls.length === 0) return { ...attempt, end: answer.trim() ? "answered" : "unusable", answer };
      const valid = calls.some(({ name, args }) => name === tool.name && tool.schema.safeParse(args).success);
      if (endsAtCall && valid) return { ...attempt, end: "called" };
      const results = await Promise.all(calls.map(async (call) => ({ call, text: await observe(call, tool) })));
      messages.push(...protocol.history(reply, results));
    }
    return attempt;
  };
}
