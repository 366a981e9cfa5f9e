import type { ToolSpec } from "../../core/messages.ts";
import { REASONING_TAG } from "./reasoning.ts";
import * as syntax from "./syntax.ts";

// Both filters hold back at most LOOKAHEAD characters, so a reply costs time linear in its length. They show only
// what is sure to be prose: the reading of the whole reply supplies whatever they kept back in doubt.

type Sink = (piece: string) => void;

const LOOKAHEAD = 48;
const PARTIAL_TAG = /(?:<\|(?:end|channel)\|>[\w<|]*|<\|channel>\w*|<[\w/|:]*|\[[A-Z/]*|(?<=[`"'])<[\w/]*>)$/;

/** Passes on what is outside reasoning tags. */
export function withoutReasoning(next: Sink, startsInside: boolean): Sink {
  let pending = "";
  let previous = " ";
  let depth = startsInside ? 1 : 0;
  let implied = startsInside;
  return (chunk) => {
    const text = previous + pending + chunk;
    const window = Math.max(1, text.length - LOOKAHEAD);
    const partial = text.slice(window - 1).search(PARTIAL_TAG);
    const end = partial < 0 ? text.length : Math.max(1, window - 1 + partial);
    let visible = "";
    let from = 1;
    for (const tag of text.slice(0, end).matchAll(REASONING_TAG)) {
      if (depth === 0) visible = tag.groups?.open ? visible + text.slice(from, tag.index) : "";
      depth = tag.groups?.open ? depth + (implied ? 0 : 1) : Math.max(0, depth - 1);
      implied = false;
      from = tag.index + tag[0].length;
    }
    if (depth === 0) visible += text.slice(from, end);
    previous = text[end - 1] ?? " ";
    pending = text.slice(end);
    if (visible) next(visible);
  };
}

/** How reasoning models begin to talk to themselves. */
const MUSINGS = [
  "okay, ",
  "alright, ",
  "hmm",
  "the user ",
  "we need to ",
  "we are ",
  "let me think",
  "first, i ",
  "thinking process",
];

/** For a model whose habits are not known yet: a reply that begins like reasoning is taken to be inside it. */
export function withoutLikelyReasoning(next: Sink): Sink {
  let opening = "";
  let filter: Sink | undefined;
  return (chunk) => {
    if (filter) return filter(chunk);
    opening = (opening + chunk).trimStart();
    const lower = opening.toLowerCase();
    const inside = MUSINGS.some((words) => lower.startsWith(words));
    if (!inside && MUSINGS.some((words) => words.startsWith(lower))) return;
    filter = withoutReasoning(next, inside);
    filter(opening);
  };
}

const LABELS = ["thought", "action", "observation", "final answer", "final_answer", "answer"];
const ANSWER_START = new RegExp(
  `(?:(?:${syntax.LINE_START}${syntax.ACTION}\\s{0,4}|^)(?<bracket>finish ?\\[)|${syntax.LINE_START}${syntax.FINAL_ANSWER}\\s)`,
  "im",
);
const ACTED = new RegExp(`${syntax.ACTION}\\s{0,4}(?!finish)[^\\s*_]{6}|${syntax.CALL_MARKER}`, "i");

/** Passes on prose up to the first sign of a label or a call, and then only the inside of a final answer. */
export function withoutSyntax(next: Sink, tools: ToolSpec[]): Sink {
  const names = [...tools.map((tool) => tool.name.toLowerCase()), "finish", "final_answer"];
  const suspect = new RegExp(
    [
      `(?:\`{3}\\w{0,12}\\n)?${syntax.LINE_START}${syntax.label(LABELS.join("|"))}|(?<=[.!] )(?:${syntax.ACTION}|${syntax.FINAL_ANSWER})`,
      `${syntax.CALL_MARKER}|${syntax.SPECIAL_TOKEN}|</tool_call>|<(?:${syntax.anyOf(names)})>`,
      String.raw`(?:\x60{3}\w{0,12}\s{1,4})?(?:print\(|[[\x60*]{1,2}\s{0,8})?(?:\{\{?\s{0,20}(?:["'}]|\w{1,20}:)|` +
        String.raw`(?<![\w.])(?:call:|\w{1,20}\.)?(?:${syntax.anyOf(names)})(?:[[(]|\s?\{)|^finish \[)`,
    ].join("|"),
    "gim",
  );
  let pending = "";
  let previous = "\n";
  let shown = false;
  let state: Sink = prose;

  function prose(chunk: string): void {
    const text = previous + pending + chunk;
    suspect.lastIndex = previous.length;
    const found = suspect.exec(text)?.index;
    const end = Math.max(previous.length, found ?? doubtFrom(text, names));
    const visible = text.slice(previous.length, end);
    shown ||= visible.trim() !== "";
    next(visible);
    previous = text.slice(Math.max(0, end - 2), end);
    pending = text.slice(end);
    if (found === undefined) return;
    state = shown ? ignore : awaitAnswer;
    state("");
  }

  function awaitAnswer(chunk: string): void {
    const text = pending + chunk;
    const start = ANSWER_START.exec(text);
    pending = text.length > LOOKAHEAD ? `…${text.slice(-LOOKAHEAD)}` : text;
    if (ACTED.test(text.slice(0, start?.index))) state = ignore;
    else if (start) {
      state = answer(next, Boolean(start.groups?.bracket));
      state(text.slice(start.index + start[0].length));
    }
  }

  return (chunk) => state(chunk);
}

function ignore(): void {}

/** Ends at the bracket that closes `finish[`, at a leaked token, or at once if the answer is wrapped in JSON. */
function answer(next: Sink, bracketed: boolean): Sink {
  let depth = 1;
  let started = false;
  return (chunk) => {
    if (!started && chunk.trimStart().startsWith("{")) depth = 0;
    started ||= chunk.trim() !== "";
    if (depth === 0) return;
    for (const { 0: mark, index } of chunk.matchAll(bracketed ? /[[\]]|<(?:[|｜]|$)/g : /<(?:[|｜]|$)/g)) {
      depth = mark.startsWith("<") ? 0 : depth + (mark === "[" ? 1 : -1);
      if (depth === 0) return next(chunk.slice(0, index));
    }
    next(chunk);
  };
}

/** Where the end of the text could still turn out to be a label or a call. */
function doubtFrom(text: string, names: string[]): number {
  const offset = Math.max(0, text.length - LOOKAHEAD);
  const tail = text.slice(offset).toLowerCase();
  const bracket = /[{[<]|`{3}|[`*]{1,2}\w*$|print\(/.exec(tail);
  const line = /(?:\n[ \t#]*(?:\d\.? ?)?|(?<=[.!] ))[*_]*([a-z_]*(?: [a-z]*)?)[ \d*_]*$/.exec(tail);
  const word = /(?<![\w.-])(?:call:|to=|[\w]+\.)?([\w-]*)[ \n]?$/.exec(tail);
  const starts = (options: string[], match: RegExpExecArray | null): boolean =>
    options.some((option) => option.startsWith(match?.[1]?.trim() ?? "\0"));
  const doubts = [
    bracket,
    starts(LABELS, line) && line,
    starts([...names, "functions", "call", "print"], word) && word,
  ];
  return offset + Math.min(tail.length, ...doubts.map((match) => (match ? match.index : tail.length)));
}
