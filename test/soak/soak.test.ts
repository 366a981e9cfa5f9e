// One bot on both platforms, with faults throughout. It is killed now and then in the first part, and then one
// process lives long enough to show a leak. SOAK_MINUTES and SOAK_SEED change the length and the dice.
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, it, onTestFinished } from "vitest";
import { needsBubblewrap } from "../needs.ts";
import { approver } from "../scenarios/runs.ts";
import { search, shell } from "../scenarios/script.ts";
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
const MODEL_FAULTS: Reply[] = [{ status: 429 }, { status: 503 }, { chunks: [], breaks: "abruptly" }];

const dice = fc.sample(fc.noBias(fc.nat(999_999)), { seed: Number(process.env.SOAK_SEED ?? 1), numRuns: 100_000 });
let rolls = 0;
const roll = (sides: number) => (dice[rolls++ % dice.length] as number) % sides;
const pick = <T>(choices: readonly T[]) => choices[roll(choices.length)] as T;

async function* slowly(...pieces: string[]) {
  for (const piece of pieces) yield await sleep(300, piece);
}

function reply({ messages }: Turn): Reply {
  const at = messages.findLastIndex(({ role }) => role === "user");
  const [, style, number] = /(\w+) question (\d+)$/.exec(messages[at]?.text ?? "") ?? [];
  const first = at === messages.length - 1;
  if (style === "search" && first) return search(`topic ${number}`, `Thought ${number}!`);
  if (style === "command" && first) return shell(`echo ${number} >> .ran`);
  return style === "stream" ? { chunks: slowly("Well, ", "so: ", `Answer ${number}!`) } : { text: `Answer ${number}!` };
}

needsBubblewrap();

it("loses and doubles nothing, and its memory stays flat", async () => {
  const chats: ChatStandIn[] = await Promise.all([startDiscord(), startSlack()]);
  onTestFinished(() => {
    for (const chat of chats) chat.close();
  });
  const NODE_OPTIONS = `--expose-gc --import ${new URL("report-memory.mjs", import.meta.url)}`;
  const env = { ...chats[0]?.env, ...chats[1]?.env, NODE_OPTIONS, RUNS_PER_USER_PER_HOUR: "100000" };
  const { model, launch, workspaceFile } = await createMachine({ provider: "custom", env });
  const count = { questions: 0, kills: 0, disconnects: 0, platformFaults: 0, modelFaults: 0 };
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
    return { chat, asked, approve: approver(chat), thread: undefined as Thread | undefined };
  });
  type Seat = (typeof seats)[number];
  const texts = ({ chat, thread }: Seat) => (thread ? chat.replies(thread).map(({ text }) => text) : []);
  const times = (seat: Seat, mark: string) => texts(seat).join("\n").split(mark).length - 1;
  const isIdle = (seat: Seat) =>
    seat.asked.length === 0 || (times(seat, `Answer ${seat.asked.at(-1)?.number}!`) > 0 && times(seat, "✍️") === 0);
  const approveAll = () => {
    for (const { thread, approve } of seats) if (thread) approve(thread);
  };

  let bot = launch(["start"]);
  const ready = () => eventually("the bot", () => bot.stderr.includes('"ready"'), 120_000);
  await ready();
  await sleep(2000);
  const memory: { second: number; heapMb: number; rssMb: number }[] = [];
  const began = Date.now();

  async function measure() {
    bot.stdout = "";
    bot.child.kill("SIGUSR2");
    await eventually("the memory report", () => bot.stdout.endsWith("\n"));
    const { heapUsed, rss } = JSON.parse(bot.stdout);
    const megabytes = (bytes: number) => Number((bytes / 2 ** 20).toFixed(1));
    memory.push({
      second: Math.round((Date.now() - began) / 1000),
      heapMb: megabytes(heapUsed),
      rssMb: megabytes(rss),
    });
  }

  for (let tick = 0; Date.now() - began < LENGTH_MS; tick++) {
    const share = (Date.now() - began) / LENGTH_MS;
    const idle = seats.filter(isIdle);
    const seat = idle.find(({ thread }) => !thread) ?? (idle.length > 0 && pick(idle));
    if (seat) {
      const question = { number: ++count.questions, style: pick(["plain", "stream", "search", "command"]) };
      seat.asked.push(question);
      seat.thread = seat.chat.mention("ana", `${question.style} question ${question.number}`, seat).thread;
    }
    approveAll();
    if (roll(3) === 0 && ++count.platformFaults) pick(chats).inject({ on: pick(CALLS), kind: pick(FAULTS), ms: 800 });
    if (roll(150) === 0 && ++count.disconnects) pick(chats).disconnect();
    await sleep(roll(TICK_MS * 2));
    if (share < PHASES.kills && bot.stderr.includes('"ready"') && roll(20) === 0) {
      count.kills++;
      bot.child.kill("SIGKILL");
      await bot.exited;
      bot = launch(["start"]);
    }
    expect(bot.child.exitCode, bot.stderr).toBe(null);
    if (share > PHASES.warm && tick % 40 === 0) await measure();
  }

  const drained = () => {
    approveAll();
    return seats.every(isIdle);
  };
  await eventually("the last answers", drained, 240_000).catch(() => {});
  await measure();
  bot.child.kill("SIGTERM");
  expect(await bot.exited).toBe(0);

  const ran = workspaceFile(".ran").split("\n").filter(Boolean);
  const flaws = seats.flatMap((seat) =>
    [
      ...seat.asked.flatMap(({ number, style }) => {
        const marks = [`Answer ${number}!`, ...(style === "search" ? [`Thought ${number}!`] : [])];
        const shown = texts(seat).findLast((text) => text.includes("💻") && text.includes(`echo ${number} `));
        const skipped = style === "command" && !ran.includes(String(number)) && !shown?.includes("outcome is unknown");
        return [...marks.filter((mark) => times(seat, mark) !== 1), ...(skipped ? [`command ${number}`] : [])];
      }),
      ...texts(seat).filter((text) => text.includes("✍️") || text.includes("may approve")),
      ...(times(seat, "Approved by") === seat.asked.filter(({ style }) => style === "command").length
        ? []
        : ["requests"]),
    ].map((flaw) => `${seat.chat.name}: ${flaw}\n${texts(seat).join("\n")}`),
  );
  console.log({ ...count, commands: ran.length, flaws: flaws.length }, memory);
  expect(flaws).toEqual([]);
  expect(count.kills, "kills: so short a soak needs another seed").toBeGreaterThan(0);
  expect(new Set(ran).size).toBe(ran.length);
  expect(chats.flatMap((chat) => [...chat.violations, ...chat.channelPosts("general")])).toEqual([]);
  expect((memory.at(-1)?.heapMb ?? 0) - (memory[0]?.heapMb ?? 0)).toBeLessThan(ALLOWED_GROWTH_MB);
});
