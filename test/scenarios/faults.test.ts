import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { parseSettings } from "../../src/settings/index.ts";
import { openStore } from "../../src/store/index.ts";
import { databaseIn } from "../../src/store/sqlite/file.ts";
import { needs, needsBubblewrap } from "../needs.ts";
import type { DiscordStandIn } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import type { Reply } from "../stand-ins/model.ts";
import { approver, flawsOf, PAGES, PLAIN_KINDS, playRuns, requestFor } from "./runs.ts";
import { asked, echo, gate, never, play, turnsWith } from "./script.ts";
import { startSite } from "./site.ts";
import { createWorld, PLATFORMS } from "./world.ts";

const PATIENCE = { timeout: 80_000 };
const RETRY_SOON = { "retry-after-ms": "20" };
const MODEL_FAULTS: Reply[] = [
  { status: 429, error: "slow down", headers: RETRY_SOON },
  { status: 503, error: "overloaded", headers: RETRY_SOON },
  { chunks: [], breaks: "abruptly" },
];

describe.each(PLATFORMS)("faults on %s", (platform) => {
  describe("in every kind of call", () => {
    needsBubblewrap();

    it("cost no run a reply, and double none", { timeout: 180_000 }, async () => {
      const site = await startSite(PAGES);
      const world = await createWorld(platform, { env: site.env });
      const { chat, model, workspaceFile } = world;
      const [script, failed] = [playRuns(site.url), new Set<string>()];
      // Every request fails once.
      model.script = async (turn) => {
        if (failed.has(turn.all)) return sleep(failed.size % 4 ? 0 : 200, script(turn));
        return MODEL_FAULTS[failed.add(turn.all).size % MODEL_FAULTS.length] as Reply;
      };
      await world.start({ MODEL_CONCURRENCY: "3" });
      for (const on of ["openThread", "post", "edit", "react", "upload"] as const) {
        for (const kind of ["429", "500", "reset", "lostReply", "slow"] as const) {
          chat.inject({ on, kind, ms: 100 });
          // A call that works, so that the pauses between tries stay short.
          if (on !== "openThread") chat.inject({ on, kind: "slow", ms: 0 });
        }
      }
      const runs = PLAIN_KINDS.map((kind) => ({
        kind,
        ...chat.mention("ana", requestFor(kind, kind)),
      }));
      const approve = approver(chat);
      const flaws = () =>
        runs.flatMap(({ kind, thread }) => {
          approve(thread);
          return flawsOf(chat, thread, kind, workspaceFile(kind)).map((flaw) => `${flaw}\n${world.transcript(thread)}`);
        });
      await expect.poll(flaws, { timeout: 150_000 }).toEqual([]);
      expect(await world.kill("SIGTERM")).toBe(0);
      expect([flaws(), chat.channelPosts("general")]).toEqual([[], []]);
    });
  });

  it("keep to their thread: one deleted, locked, archived, forbidden or never answered", async () => {
    const world = await createWorld(platform, { env: { MODEL_CONCURRENCY: "8", MODEL_RETRIES: "0" } });
    const { chat, model, sees, log } = world;
    const held = gate();
    const late = [(turn) => held.opened.then(() => echo(turn))];
    play(model, { later: late, stuck: [never], down: [{ status: 500, error: "out of order" }] });
    await world.start();
    const open = async (name: string) => {
      const { thread } = chat.mention("ana", name);
      await sees(thread, "Heard:");
      return thread;
    };
    const threads = await Promise.all([open("deleted"), open("locked"), open("archived"), open("forbidden")]);
    const [deleted, locked, archived, forbidden] = threads;
    chat.inject({ on: "post", kind: "forbidden" });
    chat.say("ana", "refused", { thread: forbidden });
    await eventually("the log to name the thread", () => new RegExp(`"warn".*${forbidden.id}`).test(log()));

    chat.mention("ben", "stuck");
    for (const thread of [deleted, locked, archived]) chat.say("ana", "later", { thread });
    await eventually("the calls", () => turnsWith(model, "later").length === 3);
    chat.shut(deleted, "deleted");
    chat.shut(locked, "locked");
    (chat as Partial<DiscordStandIn>).archive?.(archived);
    held.open();
    await Promise.all([
      sees(archived, "later"),
      sees(chat.mention("ben", "down").thread, "failing or overloaded"),
      sees(chat.mention("ben", "healthy").thread, "healthy"),
      ...[deleted, locked].map(({ id }) => eventually("a warning", () => new RegExp(`"warn".*${id}`).test(log()))),
    ]);

    // The permission is back, so the answer that it held up comes too.
    chat.say("ana", "again", { thread: forbidden });
    await sees(forbidden, "again");
    expect(world.transcript(forbidden)).toMatch(/^Heard:.*forbidden\nHeard:.*refused\nHeard:.*again$/);
    expect(world.transcript(locked)).not.toContain("later");
    const elsewhere = () => [...chat.channelPosts("general"), ...chat.directPosts("ana")].map(({ text }) => text);
    await expect.poll(elsewhere, PATIENCE).toEqual(Array(2).fill(expect.stringContaining("I cannot post my answer")));

    chat.mention("ana", "/query is it down", { thread: archived });
    model.script = () => ({ status: 500, error: "out of order" });
    await eventually("the query's failure", () =>
      `${chat.whispers("ana")}${world.transcript(archived)}`.includes("out of order"),
    );
  });

  describe("a full disk", () => {
    needs(["prlimit", "--version"], "It is part of util-linux.");

    it("is named in the log, and what came meanwhile is answered once there is room", async () => {
      const world = await createWorld(platform);
      const { chat, model, sees, log } = world;
      const held = gate();
      play(model, { before: [(turn) => held.opened.then(() => echo(turn))] });
      const bot = await world.start();
      const limitFiles = (size: string) => execFileSync("prlimit", [`--pid=${bot.child.pid}`, `--fsize=${size}:`]);
      await sees(chat.mention("ana", "warm").thread, "Heard:");
      const before = chat.mention("ana", "before");
      await asked(model, "before");

      limitFiles("0");
      held.open();
      const during = chat.mention("ben", "during");
      await expect.poll(log, PATIENCE).toMatch(/"error".*disk is full/);
      await expect.poll(log, PATIENCE).toMatch(/"warn".*disk is full/);
      expect(chat.reactionsOn(during)).toEqual([]);
      limitFiles("unlimited");
      await Promise.all([sees(before.thread, "before"), sees(during.thread, "during")]);
      expect(await world.kill("SIGTERM")).toBe(0);
      expect([before, during].map(({ thread }) => chat.replies(thread).length)).toEqual([1, 1]);
    });
  });
});

