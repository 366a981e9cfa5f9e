import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { OPEN_ACCESS } from "../../../src/chat/intake/access.ts";
import { startCatchUp } from "../../../src/chat/intake/catch-up.ts";
import type { ChatServices } from "../../../src/chat/intake/services.ts";
import { openSqlite } from "../../../src/store/sqlite/index.ts";
import type { ChatStandIn } from "../../stand-ins/chat.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { connect, PLATFORMS } from "../connect.ts";

const HOUR_MS = 3_600_000;

/** A platform that was last up an hour ago, with an empty journal. */
async function returning(chat: ChatStandIn) {
  const world = await connect(chat);
  const { platform, log, logged, messages } = world;
  const folder = mkdtempSync(join(tmpdir(), "catch-up-"));
  const { journal, records, close } = await openSqlite(folder);
  const key = `catch-up:${chat.name}`;
  const lastUp = Date.now() - HOUR_MS;
  await records.set(key, lastUp);
  Object.assign(platform.missed ?? {}, { pauseMs: 0 });
  const services = {
    journal,
    records,
    log,
    access: OPEN_ACCESS,
    platforms: [platform],
    approvalMs: 0,
  } as unknown as ChatServices;
  let stop = () => {};
  onTestFinished(async () => {
    stop();
    await close();
    rmSync(folder, { recursive: true });
  });
  return {
    ...world,
    lastUp,
    begin(hours = 24) {
      stop = startCatchUp(services, hours, 1);
    },
    forget: () => records.delete(key),
    cursor: () => records.get<number>(key),
    caughtUp: () => eventually("catching up", () => logged.includes("caught up")),
    texts: () => messages.map(({ text }) => text),
  };
}

function ago<Result>(ms: number, act: () => Result) {
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() - ms);
  const result = act();
  clock.mockRestore();
  return result;
}

describe.each(PLATFORMS)("catching up on %s", (_, start) => {
  it("reads every page in order, in channels and in old threads, and nothing from before the cursor", async () => {
    const chat = await start();
    const { thread } = ago(72 * HOUR_MS, () => chat.say("ben", "an old thread", { channel: "other" }));
    ago(2 * HOUR_MS, () => [chat.mention("ana", "handled"), chat.mention("ana", "handled too", { thread })]);
    const questions = Array.from({ length: 12 }, (_, n) => `question ${n}`);
    for (const question of questions) {
      chat.mention("ana", question);
      for (let n = 0; n < 20; n++) chat.say("ben", "channel talk");
    }
    chat.mention("otherBot", "from a bot");
    chat.mention("ben", "in the old thread", { thread });
    const { begin, caughtUp, texts, cursor, lastUp, messages } = await returning(chat);
    begin();
    await caughtUp();
    expect(texts()).toEqual([...questions, "in the old thread"]);
    expect(messages.at(-1)).toMatchObject({ toBot: true, author: { name: "Ben" }, place: { thread: thread.id } });
    expect(await cursor()).toBeGreaterThan(lastUp);
  });

  it("goes back no further than the setting", async () => {
    const chat = await start();
    ago(0.75 * HOUR_MS, () => chat.mention("ana", "too old"));
    chat.mention("ana", "recent");
    const { begin, caughtUp, texts } = await returning(chat);
    begin(0);
    begin(0.5);
    await caughtUp();
    expect(texts()).toEqual(["recent"]);
  });

  it("passes on nothing old at the very first start, nor at the gap after it", async () => {
    const chat = await start();
    ago(1000, () => chat.mention("ana", "old"));
    const { begin, forget, cursor, caughtUp, texts, platform } = await returning(chat);
    await forget();
    begin();
    await eventually("a cursor", cursor);
    Object.assign(platform.missed ?? {}, { gaps: () => 99 });
    await caughtUp();
    expect(texts()).toEqual([]);
  });

  it.each(["429", "500", "reset", "lostReply", "slow"] as const)("loses nothing to %s", async (kind) => {
    const chat = await start();
    for (const channel of ["general", "other"] as const) chat.mention("ana", channel, { channel });
    const { begin, caughtUp, texts } = await returning(chat);
    chat.inject({ on: "read", kind, ms: 30, times: kind === "429" ? 1 : 3 });
    begin();
    await caughtUp();
    expect(new Set(texts())).toEqual(new Set(["general", "other"]));
  });

  it("keeps its cursor while a message cannot be stored, and serves the other channels meanwhile", async () => {
    const chat = await start();
    for (const text of ["unlucky", "after it"]) chat.mention("ana", text);
    chat.mention("ana", "elsewhere", { channel: "other" });
    const { begin, caughtUp, texts, inbox, cursor, lastUp, logged } = await returning(chat);
    const { message } = inbox;
    inbox.message = (each) => (each.text === "unlucky" ? Promise.reject(new Error("disk full")) : message(each));
    begin();
    await eventually("a failure", () => logged.some((line) => line.includes("could not catch up")));
    expect([new Set(texts()), await cursor()]).toEqual([new Set(["elsewhere"]), lastUp]);
    inbox.message = message;
    await caughtUp();
    expect(texts().filter((text) => text !== "elsewhere")).toEqual(["unlucky", "after it"]);
  });

  it("passes live messages while it waits out a rate limit", async () => {
    const chat = await start();
    chat.mention("ana", "missed");
    const { begin, heard, texts, cursor, lastUp } = await returning(chat);
    chat.inject({ on: "read", kind: "429", ms: 600_000 });
    begin();
    await heard(chat.mention("ana", "live", { channel: "other" }));
    expect([texts().includes("missed"), await cursor()]).toEqual([false, lastUp]);
  });
});

describe("the cursor", () => {
  it("follows a live connection, and stays behind a socket's death even across a suspension", async () => {
    const kept = new Map<string, number>();
    const records = {
      get: async (key: string) => kept.get(key),
      set: async (key: string, to: number) => kept.set(key, to),
    };
    let [now, ticks] = [0, 0];
    const diesAt = 600;
    const connected = () => {
      now += ++ticks === diesAt ? 8 * HOUR_MS : 1000;
      // Discord's two heartbeats and a closing handshake take 113 s.
      return ticks < diesAt + 113;
    };
    const clock = vi.spyOn(Date, "now").mockImplementation(() => now);
    const platforms = [{ name: "any", connected, missed: { gaps: () => 1 } }];
    const stop = startCatchUp({ records, platforms } as unknown as ChatServices, 24, 0);
    await expect.poll(() => ticks, { timeout: 60_000 }).toBeGreaterThan(diesAt + 400);
    stop();
    clock.mockRestore();
    expect(kept.get("catch-up:any")).toBeGreaterThan(200_000);
    expect(kept.get("catch-up:any")).toBeLessThan(diesAt * 1000);
  });
});
