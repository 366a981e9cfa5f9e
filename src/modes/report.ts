import type { ModelReply } from "../core/model.ts";
import type { Run } from "../core/state.ts";
import type { ModelStep, Step } from "../core/step.ts";

const FORM = "Reason inside <analysis></analysis> if you need to, then write the answer inside <final></final>.";

/** The closing answer of a plan or of research. One that fails the citation check gets one chance of repair. */
export function report({ log }: Run, instruction: string): Step {
  const last = log.at(-1);
  if (last?.type === "review") {
    const problems = last.problems.map((problem) => `- ${problem}`).join("\n");
    return write(
      "repair",
      `Code checked your answer:\n${problems}\nWrite all of it again, with these corrected or left out.`,
    );
  }
  if (last?.type === "reply" && (last.purpose === "report" || last.purpose === "repair")) {
    return { do: "finish", outcome: "answered", answer: answerOf(last), repairable: last.purpose === "report" };
  }
  return write("report", instruction);
}

/** A report is written, and is being checked or repaired. */
export function isReporting({ log }: Run): boolean {
  const last = log.at(-1);
  return (
    last?.type === "review" || (last?.type === "reply" && (last.purpose === "report" || last.purpose === "repair"))
  );
}

export function answerOf({ text, cutOff }: ModelReply): string {
  return cutOff ? `${text}\n\n⚠️ The model reached its output limit here.` : text;
}

function write(purpose: string, instruction: string): ModelStep {
  return {
    do: "model",
    purpose,
    instruction: `${instruction}\n${FORM}`,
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

/** For a reply that the run can do without: an unusable one counts as empty, and is not asked for again. */
export function forgiven({ problem, ...reply }: ModelReply): ModelReply {
  return problem ? { ...reply, text: "", raw: reply.raw ?? reply.text } : reply;
}
