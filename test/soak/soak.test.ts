// One bot on both platforms, with faults throughout. It is killed now and then in the first part, and then one
// process lives long enough to show a leak. SOAK_MINUTES and SOAK_SEED change the length and the dice.
// With TEST_STORE=postgres, it is a gateway and two workers, and each kill takes one of the three.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { needsBubblewrap } from "../needs.ts";
import { deploy } from "../scenarios/deployment.ts";
import { approver, presser } from "../scenarios/runs.ts";
import { search, shell } from "../scenarios/script.ts";
import { article, startSite } from "../scenarios/site.ts";
import { createMachine } from "../scenarios/world.ts";
import type { ChatStandIn, Thread } from "../stand-ins/chat.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import type { Reply, Turn } from "../stand-ins/model.ts";
import { startSlack } from "../stand-ins/slack.ts";

const LENGTH_MS = Number(process.env.SOAK_MINUTES ?? 10) * 60_000;
const THREADS = 50;
const TICK_MS = 700;
/** Shares of the whole length: kills end, and then the last process has warmed up. */
const PHASES = { kills: 0.4, warm: 0.55 };
const ALLOWED_GROWTH_MB = 8;
const CALLS = ["post", "edit", "delete", "react", "openThread", "read"] as const;
const FAULTS = ["429", "500", "reset", "lostReply", "slow"] as const;
const answer = (number: number) => [`Answer ${number}!`];
/** Each style of request, and what its thread must then show exactly once. The last mark ends it. */
const STYLES: Record<string, { request?(number: number): string; marks(number: number): string[] }> = {
  plain: { marks: answer },
  stream: { marks: answer },
  search: { marks: (number) => [`Thought ${number}!`, ...answer(number)] },
  command: { marks: answer },
  button: { marks: answer },
  reminder: {
    request: (number) => `/remind in 5 seconds to run errand ${number}x`,
    marks: (number) => [`): run errand ${number}x`, `Reminder: run errand ${number}x`],
  },
  guided: {
    request: (number) => `dig into what Loch${number}x is`,
    marks: (number) => [`Start research on “what Loch${number}x is”`, `“Loch${number}x is a deep lake.” `],
  },
};
const runsCommand = (style?: string) => style === "command" || style === "button";
const MODEL_FAULTS: Reply[] = [{ status: 429 }, { status: 503 }, { chunks: [], breaks: "abruptly" }];

const dice = fc.sample(fc.noBias(fc.nat(999_999)), { seed: Number(process.env.SOAK_SEED ?? 1), numRuns: 100_000 });
let rolls = 0;
const roll = (sides: number) => (dice[rolls++ % dice.length] as number) % sides;
const pick = <T>(choices: readonly T[]) => choices[roll(choices.length)] as T;

async function* slowly(...pieces: string[]) {
  for (const piece of pieces) yield await sleep(300, piece);
}

function reply({ messages, schema }: Turn): Reply {
  if (schema) return { text: JSON.stringify({ answer: "It is a deep lake." }) };
  const at = messages.findLastIndex(({ role }) => role === "user");
  const [, style, number] = /(\w+) question (\d+)$/.exec(messages[at]?.text ?? "") ?? [];
  const first = at === messages.length - 1;
  if (style === "search" && first) return search(`topic ${number}`, `Thought ${number}!`);
  if (runsCommand(style) && first) return shell(`echo ${number} >> .ran`);
  return style === "stream" ? { chunks: slowly("Well, ", "so: ", `Answer ${number}!`) } : { text: `Answer ${number}!` };
}

needsBubblewrap();

