import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { inviteLink } from "../../../src/chat/discord/connection.ts";
import { threadName } from "../../../src/chat/discord/threads.ts";
import { UserError } from "../../../src/core/errors.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { BOT, CHANNELS, GUILD, ROLES } from "../../stand-ins/discord-guild.ts";
import { connect, post } from "../../stand-ins/discord-inbox.ts";
import { eventually } from "../../stand-ins/loopback.ts";

describe("starting", () => {
  it("logs an invite link with the permissions that the bot needs", async () => {
    expect((await connect()).logged.join()).toContain(inviteLink(BOT));
    expect(inviteLink(BOT)).toMatch(/permissions=309238795328$/);
  });

  it("names the fix for a wrong token and for a missing intent", async () => {
    await expect(connect(undefined, { DISCORD_TOKEN: "wrong" })).rejects.toThrow(/DISCORD_TOKEN.*Reset Token/);
    const refused = connect(await startDiscord({ messageContentIntent: false }));
    await expect(refused).rejects.toThrow(/turn on Message Content Intent/);
    await expect(refused).rejects.toBeInstanceOf(UserError);
  });
});

describe("incoming messages", () => {
  it("passes on mentions of the bot or its role and replies to it, in order, and nothing else in a channel", async () => {
    const { discord, bot, heard, asked, messages } = await connect();
    await bot.post({ ...(await asked()).to, thread: undefined }, post("hello"));
    for (const text of ["chat", "@everyone hi", `<@&${ROLES.helpers}> hi`]) discord.say("ana", text);
    discord.mention("otherBot", "from a bot");
    discord.mention("ana", "a system message", { type: 18 });
    discord.edit(discord.say("ana", "typo"), `<@${BOT}> edited`);
    discord.say("ana", `<@&${ROLES.bot}> by role`);
    await heard(discord.say("ana", "by reply", { replyTo: discord.channelPosts("general")[0] }));
    expect(messages.map(({ text, toBot }) => toBot && text)).toEqual(["question", "by role", "by reply"]);
  });

  it("gives display names and roles, and turns other mentions into names", async () => {
    const { discord, bot, heard } = await connect();
    const text = `ask <@!${discord.idOf("ana")}> or <@&${ROLES.reviewers}> in <#${CHANNELS.other}>, not <@1>`;
    const message = await heard(discord.mention("ben", text));
    expect(message.author).toEqual({ id: discord.idOf("ben"), name: "Ben", roles: [ROLES.reviewers] });
    expect(message.text).toBe("ask @Ana or @reviewers in #other, not <@1>");
    const names = [discord.idOf("ana"), ROLES.reviewers, "404"].map((id) => bot.nameOf(id, message.place));
    expect(await Promise.all(names)).toEqual(["Ana", "reviewers", "404"]);
  });

  it("calls a place public only when nobody is shut out of it", async () => {
    const { discord, heard } = await connect();
    const places = [{}, { channel: "private" }, { channel: "most" }, { thread: discord.privateThread("ana") }] as const;
    const messages = await Promise.all(places.map((where) => heard(discord.mention("ana", "hi", where))));
    expect(messages.map(({ place }) => place.visibility)).toEqual(["public", "private", "private", "private"]);
  });

  it.each([
    ["direct", "", "direct"],
    ["voice", GUILD, "public"],
  ] as const)("takes a %s channel itself as the conversation", async (channel, server, visibility) => {
    const { discord, bot, heard } = await connect();
    const sent = discord[channel === "direct" ? "say" : "mention"]("ana", "hi", { channel });
    const { place, toBot } = await heard(sent);
    expect({ ...place, toBot }).toEqual({
      platform: "discord",
      server,
      channel: sent.thread.id,
      visibility,
      toBot: true,
    });
    await bot.post({ ...place, title: "hi" }, post("hello"));
    expect(discord.replies(sent.thread)).toMatchObject([{ text: "hello" }]);
  });

  it("reads a forum post from its first message", async () => {
    const { discord, heard } = await connect();
    const first = discord.forumPost("ben", "first");
    expect(await (await heard(first)).earlier()).toEqual([]);
    const message = await heard(discord.say("ana", "second", first));
    expect(message).toMatchObject({ toBot: false, place: { channel: CHANNELS.forum, thread: first.id } });
    expect(await message.earlier()).toMatchObject([{ text: "first", author: { name: "Ben" } }]);
  });

  it("reads the first and the latest messages of a long thread that people started", async () => {
    const discord = await startDiscord();
    const { thread } = discord.say("ben", "opening");
    for (let n = 1; n <= 120; n++) for (const user of ["ben", "bot"] as const) discord.say(user, `${n}`, { thread });
    const { heard } = await connect(discord);
    const earlier = await (await heard(discord.mention("ana", "sum up", { thread }))).earlier();
    expect(earlier.map(({ text }) => text)).toEqual(["opening", ...Array.from({ length: 99 }, (_, n) => `${n + 22}`)]);
    expect(earlier[0]).toMatchObject({
      id: `${thread.channel}:${thread.id}`,
      author: { name: "Ben", roles: [ROLES.reviewers] },
    });
  });

  it("hears a thread that was archived at start-up, though the first look-up fails", async () => {
    const discord = await startDiscord();
    const { thread } = discord.say("ana", "old", discord.say("ana", "opening"));
    discord.archive(thread);
    const { heard, messages } = await connect(discord);
    discord.inject({ on: "read", kind: "500" });
    discord.say("ana", "one", { thread });
    await heard(discord.say("ana", "two", { thread }));
    expect(messages.map(({ text }) => text)).toEqual(["one", "two"]);
  });

  it("answers an in-thread command in place, notifying nobody", async () => {
    const { discord, heard } = await connect();
    const sent = discord.mention("ana", "history", discord.say("ana", "opening"));
    await (await heard(sent)).respond({ text: "@everyone https://example.org" });
    expect(discord.replies(sent.thread)).toMatchObject([{ silent: true, pings: [] }]);
  });

  it("passes on people's reactions to messages from before it started, and no bot's", async () => {
    const discord = await startDiscord();
    const [old, direct] = [discord.say("ana", "old"), discord.say("ana", "old", { channel: "direct" })];
    const { bot, reactions } = await connect(discord);
    await bot.react(`${CHANNELS.general}:${old.id}`, "yes");
    discord.react("otherBot", old, "yes");
    discord.react("ben", old, "party");
    discord.react("ben", old, "upWithSkinTone");
    discord.react("ana", direct, "no");
    await eventually("two reactions", () => reactions.length >= 2);
    expect(discord.reactionsOn(old)).toEqual(["yes"]);
    expect(reactions).toMatchObject([
      { message: `${CHANNELS.general}:${old.id}`, reaction: "up", by: { name: "Ben", roles: [ROLES.reviewers] } },
      { reaction: "no", by: { name: "Ana" } },
    ]);
  });
});

