// One run of each strategy, for tests that interrupt them. Each runs one approved command.
import type { ChatStandIn, Thread } from "../stand-ins/chat.ts";
import type { Reply, Turn } from "../stand-ins/model.ts";
import { planOf } from "./plans.ts";
import { search } from "./script.ts";
import { article } from "./site.ts";

const FACT = "The bay has a range of 11 metres";
export const PAGES = { "/bay": article("The bay", `${FACT}.`, "It fills and empties twice a day. ".repeat(10)) };
export const END = "That is all.";

/** `shows` is what the thread must hold exactly once when the run is over. */
export const RUNS = {
  react: { prefix: "", shows: ["First a search.", "Now the command.", "Approved by Ana", END] },
  plan: { prefix: "/plan ", shows: ["📋", "Start it", "Step b is next.", "Approved by Ana", END] },
  research: {
    prefix: "/research ",
    shows: ["Read ", "`echo ran", "Cycle 2", "Finding #1", "📌", "Approved by Ana", END],
  },
};
export type Kind = keyof typeof RUNS;

/** The command appends a line to the file `name`, which so tells how often it ran. */
export const requestFor = (kind: Kind, name: string, more = "") => `${RUNS[kind].prefix}${more} do ${kind} as ${name}`;

/** Answers from the prompt alone, so a request that is made again gets the same reply. */
export function playRuns(siteUrl: string) {
  return ({ all, latest, results, schema }: Turn): Reply => {
    const [, kind, name] = /do (react|plan|research) as ([\w-]+)/.exec(all) ?? [];
    const command = `echo ran >> ${name}${name?.startsWith("slow") ? "; sleep 20" : ""}`;
    const shell: Reply = { text: "Now the command.", calls: [["shell", { command }]] };
    if (kind === "react") return [search("tides", "First a search."), shell][results.length] ?? { text: END };
    const cited = /\[\d+\](?= The bay)/.exec(results.findLast((result) => result.includes("twice a day")) ?? "");
    if (latest.includes("<final>"))
      return { text: `<final>${kind === "research" ? `The bay's range is 11 metres ${cited}. ` : ""}${END}</final>` };
    if (kind === "plan") {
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

/** What is wrong with a finished run, given what its command wrote. */
export function flawsOf(chat: ChatStandIn, thread: Thread, kind: Kind, written: string) {
  const replies = chat.replies(thread);
  const shown = replies.map(({ text }) => text).join("\n");
  const texts = replies.map(({ text }) => text).filter(Boolean);
  const ran = written.split("\n").length - 1;
  const unknown = shown.includes("outcome is unknown");
  const uploads = replies.flatMap(({ files }) => files).length;
  return [
    ...RUNS[kind].shows.map((mark) => {
      const times = shown.split(mark).length - 1;
      return times !== 1 && `"${mark}" shows ${times} times`;
    }),
    new Set(texts).size < texts.length && "a reply is doubled",
    /✍️|⏳|⬜|may approve/.test(shown) && "a draft, a step or a request was left open",
    (ran > 1 || (ran === 0 && !unknown)) && `the command ran ${ran} times`,
    uploads !== ran && `its file was posted ${uploads} times`,
  ].filter((flaw) => flaw !== false);
}
