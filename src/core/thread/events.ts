import type { Call, Message, ModelReply, Usage } from "../messages.ts";
import type { Attachment, FileInfo, Person, Place } from "./place.ts";

export type StepDisplay = "replies" | "card" | "off";

/** What one run may spend. Zero means no limit. Cycles, tool calls and minutes apply only in modes that list them. */
export interface Budget {
  dollars: number;
  tokens: number;
  cycles: number;
  toolCalls: number;
  minutes: number;
}

/** What a thread may set for itself. */
export interface ThreadConfig {
  model?: string;
  /** The names of the tools, or groups of tools, that are on. With no list, all of them are. */
  tools?: string[];
  instructions?: string;
  steps?: StepDisplay;
}

export interface ApprovalRequest {
  /** This is exactly what will run. */
  command: string;
  /** The language in which the command is highlighted. */
  language: string;
  sandboxed: boolean;
  /** `guarded` reaches public web addresses only. */
  network: "none" | "guarded" | "open";
  /** It is no command, but a question for the asker alone, such as whether to set up a watch. `command` is that question. */
  confirms?: boolean;
}

/** `all` also approves the rest of the run's sandboxed commands that have no network. */
export type Verdict = "approved" | "all" | "denied";
export type ResultStatus = "ok" | "failed" | "invalid" | "denied" | "expired" | "stopped" | "unknown";
export type Outcome = "answered" | "limit" | "paused" | "stopped" | "failed";

/**
 * Where a result's text came from. Links in `web` and `team` text may be opened freely. After `private` or `team`
 * text, the model's own links need approval. `team` is the chat and the library.
 */
export type Origin = "web" | "private" | "team";

/** Marks calls whose results the mode reads and the model never sees. The sources that they cite come back as extracts. */
export interface Focus {
  question: string;
  /** How many of a search's results to read. */
  pages?: number;
}

/** The sentences of one source that bear on a question, word for word. */
export interface SourceExtract {
  source: number;
  sentences: ExtractSentence[];
}

export interface ExtractSentence {
  text: string;
  links?: { label: string; url: string }[];
}

/** A claim that code could not decide, for a model to judge by these passages of its source. */
export interface Doubt {
  claim: string;
  passages: string;
}

/** Whose daily budgets a model call counts against. */
export interface Payer {
  person: string;
  channel: string;
}

// A mode adds to these three interfaces, under its own name, with `declare module`.
// biome-ignore-start lint/suspicious/noEmptyInterface: only an interface can be added to
export interface InboundEvents {}
export interface DriverEvents {}
/** The labels that tell a mode why it made each of its model calls. */
export interface Purposes {}
// biome-ignore-end lint/suspicious/noEmptyInterface: only an interface can be added to

export type Purpose = Purposes[keyof Purposes];

/** What people did, and what delivery did. These are appended unconditionally. */
export type InboundEvent = ThreadEvent | InboundEvents[keyof InboundEvents];
/** What the agent did. These are appended by the thread's one driver. */
export type DriverEvent = RunEvent | PromptEvent | MaterialEvent | DriverEvents[keyof DriverEvents];
/**
 * An event that belongs to a mode. Each switch over events ends in `event satisfies ModeEvent`, so that the compiler
 * names every place that has to handle a new event of the core's.
 */
export type ModeEvent = InboundEvents[keyof InboundEvents] | DriverEvents[keyof DriverEvents];

/** What happens to a thread from outside. */
export type ThreadEvent =
  /** `id` is the platform's id for it. A message that is not `addressed` to the bot is only context. */
  | {
      type: "message";
      id: string;
      place: Place;
      author: Person;
      text: string;
      addressed: boolean;
      mode?: string;
      attachments?: Attachment[];
      /** Its author takes no part in the thread: another bot, or someone whom the next message replies to. */
      outsider?: "bot" | "quoted";
    }
  /** A message now has this text and the files at these addresses, or with no text was deleted. The driver then rewrites it. */
  | { type: "changed"; id: string; message: string; text?: string; files?: string[] }
  | { type: "command"; id: string; place: Place; name: string; by: Person; usage?: Usage; payer?: Payer }
  | { type: "decision"; id: string; callId: string; verdict: Verdict; by: Person }
  /** An approval request has been posted in the thread, and its time to expiry starts now. */
  | { type: "posted"; id: string; callId: string }
  /** With `run`, only that run stops, and the requests that wait behind it stay. */
  | { type: "stop"; by: Person; run?: number }
  | { type: "resume"; by: Person }
  | { type: "clear"; by: Person }
  /** Stands in for an event that was deleted. A deleted message keeps its `id`, so that it is never answered again. */
  | { type: "purged"; id?: string }
  /** Replaces the thread's settings. */
  | { type: "configured"; config: ThreadConfig; by: Person }
  /** A notice is shown to people, and the model never sees it. `mention` is the one person to notify. */
  | { type: "notice"; id?: string; text: string; mention?: Person };