describe("posting", () => {
  it("opens one thread for callers that come together, even when Discord's reply is lost", async () => {
    const { discord, bot, asked } = await connect();
    const { to, thread } = await asked();
    discord.inject({ on: "openThread", kind: "lostReply" });
    await Promise.all([bot.showWorking(to, true), bot.post(to, post("one")), bot.post(to, post("two"))]);
    expect(discord.requests.filter(({ line }) => line.endsWith("/threads"))).toHaveLength(1);
    expect([discord.threadName(thread), discord.workingSignals(thread), discord.replies(thread).length]).toEqual([
      "question",
      1,
      2,
    ]);
  });

  it("hands back a long rate limit or a missing permission, and never posts in the channel instead", async () => {
    const { discord, bot, asked } = await connect();
    const { to, thread } = await asked();
    discord.inject({ on: "openThread", kind: "forbidden" });
    await expect(bot.post(to, post("a"))).rejects.toMatchObject({
      kind: "closed",
      message: expect.stringContaining("Create Public Threads"),
    });
    discord.inject({ on: "openThread", kind: "429", ms: 90_000 });
    await expect(bot.post(to, post("a"))).rejects.toMatchObject({
      kind: "temporary",
      retryAfterMs: expect.closeTo(90_000, -3),
    });
    await bot.post(to, post("a"));
    expect([discord.channelPosts("general").length, discord.replies(thread).length]).toEqual([0, 1]);
  });

  it("makes a valid thread name of any title", () => {
    const parts = fc.constantFrom(
      "@everyone",
      "<@&42>",
      "\n",
      "👩‍👩‍👧‍👧",
      "\ud83d",
      "a".repeat(49),
      "\u0301".repeat(120),
    );
    const valid = (title: string[]) =>
      /^[^@\n\p{Cs}]+$/u.test(threadName(title.join(""))) && threadName(title.join("")).length <= 100;
    fc.assert(fc.property(fc.array(parts), valid), { seed: 1 });
  });

  it("pings only the person named, in posts and edits, and keeps files through an edit", async () => {
    const { discord, bot, asked } = await connect();
    const { to, thread } = await asked();
    const text = `@everyone <@&${ROLES.reviewers}> <@${discord.idOf("ben")}> https://example.org`;
    const more = { mention: discord.idOf("ana"), silent: true, files: [{ name: "a.txt", bytes: Buffer.from("é") }] };
    await bot.edit(await bot.post(to, post(text, more)), post(`${text} again`, more));
    expect(discord.replies(thread)).toMatchObject([
      { text: expect.stringMatching(/again$/), pings: [more.mention], silent: true, files: more.files },
    ]);
  });

  it("does not double a post whose reply was lost, inside the nonce's window or after it", async () => {
    const { discord, bot, asked } = await connect();
    const { to, thread } = await asked();
    const triedAt = Date.now();
    discord.inject({ on: "post", kind: "lostReply" });
    await expect(bot.post(to, post("half", { tag: "t" }))).rejects.toMatchObject({ kind: "temporary" });
    const id = await bot.post(to, post("whole", { tag: "t", triedAt }));
    discord.forgetNonces();
    expect(await bot.post(to, post("whole", { tag: "t", triedAt }))).toBe(id);
    expect(discord.replies(thread)).toMatchObject([{ text: "whole" }]);
    await bot.post(to, post("whole", { tag: "another", triedAt }));
    expect(discord.replies(thread)).toHaveLength(2);
  });

  it("reopens an archived thread to edit, and tells a deleted message from a locked thread", async () => {
    const { discord, bot, asked } = await connect();
    const { to, thread } = await asked();
    const id = await bot.post(to, post("one"));
    discord.archive(thread);
    await bot.edit(id, post("two"));
    expect(discord.replies(thread)).toMatchObject([{ text: "two" }]);
    await bot.delete(id);
    await expect(bot.edit(id, post("three"))).rejects.toMatchObject({ kind: "missing" });
    discord.archive(thread, { locked: true });
    await expect(bot.post(to, post("four"))).rejects.toMatchObject({ kind: "closed" });
  });
});

