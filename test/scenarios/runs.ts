// One run of each kind, for tests that interrupt them.
import type { ChatStandIn, Thread } from "../stand-ins/chat.ts";
import type { Reply, Turn } from "../stand-ins/model.ts";
import { planOf } from "./plans.ts";
import { never, search } from "./script.ts";
import { article } from "./site.ts";

const FACT = "The bay has a range of 11 metres";
export const PAGES = { "/bay": article("The bay", `${FACT}.`, "Tides fill and empty it twice a day. ".repeat(10)) };
export const END = "That is all.";

interface Run {
  request(name: string, more: string): string;
  /** What the thread must hold exactly once when the run is over. The last one ends it. */
  shows: string[];
  /** It runs one approved command, which appends a line to the file `name`, and so tells how often it ran. */
  command?: boolean;
  /** The buttons that Ana presses, each once the thread has come that far. Without these, she uses reactions. */
  presses?: Record<string, RegExp>;
  /** What Ana writes once the thread holds the first text. */
  followUp?: [after: string, text: string];
  /** What the web holds for this run, given what its thread shows. */
  pages?(name: string, shown: string): Record<string, string>;
  env?: Record<string, string>;
}

/** Each run has a subject of its own, so that it learns nothing from the others. */
const bayOf = (name: string) => `Loch${name.replaceAll("-", "")}`;
const AT_ONCE = /./;
const doing = (prefix: string, kind: string) => (name: string, more: string) =>
  `${prefix}${more} do ${kind} as ${name}`;

