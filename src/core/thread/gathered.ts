// What a thread has gathered: its sources, links and files.

import type { Call } from "../messages.ts";
import type { EventOf } from "./events.ts";
import { linkKey, linksIn } from "./links.ts";
import type { FileInfo } from "./place.ts";

export interface Source {
  number: number;
  /** A web address, or a path in the workspace. */
  address: string;
  title: string;
  /** When it was published. */
  date?: string;
  /** The keys of the records that hold what was read there. */
  keys: string[];
}

export interface Gathered {
  /** Source number N is at index N - 1. */
  sources: Source[];
  /** The links that the model was given. One from a `tool`, such as a script, may have been made up by the model. */
  links: Map<string, "outside" | "tool">;
  /** The model has been shown an attachment, a private note, the chat or the library's own. */
  readPrivate: boolean;
  /** What it was shown of the chat and the library. */
  teamTexts: string[];
  /** Each workspace file as the thread last saw it. */
  files: Map<string, FileInfo>;
}

export function nothingGathered(): Omit<Gathered, "files"> {
  return { sources: [], links: new Map(), readPrivate: false, teamTexts: [] };
}

export function gatherSource(state: Gathered, { number, address, title, key, date }: EventOf<"source">): void {
  const known = state.sources[number - 1];
  const keys = [...(known?.keys ?? []), key];
  state.sources[number - 1] = { number, address, title, date: date ?? known?.date, keys };
  state.links.set(linkKey(address), "outside");
}

export function gatherFiles(state: Gathered, files: FileInfo[] = []): void {
  for (const file of files) state.files.set(file.path, file);
}

export function gatherResult(
  state: Gathered,
  call: Call,
  { status, text, origin, extracts = [] }: EventOf<"result">,
): void {
  if (origin && origin !== "web") state.readPrivate = true;
  if (origin === "team")
    state.teamTexts.push(text, ...extracts.flatMap(({ sentences }) => sentences.map((one) => one.text)));
  if (status === "ok") addLinks(state, text, origin === "web" || origin === "team" ? "outside" : "tool", call);
  for (const { links = [] } of origin === "web" ? extracts.flatMap(({ sentences }) => sentences) : [])
    for (const { url } of links) state.links.set(linkKey(url), "outside");
}

/** Records a text's links. Those in the call's own arguments are skipped, because the model wrote them. */
export function addLinks({ links }: Gathered, text: string, from: "outside" | "tool", call?: Call): void {
  const found = linksIn(text);
  const own = new Set(found.length && call ? linksIn(Object.values(call.args).join(" ")).map(linkKey) : []);
  for (const key of found.map(linkKey)) if (!own.has(key) && links.get(key) !== "outside") links.set(key, from);
}