describe("/agent", () => {
  it("announces a question in the channel, where its thread can open", async () => {
    const { discord, uses } = await connect();
    await discord.command("ben", "ask", "why?");
    expect(uses).toMatchObject([
      { name: "ask", argument: "why?", threadless: false, caller: { name: "Ben", roles: [ROLES.reviewers] } },
    ]);
    const announced = await uses[0]?.announce("Ben asks: why?");
    expect(discord.channelPosts("general")).toMatchObject([{ thread: { id: announced?.thread } }]);
  });

  it.each([600, 6000])("gives all of a reply of %i words, in a DM too", async (words) => {
    const { discord, uses } = await connect();
    const read = await discord.command("ana", "ask", "word ".repeat(words), { channel: "direct" });
    await expect.poll(() => read().match(/word/g)?.length).toBe(words);
    expect(uses).toMatchObject([{ threadless: true, place: { visibility: "direct" } }]);
  });

  it("takes a link only to a thread of the same channel that the caller can see", async () => {
    const { discord, uses } = await connect();
    const { thread: open } = discord.say("ana", "hi", discord.say("ana", "opening"));
    const closed = discord.privateThread("ana");
    const refused = [
      { link: discord.linkTo(closed) },
      { link: discord.linkTo(open), channel: "other" },
      { link: "nonsense" },
    ] as const;
    for (const where of refused) expect((await discord.command("ben", "clear", "", where))()).toContain("not a link");
    await discord.command("ben", "clear", "", { link: discord.linkTo(open) });
    await discord.command("ana", "clear", "", { link: discord.linkTo(closed) });
    await discord.command("ana", "clear", "", { thread: open });
    expect(uses.map((use) => use.linkTo(use.place))).toEqual([open, closed, open].map(discord.linkTo));
  });
});
