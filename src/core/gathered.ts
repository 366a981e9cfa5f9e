// What a thread has gathered: its sources, findings, links and files.
import { type Entry, type Event, type EventOf, is } from "./events.ts";
import { linkKey, linksIn } from "./links.ts";
import type { Call } from "./model.ts";
import { head } from "./tokens.ts";
import type { FileInfo } from "./workspace.ts";

export interface Source {
  number: number;
  /** A web address, or a path in the workspace. */
  address: string;
  title: string;
  /** Of the records that hold what was read there. */
  keys: string[];
}

export interface Finding {
  number: number;
  /** The position of the event that first recorded it. */
  seq: number;
  claim: string;
  evidence: { source: number; quote: string }[];
  contradicts?: number;
  /** Each person's latest, by their id. */
  votes: Map<string, EventOf<"vote"> & { seq: number }>;
}

export interface Gathered {
  /** Number N is at N - 1, in both. */
  sources: Source[];
  findings: Finding[];
  /** Links that the model was given. A `tool`, such as a script, may have been handed its link by the model. */
  links: Map<string, "outside" | "tool">;
  /** The model has been shown an attachment or a private note. */
  readPrivate: boolean;
  /** Each workspace file as the thread last saw it. */
  files: Map<string, FileInfo>;
}

export function nothingGathered(): Omit<Gathered, "files"> {
  return { sources: [], findings: [], links: new Map(), readPrivate: false };
}

export function gather(state: Gathered, { seq, event }: Entry): void {
  switch (event.type) {
    case "message":
      addLinks(state, event.text, "outside");
      return;
    case "source": {
      const { number, address, title, key } = event;
      state.sources[number - 1] = { number, address, title, keys: [...(state.sources[number - 1]?.keys ?? []), key] };
      state.links.set(linkKey(address), "outside");
      return;
    }
    case "finding": {
      const { number, claim, source, quote, contradicts } = event;
      state.findings[number - 1] ??= { number, seq, claim, evidence: [], contradicts, votes: new Map() };
      state.findings[number - 1]?.evidence.push({ source, quote });
      return;
    }
    case "vote":
      state.findings[event.finding - 1]?.votes.set(event.by.id, { ...event, seq });
      return;
    case "attached":
      if (!event.file) return;
      state.files.set(event.file.path, event.file);
      state.readPrivate = true;
      return;
    case "files":
    case "answer":
      for (const file of event.files ?? []) state.files.set(file.path, file);
  }
}

export function gatherResult(state: Gathered, call: Call, { status, text, origin }: EventOf<"result">): void {
  if (origin === "private") state.readPrivate = true;
  if (status === "ok") addLinks(state, text, origin === "web" ? "outside" : "tool", call);
}

/** A result that only repeats a link from its own call does not vouch for it. */
function addLinks({ links }: Gathered, text: string, from: "outside" | "tool", call?: Call): void {
  const found = linksIn(text);
  const own = new Set(found.length && call ? linksIn(Object.values(call.args).join(" ")).map(linkKey) : []);
  for (const key of found.map(linkKey)) if (!own.has(key) && links.get(key) !== "outside") links.set(key, from);
}

export function disputesOf({ votes }: Finding): (EventOf<"vote"> & { seq: number })[] {
  return [...votes.values()].filter(({ disputed }) => disputed);
}

export function disputeText({ by, finding, reason }: EventOf<"vote">): string {
  return `${by.name} disputes finding #${finding}${reason ? `: ${reason}` : "."}`;
}

/** The note that ended the latest research cycle among these events. */
export function latestNote(events: Event[]): string | undefined {
  const notes = events.filter(is("reply")).filter(({ purpose }) => purpose === "note" || purpose === "execute");
  return notes.findLast(({ calls, problem }) => calls.length === 0 && !problem)?.text;
}

const LEAST_TOKENS_A_FINDING = 24;

/** The findings for the model, within a size. When there are too many, the first and the latest stay. */
export function findingsDigest(findings: Finding[], tokens: number, quoted = false): string {
  const half = Math.max(Math.floor(tokens / LEAST_TOKENS_A_FINDING / 2), 1);
  const shown = findings.length > half * 2 ? [...findings.slice(0, half), ...findings.slice(-half)] : findings;
  const lines = shown.map((finding) => {
    const [{ source, quote } = { source: 0, quote: "" }] = finding.evidence;
    const label = `- #${finding.number}${disputesOf(finding).length ? " (disputed)" : ""}`;
    const whole = quoted ? `${finding.claim} "${quote}"` : finding.claim;
    const room = tokens / shown.length - 8;
    return `${label} ${head(whole, room) === whole ? whole : head(finding.claim, room)} [${source}]`;
  });
  if (shown !== findings) lines.splice(half, 0, `(${findings.length - shown.length} more are recorded.)`);
  return lines.join("\n");
}
