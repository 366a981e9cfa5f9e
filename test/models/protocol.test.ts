import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { withProtocol } from "../../src/models/protocol/index.ts";

const text = { type: "string" };
const tool = (name, properties, required = Object.keys(properties).slice(0, 1)) => ({
  name,
  description: `Does ${name}.`,
  parameters: { type: "object", properties, required },
});
const tools = [
  tool("calculate", { expression: text }),
  tool("web_search", { query: text, limit: { type: "integer" } }),
  tool("shell", { command: text, network: { type: "boolean" } }),
  tool("think", { thought: text }),
  tool("write_file", { path: text, content: text }, ["path", "content"]),
];
const base = { thread: "t", system: "Be brief.", messages: [], tools, unlisted: [tool("memory_list", {})] };

function scripted(content, { size = 1, nativeTools = true, ...reply } = {}) {
  const requests = [];
  return {
    requests,
    name: "test/model",
    profile: async () => ({ window: 8192, nativeTools, vision: false, small: true }),
    wire: async (request) => request,
    async complete(request, _signal, onText) {
      requests.push(request);
      for (let at = 0; at < content.length; at += size) onText?.(content.slice(at, at + size));
      return { text: content, calls: [], usage: { input: 1, output: 1 }, ...reply };
    },
  };
}

async function ask(model, request = {}) {
  const pieces = [];
  const reply = await model.complete({ ...base, ...request }, new AbortController().signal, (p) => pieces.push(p));
  return { ...reply, pieces, streamed: pieces.join("") };
}

const run = (content, protocol = "text", request = {}, reply = {}) =>
  ask(withProtocol(scripted(content, reply), protocol), request);

