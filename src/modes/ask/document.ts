// A small model writes a long text well, but not inside a call's JSON. So when it is asked for a document, it writes
// only the text, and code makes the file.
import { isOn, isOnSmallModel, type Rules } from "../../core/ports/services.ts";
import { type ModelStep, record, type Step } from "../../core/ports/step.ts";
import { is } from "../../core/thread/events.ts";
import type { RunningState } from "../../core/thread/state.ts";
import { keywordsOf } from "../../documents/terms.ts";
import { codeSpan } from "../../markdown/text.ts";
import { answerOf } from "../report.ts";
import { withCitations } from "./attribution.ts";
import { fileAskedFor } from "./wanted-file.ts";

const TOOL = "write_document";
const REUSES =
  /\b(?:save|export|put|turn|convert|make|send me|give me) (?:that|it|your answer|the answer) (?:as|in|into|to|an?)\b/i;
/** A shorter reply with no heading, list or table is a question or an excuse, and no document. */
const LEAST_CHARS = 300;

function wantedDocument(state: RunningState, rules: Rules, text = ""): string | undefined {
  if (!isOnSmallModel(rules, state) || !isOn(rules, state, TOOL)) return undefined;
  const stem = keywordsOf(/^#+ (.{1,80})/m.exec(text)?.[1] ?? "").slice(0, 6);
  const path = fileAskedFor(state, stem.join("-") || "document");
  return path && !/\.csv$/i.test(path) ? path : undefined;
}

/** What the model is told at the start of a run that asks for a document. */
export function documentInstruction(state: RunningState, rules: Rules): Pick<ModelStep, "instruction"> {
  const path = state.run.log.some(is("reply")) ? undefined : wantedDocument(state, rules);
  if (!path) return {};
  const form = /\.xlsx$/i.test(path) ? "a Markdown table" : "Markdown, starting with a # title";
  return { instruction: `Reply with only the file's content, as ${form}. The file is then made for you.` };
}

/** Makes the file once there is a text for it, and then ends the run. Otherwise the run goes on as usual. */
export function documentStep(state: RunningState, rules: Rules): Step | undefined {
  const { log, task } = state.run;
  if (!wantedDocument(state, rules) || log.some(is("answer"))) return undefined;
  const made = log.filter(is("calls")).findLast(({ calls }) => calls[0]?.name === TOOL)?.calls[0];
  if (made) return afterWriting(state, made.id, String(made.args.path), String(made.args.markdown));
  const last = log.at(-1);
  const earlier = state.transcript.findLast(({ message }) => message.role === "assistant")?.message.text;
  if (!last && earlier && REUSES.test(task)) return write(state, wantedDocument(state, rules, earlier), earlier);
  if (last?.type !== "reply" || last.purpose !== "step" || log.some(is("files"))) return undefined;
  const text = withCitations(state, answerOf({ ...last, text: unfenced(last.text) }));
  const isDocument = text.length >= LEAST_CHARS || /^(?:#|\||[-*] |\d\. )/m.test(text);
  return isDocument ? write(state, wantedDocument(state, rules, text), text) : undefined;
}

/** The model often puts the text in a fence, with a remark before or after it. It may not close the fence. */
function unfenced(reply: string): string {
  const inside = /^```(?:markdown|md)\n([\s\S]*)/m.exec(reply)?.[1];
  if (inside === undefined) return reply;
  const isClosed = inside.split(/^```/m).length % 2 === 0;
  return isClosed ? inside.slice(0, inside.lastIndexOf("\n```")) : inside;
}

function afterWriting(state: RunningState, callId: string, path: string, markdown: string): Step {
  const result = state.run.log.filter(is("result")).find((one) => one.callId === callId);
  const [outcome = "", ...remarks] = result?.text.replace(/^Error from \w+: /, "").split("\n") ?? [];
  const check = remarks.length > 0 ? " Some parts could not be checked or shown, and are marked in it." : "";
  const answer =
    result?.status === "ok"
      ? `Here is ${codeSpan(path)}.${check}`
      : `${markdown}\n\n⚠️ I could not make ${codeSpan(path)}. ${outcome}`;
  return { do: "finish", outcome: "answered", answer, composed: true };
}

function write({ seq }: RunningState, path: string | undefined, markdown: string): Step {
  return record({ type: "calls", text: "", calls: [{ id: `document_${seq}`, name: TOOL, args: { path, markdown } }] });
}
