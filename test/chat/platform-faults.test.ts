import { describe, expect, it } from "vitest";
import { loginDelayMs } from "../../src/chat/discord/connection.ts";
import { PlatformError } from "../../src/chat/platform.ts";
import type { Fault } from "../stand-ins/chat.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { post } from "../stand-ins/discord-inbox.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { connect, PLATFORMS } from "./connect.ts";

const FAULTS = [
  ["429", "temporary"],
  ["500", "temporary"],
  ["reset", "temporary"],
  ["lostReply", "temporary"],
  ["forbidden", "closed"],
  ["slow", "done"],
] as const;
const outcomeOf = (call: Promise<unknown>) =>
  call.then(
    () => "done",
    (error) => (error instanceof PlatformError ? error.kind : error),
  );

describe.each(PLATFORMS)("faults on %s", (_, start) => {
  it.each(FAULTS)("reports %s as %s on every write, and a second try leaves one effect", async (kind, outcome) => {
    const { chat, platform, asked } = await connect(await start());
    const { to, thread } = await asked();
    await platform.showWorking(to, true);
    async function twice(on: Fault["on"], call: (triedAt?: number) => Promise<unknown>) {
      chat.inject({ on, kind, ms: kind === "slow" ? 30 : 60_000 });
      const triedAt = Date.now();
      expect([on, await outcomeOf(call())]).toEqual([on, outcome]);
      return outcomeOf(call(triedAt));
    }
    const files = [{ name: "a.bin", bytes: Buffer.from([0, 255]) }];
    await twice("upload", (triedAt) => platform.post(to, post("with a file", { files, triedAt })));
    let id = "";
    await twice("post", async (triedAt) => {
      id = await platform.post(to, post("plain", { triedAt }));
    });
    await twice("edit", () => platform.edit(id, post("edited")));
    await twice("react", () => platform.react(id, "yes"));
    const replies = chat.replies(thread);
    expect(replies.map(({ text }) => text).filter(Boolean)).toEqual(["with a file", "edited"]);
    expect(replies.flatMap((reply) => reply.files)).toEqual(files);
    expect(chat.reactionsOn(replies.at(-1) ?? { id })).toEqual(["yes"]);
    expect(await twice("delete", () => platform.delete(id))).toMatch(/done|missing/);
    expect(chat.replies(thread).at(-1)?.text).toBe("with a file");
  });

  it.each(FAULTS)("after %s, never takes a thread's past for empty", async (kind) => {
    const { chat, heard } = await connect(await start());
    const message = await heard(chat.mention("ana", "sum up", chat.say("ben", "the past")));
    chat.inject({ on: "read", kind, ms: 30 });
    const earlier = await message.earlier().catch((error) => {
      expect(error).toBeInstanceOf(PlatformError);
      return message.earlier();
    });
    expect(earlier).toMatchObject([{ text: "the past" }]);
  });

  it.each(["deleted", "locked"] as const)("calls a %s thread closed, and posts nowhere else", async (how) => {
    const { chat, platform, asked } = await connect(await start());
    const [shut, open] = [await asked(), await asked()];
    await platform.post(shut.to, post("first"));
    chat.shut(shut.thread, how);
    expect(await outcomeOf(platform.post(shut.to, post("second")))).toBe("closed");
    await platform.post(open.to, post("elsewhere"));
    expect([chat.channelPosts("general"), chat.replies(open.thread)]).toMatchObject([[], [{ text: "elsewhere" }]]);
  });

  it("says whether it is connected", async () => {
    const { chat, platform } = await connect(await start());
    expect(platform.connected?.()).toBe(true);
    chat.disconnect();
    await eventually("the loss to be noticed", () => platform.connected?.() === false);
  });
});

describe("Discord's logins", () => {
  const DAY_MS = 86_400_000;

  it.each([1, 16])("outlast a day of instant crashes with %i shards", (shards) => {
    let [remaining, elapsed] = [1000, 0];
    for (;;) {
      const session_start_limit = { total: 1000, remaining, reset_after: DAY_MS - elapsed, max_concurrency: 1 };
      elapsed += loginDelayMs({ url: "", shards, session_start_limit });
      if (elapsed >= DAY_MS) break;
      remaining -= shards;
    }
    expect(remaining).toBeGreaterThanOrEqual(100);
    expect(remaining).toBeLessThan(200);
  });

  it("are waited for when few are left, and the log says so", async () => {
    const discord = await startDiscord();
    Object.assign(discord.loginLimit, { remaining: 20, reset_after: 400 });
    const before = Date.now();
    const { logged } = await connect(discord);
    expect(logged[0]).toContain("Only 20 of today's Discord logins are left");
    expect(discord.logins[0]).toBeGreaterThanOrEqual(before + 399);
  });

  it("are one a shard when Discord asks for shards", async () => {
    const { chat, platform, asked } = await connect(await startDiscord({ shards: 2 }));
    expect((await asked()).to.visibility).toBe("public");
    expect([chat.logins.length, platform.connected?.()]).toEqual([2, true]);
  });
});
