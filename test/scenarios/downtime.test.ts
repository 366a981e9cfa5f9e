import { describe, expect, it } from "vitest";
import { needsBubblewrap } from "../needs.ts";
import type { Thread } from "../stand-ins/chat.ts";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { play, reportResult, shell, turnsWith } from "./script.ts";
import { createWorld, PLATFORMS, type World } from "./world.ts";

const answers = ({ chat }: World, thread: Thread) => chat.replies(thread).filter(({ text }) => text.includes("Heard:"));
const caughtUp = ({ log }: World, times = 1) =>
  eventually("catching up", () => log().split('"caught up"').length > times);

describe.each(PLATFORMS)("downtime on %s", (platform) => {
  it("answers what it missed once, and nothing from before its first start", async () => {
    const world = await createWorld(platform);
    const { chat, sees, model } = world;
    play(model, {});
    const ancient = chat.mention("ana", "ancient");
    await world.start();
    const [known, direct] = [chat.mention("ana", "first"), chat.say("ana", "hello", { channel: "direct" })];
    await Promise.all([sees(known.thread, "first"), sees(direct.thread, "hello")]);
    const edited = chat.mention("ben", "as typed");
    await sees(edited.thread, "as typed");
    await world.kill("SIGTERM");

    chat.edit(edited, "reworded");
    chat.redeliver(known);
    chat.say("ana", "follow-up", known);
    const missed = chat.mention("ben", "missed", { channel: "other" });
    chat.say("ben", "and this", missed);
    const whispered = chat.say("ana", "in private", { channel: "direct" });
    await world.start();
    await Promise.all([
      sees(known.thread, "follow-up"),
      sees(missed.thread, "and this"),
      sees(whispered.thread, "in private"),
      caughtUp(world),
    ]);
    expect(turnsWith(model, "and this").at(-1)?.all).toMatch(/missed.*and this/s);
    expect([...turnsWith(model, "ancient"), ...turnsWith(model, "reworded")]).toEqual([]);
    expect([ancient, edited, known].map(({ thread }) => answers(world, thread).length)).toEqual([0, 1, 2]);
  });

  it("reconnects when its socket goes silent, and catches up", async () => {
    const world = await createWorld(platform === "discord" ? await startDiscord({ heartbeatMs: 1000 }) : platform);
    const { chat, sees } = world;
    play(world.model, {});
    await world.start();
    chat.silence();
    const unheard = chat.mention("ana", "unheard");
    await sees(unheard.thread, "unheard");
    chat.redeliver(unheard);
    await sees(chat.mention("ana", "live again").thread, "live again");
    expect(answers(world, unheard.thread)).toHaveLength(1);
  });

  it("answers once a message whose only delivery is a retry, through a rate limit and lost replies", async () => {
    const world = await createWorld(platform, { env: { CATCH_UP_HOURS: "0" } });
    const { chat, sees } = world;
    play(world.model, {});
    const retried = chat.mention("ana", "retried");
    await world.start();
    chat.inject({ on: "openThread", kind: "429", ms: 2100 });
    chat.inject({ on: "openThread", kind: "lostReply" });
    chat.inject({ on: "post", kind: "lostReply" });
    chat.redeliver(retried);
    await sees(retried.thread, "retried");
    chat.say("ana", "next", retried);
    await sees(retried.thread, "next");
    await expect.poll(() => answers(world, retried.thread), { timeout: 45_000 }).toHaveLength(2);
    expect(chat.channelPosts("general")).toEqual([]);
  });

  describe("with approvals", () => {
    needsBubblewrap();

    it("takes the decisions that were made meanwhile, a denial or a stop before an approval", async () => {
      const world = await createWorld(platform);
      const { chat, sees, workspaceFile } = world;
      const names = ["approved", "disputed", "stopped", "bystander"] as const;
      play(world.model, Object.fromEntries(names.map((name) => [name, [shell(`echo ran >> ${name}`), reportResult]])));
      await world.start();
      const request = async (name: string) => {
        const { thread } = chat.mention("ana", name);
        return { id: (await world.approval(thread))?.id ?? "", thread };
      };
      const [approved, disputed, stopped, bystander] = await Promise.all([
        request("approved"),
        request("disputed"),
        request("stopped"),
        request("bystander"),
      ]);
      await world.kill();

      chat.react("ana", approved, "upWithSkinTone");
      for (const emoji of ["yes", "no"] as const) chat.react("ana", disputed, emoji);
      chat.mention("ana", "stop", stopped);
      chat.react("ana", stopped, "yes");
      chat.react("ben", bystander, "yes");
      await world.start();
      await Promise.all([sees(approved.thread, "Result:"), sees(disputed.thread, "Result:"), caughtUp(world)]);
      chat.react("ana", bystander, "no");
      await sees(bystander.thread, "Result:");
      expect(names.map(workspaceFile)).toEqual(["ran\n", "", "", ""]);
    });
  });
});