describe("a damaged database", () => {
  it("stops only the thread whose history is unreadable, and a damaged file is refused untouched", async () => {
    const world = await createWorld("slack");
    const { chat, model, sees, dataDir } = world;
    play(model, {});
    await world.start();
    const [broken, whole] = [chat.mention("ana", "broken"), chat.mention("ana", "whole")];
    await Promise.all([sees(broken.thread, "Heard:"), sees(whole.thread, "Heard:")]);
    await world.kill("SIGTERM");
    const store = await openStore(parseSettings({ DATA_DIR: dataDir }));
    await store.sql("UPDATE journal SET event = substr(event, 1, 20) WHERE event LIKE '%broken%'");
    await store.close();

    await world.start();
    chat.mention("ana", "unreadable", broken);
    chat.mention("ana", "readable", whole);
    expect((await asked(model, "readable")).all).toContain("whole");
    await sees(whole.thread, "readable");
    expect(world.log()).toContain('"error"');
    expect(turnsWith(model, "unreadable")).toEqual([]);
    await world.kill("SIGTERM");

    const damaged = readFileSync(databaseIn(dataDir)).fill(7, 0, 4096);
    writeFileSync(databaseIn(dataDir), damaged);
    expect(await world.run(["start"])).toMatchObject({ code: 1, stderr: expect.stringMatching(/damaged.*backup/) });
    expect(readFileSync(databaseIn(dataDir)).equals(damaged)).toBe(true);
  });
});
