import type { Mode } from "../../core/ports/mode.ts";
import type { TeamEvent } from "./events.ts";
import { findingsDigest, soFar } from "./findings.ts";
import { freeStep } from "./free/cycle.ts";
import { BRIEF } from "./free/prompts.ts";
import { guidedStep, isGuided } from "./guided/cycle.ts";
import { showResearch, voteOn } from "./panels.ts";
import { nextTime } from "./schedule.ts";
import { applyToResearch } from "./state.ts";
import { researchTools } from "./tools.ts";

export { briefOf } from "./brief.ts";
export { briefDocument } from "./document.ts";
export { RESEARCH_STYLES } from "./events.ts";
export { describeWatch, parseWatch } from "./schedule.ts";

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
  tools: researchTools,
  soFar,
  start: () => ({ research: { findings: [], firstRead: new Map(), cycleAt: 0, reflectedAt: 0 } }),
  apply: applyToResearch,
  inbound: { vote: true, watch: true } satisfies Record<TeamEvent["type"], true>,
  scheduled({ research: { watch } }) {
    const at = watch && nextTime(watch, watch.since);
    if (!at) return undefined;
    const { owner, goal } = watch;
    return { at, mode: "watch", owner, task: goal, cancel: (place) => ({ type: "watch", place, by: owner }) };
  },
  pinned: ({ research: { findings } }, tokens) =>
    findings.length > 0 ? `Findings recorded so far:\n${findingsDigest(findings, tokens)}` : undefined,
  show: showResearch,
  vote: voteOn,
  describe: (event) =>
    event.type === "vote"
      ? `${event.by.name} ${event.disputed ? "disputes" : "confirms"} finding #${event.finding}. ${event.reason ?? ""}`
      : undefined,
};