it("loses and doubles nothing, and its memory stays flat", async () => {
  const chats: ChatStandIn[] = await Promise.all([startDiscord(), startSlack()]);
  onTestFinished(() => {
    for (const chat of chats) chat.close();
  });
  const NODE_OPTIONS = `--expose-gc --import ${new URL("report-memory.mjs", import.meta.url)}`;
  const site = await startSite({});
  const settings = { NODE_OPTIONS, RUNS_PER_USER_PER_HOUR: "100000", RESEARCH_STYLE: "guided" };
  const env = { ...chats[0]?.env, ...chats[1]?.env, ...site.searchable, ...settings };
  const { model, launch, workspaceFile } = await createMachine({ provider: "custom", env });
  const count = { questions: 0, disconnects: 0, platformFaults: 0, modelFaults: 0 };
  const killed = [] as number[];
  const failedLast = new Set<string>();
  model.script = (turn) => {
    model.turns.length = 0;
    if (failedLast.delete(turn.all) || roll(10) > 0) return reply(turn);
    failedLast.add(turn.all);
    count.modelFaults++;
    return pick(MODEL_FAULTS);
  };

  const seats = Array.from({ length: THREADS }, (_, at) => {
    const chat = chats[at % chats.length] as ChatStandIn;
    const asked: { number: number; style: string }[] = [];
    const press = presser(chat, () => killed.length + count.disconnects);
    return { chat, asked, approve: approver(chat), press, thread: undefined as Thread | undefined };
  });
  type Seat = (typeof seats)[number];
  const texts = ({ chat, thread }: Seat) => (thread ? chat.replies(thread).map(({ text }) => text) : []);
  const times = (seat: Seat, mark: string) => texts(seat).join("\n").split(mark).length - 1;
  function isIdle(seat: Seat) {
    const last = seat.asked.at(-1);
    return !last || (times(seat, STYLES[last.style].marks(last.number).at(-1)) > 0 && times(seat, "✍️") === 0);
  }
  function approveAll() {
    for (const seat of seats) {
      const { thread, asked, approve, press } = seat;
      const style = asked.at(-1)?.style;
      if (style === "command") approve(thread);
      if (style === "button") press(thread, "Approve");
      if (style === "guided" && seat.chat.replies(thread).at(-1)?.buttons.includes("Cancel")) press(thread, "Confirm");
    }
  }

  const bot = await deploy(launch, 2);
  await bot.ready();
  await sleep(2000);
  const memory: { second: number; heapMb: number[]; rssMb: number[] }[] = [];
  const began = Date.now();

  async function measure() {
    const reports = await Promise.all(
      bot.processes.map(async (one) => {
        one.stdout = "";
        one.child.kill("SIGUSR2");
        await eventually("the memory report", () => one.stdout.endsWith("\n"));
        return JSON.parse(one.stdout);
      }),
    );
    const megabytes = (field: string) => reports.map((report) => Number((report[field] / 2 ** 20).toFixed(1)));
    const second = Math.round((Date.now() - began) / 1000);
    memory.push({ second, heapMb: megabytes("heapUsed"), rssMb: megabytes("rss") });
  }

  for (let tick = 0; Date.now() - began < LENGTH_MS; tick++) {
    const share = (Date.now() - began) / LENGTH_MS;
    const idle = seats.filter(isIdle);
    const seat = idle.find(({ thread }) => !thread) ?? (idle.length > 0 && pick(idle));
    if (seat) {
      const [number, style] = [++count.questions, pick(Object.keys(STYLES))];
      if (style === "guided") site.pages[`/${number}`] = article("A loch", `Loch${number}x is a deep lake.`);
      seat.asked.push({ number, style });
      const request = STYLES[style].request?.(number) ?? `${style} question ${number}`;
      seat.thread = seat.chat.mention("ana", request, seat).thread;
    }
    approveAll();
    if (roll(3) === 0 && ++count.platformFaults) pick(chats).inject({ on: pick(CALLS), kind: pick(FAULTS), ms: 800 });
    if (roll(150) === 0 && ++count.disconnects) pick(chats).disconnect();
    await sleep(roll(TICK_MS * 2));
    if (share < PHASES.kills && bot.isReady() && roll(20) < bot.processes.length) {
      const victim = roll(bot.processes.length);
      await bot.kill(victim);
      killed.push(victim);
      bot.replaceDead();
    }
    for (const { child, stderr } of bot.processes) expect(child.exitCode, stderr).toBe(null);
    if (share > PHASES.warm && tick % 40 === 0) await measure();
  }

  const drained = () => {
    approveAll();
    return seats.every(isIdle);
  };
  await eventually("the last answers", drained, 240_000).catch(() => {});
  await measure();
  await bot.stop();

  const ran = workspaceFile(".ran").split("\n").filter(Boolean);
  const flaws = seats.flatMap((seat) =>
    [
      ...seat.asked.flatMap(({ number, style }) => {
        const marks = STYLES[style].marks(number);
        const shown = texts(seat).findLast((text) => text.includes("💻") && text.includes(`echo ${number} `));
        const skipped = runsCommand(style) && !ran.includes(String(number)) && !shown?.includes("outcome is unknown");
        return [...marks.filter((mark) => times(seat, mark) !== 1), ...(skipped ? [`command ${number}`] : [])];
      }),
      ...texts(seat).filter((text) => text.includes("✍️") || text.includes("may approve")),
      ...(times(seat, "Approved by") === seat.asked.filter(({ style }) => runsCommand(style)).length
        ? []
        : ["requests"]),
    ].map((flaw) => `${seat.chat.name}: ${flaw}\n${texts(seat).join("\n")}`),
  );
  const asked = seats.flatMap((seat) => seat.asked);
  const styles = Object.keys(STYLES).map((name) => `${asked.filter(({ style }) => style === name).length} ${name}`);
  const kills = bot.processes.map((_, at) => killed.filter((victim) => victim === at).length);
  console.log({ ...count, styles, kills, commands: ran.length, flaws: flaws.length }, memory);
  expect(flaws).toEqual([]);
  expect(killed.length, "kills: so short a soak needs another seed").toBeGreaterThan(0);
  expect(new Set(ran).size).toBe(ran.length);
  expect(chats.flatMap((chat) => [...chat.violations, ...chat.channelPosts("general")])).toEqual([]);
  const growth = memory[0].heapMb.map((first, at) => memory.at(-1).heapMb[at] - first);
  expect(Math.max(...growth)).toBeLessThan(ALLOWED_GROWTH_MB);
});
