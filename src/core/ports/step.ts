import type { Call, ModelReply } from "../messages.ts";
import type { Event, Outcome, Purpose } from "../thread/events.ts";
import type { Attachment } from "../thread/place.ts";
import type { ModelRequest } from "./model.ts";
import type { Tool } from "./tool.ts";

export interface ModelStep extends Pick<ModelRequest, "toolChoice" | "constrained" | "schema"> {
  do: "model";
  /** This is journalled with the reply, so that the mode can tell its replies apart. */
  purpose: Purpose;
  /** This text goes at the end of the prompt. */
  instruction?: string;
  /** Keeps the tools in a small model's prompt even when it may call none, so that its cache of the prompt stays valid. */
  keepsPrefix?: boolean;
  /** Neither the instruction nor the reply joins the history. */
  transient?: boolean;
  /** For one small judgement: the model sees this system prompt and the instruction, with no history and no tools. */
  standalone?: { system: string; maxTokens: number };
  /** Ends the call early, with the text so far as its reply, once that text shows that the rest is of no use. */
  stopsAt?(text: string): boolean;
  /** Puts the reply in the form that is journalled. It may add a `problem` to the reply, or remove one. */
  read?(reply: ModelReply): ModelReply;
  /** The reply is not meant for people as it stands, so no draft shows it. */
  unstreamed?: boolean;
}

/** A call whose tool exists, whose arguments are valid and whose approval, if it needs one, was given. */
export interface ReadyCall {
  call: Call;
  tool: Tool;
  args: Record<string, unknown>;
}

export interface ToolsStep {
  do: "tools";
  calls: ReadyCall[];
}

export interface FinishStep {
  do: "finish";
  /** With no outcome, the answer is posted and the run goes on. */
  outcome?: Outcome;
  reason?: string;
  answer?: string;
  /** An answer that fails the citation check is held back, with a `review` event. */
  repairable?: boolean;
  /** The doubtful claims that the model has judged to be unsupported. */
  rejected?: string[];
  /** Code put the answer together, so it has yet to join the model's history. */
  composed?: boolean;
}

export type Step =
  | ModelStep
  | FinishStep
  | ToolsStep
  | { do: "fetch"; attachment: Attachment }
  | { do: "erase" }
  | { do: "record"; events: Event[] }
  /** Waits until an event arrives, or until the given time. */
  | { do: "wait"; until?: number };

export function record(...events: Event[]): Step {
  return { do: "record", events };
}
