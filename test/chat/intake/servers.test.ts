import { describe, expect, it } from "vitest";
import { checkDiscord, checkSlackBot } from "../../../src/cli/checks/platforms.ts";
import { parseSettings } from "../../../src/settings/index.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { startBot } from "../bot.ts";
import { connect, PLATFORMS } from "../connect.ts";

describe.each(PLATFORMS)("ALLOWED_SERVERS on %s", (_, start) => {
  it("serves a listed server, and no message, reaction, command, DM or missed question of another", async () => {
    const chat = await start();
    const { model, sees, restart, logged, services, idOf, events } = await startBot(chat, {
      env: { ALLOWED_SERVERS: `404,${chat.server}` },
    });
    const { thread } = chat.mention("ana", "hello");
    await sees(thread, "Heard:");
    await sees(chat.say("ana", "hello", { channel: "direct" }).thread, "Heard:");
    model.script = () => ({ status: 400, error: "no" });
    chat.mention("ana", "/research tides", { thread });
    const paused = await sees(thread, "To go on");
    await eventually("▶️", () => chat.reactionsOn(paused).length);

    const [turns, before] = [model.turns.length, await events(thread)];
    const ignored = [];
    await restart(() => ignored.push(chat.mention("ana", "missed")), { ALLOWED_SERVERS: "404" });
    ignored.push(chat.mention("ana", "live"), chat.say("ana", "direct", { channel: "direct" }));
    chat.react("ana", paused, "resume");
    for (const channel of ["general", "direct"] as const)
      expect((await chat.command("ana", "ask", "why?", { channel }))()).toContain("not enabled for you");
    for (const sent of ignored) {
      expect(chat.reactionsOn(sent)).toEqual([]);
      expect(await services().journal.read(idOf(sent.thread))).toEqual([]);
    }
    expect([model.turns.length, await events(thread)]).toEqual([turns, before]);
    await expect.poll(() => logged.join()).toMatch(new RegExp(`answers nobody there.*${chat.server}`));
  });
});

describe("warnings about access", () => {
  it("name ALLOWED_SERVERS for a public Discord bot without it, at start-up and in doctor", async () => {
    const discord = await startDiscord();
    const check = (env = {}) => checkDiscord(parseSettings(discord.env, env));
    expect((await check()).level).toBe("ok");
    discord.application.bot_public = true;
    expect(await check()).toMatchObject({ level: "warn", text: expect.stringMatching(/ALLOWED_SERVERS.*Public Bot/) });
    expect((await check({ ALLOWED_SERVERS: discord.server })).level).toBe("ok");
    const { logged } = await connect(discord);
    await expect.poll(() => logged.join()).toContain("Anyone can add this bot");
  });

  it("give the id of a Slack workspace that the list leaves out", async () => {
    const { chat } = await connect(await startSlack());
    const result = await checkSlackBot(parseSettings(chat.env, { ALLOWED_SERVERS: "404" }));
    expect(result).toMatchObject({ level: "warn", text: expect.stringContaining(`Add ${chat.server}`) });
  });
});
