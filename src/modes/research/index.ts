import type { Mode } from "../../core/ports/mode.ts";
import { nextTime } from "../schedule/recurring.ts";
import { recurrenceInWords } from "../schedule/words.ts";
import type { TeamEvent } from "./events.ts";
import { findingsDigest, soFar } from "./findings.ts";
import { freeStep } from "./free/cycle.ts";
import { BRIEF } from "./free/prompts.ts";
import { guidedStep, isGuided } from "./guided/cycle.ts";
import { showResearch, whereIs } from "./panels.ts";
import { startingTools } from "./starting.ts";
import { applyToResearch, nextWatch } from "./state.ts";
import { researchTools } from "./tools.ts";
import { votesOn } from "./votes.ts";

export { parseWatch } from "../schedule/recurring.ts";
export { briefOf } from "./brief.ts";
export { briefDocument } from "./document.ts";
export { RESEARCH_STYLES } from "./events.ts";
export { watchEvents } from "./starting.ts";
export { votesOn } from "./votes.ts";

/**
 * Cycles of searching and reading, steered by code (guided) or by the model (free). Under the name `nonstop` every turn
 * must make a call, and under the name `watch` it reports only what is new.
 */
export const research: Mode = {
  names: ["research", "nonstop"],
  scheduledName: "watch",
  traits: {
    budget: ["cycles", "toolCalls", "minutes"],
    thinksIn: ["reflect", "execute", "note"],
    answersIn: ["aside"],
  },
  brief: BRIEF,
  next: (state, rules) => (isGuided(state, rules) ? guidedStep : freeStep)(state, rules),
  tools: (records) => [...researchTools(records), ...startingTools(records)],
  soFar,
  start: () => ({ research: { findings: [], watches: [], firstRead: new Map(), cycleAt: 0, reflectedAt: 0 } }),
  apply: applyToResearch,
  inbound: { vote: true, watch: true } satisfies Record<TeamEvent["type"], true>,
  scheduled(state) {
    const { watch, at } = nextWatch(state) ?? {};
    return watch && at ? { at, mode: "watch", owner: watch.owner, task: watch.goal } : undefined;
  },
  schedules: ({ research }) =>
    research.watches.map((watch) => ({
      kind: "watch",
      text: watch.goal,
      owner: watch.owner,
      when: recurrenceInWords(watch),
      next: nextTime(watch, watch.since) ?? watch.since,
      cancel: (place, by) => ({ type: "watch", cancels: watch.number, place, by }),
    })),
  pinned: ({ research: { findings } }, tokens) =>
    findings.length > 0 ? `Findings recorded so far:\n${findingsDigest(findings, tokens)}` : undefined,
  show: showResearch,
  whereIs,
  vote(state, panel, vote) {
    const finding = state.research.findings.find(({ seq }) => seq === panel);
    return finding && votesOn(state, finding, vote);
  },
  describe: (event) =>
    event.type === "vote"
      ? `${event.by.name} ${event.disputed ? "disputes" : "confirms"} finding #${event.finding}. ${event.reason ?? ""}`
      : undefined,
};
