import { isContained } from "../../core/loop/calls.ts";
import type { ApprovalRequest } from "../../core/thread/events.ts";
import { cutAt } from "../../core/tokens.ts";
import { codeBlock, disableLinks, escapeMarkdown } from "../../markdown/text.ts";
import type { FileData } from "../platform.ts";
import type { ApprovalView, StepView, View } from "../views.ts";
import { oneLine, phraseOf, sharedPhraseOf } from "./phrases.ts";

const THOUGHT_CHARS = { alone: 400, inCycle: 200 };
const PREVIEW_CHARS = 450;
const PREVIEW_LINES = 8;
const COMMAND_CHARS = 1200;
const ASKS: Record<string, string> = {
  shell: "May I run this command?",
  python: "May I run this code?",
  read_page: "May I open this address? I made it up after reading something private.",
  web_search: "May I search the web for this? It repeats the team's own words.",
};

export interface Rendered {
  markdown: string;
  files?: FileData[];
}

/** A view as standard Markdown. `approvers` are names; none means the run's owner. A longer command goes in a file. */
export function render(view: View, approvers: string[] = [], commandChars = COMMAND_CHARS): Rendered {
  switch (view.kind) {
    case "steps":
      return { markdown: renderSteps(view.steps) };
    case "draft":
      return { markdown: `✍️ ${disableLinks(view.text)}` };
    case "answer":
      return { markdown: view.text };
    case "notice":
      return {
        markdown: escapeMarkdown(view.text) + (view.resumes ? " To go on, react ▶️ or mention me with `resume`." : ""),
      };
    case "message":
      return { markdown: `${view.asks ? "❓" : "💬"} ${view.text}` };
    case "panel":
      return { markdown: view.markdown };
    case "approval":
      return renderApproval(view, approvers, commandChars);
  }
}

/** Each thought and each action takes one line. In a cycle, like actions share theirs. */
function renderSteps(steps: StepView[]): string {
  const cycle = steps[0]?.cycle;
  const lines = steps.flatMap(({ thought, isPlanned, actions }) => [
    ...(thought && !isPlanned
      ? [`💭 ${escapeMarkdown(oneLine(thought, THOUGHT_CHARS[cycle ? "inCycle" : "alone"]))}`]
      : []),
    ...[(cycle && sharedPhraseOf(actions)) || actions.map(phraseOf)].flat(),
  ]);
  return `${cycle ? `**Cycle ${cycle}** ` : ""}${lines.join("\n")}`;
}

export function previewOf(text: string): string {
  return shorten(text, PREVIEW_CHARS, PREVIEW_LINES);
}

/** Says how much it left out, and never cuts a character in two. */
export function shorten(text: string, chars: number, lines = Number.POSITIVE_INFINITY): string {
  const whole = text.trim();
  const kept = cutAt(whole, chars).split("\n").slice(0, lines).join("\n");
  return kept.length === whole.length ? whole : `${kept}… (+${whole.length - kept.length} characters)`;
}

/** Spells out what a chat client would hide, reorder or take for the end of a code block. */
export function spelledOut(command: string): string {
  const name = (char: string): string => `⟨U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`;
  return command
    .replace(/(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}⟨]/gu, name)
    .replace(/`{3,}/g, (run) => name("`").repeat(run.length));
}

export function conditionsOf({ sandboxed, network }: ApprovalRequest): string {
  const reach = {
    none: "no network access",
    guarded: "**may reach public web addresses**",
    open: "**unguarded network access**",
  }[network];
  return `${sandboxed ? "sandboxed" : "**not sandboxed**"}, ${reach}`;
}

/** It reads in order: why, the command, what that can reach, and who decides. */
function renderApproval(view: ApprovalView, approvers: string[], commandChars: number): Rendered {
  const { command, language, confirms } = view.request;
  const owner = escapeMarkdown(view.owner.name);
  const outcome = view.outcome && escapeMarkdown(`${view.outcome}.`);
  if (confirms)
    return {
      markdown: `❓ ${escapeMarkdown(spelledOut(command.replace(/\s+/g, " ")))}\n${outcome ?? `It is for ${owner} to say: ✅ or ❌.`}`,
    };
  const shown = spelledOut(command);
  const tooLong = shown.length > commandChars;
  const who = approvers.length ? escapeMarkdown(approvers.join(", ")) : owner;
  const rest = isContained(view.request) ? ", ⏩ also allows this run's later ones with no network" : "";
  const asks = ASKS[view.tool] ?? `May I use ${escapeMarkdown(view.tool)}?`;
  const reach = `Access: ${conditionsOf(view.request)}.`;
  const lines = [
    `${escapeMarkdown(oneLine(view.why, THOUGHT_CHARS.inCycle).replace(/[\p{L}\p{N}]$/u, "$&."))} **${asks}**`.trim(),
    tooLong ? `It is ${command.length} characters long: read the attached file.` : codeBlock(shown, language),
    shown === command ? "" : "Each ⟨U+…⟩ stands for one character that chat would hide or misread.",
    outcome ? `${reach} ${outcome}` : `${reach} ${who} may approve: ✅ runs it, ❌ refuses${rest}.`,
  ];
  const files = tooLong ? [{ name: "command.txt", bytes: Buffer.from(shown) }] : undefined;
  return { markdown: lines.filter(Boolean).join("\n"), files };
}
