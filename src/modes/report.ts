import { z } from "zod";
import type { ModelReply } from "../core/messages.ts";
import { isOnSmallModel, type Rules } from "../core/ports/services.ts";
import type { FinishStep, ModelStep, Step } from "../core/ports/step.ts";
import type { Purpose } from "../core/thread/events.ts";
import { type Doubt, type DriverEvent, type EventOf, is } from "../core/thread/events.ts";
import type { Run, RunningState } from "../core/thread/state.ts";
import { head } from "../core/tokens.ts";
import { jsonIn, judgement } from "./judgement.ts";

declare module "../core/thread/events.ts" {
  interface Purposes {
    report: "report" | "judge" | "repair";
  }
}

const FORM = "Reason inside <analysis></analysis> if you need to, then write the answer inside <final></final>.";

const CLAIMS_JUDGED = 3;
const verdict = z.object({ supported: z.boolean() });

/**
 * The closing answer of a plan or of research, followed by the `appendix` that code wrote. The model judges the claims
 * that the citation check is least sure of, and an answer that fails either way gets one chance of repair.
 */
export function report(state: RunningState, rules: Rules, instruction: string, appendix: string[] = []): Step {
  const { log, task } = state.run;
  // Given room to reason, a small model talks itself out of the answer that is in front of it.
  const form = isOnSmallModel(rules, state)
    ? `The request was: ${head(task, 200)}\nWrite only the answer, inside <final></final>.`
    : FORM;
  const since = log.slice(Math.max(log.findLastIndex(isReport), 0));
  const [written] = since;
  if (!written || !isReport(written)) return write("report", `${instruction}\n${form}`);
  const review = since.find(is("review"));
  const finish = (reply: ModelReply): FinishStep => ({
    do: "finish",
    outcome: "answered",
    answer: [answerOf(reply), ...appendix].join("\n\n"),
  });
  if (!review) return { ...finish(written), repairable: true };

  const replies = since.filter(is("reply"));
  const verdicts = replies.filter(({ purpose }) => purpose === "judge").map((reply) => jsonIn(reply, verdict));
  const doubts = review.doubts?.slice(0, CLAIMS_JUDGED) ?? [];
  const next = doubts[verdicts.length];
  if (next) return judge(next);
  const rejected = doubts.filter((_, at) => verdicts[at]?.supported === false).map(({ claim }) => claim);
  const repaired = replies.find(({ purpose }) => purpose === "repair");
  const problems = [...review.problems, ...rejected.map((claim) => `"${claim}" is not in the source that it cites.`)];
  if (repaired || problems.length === 0) return { ...finish(repaired ?? written), rejected };
  const list = problems.map((problem) => `- ${problem}`).join("\n");
  return write(
    "repair",
    `Code checked your answer:\n${list}\nWrite all of it again, with these corrected or left out.\n${form}`,
  );
}

function isReport(event: DriverEvent): event is EventOf<"reply"> {
  return event.type === "reply" && event.purpose === "report";
}

/** Whether the report has been written, so that only its check and repair remain. */
export function isReporting({ log }: Run): boolean {
  return log.some(isReport);
}

function judge({ claim, passages }: Doubt): ModelStep {
  const instruction = `Source:\n${passages}\n\nClaim: ${claim}\n\nDoes the source support the main point of the claim? Reply in JSON: {"supported": true or false}`;
  return judgement("judge", instruction, verdict, 20);
}

export function answerOf({ text, cutOff }: ModelReply): string {
  return cutOff ? `${text}\n\n⚠️ The model reached its output limit here.` : text;
}

function write(purpose: Purpose, instruction: string): ModelStep {
  return {
    do: "model",
    purpose,
    instruction,
    toolChoice: "none",
    unstreamed: true,
    read: untagged,
  };
}

/** The text between a pair of tags, and the text around them. A tag that is never closed runs to the end. */
export function tagged(text: string, tag: string): { inside?: string; outside: string } {
  const open = new RegExp(`<${tag}>`, "i").exec(text);
  if (!open) return { outside: text };
  const [inside = "", ...after] = text.slice(open.index + open[0].length).split(new RegExp(`</${tag}>`, "i"));
  return { inside, outside: text.slice(0, open.index) + after.join("") };
}

export function withoutTags(text: string): string {
  return text.replace(/<\/?(analysis|final)>/gi, "").trim();
}

function untagged(reply: ModelReply): ModelReply {
  if (reply.problem) return reply;
  const final = tagged(reply.text, "final");
  const analysis = tagged(final.outside, "analysis");
  // A model that writes nothing but an analysis has put its answer there.
  const parts = [final.inside, analysis.outside, analysis.inside].map((part) => withoutTags(part ?? ""));
  const [text, ...others] = parts.filter(Boolean);
  if (!text) return { ...reply, problem: { correction: `Your answer was empty. ${FORM}` } };
  const reasoning = [reply.reasoning, ...others].filter(Boolean).join("\n\n") || undefined;
  return { ...reply, text, reasoning, raw: text === reply.text ? reply.raw : (reply.raw ?? reply.text) };
}
