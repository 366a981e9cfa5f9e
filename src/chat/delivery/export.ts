import type { Entry, Event } from "../../core/thread/events.ts";
import { codeBlock, escapeMarkdown } from "../../markdown/text.ts";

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
    case "vote":
      return escapeMarkdown(
        `${event.by.name} ${event.disputed ? "disputes" : "confirms"} finding #${event.finding}. ${event.reason ?? ""}`,
      );
    case "clear":
      return `Cleared by ${escapeMarkdown(event.by.name)}.`;
    case "notice":
      return escapeMarkdown(event.text);
    case "finished":
      return escapeMarkdown(event.reason ?? "");
    default:
      return "";
  }
}
