import { type Call, isRecord, type ModelReply, type ToolSpec } from "../../core/messages.ts";
import { argumentsFor, findTool, missingArgument } from "./arguments.ts";
import { isFinish, type WrittenCall } from "./calls.ts";
import { parseLiteral } from "./literal.ts";
import { firstMove, INTENT, leadIn } from "./locate.ts";
import { Mistake, type Protocol } from "./mistakes.ts";
import type { Separated } from "./reasoning.ts";
import * as syntax from "./syntax.ts";

export interface Reading {
  text: string;
  calls: Call[];
  /** A thought that led to the answer, and is not part of it. */
  thought?: string;
}

const THOUGHT = new RegExp(`${syntax.LINE_START}${syntax.THOUGHT}[ \\t]*`, "gim");
const LEADING_THOUGHT = new RegExp(`${syntax.LINE_START}${syntax.THOUGHT}\\s*[^\\n]*`, "i");
const OBSERVATION = new RegExp(syntax.LINE_START + syntax.OBSERVATION, "im");
const TOKEN = new RegExp(
  String.raw`(?<!\x60)(?:<\|(?:im_)?start\|>assistant|<\|channel\|>final|${syntax.SPECIAL_TOKEN}|</tool_call>)`,
  "g",
);

/** What a reply means, when it may call `tools`. Throws a Mistake. */
export function readReply(content: Separated, reply: ModelReply, tools: ToolSpec[], protocol: Protocol): Reading {
  if (reply.calls.length > 0) return readNativeCalls(content.visible, reply.calls, tools);
  const inReasoning = !content.visible.trim() && !reply.cutOff;
  const text = inReasoning ? (content.unclosed ?? "") : content.visible;
  const move = firstMove(text, tools, reply.cutOff ?? false);
  if (!move || (inReasoning && text.slice(move.end).trim())) return readProse(content, reply);
  if ("mistake" in move) throw move.mistake;
  const lead = leadIn(text, move);
  const thought = inReasoning ? "" : tidy(lead);
  if ("answer" in move) {
    // Outside the text protocol, what comes before "Final answer:" is the working, and was meant to be read.
    const working = protocol === "native" && lead.search(THOUGHT) < 0 && thought;
    return working ? answerOf(`${working}\n\n${move.answer.trim()}`) : { ...answerOf(move.answer), thought };
  }
  const [first] = move.calls;
  if (!first) throw new Mistake({ kind: "noAction" });
  if (finishes(first.name, tools)) return { ...answerOf(first.input), thought };
  const calls = move.calls.filter(({ name }) => !finishes(name, tools)).map((call) => checked(call, tools));
  return { text: thought, calls: distinct(calls) };
}

/** A reply in which no call is looked for. Throws a Mistake. */
export function readPlain({ visible, reasoning, unclosed }: Separated, reply: ModelReply): Reading {
  if (visible.trim()) return { text: visible.trim(), calls: [] };
  const thought = [...reasoning, unclosed, reply.reasoning].join("").trim();
  throw new Mistake({ kind: thought ? "onlyThought" : "empty" });
}

function readProse(content: Separated, reply: ModelReply): Reading {
  const text = readPlain(content, reply).text.replace(TOKEN, "").trim();
  if (/^(?:```(?:json)?)?[\s{}[\]]*(?:```)?$/.test(text)) throw new Mistake({ kind: "empty" });
  const thought = LEADING_THOUGHT.exec(text)?.[0];
  if (!thought) return { text, calls: [] };
  const rest = text.slice(thought.length).trim();
  const stillThinking = rest.search(THOUGHT) >= 0 || OBSERVATION.test(rest) || INTENT.test(rest.slice(0, 200));
  if (!rest || stillThinking) throw new Mistake({ kind: "onlyThought" });
  return { ...answerOf(rest), thought: tidy(thought) };
}

/** An unknown tool or a wrong argument is left for the driver, whose error keeps the call beside its result. */
function readNativeCalls(visible: string, native: Call[], tools: ToolSpec[]): Reading {
  const calls = native
    .filter(({ name }) => !finishes(name, tools))
    .map((call) => {
      const tool = findTool(tools, call.name);
      return tool ? { ...call, name: tool.name, args: argumentsFor(tool, call.args) } : call;
    });
  if (calls.length === 0) return answerOf(native[0]?.args);
  const echo = visible ? firstMove(visible, tools, false) : undefined;
  return { text: tidy(echo ? leadIn(visible, echo) : visible), calls: distinct(calls) };
}

function checked({ name, input }: WrittenCall, tools: ToolSpec[]): Call {
  const tool = findTool(tools, name);
  if (!tool)
    throw new Mistake(/^(?:none|null|no|n)$/i.test(name) ? { kind: "noAction" } : { kind: "unknownTool", name });
  const args = argumentsFor(tool, input);
  const missing = missingArgument(tool, args);
  if (missing) throw new Mistake({ kind: "missingArgument", tool, name: missing });
  return { id: "", name: tool.name, args };
}

function finishes(name: string, tools: ToolSpec[]): boolean {
  return isFinish(name) && !findTool(tools, name);
}

export function answerOf(input: unknown): Reading {
  const wrapped = typeof input === "string" && /^\s*\{\s*"answer"/.test(input) ? parseLiteral(input) : undefined;
  const fields = typeof input === "string" ? undefined : input;
  const holder = isRecord(wrapped) && Object.keys(wrapped).length === 1 ? wrapped : fields;
  const value = isRecord(holder) ? (holder.answer ?? Object.values(holder)[0]) : input;
  const text = (typeof value === "string" ? value : (JSON.stringify(value ?? undefined) ?? ""))
    .replace(TOKEN, "")
    .trim();
  if (!text) throw new Mistake({ kind: "empty" });
  return { text, calls: [] };
}

function tidy(thought: string): string {
  const unfenced = thought.split("```").length === 2 ? thought.replace(/^```\w*\n/, "") : thought;
  return unfenced.replace(TOKEN, "").replace(THOUGHT, "").trim();
}

function distinct(calls: Call[]): Call[] {
  const seen = new Set<string>();
  return calls.filter(({ name, args }) => {
    const key = JSON.stringify([name, Object.entries(args).sort(([a], [b]) => a.localeCompare(b))]);
    return !seen.has(key) && seen.add(key);
  });
}