/** How a model call was made. */
interface Asked {
  purpose: Purpose;
  model: string;
  /** The position of the last event that the prompt took in. */
  seen: number;
  /** The text that the mode added at the end of the prompt. */
  instruction?: string;
  /** Neither the instruction nor the reply joins the history. */
  transient?: boolean;
  /** The request's size in tokens, by our estimate. */
  estimate: number;
  /** The history limit: the most tokens that the request's history could take. */
  room: number;
  payer?: Payer;
}

/** The course of a run. */
type RunEvent =
  /** `message` is the position of the message that asked for the run. A scheduled run has none. */
  | { type: "run"; message?: number; mode: string; owner: Person; budget: Budget }
  | ({ type: "reply" } & Asked & ModelReply)
  /** Calls that code makes in the model's name. `text` is for people; the model is shown `asWritten`, if given. */
  | { type: "calls"; text: string; calls: Call[]; asWritten?: Call[]; focus?: Focus }
  | { type: "approval"; callId: string; request: ApprovalRequest }
  /** A call that must never repeat is about to run. This is on disk before it does. */
  | { type: "started"; callId: string }
  | {
      type: "result";
      callId: string;
      status: ResultStatus;
      text: string;
      display?: string;
      output?: string;
      extracts?: SourceExtract[];
      origin?: Origin;
    }
  /** One part of a call that takes several steps. `text` is what it gathered, and `cursor` where its tool goes on from. */
  | { type: "progress"; callId: string; text: string; display?: string; cursor: unknown; usage?: Usage; payer?: Payer }
  /** A long run goes in cycles, which its budget counts and whose steps share a reply. `gathered` counts what it has so far. */
  | { type: "cycle"; number: number; gathered: number }
  /** A message to the team. When it `asks`, the run waits for a reply, or until it goes `unanswered`. `offers` is a reply for a button. */
  | { type: "said"; text: string; asks: boolean; offers?: string }
  | { type: "unanswered" }
  /** A process that started at `upSince` has taken the run over. The time before that was not spent on it. */
  | { type: "restarted"; upSince: number }
  /** What the citation check found wrong with, or could not decide about, an answer that was held back. */
  | { type: "review"; problems: string[]; doubts?: Doubt[] }
  /** An answer is `composed` when code wrote it, in which case it is not yet in the model's history. */
  | { type: "answer"; text: string; files?: FileInfo[]; composed?: boolean }
  /**
   * `reason` tells people why a run ended other than with its answer. After a failed model call, `seen` is the last
   * position in its prompt. With `requeue`, the requests that came during the run and had no reply get runs of their own.
   * With `refused`, a content filter stopped that call, and what led to it leaves the model's history.
   */
  | { type: "finished"; outcome: Outcome; reason?: string; seen?: number; requeue?: boolean; refused?: boolean };

/** Events that change what the prompt holds, or which model gets it. */
type PromptEvent =
  /** The summary replaces the turns up to the one at position `through`. `dropped` says why none was written. */
  | {
      type: "compaction";
      seen: number;
      through: number;
      summary: string;
      usage?: Usage;
      payer?: Payer;
      dropped?: string;
      /** The turns were side talk, and were left out. This tells the model how to read them. */
      skipped?: string;
      /** It may have covered a message that has since changed, so its summary was erased and its turns are back. */
      voided?: boolean;
    }
  /** One message was too large by itself, so an excerpt replaces it. */
  | { type: "clipped"; seen: number; turn: number; role: Message["role"]; text: string }
  /** The provider found the prompt too long, so for the rest of the run `room` is the history limit. */
  | { type: "overflow"; room: number }
  | { type: "fallback"; model: string; reason: string }
  /** A group of tools is on offer from now on. */
  | { type: "offered"; group: string }
  /** Text that only the model is shown. `image` is the key of the record that holds a picture to go with it. */
  | { type: "note"; text: string; image?: string };

/** The sources and files that the thread gathers. */
type MaterialEvent =
  /** `key` names the record that holds the text. Reading a source again adds another text under the same number. */
  | {
      type: "source";
      number: number;
      address: string;
      title: string;
      key: string;
      date?: string;
      /** The tool that gave it, if one did. */
      tool?: string;
      /** The text is only what a search engine showed of the page. */
      snippet?: boolean;
      /** The id of the chat message that the text came from, whose deletion erases it. */
      message?: string;
    }
  /** The oldest unfetched attachment is now in the workspace. `problem` says why not, or why it cannot be read. */
  | { type: "attached"; file?: FileInfo; problem?: string; transcript?: string }
  /** Stands in for an erased event, and follows each rewriting of the journal, so that cached states are folded anew. */
  | { type: "erased" }
  /** These files are posted at once, without waiting for the answer. */
  | { type: "files"; files: FileInfo[] };

export type Event = InboundEvent | DriverEvent;
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

export interface Entry {
  /** The position in the thread's journal: 1, 2, 3, with no gaps. */
  seq: number;
  /** Milliseconds since 1970. */
  at: number;
  event: Event;
}

/** A guard for one type of event, for `filter` and `find`. */
export function is<Type extends Event["type"]>(type: Type): (event: Event) => event is EventOf<Type> {
  return (event): event is EventOf<Type> => event.type === type;
}

/** What stands in an event where erased text was. */
export const GONE = "(deleted)";
