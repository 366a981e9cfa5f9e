// Research asks what the team already has, in its library and its chat, before it goes to the web.
import { occursIn, plain } from "../../citations/quotes.ts";
import type { Call } from "../../core/messages.ts";
import { isOn, type Rules } from "../../core/ports/services.ts";
import { type DriverEvent, type EventOf, is } from "../../core/thread/events.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { citationsOf, type Quote } from "../../documents/support.ts";
import { escapeMarkdown } from "../../markdown/text.ts";
import { quoteLine, section } from "./brief.ts";
import type { Finding } from "./findings.ts";

const MOST_LISTED = 2;
const TEAM_TOOLS = ["search_library", "search_chat"];

/** A watch makes no such calls, because it looks for news. */
export function teamCalls(state: RunningState, rules: Rules, query: string): Call[] {
  const names = state.run.mode === "watch" ? [] : TEAM_TOOLS.filter((name) => isOn(rules, state, name));
  return names.map((name, at) => ({ id: `team_${state.seq}_${at}`, name, args: { query } }));
}

export function asksTeam({ name }: Pick<Call, "name">): boolean {
  return TEAM_TOOLS.includes(name);
}

/** What the library and the chat gave, whether code or the model asked. */
function teamResults(log: DriverEvent[]): EventOf<"result">[] {
  const calls = log.flatMap((event) => (event.type === "calls" || event.type === "reply" ? event.calls : []));
  const ids = new Set(calls.filter(asksTeam).map(({ id }) => id));
  return log.filter(is("result")).filter(({ callId, status }) => status === "ok" && ids.has(callId));
}

/** Whether the model has been shown a source from the library or the chat. */
export function heardFromTeam({ run }: RunningState): boolean {
  return teamResults(run.log).some(({ text }) => /\[\d+\]/.test(text));
}

/** The part of a report that lists the findings for which the team already had evidence. */
export function alreadyKnown({ run }: RunningState, findings: Finding[]): string[] {
  const texts = teamResults(run.log).flatMap(({ text, extracts }) =>
    extracts ? extracts.flatMap(({ sentences }) => sentences.map((one) => one.text)) : text,
  );
  const known = plain(texts.join("\n"));
  const wasKnown = ({ quote }: Quote): boolean => occursIn(known, quote);
  const lines = findings
    .filter(({ evidence }) => evidence.every(wasKnown))
    .map(({ claim, evidence }) => `- ${escapeMarkdown(claim)} ${citationsOf(evidence)}`);
  const helped = findings.flatMap(({ evidence }) => (evidence.every(wasKnown) ? [] : evidence.filter(wasKnown)));
  const quotes = helped.map(quoteLine);
  const all = [...new Set([...lines, ...quotes])];
  const used = findings.filter(({ evidence }) => evidence.some(wasKnown));
  // A long list would only repeat the rest of the report.
  const short = `Its library or chat had evidence for ${used.length} of the ${findings.length} findings: ${citationsOf(used.flatMap(({ evidence }) => evidence.filter(wasKnown)))}`;
  return section("What the team already knew", all.length > MOST_LISTED || lines.length > 1 ? [short] : all);
}
