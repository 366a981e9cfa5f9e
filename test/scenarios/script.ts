// Scripts for the model stand-in, so that one bot can play a different scene in each thread.
import { eventually } from "../stand-ins/loopback.ts";
import type { ModelStandIn, Reply, Turn } from "../stand-ins/model.ts";

type Line = string | Reply | ((turn: Turn) => Reply | Promise<Reply>);

/**
 * A scene starts at the latest message that ends with its cue, and gives one line a turn, repeating the last.
 * With no cue, the model answers "Heard: " and the last line of the prompt.
 */
export function play(model: ModelStandIn, scenes: Record<string, Line[]>) {
  const cueOf = (text = "") => Object.keys(scenes).find((cue) => text.endsWith(cue));
  model.script = (turn) => {
    const at = turn.messages.findLastIndex(({ role, text }) => role === "user" && cueOf(text));
    const lines = scenes[cueOf(turn.messages[at]?.text) ?? ""] ?? [echo];
    const said = turn.messages.slice(at).filter(({ role }) => role === "assistant").length;
    const line = lines[Math.min(said, lines.length - 1)] as Line;
    return typeof line === "function" ? line(turn) : typeof line === "string" ? { text: line } : line;
  };
}

export const echo = ({ latest }: Turn): Reply => ({ text: `Heard: ${latest.split("\n").at(-1)}` });
export const reportResult = ({ results }: Turn): Reply => ({ text: `Result: ${results.at(-1)}` });
export const shell = (command: string): Reply => ({ calls: [["shell", { command }]] });
export const search = (query: string, text = ""): Reply => ({ text, calls: [["web_search", { query }]] });
export const never = () => new Promise<Reply>(() => {});

/** Holds a reply or a stream until the test opens it. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const turnsWith = (model: ModelStandIn, text: string) => model.turns.filter(({ all }) => all.includes(text));

/** Waits for the latest request that holds `text`. */
export const asked = (model: ModelStandIn, text: string) =>
  eventually(`the model to be asked "${text}"`, () => turnsWith(model, text).at(-1)) as Promise<Turn>;
