import { describe, expect, it, onTestFinished } from "vitest";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { play } from "./script.ts";
import { createMachine, createWorld } from "./world.ts";

function expectRefusal({ code, stderr }: { code: number | null; stderr: string }, fix: RegExp) {
  expect(stderr).toMatch(fix);
  expect(stderr).not.toMatch(/\n\s+at |node_modules/);
  expect(code).toBe(1);
}

describe("start", () => {
  it("serves Discord and Slack from one process, prints the invite link, and ends cleanly on SIGTERM", async () => {
    const slack = await startSlack();
    onTestFinished(slack.close);
    const world = await createWorld("discord", { env: { ...slack.env, FALLBACK_MODEL: "custom/spare" } });
    play(world.model, {});
    await world.start();
    await eventually("Slack", slack.connected);

    const [here, there] = [world.chat.mention("ana", "on Discord"), slack.mention("ana", "on Slack")];
    await world.sees(here.thread, "Heard: on Discord");
    await eventually("Slack's answer", () => slack.replies(there.thread)[0]?.text === "Heard: on Slack");
    expect(world.model.turns.map(({ messages }) => messages.length)).toEqual([1, 1]);
    expect(world.log()).toContain("oauth2/authorize");
    expect(world.log()).toMatch(/The price of custom\/spare is not known.*RUN_TOKENS/);
    expect(slack.violations).toEqual([]);
    expect(await world.kill("SIGTERM")).toBe(0);
  });

  it("takes Slack's signed HTTP events, even one that only arrives as a retry, and refuses unsigned ones", async () => {
    const { chat, model, env, start, sees } = await createWorld(await startSlack({ http: true }));
    play(model, {});
    const lost = chat.mention("ana", "sent while you were away");
    await start();
    chat.redeliver(lost);
    await sees(lost.thread, "Heard: sent while you were away");
    expect((await chat.command("ana", "help"))()).toContain("history");
    expect(model.turns).toHaveLength(1);

    const unsigned = await fetch(`http://127.0.0.1:${env.PORT}/slack/events`, { method: "POST", body: "{}" });
    expect(unsigned.status).toBe(401);
  });

  it("names the fix for a wrong Discord token and a missing intent", async () => {
    const discord = await startDiscord({ messageContentIntent: false });
    onTestFinished(discord.close);
    const { run } = await createMachine({ env: discord.env });
    expectRefusal(await run(["start"], "", { DISCORD_TOKEN: "wrong" }), /DISCORD_TOKEN.*Reset Token/);
    expectRefusal(await run([]), /turn on Message Content Intent/);
  });

  it("names the fix for a wrong Slack token and a missing scope", async () => {
    const slack = await startSlack();
    onTestFinished(slack.close);
    const { run } = await createMachine({ env: slack.env });
    expectRefusal(await run(["start"], "", { SLACK_BOT_TOKEN: "xoxb-wrong" }), /SLACK_BOT_TOKEN.*OAuth & Permissions/);
    slack.scopes.delete("reactions:read");
    expectRefusal(await run(["start"]), /reactions:read.*reinstall/);
  });

  it("refuses a bad setting, no platform, and host commands with no approvers", async () => {
    const { run } = await createMachine();
    expectRefusal(await run(["start"], "", { STEPS: "many" }), /STEPS must be one of replies, card, off/);
    expectRefusal(await run(["start"]), /Set DISCORD_TOKEN or SLACK_BOT_TOKEN/);
    expectRefusal(await run(["start"], "", { SANDBOX: "host" }), /Set APPROVERS/);
  });
});