export const RUNS: Record<string, Run> = {
  react: {
    request: doing("", "react"),
    shows: ["First a search.", "Now the command.", "Approved by Ana", END],
    command: true,
  },
  plan: {
    request: doing("/plan ", "plan"),
    shows: ["📋", "Start it", "Step b is next.", "Approved by Ana", END],
    command: true,
  },
  research: {
    request: doing("/research ", "research"),
    shows: ["Read ", "`echo ran", "Cycle 2", "Finding #1", "📌", "Approved by Ana", END],
    command: true,
  },
  buttons: {
    request: doing("/plan ", "buttons"),
    shows: ["📋", "Start it", "Approved by Ana", "Stopped by Ana", "Ana resumed", END],
    command: true,
    presses: {
      Start: AT_ONCE,
      Approve: AT_ONCE,
      Stop: /^(?!.*Stopped by).*(?:Ran `echo|outcome is unknown)/s,
      Continue: AT_ONCE,
    },
  },
  reminders: {
    request: (name, more) => `remind me every Sunday to rest as ${name} ${more}`,
    shows: ["Confirmed by Ana", "I will remind Ana every Sunday", "I will remind Ana on", "Reminder: stretch"],
    presses: { Confirm: AT_ONCE },
    followUp: ["I will remind Ana every Sunday", "/remind in 1 second to stretch"],
  },
  guided: {
    request: (name, more) => `dig into what ${bayOf(name)} is ${more}`,
    shows: ["Confirmed by Ana", "Finding #1", "Finding #2", "👎 Ana disputes finding #1: not so", "now replaced by #2"],
    presses: { Confirm: /^(?!.*Confirmed by)/s, Dispute: /^(?!.*disputes).*Sources/s },
    pages: (name, shown) => ({
      [`/${name}`]: article(bayOf(name), `${bayOf(name)} is a bay with a range of 11 metres.`),
      ...(shown.includes("Sources") && {
        [`/${name}/news`]: article(`${bayOf(name)} news`, `Now ${bayOf(name)} is a bay with a range of 14 metres.`),
      }),
    }),
    env: { RESEARCH_STYLE: "guided" },
  },
};

/** These ask for one command and take reactions, so they can share a process, and be stopped at any point. */
export const PLAIN_KINDS = Object.keys(RUNS).filter((kind) => !RUNS[kind].presses);

export const requestFor = (kind: string, name: string, more = "") => RUNS[kind].request(name, more);

/** Answers from the prompt alone, so a request that is made again gets the same reply. */
export function playRuns(siteUrl: string) {
  return ({ all, latest, results, schema }: Turn): Reply | Promise<Reply> => {
    if (schema?.properties?.answer) {
      const answer = `The range is ${all.includes("was disputed") ? 14 : 11} metres.`;
      return { text: JSON.stringify({ answer }) };
    }
    const [, kind, name] = /do (react|plan|research|buttons) as ([\w-]+)/.exec(all) ?? [];
    const command = `echo ran >> ${name}${name?.startsWith("slow") ? "; sleep 20" : ""}`;
    const shell: Reply = { text: "Now the command.", calls: [["shell", { command }]] };
    if (kind === "react") return [search("tides", "First a search."), shell][results.length] ?? { text: END };
    const cited = /\[\d+\](?= The bay)/.exec(results.findLast((result) => result.includes("twice a day")) ?? "");
    if (kind === "buttons" && latest.includes("<final>") && !all.includes("resumed the work")) return never();
    if (latest.includes("<final>"))
      return { text: `<final>${kind === "research" ? `The bay's range is 11 metres ${cited}. ` : ""}${END}</final>` };
    if (kind === "plan" || kind === "buttons") {
      if (!schema || latest.includes("Next is step"))
        return { text: `Step ${/Next is step (\w)/.exec(latest)?.[1]} is next.` };
      if (latest.includes("failed")) return { text: planOf() };
      return { text: planOf(["a", "web_search", { query: "tides" }], ["b", "shell", { command }]) };
    }
    if (/Research cycle [2-9]/.test(latest)) return { calls: [["stop", { reason: "Enough." }]] };
    const cycle: Reply[] = [
      { calls: [["read_page", { url: `${siteUrl}/bay` }]] },
      { calls: [["record_finding", { claim: `${FACT}.`, source: `${siteUrl}/bay`, quote: FACT }]] },
      shell,
    ];
    const page = results.findIndex((result) => result.includes(FACT));
    return cycle[page < 0 ? 0 : results.length - page] ?? { text: "One bay is measured." };
  };
}

/** Gives a function that has Ana start the thread's plan and approve its open requests, each once, even while the bot is down. */
export function approver(chat: ChatStandIn) {
  const approved = new Set<string>();
  return (thread: Thread) => {
    for (const reply of chat.replies(thread)) {
      const last = reply.text.includes("Start it") ? "yes" : "no";
      if (approved.has(reply.id) || !chat.reactionsOn(reply).includes(last)) continue;
      approved.add(reply.id);
      chat.react("ana", reply, "yes");
    }
  };
}

/** Gives a function that has Ana press a button. A click can die with the process, so she presses again after each `life`. */
export function presser(chat: ChatStandIn, life: () => unknown) {
  const pressed = new Map<string, unknown>();
  return (thread: Thread, label: string) => {
    const reply = chat.replies(thread).findLast(({ buttons }) => buttons.includes(label));
    const key = `${reply?.id} ${label}`;
    if (!reply || !chat.connected() || pressed.get(key) === life()) return;
    pressed.set(key, life());
    chat.press("ana", reply, label, label === "Dispute" ? "not so" : undefined).catch(() => {});
  };
}

/** What is wrong with a finished run, given what its command wrote. */
export function flawsOf(chat: ChatStandIn, thread: Thread, kind: string, written: string) {
  const { shows, command } = RUNS[kind];
  const replies = chat.replies(thread);
  const shown = replies.map(({ text }) => text).join("\n");
  const texts = replies.map(({ text }) => text).filter(Boolean);
  const ran = written.split("\n").length - 1;
  const unknown = shown.includes("outcome is unknown");
  const uploads = replies.flatMap(({ files }) => files).length;
  return [
    ...shows.map((mark) => {
      const times = shown.split(mark).length - 1;
      return times !== 1 && `"${mark}" shows ${times} times`;
    }),
    new Set(texts).size < texts.length && "a reply is doubled",
    /✍️|⏳(?! That starts when)|⬜|may approve|for Ana to say/.test(shown) &&
      "a draft, a step or a request was left open",
    replies.some(({ buttons }) => buttons.length > 0 && !buttons.includes("Dispute")) && "a button was left",
    command && (ran > 1 || (ran === 0 && !unknown)) && `the command ran ${ran} times`,
    uploads !== ran && `its file was posted ${uploads} times`,
  ].filter(Boolean);
}
