// Memory and the maintenance commands, beside the real process.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { databaseIn } from "../../src/store/sqlite/file.ts";
import { asked, gate, play, reportResult } from "../scenarios/script.ts";
import { createMachine, createWorld, PLATFORMS } from "../scenarios/world.ts";
import { eventually } from "../stand-ins/loopback.ts";
import type { Reply } from "../stand-ins/model.ts";
import { filesWith } from "./data-contract.ts";

const remember = (key: string, value: string): Reply => ({ calls: [["memory_update", { key, value }]] });
const list: Reply = { calls: [["memory_list", {}]] };

describe.each(PLATFORMS)("data on %s", (platform) => {
  it("keeps private notes in, purges a busy thread for good, and restores from a backup", async () => {
    const world = await createWorld(platform, { provider: "custom" });
    const { chat, model, sees, run, transcript } = world;
    const held = gate();
    play(model, {
      "note narwhal": [remember("animal", "narwhal"), reportResult],
      "note salary": [remember("pay", "salary"), reportResult],
      "think hard": [() => held.opened.then(() => ({ text: "A late narwhal." }))],
      recall: [list, reportResult],
    });
    await world.start();
    expect(await run(["start"])).toMatchObject({ code: 1, stderr: expect.stringContaining("already running") });

    const first = chat.mention("ana", "note narwhal");
    await sees(first.thread, "Result: Saved");
    const hidden = chat.mention("ana", "note salary", { channel: "private" });
    await sees(hidden.thread, "Result: Saved");
    const elsewhere = await chat.command("ana", "memory", "", { channel: "other" });
    expect(await eventually("the list", elsewhere)).toMatch(/^(?!.*salary).*narwhal/s);
    expect(await run(["backup", "copy"])).toMatchObject({ code: 0 });

    chat.mention("ana", "think hard", first);
    await asked(model, "think hard");
    const listed = await run(["purge", "--person", chat.idOf("ana")]);
    const id = listed.stdout.split(/\s/).find((word) => word.includes(chat.channelId("general"))) as string;
    expect(await run(["purge", "--thread", id, "--yes"])).toMatchObject({ code: 0 });
    const before = transcript(first.thread);
    held.open();
    chat.redeliver(first);
    chat.mention("ana", "recall", first);
    await sees(first.thread, "Result: There are no notes");
    expect(model.turns.at(-1)?.all).not.toMatch(/narwhal|think hard/);
    expect(transcript(first.thread).slice(before.length)).not.toMatch(/narwhal|Saved/);
    expect(filesWith(world.dataDir, "arwhal")).toBe("");

    await world.kill();
    await world.start({ DATA_DIR: join(world.home, "copy"), CATCH_UP_HOURS: "0" });
    chat.mention("ana", "recall", hidden);
    await sees(hidden.thread, "Result: pay: salary");
    expect(model.turns.at(-1)?.all).toContain("note salary");
  });
});

it("carries on a conversation that was stored in format 1", async () => {
  const { model, run, dataDir } = await createMachine({ provider: "custom" });
  mkdirSync(dataDir);
  copyFileSync("test/fixtures/format-1.sqlite", databaseIn(dataDir));
  play(model, { recall: [list, reportResult] });
  const { stdout, stderr } = await run(["ask", "--thread", "turbine", "recall"]);
  expect(stdout).toContain("café: The turbine has 42 blades. 東京");
  expect(stderr).not.toContain("6 * 7");
  expect(model.turns[0]?.all).toMatch(/How many blades\?.*42.*Saved "café".*It has 42 blades\./s);
});
