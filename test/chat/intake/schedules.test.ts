import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createDiscord } from "../../../src/chat/discord/platform.ts";
import { createSlack } from "../../../src/chat/slack/platform.ts";
import { parseSettings } from "../../../src/settings/index.ts";
import type { ChatStandIn, Thread } from "../../stand-ins/chat.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startBot } from "../bot.ts";
import { connect, PLATFORMS } from "../connect.ts";

type Change = (chat: ChatStandIn, thread: Thread) => unknown;

/** Ben, who is let in by his role, sets a watch. After a change and a restart, its time comes. */
async function afterChange(chat: ChatStandIn, change: Change, env: Record<string, string> = {}) {
  const bot = await startBot(chat, { env: { ALLOWED_USERS: chat.reviewersRole, RESEARCH_CYCLES: "1" } });
  const { thread } = chat.mention("ben", "/watch hourly tide tables");
  const count = async (type: string) => (await bot.events(thread)).filter((event) => event.type === type).length;
  await eventually("the first run", () => count("finished"));
  await expect.poll(() => bot.services().journal.due("delivery", Date.now()), { timeout: 30_000 }).toEqual([]);
  await bot.restart(() => change(chat, thread), env);
  const { now } = Date;
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 3_600_000);
  onTestFinished(() => clock.mockRestore());
  await eventually("the watch's time", async () => (await count("run")) + (await count("watch")) > 2);
  const { research } = await bot.services().threads.current(bot.idOf(thread));
  return { ...bot, thread, outcome: { runs: await count("run"), watched: research.watches.length > 0 } };
}

describe.each(PLATFORMS)("a watch on %s", (_, start) => {
  it("goes on while its owner has access", async () => {
    expect((await afterChange(await start(), () => {})).outcome).toEqual({ runs: 2, watched: true });
  });

  it("ends, and says so, when its owner loses the role that let them in", async () => {
    const { outcome, sees, thread } = await afterChange(await start(), (chat) => chat.dropReviewer());
    expect(outcome).toEqual({ runs: 1, watched: false });
    await sees(thread, "Ben, who set it, can no longer use me");
  });

  it.each<[string, Change, Record<string, string>?]>([
    ["its thread is deleted", (chat, thread) => chat.shut(thread, "deleted")],
    ["its channel is no longer allowed", () => {}, { ALLOWED_CHANNELS: "404" }],
  ])("ends when %s", async (_, change, env) => {
    expect((await afterChange(await start(), change, env)).outcome).toEqual({ runs: 1, watched: false });
  });

  it("ends, and says so, when its goal is erased with the question that it repeats", async () => {
    const { chat, events, sees } = await startBot(await start(), { env: { RESEARCH_CYCLES: "1" } });
    const { thread } = chat.mention("ana", "hello");
    await sees(thread, "Heard");
    const sent = chat.say("ana", "the price of the Orlan barrage", { thread });
    await sees(thread, "Orlan");
    chat.mention("ana", "/watch hourly the price of the Orlan barrage", { thread });
    const count = async (type: string) => (await events(thread)).filter((event) => event.type === type).length;
    await eventually("the first look", async () => (await count("finished")) === 3);
    chat.remove(sent);
    await eventually("the erasure", () => count("erased"));
    const { now } = Date;
    const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 3_600_000);
    onTestFinished(() => clock.mockRestore());
    await sees(thread, "the message that gave its goal was deleted");
    expect(await count("run")).toBe(3);
  });

  it("is refused when the thread has as many as it may", async () => {
    const { chat, sees, services, idOf } = await startBot(await start());
    const { thread } = chat.mention("ana", "hello");
    await sees(thread, "Heard");
    const { place } = await services().threads.current(idOf(thread));
    const watch = { goal: "tides", cron: "0 9 1 1 *", timezone: "UTC" };
    const set = { type: "watch", watch, adds: true, place, by: { id: "a", name: "Ana" } };
    await services().journal.append(idOf(thread), Array(20).fill(set));
    chat.mention("ana", "/watch hourly tide tables", { thread });
    await sees(thread, "holds 20 of these at most");
  });

  it("has its owner checked by a worker too, which takes no outage for a loss of access", async () => {
    const { chat, heard, log } = await connect(await start());
    const placeIn = async (channel: "general" | "private" | "direct") => {
      const sent = chat.mention("ana", "hello", { channel });
      if (channel !== "direct") chat.say("ana", "more", sent);
      return (await heard(sent)).place;
    };
    const [general, hidden, direct] = [await placeIn("general"), await placeIn("private"), await placeIn("direct")];
    const worker = (chat.name === "discord" ? createDiscord : createSlack)(parseSettings(chat.env), log);
    onTestFinished(() => worker.stop());
    const [ana, ben] = [chat.idOf("ana"), chat.idOf("ben")];
    for (const place of [general, hidden, direct])
      expect(await worker.memberIn?.(place, ana)).toMatchObject({ id: ana });
    expect(await worker.memberIn?.(hidden, ben)).toBeUndefined();
    chat.makeOutsider("ben");
    expect(await worker.memberIn?.(general, ben)).toBeUndefined();
    chat.inject({ on: "read", kind: "429", ms: 60_000 });
    await expect(worker.memberIn?.(general, ana)).rejects.toMatchObject({ kind: "temporary" });
  });
});
