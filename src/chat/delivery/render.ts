import { isContained } from "../../core/loop/calls.ts";
import type { ApprovalRequest, ResultStatus } from "../../core/thread/events.ts";
import { codeBlock, codeSpan, disableLinks, escapeMarkdown } from "../../markdown/text.ts";
import type { FileData } from "../platform.ts";
import type { ActionView, ApprovalView, StepView, View } from "../views.ts";

const THOUGHT_CHARS = 900;
const INPUT_CHARS = 300;
const PREVIEW_CHARS = 450;
const PREVIEW_LINES = 8;
const COMMAND_CHARS = 1200;

export const RESULT_ICONS: Record<ResultStatus, string> = {
  ok: "↳",
  failed: "⚠️",
  invalid: "⚠️",
  denied: "❌",
  expired: "⌛",
  stopped: "⏹️",
  unknown: "❓",
};

export interface Rendered {
  markdown: string;
  files?: FileData[];
}

/** A view as standard Markdown. `approvers` are names; none means the run's owner. A longer command goes in a file. */
export function render(view: View, approvers: string[] = [], commandChars = COMMAND_CHARS): Rendered {
  switch (view.kind) {
    case "steps":
      return { markdown: view.steps[0]?.cycle ? renderCycle(view.steps) : view.steps.map(renderStep).join("\n\n") };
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

/** Each thought and each action takes one line, so that a whole cycle fits in one reply. */
function renderCycle(steps: StepView[]): string {
  const line = (text: string, chars: number): string =>
    shorten(text.replace(/\s+/g, " "), chars).replace(/ \(\+\d+ characters\)$/, "");
  const lines = steps.flatMap(({ thought, actions }, index) => [
    ...(thought ? [`💭 ${escapeMarkdown(line(thought, index < 2 || actions.length === 0 ? 260 : 70))}`] : []),
    ...actions.map(({ tool, input, result }) => {
      const outcome = result?.preview ? ` ${RESULT_ICONS[result.status]} ${codeSpan(line(result.preview, 60))}` : "";
      return `🔧 ${escapeMarkdown(line(tool, 64))} ${input && codeSpan(line(input, 60))}${outcome}`;
    }),
  ]);
  return [`🔄 **Cycle ${steps[0]?.cycle}**`, ...lines].join("\n");
}

function renderStep({ thought, actions }: StepView): string {
  // In a quote, an unclosed fence in the thought cannot swallow the actions.
  const quoted = thought ? [`💭 ${shorten(thought, THOUGHT_CHARS)}`.replace(/^/gm, "> ")] : [];
  return [...quoted, ...actions.map(renderAction)].join("\n\n");
}

function renderAction({ tool, input, progress, result }: ActionView): string {
  const action = `🔧 **${escapeMarkdown(shorten(tool, 64))}**${code(shorten(input, INPUT_CHARS, PREVIEW_LINES))}`;
  if (!result) return progress ? `${action}\n⏳ ${escapeMarkdown(progress)}` : action;
  const preview = previewOf(result.preview);
  const ran = result.status === "ok" || result.status === "failed" || result.status === "invalid";
  const icon = RESULT_ICONS[result.status];
  if (!ran) return `${action}\n${icon} ${escapeMarkdown(preview)}`;
  const block = result.status === "ok" && isBlock(preview);
  return block ? `${action}${code(preview)}` : `${action}\n${icon}${code(preview) || " (nothing)"}`;
}

function isBlock(text: string): boolean {
  return text.length > 120 || /[\n`]/.test(text);
}

function code(text: string): string {
  if (!text) return "";
  return isBlock(text) ? `\n${codeBlock(text)}` : ` ${codeSpan(text)}`;
}

export function previewOf(text: string): string {
  return shorten(text, PREVIEW_CHARS, PREVIEW_LINES);
}

/** Says how much it left out, and never cuts a character in two. */
export function shorten(text: string, chars: number, lines = Number.POSITIVE_INFINITY): string {
  const whole = text.trim();
  const kept = whole
    .slice(0, chars)
    .split("\n")
    .slice(0, lines)
    .join("\n")
    .replace(/[\uD800-\uDBFF]$/, "");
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

function renderApproval(view: ApprovalView, approvers: string[], commandChars: number): Rendered {
  const { command, language } = view.request;
  const shown = spelledOut(command);
  const tooLong = shown.length > commandChars;
  const who = escapeMarkdown(approvers.length ? approvers.join(", ") : view.owner.name);
  const rest = isContained(view.request) ? ", ⏩ to run this run's later ones with no network too," : "";
  const lines = [
    `**Run this ${escapeMarkdown(view.tool)} call?** (${conditionsOf(view.request)})`,
    tooLong ? `It is ${command.length} characters long: read the attached file.` : codeBlock(shown, language),
    shown === command ? "" : "Each ⟨U+…⟩ stands for one character that chat would hide or misread.",
    view.outcome
      ? escapeMarkdown(`${view.outcome}.`)
      : `React ✅ to run it${rest} or ❌ to refuse. Who may approve: ${who}.`,
  ];
  const files = tooLong ? [{ name: "command.txt", bytes: Buffer.from(shown) }] : undefined;
  return { markdown: lines.filter(Boolean).join("\n"), files };
}
