import { describe, expect, it } from "vitest";
import { startDiscord } from "../stand-ins/discord.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { connect, PLATFORMS } from "./connect.ts";

const direct = { channel: "direct" } as const;

describe.each(PLATFORMS)("direct messages on %s", (name, start) => {
  it.each([
    ["members", ["Ana"]],
    ["anyone", name === "Discord" ? ["Ana", "Benjamin"] : ["Ana"]],
    ["off", []],
  ])("with DM_ACCESS=%s serves %j, by message, reaction and command", async (DM_ACCESS, served) => {
    const { chat, messages, reactions, uses } = await connect(await start(), { DM_ACCESS });
    chat.makeOutsider("ben");
    const replies = [];
    for (const user of ["ana", "ben"] as const) {
      chat.react(user, chat.say(user, "hello", direct), "yes");
      replies.push((await chat.command(user, "history", "", direct))());
    }
    await eventually("the reactions", () => reactions.length >= served.length);
    expect(messages.map(({ author }) => author.name)).toEqual(served);
    expect(reactions.map(({ by }) => by.name)).toEqual(served);
    expect(uses.map(({ caller }) => caller.name)).toEqual(served);
    expect(replies.filter((reply) => reply.includes("not enabled for you"))).toHaveLength(2 - served.length);
  });

  it("lets nobody in while it cannot tell who they are, and notes the gap", async () => {
    const { chat, platform, messages } = await connect(await start());
    await chat.command("ana", "history");
    const gaps = platform.missed?.gaps() ?? 0;
    chat.inject({ on: "any", kind: name === "Discord" ? "forbidden" : "500", times: 9 });
    chat.say("ben", "hello", direct);
    await eventually("a gap", () => (platform.missed?.gaps() ?? 0) > gaps);
    await platform.stop();
    expect(messages).toEqual([]);
  });
});

describe("people from another Slack organisation", () => {
  it("get in by no mention, follow-up, reaction, command or earlier message", async () => {
    const { chat, heard, messages, reactions, uses } = await connect(await startSlack(), { DM_ACCESS: "anyone" });
    chat.makeOutsider("ben");
    const sent = chat.mention("ben", "let me in");
    chat.say("ben", "please", sent);
    chat.react("ben", sent, "yes");
    expect((await chat.command("ben", "history", "", sent))()).toContain("only for people of the organisation");
    const message = await heard(chat.say("ana", "who is that?", sent));
    expect([messages, reactions, uses, await message.earlier()]).toEqual([[message], [], [], []]);
  });
});

describe("Discord's members", () => {
  it("are looked up once for a burst of direct messages", async () => {
    const { chat, heard } = await connect(await startDiscord());
    await Promise.all([1, 2, 3].map((n) => heard(chat.say("ana", `${n}`, direct))));
    expect(chat.requests.filter(({ line }) => line.includes("/members/"))).toHaveLength(1);
  });
});
