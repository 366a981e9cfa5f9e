import type { Entry, Event, ModeEvent } from "../../core/thread/events.ts";
import { codeBlock, escapeMarkdown } from "../../markdown/text.ts";
import { modes } from "../../modes/index.ts";

/** A thread's whole journal, for programs or for people. */
export function exportThread(entries: Entry[], format: "md" | "jsonl"): string {
  if (format === "jsonl") {
    return entries.map(({ seq, at, event }) => `${JSON.stringify({ seq, at: new Date(at), ...event })}\n`).join("");
  }
  const usages = entries.flatMap(({ event }) => ("usage" in event && event.usage) || []);
  const sum = (part: "input" | "output"): number => usages.reduce((total, usage) => total + usage[part], 0);
  const usage = `---\nModel calls: ${usages.length}. Tokens in: ${sum("input")}. Tokens out: ${sum("output")}.`;
  return `${[...entries.map(({ at, event }) => describe(event, new Date(at))).filter(Boolean), usage].join("\n\n")}\n`;
}

function describe(event: Event, at: Date): string {
  const time = `${at.toISOString().slice(0, 16).replace("T", " ")} UTC`;
  switch (event.type) {
    case "message":
      return `## ${escapeMarkdown(event.author.name)}, ${time}\n\n${event.text}`;
    case "reply":
    case "calls": {
      const thought = event.calls.length && event.text ? [`💭 ${event.text}`] : [];
      const calls = event.calls.map(({ name, args }) => `🔧 ${name}\n${codeBlock(JSON.stringify(args), "json")}`);
      return [...thought, ...calls].join("\n\n");
    }
    case "result":
      return codeBlock(event.text);
    case "answer":
    case "said":
      return `## Threadwright, ${time}\n\n${event.text}`;
    case "decision":
      return `${event.verdict === "denied" ? "Denied" : "Approved"} by ${escapeMarkdown(event.by.name)}.`;
    case "cycle":
      return `### Cycle ${event.number}`;
    case "clear":
      return `Cleared by ${escapeMarkdown(event.by.name)}.`;
    case "notice":
      return escapeMarkdown(event.text);
    case "finished":
      return escapeMarkdown(event.reason ?? "");
    case "changed":
    case "erased":
    case "progress":
    case "command":
    case "posted":
    case "stop":
    case "resume":
    case "purged":
    case "configured":
    case "run":
    case "approval":
    case "started":
    case "unanswered":
    case "restarted":
    case "review":
    case "compaction":
    case "clipped":
    case "overflow":
    case "fallback":
    case "offered":
    case "note":
    case "source":
    case "attached":
    case "files":
      return "";
    default:
      return escapeMarkdown(modes.map((mode) => mode.describe?.(event satisfies ModeEvent) ?? "").join(""));
  }
}