const reported = readFileSync(new URL("../fixtures/model-outputs.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const SUM = '{"name": "calculate", "arguments": {"expression": "1+2"}}';

const sums = [
  `[TOOL_CALLS] [${SUM}]`,
  '[TOOL_CALLS]calculate[ARGS]{"expression": "1+2"}',
  '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>calculate\n```json\n{"expression":"1+2"}\n```<｜tool▁call▁end｜>',
  '<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>commentary to=functions.calculate <|constrain|>json<|message|>{"expression":"1+2"}',
  '<|tool_call_begin|>functions.calculate:0<|tool_call_argument_begin|>{"expression":"1+2"}<|tool_call_end|>',
  "<tool_call>calculate\n<arg_key>expression</arg_key>\n<arg_value>1+2</arg_value>\n</tool_call>",
  '<function_calls><invoke name="calculate"><parameter name="expression">1+2</parameter></invoke></function_calls>',
  "<calculate><expression>1+2</expression></calculate>",
  "```tool_code\nprint(calculate(expression='1+2'))\n```",
  '{"tool_calls":[{"id":"1","function":{"name":"calculate","arguments":"{\\"expression\\":\\"1+2\\"}"}}]}',
  '{"thought": "Add.", "action": "calculate", "action_input": "1+2"}',
  '{"tool": "Calculate", "expression": "1+2"}',
  '{"calculate": {"expr": "1+2"}}',
  "{'name': 'calculate' 'arguments': {'expression': {'type': 'string', 'value': '1+2'}}}",
  `Let me add them: ${SUM}`,
  `I'll add them.\n\`\`\`json\n${SUM}\n\`\`\`\nOne moment.`,
  `${SUM}\nThe result is 4.`,
  "calculate[1+2]",
  `Sure! ${SUM}`,
  "```\nAction: calculate\nAction Input: 1+2\n```",
  "Thought: Add. Action: calculate[1+2]",
  "Thought 1: Add.\nAction 1: `calculate(1+2)`",
  'Action: calculate["1+2"]',
  'Action: calculate[{"expression": "1+2"}]',
  'Action: calculate[expression="1+2"]',
  "**Action**: calculate\n**Action Input**: 1+2\nObservation: 4",
  "Action: calculate[1+2]\nAction: calculate[3+4]",
  "```\nThought: Add.\nAction: calculate[1+2]\n```",
  "<think>Action: shell[ls]</think>Action: calculate[1+2]",
];
const prose = [
  '{"name": "Ada", "age": 36}',
  'Your manifest:\n```json\n{"name": "calculate", "version": "1.0.0"}\n```',
  `For example:\n\`\`\`json\n${SUM}\n\`\`\``,
  `A request such as ${SUM} asks for a sum.`,
  "Here it is:\n```python\ndef calculate(x):\n    return x\n\ncalculate(3)\n```",
  "calculate(x) returns a number.",
  "Minutes\nAction: think about the budget\nOwner: Ada",
  "Qwen wraps calls in `<tool_call>` and reasoning in `<think>` and `</think>`.",
  "The <think> tag holds reasoning.",
  "Question: why?\nAnswer: because.",
  "See [1] and [the docs](https://example.org), where a < b.",
  "[1, 2, 3]",
  '{"answer": "yes"}',
  "Let me think (briefly)",
];
const unusable = [
  ['{"name": "shell", "arguments": {"command": "rm -r /tmp/wo', /complete/],
  ['{"name": "web_search", "arguments": {"query": "a", "limit": 1', /complete/],
  ["Action: shell[rm -r /tmp/wo", /complete/],
  ["<function=shell><parameter=command>rm -r /tmp/wo", /complete/],
  ['shell(command="rm -r /tmp/wo', /complete/],
  ["Action: browse[example.org]", /no tool "browse".*calculate/],
  ['{"name": "browse", "arguments": {}}', /no tool "browse"/],
  ['Action: write_file[{"path": "a"}]', /"content"/],
  ['Action: web_search[{"limit": 3}]', /"query"/],
  ["Thought: I should search.", /neither acted/],
  [`<think>${SUM}</think>`, /neither acted/],
  [`<tool_call>${SUM}</tool_call></think>`, /neither acted/],
  ["Action: finish[]", /empty/],
];
const cases = [
  ...reported,
  ...sums.map((content) => ({ content, expect: { tool: "calculate", input: "1+2" } })),
  ...prose.map((content) => ({ content, expect: { answer: content } })),
  ...unusable.map(([content, retry]) => ({ content, expect: { retry } })),
  ...Object.entries({
    "Action: shell[grep ']' a]": "grep ']' a",
    "Action: shell[[ -f a ] && ls]": "[ -f a ] && ls",
    "Action: shell[echo <think>a</think> b]": "echo <think>a</think> b",
    "Action: shell[{ ls; }]": "{ ls; }",
  }).map(([content, input]) => ({ content, expect: { tool: "shell", input } })),
  ...Object.entries({
    "<thought>draft</thought>Paris": "Paris",
    "[THINK]draft[/THINK]Paris<|im_end|>": "Paris",
    "Thought: Easy.\n\nParis": "Paris",
    "Thought: Easy.\nAction: None\nFinal Answer: Paris": "Paris",
    "Paris <think>draft": "Paris",
    "Thought: Easy.\nAnswer: Paris": "Paris",
    '{"action": "Final Answer", "action_input": "Paris"}': "Paris",
    "Action: finish[Paris [1]]\nObservation: done": "Paris [1]",
    "Action: finish[In (0, 1], mostly]": "In (0, 1], mostly",
    "Final Answer: Write\nAction: shell[ls]": "Write\nAction: shell[ls]",
  }).map(([content, answer]) => ({ content, expect: { answer } })),
];

describe.each(["native", "text"])("in the %s protocol", (protocol) => {
  test.each(cases)("$content is read as $expect", async ({ content, expect: wanted }) => {
    for (const size of [1, 5, 1000]) {
      const reply = await run(content, protocol, {}, { size });
      const calls = reply.calls.map(({ name, args }) => [name, Object.values(args)[0]]);
      expect(calls).toEqual(wanted.tool ? [[wanted.tool, wanted.input]] : []);
      expect(Boolean(reply.problem)).toBe(Boolean(wanted.retry));
      if (wanted.retry instanceof RegExp) expect(reply.problem.correction).toMatch(wanted.retry);
      if (wanted.answer) expect([reply.text, reply.streamed.trim()]).toEqual([wanted.answer, wanted.answer]);
      else expect(`${reply.streamed} ${reply.text}`).not.toMatch(/[{[<`]|Thought|Action|calculate/);
      expect(reply.raw ?? reply.text).toBe(content);
    }
  });

  test("no part of a call runs with a shortened value", async () => {
    const command = "rm -r /tmp/work/a[1]";
    for (const whole of [
      `<tool_call>${JSON.stringify({ name: "shell", arguments: { command } })}</tool_call>`,
      `Action: shell[${command}]`,
      `Action: shell\nAction Input: ${command}`,
      `<function=shell><parameter=command>${command}</parameter></function>`,
    ]) {
      for (let length = 0; length <= whole.length; length++) {
        const { calls } = await run(whole.slice(0, length), protocol, {}, { cutOff: true });
        for (const call of calls) expect(call.args).toEqual({ command });
      }
    }
  });

  test("any reply gives calls, an answer or a correction, and never closed reasoning", async () => {
    const fragment = fc.constantFrom(...cases.flatMap(({ content }) => content.split(/(?=[\n<{["])/)));
    const property = fc.asyncProperty(fc.array(fragment), fc.integer({ min: 1, max: 9 }), async (parts, size) => {
      const reply = await run(`<think>SECRET</think>${parts.join("")}`, protocol, {}, { size });
      expect(Boolean(reply.problem)).toBe(reply.calls.length === 0 && reply.text === "");
      expect(reply.text + reply.streamed).not.toContain("SECRET");
    });
    await fc.assert(property, { seed: 7, numRuns: 500 });
  });
});

test.each(["{", "[", "<think>", "Action: a[", '{"name":', " ", "\n", "calculate(", "<tool_call>"])(
  "a reply of 20,000 times %j is read to its end",
  async (unit) => {
    const reply = await run(unit.repeat(20_000), "text", {}, { size: 16 });
    expect(reply.calls).toEqual([]);
  },
);

test("prose and the inside of finish stream as they are written", async () => {
  for (const content of ["One two three four.", "Thought: Count.\nAction: finish[One two three four.]"]) {
    const { pieces, streamed } = await run(content);
    expect(streamed).toBe("One two three four.");
    expect(pieces.length).toBeGreaterThan(3);
  }
});

test("once a model has shown a lone closing tag, its reasoning is kept out of the stream", async () => {
  const model = withProtocol(scripted("Action: shell[ls]? No, a draft.\n</think>\nParis"), "native");
  expect(await ask(model)).toMatchObject({ text: "Paris", calls: [], reasoning: "Action: shell[ls]? No, a draft." });
  expect((await ask(model)).streamed).toBe("Paris");
});

test("a first reply that begins like reasoning is kept out of the stream, and shown if it was the answer", async () => {
  const { streamed, pieces } = await run("\nOkay, the user wants a capital.\n</think>\nIt is Paris, of course.");
  expect([streamed, pieces.length > 1]).toEqual(["It is Paris, of course.", true]);

  const model = withProtocol(scripted("Okay, it is Paris."), "native");
  expect((await ask(model)).pieces).toEqual(["Okay, it is Paris."]);
  expect((await ask(model)).pieces.length).toBeGreaterThan(1);
});

test("native calls are coerced and not repeated, and an unknown one passes through", async () => {
  const calls = [
    { id: "1", name: "shell", args: { command: "ls", network: "False" } },
    { id: "2", name: "shell", args: { network: false, command: "ls" } },
    { id: "3", name: "web_search", args: { query: 1066, limit: null } },
    { id: "4", name: "browse", args: { a: 1 } },
  ];
  const reply = await run("Looking.", "native", {}, { calls });
  expect(reply.text).toBe("Looking.");
  expect(reply.calls.map(({ args }) => args)).toEqual([{ command: "ls", network: false }, { query: "1066" }, { a: 1 }]);
});

test("several written calls all count, to unlisted tools too", async () => {
  const { calls } = await run('[write_file("a", content="b"), memory_list()]', "native");
  expect(calls).toMatchObject([{ name: "write_file", args: { path: "a", content: "b" } }, { name: "memory_list" }]);
});

test("a correction is phrased for the protocol, and the adapter's own is kept", async () => {
  expect((await run("", "text")).problem.correction).toContain("finish[");
  expect((await run("", "native")).problem.correction).not.toContain("Action");
  const problem = { correction: "Again.", swallowed: true };
  expect((await run("", "native", {}, { problem })).problem).toEqual(problem);
});

test("with no tools, or with a schema, only reasoning is taken out", async () => {
  for (const request of [{ tools: [], unlisted: [] }, { schema: { type: "object" } }]) {
    const reply = await run(`<think>a</think>${SUM}`, "text", request);
    expect(reply).toMatchObject({ text: SUM, streamed: SUM, calls: [], reasoning: "a" });
    expect((await run(" ", "text", request)).problem.correction).toMatch(/empty/);
  }
});

describe("the text protocol's request", () => {
  const calls = [
    { id: "a", name: "calculate", args: { expression: "1+2" } },
    { id: "b", name: "write_file", args: { path: "p", content: "c" } },
  ];
  const messages = [
    { role: "user", text: "Sum?" },
    { role: "assistant", text: "Add.", calls },
    { role: "tool", callId: "a", name: "calculate", text: "3" },
    { role: "tool", callId: "b", name: "write_file", text: "Saved" },
  ];

  test("describes the tools and tells the history as text, extending the request before", async () => {
    const inner = scripted("Hi", { nativeTools: false });
    const model = withProtocol(inner, "auto");
    await ask(model, { messages });
    const [sent] = inner.requests;
    expect(sent).toMatchObject({ tools: [], stop: ["Observation:"] });
    expect(sent.system).toContain("- calculate[expression]: Does calculate.");
    expect(sent.system).not.toContain("memory_list");
    expect(sent.messages.map((message) => message.text)).toEqual([
      "Sum?",
      "Thought: Add.\nAction: calculate[1+2]",
      "Observation: 3",
      'Action: write_file[{"path":"p","content":"c"}]',
      "Observation: Saved",
    ]);
    expect(await model.wire({ ...base, messages })).toEqual(sent);
    const earlier = await model.wire({ ...base, messages: messages.slice(0, 1), toolChoice: "none" });
    expect(earlier).toEqual({ ...sent, messages: sent.messages.slice(0, 1) });
  });

  test("is not used for a model with native tools", async () => {
    expect(await withProtocol(scripted(""), "auto").wire(base)).toEqual(base);
  });

  test("yields no call when tools are off", async () => {
    const reply = await run("Action: calculate[1+2]", "text", { toolChoice: "none" });
    expect(reply).toMatchObject({ calls: [], problem: { correction: expect.stringContaining("No tool") } });
  });
});

describe("a constrained request", () => {
  test("offers the choices that toolChoice allows, with no native tools", async () => {
    const choices = async (toolChoice) => {
      const sent = await withProtocol(scripted(""), "native").wire({ ...base, constrained: true, toolChoice });
      expect(sent.tools).toEqual([]);
      expect(sent.messages.at(-1).text).toContain(JSON.stringify(sent.schema));
      return sent.schema.properties.action.anyOf.map((choice) => choice.properties.name.enum[0]);
    };
    const names = tools.map(({ name }) => name);
    expect(await choices()).toEqual([...names, "finish"]);
    expect(await choices("required")).toEqual(names);
    expect(await choices("none")).toEqual(["finish"]);
  });

  test("is read back as a call or an answer, and its JSON is never shown", async () => {
    const read = (content) => run(content, "native", { constrained: true });
    expect(await read(`{"action": ${SUM}}`)).toMatchObject({ calls: [{ name: "calculate" }], streamed: "" });
    const finish = '{"action": {"name": "finish", "arguments": {"answer": "Three"}}}';
    expect(await read(finish)).toMatchObject({ text: "Three", streamed: "Three" });
    expect(await read(finish.slice(0, -6))).toMatchObject({ text: "", problem: {} });
  });
});
