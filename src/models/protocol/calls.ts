import { isRecord, type ToolSpec } from "../../core/messages.ts";
import { ARGUMENTS_KEY, byPosition, findTool } from "./arguments.ts";
import { readAnswer, readBracketed } from "./brackets.ts";
import type { Cursor } from "./cursor.ts";
import { parseLiteral, readLiteral, readMembers } from "./literal.ts";
import { Mistake } from "./mistakes.ts";
import { propertiesOf } from "./signature.ts";
import * as syntax from "./syntax.ts";

/** A call as the model wrote it, not yet checked against a tool. */
export interface WrittenCall {
  name: string;
  input: unknown;
  /** Where it ends in the reply. */
  end?: number;
}

const FENCE = "```(?:[a-z_]{1,10}(?=\\s))?";
const WRAPPERS = [
  `\\s+|${FENCE}|${syntax.CALL_MARKER}|function(?=<｜)|${syntax.SPECIAL_TOKEN}|json(?=<\\||\\s*\\{)`,
  String.raw`\[ARGS\]|\[END_TOOL_REQUEST\]|<\/[\w:]{1,40}>|<(?:arguments|parameters|args)>`,
].join("|");
const WRAPPING = new RegExp(`(?:${WRAPPERS})*`, "iy");
const BETWEEN_CALLS = new RegExp(`(?:${WRAPPERS}|[,;[\\]})*\`]|print\\()*`, "iy");
const TAGGED_NAME =
  /<(?:function|invoke|tool)(?:=| name=)["']?([\w.-]{1,80})["']?>?|<(?:tool_)?name>([\w.-]{1,80})<\/\w+>/y;
const NAME = /<([\w.-]{1,80})>|(?:call:)?["']?([a-z_][\w.\\-]{0,80})(?::\d+)?(?:["']|[`*]{1,2}(?!`))?/iy;
const NAME_KEY = /^(?:(?:tool|function|action|recipient)_?)?name$|^(?:tool|function|action)$/i;
const ENVELOPE_KEY = /^(?:(?:tool|function)_?(?:calls?|uses?)?|action|calls?)$/i;
const PARAMETER =
  /\s*(?:<param(?:eter)?(?:=| name=)["']?([\w-]{1,80})[^>\n]{0,40}>|<arg_key>([\w-]{1,80})<\/arg_key>\s*<arg_value>)/y;
const INPUT_LABEL = new RegExp(
  `(?:(?!${syntax.OBSERVATION}|${syntax.ACTION})[^]){0,400}?(?<=[\\s,])${syntax.ACTION_INPUT}\\s*`,
  "iy",
);
const UP_TO_LABEL = new RegExp(
  `[^]*?(?=\\n\`{3}\\s{0,4}$|\\n[ #]{0,8}(?:${syntax.OBSERVATION}|${syntax.THOUGHT}|${syntax.ACTION}|${syntax.FINAL_ANSWER})|$)`,
  "iy",
);
const MAX_CALLS = 64;

export function isFinish(name: string): boolean {
  return /^(?:finish|final[ _]?answer)$/i.test(name);
}

/**
 * The calls at the cursor, which is left after the last. Every family writes one as an object, or as a name and then
 * its input, in wrappers of its own. Throws a Mistake.
 */
export function readCalls(cursor: Cursor, tools: ToolSpec[]): WrittenCall[] {
  const calls: WrittenCall[] = [];
  while (calls.length < MAX_CALLS) {
    const gap = cursor.take(BETWEEN_CALLS)?.[0] ?? "";
    const marked = calls.length === 0 || new RegExp(syntax.CALL_MARKER, "i").test(gap);
    const start = cursor.at;
    const next = cursor.peek(/\{/y) ? callsIn(readLiteral(cursor), tools) : readNamedCall(cursor, tools, marked);
    if (next.length === 0) {
      cursor.at = start;
      break;
    }
    calls.push(...next.map((call) => ({ ...call, end: cursor.at })));
  }
  return calls;
}

/** The calls that a JSON value holds, in whatever envelope. Ordinary data holds none. */
function callsIn(value: unknown, tools: ToolSpec[]): WrittenCall[] {
  if (Array.isArray(value)) return value.slice(0, MAX_CALLS).flatMap((item) => callsIn(item, tools));
  if (!isRecord(value)) return [];
  const keys = Object.keys(value);
  const nameKey = keys.find((key) => NAME_KEY.test(key) && typeof value[key] === "string");
  if (!nameKey) {
    const [only = ""] = keys;
    if (keys.length === 1 && (findTool(tools, only) || isFinish(only))) return [{ name: only, input: value[only] }];
    return keys.filter((key) => ENVELOPE_KEY.test(key)).flatMap((key) => callsIn(value[key], tools));
  }
  const { [nameKey]: written, ...others } = value;
  const name = String(written);
  const tool = findTool(tools, name);
  const argumentsKey = keys.find((key) => ARGUMENTS_KEY.test(key));
  if (argumentsKey) return tool || !("description" in value) ? [{ name, input: value[argumentsKey] }] : [];
  const flat = tool && (keys.length === 1 || keys.some((key) => propertiesOf(tool.parameters).has(key)));
  return flat || isFinish(name) ? [{ name, input: others }] : [];
}

function readNamedCall(cursor: Cursor, tools: ToolSpec[], marked: boolean): WrittenCall[] {
  const tagged = cursor.take(TAGGED_NAME);
  const match = tagged ?? cursor.take(/(final answer)/iy) ?? cursor.take(NAME);
  const name = match?.[1] ?? match?.[2];
  if (!match || !name) return [];
  const tool = findTool(tools, name);
  // Prose that follows a call may well start with a tool's name.
  if (!marked && !tagged && !(tool && cursor.peek(/\(/y))) return [];
  if (!tool && !isFinish(name)) return [{ name, input: undefined }];
  return [{ name, input: match[0].startsWith("<") ? readElement(cursor, tool) : readInput(cursor, tool) }];
}

/** What follows a name. With no `tool`, it is the final answer. */
function readInput(cursor: Cursor, tool: ToolSpec | undefined): unknown {
  if (cursor.take(/:? ?\[(?!ARGS\])/y)) return tool ? readSquare(cursor) : takeAnswer(cursor);
  if (cursor.take(/ ?\(/y)) return readRound(cursor, tool);
  const start = cursor.at;
  cursor.take(WRAPPING);
  if (cursor.peek(PARAMETER)) return readElement(cursor, tool);
  if (cursor.take(/(?:: ?)?(?=\{)/y)) return readLiteral(cursor);
  cursor.at = start;
  if (!cursor.take(INPUT_LABEL) && !cursor.take(tool ? /: /y : /:?\s*/y)) return undefined;
  const fenced = cursor.take(/```\w{0,10}\n/y);
  if (tool && cursor.peek(/\s*\{/y)) return readLiteral(cursor);
  const input = cursor.take(fenced ? /[\s\S]*?(?=\n```|$)/y : UP_TO_LABEL)?.[0].trim() ?? "";
  const openQuote = /^["']/.test(input) && !input.includes(input[0] ?? "", 1);
  if (tool && (openQuote || ((cursor.cutOff || fenced) && !cursor.rest))) throw new Mistake({ kind: "cutOff" });
  return input;
}

function takeAnswer(cursor: Cursor): string {
  const answer = readAnswer(cursor.rest);
  cursor.at = cursor.text.length;
  return answer;
}

function readSquare(cursor: Cursor): unknown {
  return cursor.peek(/\s*\{\s*["']/y) ? readLiteral(cursor) : readBracketed(cursor, "[]");
}

/** Python's arguments, or a bare input such as `calculate((1 + 2) * 3)`. */
function readRound(cursor: Cursor, tool: ToolSpec | undefined): unknown {
  if (!cursor.peek(/\s*(?:["'{]|\w{1,80} ?(?:=|: ?["']))/y)) {
    const input = readBracketed(cursor, "()");
    return tool && propertiesOf(tool.parameters).size > 1 ? (parseLiteral(`[${input}]`) ?? input) : input;
  }
  const { named, listed } = readMembers(cursor);
  if (Object.keys(named).length === 0) return listed.length === 1 ? listed[0] : listed;
  return { ...(tool && byPosition(tool, listed)), ...named };
}

/** The inside of an XML call: JSON, an element for each argument, or a bare value. */
function readElement(cursor: Cursor, tool: ToolSpec | undefined): unknown {
  cursor.take(/\s*(?:<(?:arguments|parameters|args)>\s*)?/y);
  if (cursor.peek(/\{/y)) return readLiteral(cursor);
  if (cursor.take(/\(/y)) return readRound(cursor, tool);
  const entries: [string, string][] = [];
  for (;;) {
    const opening = cursor.take(PARAMETER) ?? cursor.take(/\s*<([\w-]{1,80})>/y);
    if (!opening) break;
    const name = opening[1] ?? opening[2] ?? "";
    entries.push([name, readElementText(cursor, name)]);
  }
  if (cursor.cutOff && !cursor.rest.trim()) throw new Mistake({ kind: "cutOff" });
  return entries.length > 0 ? Object.fromEntries(entries) : readElementText(cursor, syntax.anyOf([tool?.name ?? ""]));
}

/** A forgotten closing tag is accepted only when some later tag shows that the value ended. */
function readElementText(cursor: Cursor, name: string): string {
  const end = `</(?:param|parameter|arg_value|${name})>|(?=<parameter[= ]|</(?:function|invoke|tool|tool_call|finish)>)`;
  const value = cursor.take(new RegExp(`([^]*?)(?:${end})`, "y"))?.[1];
  if (value === undefined) throw new Mistake({ kind: "cutOff" });
  return value.replace(/^\r?\n|\r?\n$/g, "");
}
