import { createCanvas } from "@napi-rs/canvas";
import { describe, expect, it, vi } from "vitest";
import { type Command, parseCommand } from "../../../src/chat/intake/command.ts";
import { formatOf } from "../../../src/pictures/header.ts";
import { asked, gate, play } from "../../scenarios/script.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { startBot } from "../bot.ts";
import { connect, PLATFORMS } from "../connect.ts";

const file = (name: string, text: string | Buffer) => ({ name, bytes: Buffer.from(text) });

describe("a command word", () => {
  const commands = ["stop", "status", "clear"].map((name) => ({ name })) as Command[];
  const read = (text: string) => parseCommand(text, commands)?.command.name;

  it.each([
    "stop!",
    "Stop…",
    "STOP !!!",
    ", stop",
    "**stop**",
    "`stop`",
    "stop 🛑",
    "stop。",
    "/stop.",
    "/agent stop!",
    "Please stop.",
    "stop, please",
  ])("is understood in %j", (text) => expect(read(text)).toBe("stop"));

  it.each(["stop signs", "stop 2", "don't stop", "stop?", "clear?", "stop-gap", "stop 标志", "/agent"])(
    "is not seen in %j",
    (text) => expect(read(text)).toBeUndefined(),
  );

  it("may be a question where the answer is the same", () => expect(read("status?")).toBe("status"));
});

describe.each(PLATFORMS)("messages on %s", (_, start) => {
  it("have an attachment fetched again after passing failures, and a long paste shown whole", async () => {
    const { chat, model } = await startBot(await start());
    for (const kind of ["500", "reset"] as const) chat.inject({ on: "download", kind });
    const long = `${"A line of the log.\n".repeat(200)}The last word is`;
    const paste = chat.name === "discord" ? "message.txt" : "Untitled";
    chat.mention("ana", "read these", { files: [file(paste, `${long} heron.`), file("log.txt", `${long} egret.`)] });
    const { all } = await asked(model, "read these");
    expect([all.includes("heron"), all.includes("egret")]).toEqual([true, false]);
  });

  it("are answered, with a warning, when the thread's past cannot be read", async () => {
    const { chat, sees } = await startBot(await start());
    const { thread } = chat.say("ben", "more", chat.say("ben", "the past"));
    await chat.command("ana", "help");
    chat.inject({ on: "read", kind: "forbidden", times: 2 });
    chat.mention("ana", "sum up", { thread });
    await sees(thread, "could not read this thread's earlier messages");
    await sees(thread, "Heard:");
  });

  it("get a reply when their command fails unexpectedly", async () => {
    const { chat, services, transcript } = await startBot(await start());
    const run = () => Promise.reject(new Error("out of ink"));
    services().commands.push({ name: "print", description: "Prints", thread: "latest", run });
    const { thread } = chat.mention("ana", "print", chat.say("ana", "opening"));
    await expect.poll(() => chat.whispers("ana") + transcript(thread), { timeout: 30_000 }).toContain("out of ink");
  });

  it("that come twice run a slow command once", async () => {
    const { chat, services, sees } = await startBot(await start());
    const [held, run] = [gate(), vi.fn(() => held.opened.then(() => ({ text: "Printed." })))];
    services().commands.push({ name: "print", description: "Prints", thread: "latest", slow: true, run });
    const sent = chat.mention("ana", "print", chat.say("ana", "opening"));
    chat.redeliver(sent);
    chat.mention("ana", "hello", sent);
    await sees(sent.thread, "Heard");
    held.open();
    expect(run).toHaveBeenCalledTimes(1);
  });

  it("that answer the bot's question in one word are no command", async () => {
    const { chat, model, sees } = await startBot(await start(), { provider: "custom" });
    play(model, { tides: [{ calls: [["send_message", { text: "History or economics?", wait: true }]] }, "Noted."] });
    const { thread } = chat.mention("ana", "tell me about tides");
    await sees(thread, "History or economics?");
    chat.say("ben", "History", { thread });
    await asked(model, "]\nHistory");
  });

  it("that /agent asks for over the hourly limit are refused to the caller, and not announced", async () => {
    const { chat, sees } = await startBot(await start(), { env: { RUNS_PER_USER_PER_HOUR: "1" } });
    await sees(chat.mention("ana", "hello").thread, "Heard");
    expect(await eventually("a reply", await chat.command("ana", "ask", "why?"))).toContain("over the limit");
    expect(chat.channelPosts("general")).toEqual([]);
  });

  it("are read from a menu with their replies, and a bot's although only some people are allowed", async () => {
    const chat = await start();
    const { model } = await startBot(chat, { env: { ALLOWED_USERS: chat.idOf("ana") }, provider: "custom" });
    const alert = chat.say("otherBot", "the disk is full");
    chat.say("ana", "I cleared the cache", alert);
    await chat.menu("ana", alert, "Ask Threadwright", "what now");
    expect((await asked(model, "what now")).all).toMatch(/cleared the cache.*the disk is full/s);
  });

  it("that /agent ask opens a thread on mention the caller there, once", async () => {
    const { chat, sees } = await startBot(await start());
    await chat.command("ben", "ask", "why?");
    const thread = chat.channelPosts("general")[0]?.thread ?? expect.fail("no announcement");
    await sees(thread, "Heard:");
    expect(chat.replies(thread).flatMap(({ pings }) => pings)).toEqual([chat.idOf("ben")]);
  });

  it("that start a DM during downtime are answered, for someone whom the bot has met", async () => {
    const { chat, sees, restart } = await startBot(await start());
    await sees(chat.mention("ana", "hello").thread, "Heard:");
    let direct = { id: "", channel: "" };
    await restart(() => {
      direct = chat.say("ana", "my first DM", { channel: "direct" }).thread;
    });
    await sees(direct, "my first DM");
  });

  it("have the votes that were cast during downtime counted, and no old vote again", async () => {
    const { chat, model, sees, restart, events } = await startBot(await start(), { provider: "custom" });
    const args = { claim: "The weir is old.", source: 1, quote: "The weir was built in 1820." };
    model.script = ({ results }) =>
      results.length ? { text: "The weir is old [1]." } : { calls: [["record_finding", args]] };
    const { thread } = chat.mention("ana", "note this", { files: [file("weir.txt", args.quote)] });
    const finding = await sees(thread, "Finding #1*");
    await sees(thread, "Sources");
    const votes = async () =>
      (await events(thread)).flatMap((e) => (e.type === "vote" ? `${e.by.name} ${e.disputed}` : []));
    for (const emoji of ["up", "down"] as const) chat.react("ana", finding, emoji);
    await eventually("two votes", async () => (await votes()).length === 2);
    await restart(() => chat.react("ben", finding, "down"));
    expect(await votes()).toEqual(["Ana false", "Ana true", "Ben true"]);
  });
});

describe("a picture", () => {
  it("is known by its bytes, and a format that cannot be read is named with those that can", async () => {
    const { chat, model, sees } = await startBot(await startDiscord(), { model: { vision: true } });
    const files = [
      file("scan", await createCanvas(8, 8).encode("webp")),
      file("photo.dat", "\0\0\0\x1cftypheix\0\0\0\0"),
    ];
    const { thread } = chat.mention("ana", "look", { files });
    await sees(thread, "in the HEIC format, and not a PNG, JPEG");
    expect((await asked(model, "look")).messages.filter(({ images }) => images)).toHaveLength(1);
  });

  it.each([
    ["II*\0\b\0", "TIFF"],
    ["BM6abc\0\0\0\0", "BMP"],
    ["\0\0\0 ftypavif", "AVIF"],
    ["\0\0\0 ftypisom", undefined],
    ["BMW sales by year", undefined],
  ])("that starts with %j is %s", (start, format) => expect(formatOf(Buffer.from(start))).toBe(format));
});

describe("what is not in a message's own text", () => {
  it("is read from a Discord forward, live and among earlier messages", async () => {
    const { chat, heard } = await connect(await startDiscord());
    const forwards = chat.say("ben", `ask <@${chat.idOf("ana")}>`, { channel: "other", files: [file("a.txt", "a")] });
    const sent = chat.say("ana", "", { thread: chat.say("ana", "opening").thread, forwards });
    const expected = { text: "[Forwarded message]\nask @Ana", attachments: [{ name: "a.txt" }] };
    expect(await heard(sent)).toMatchObject(expected);
    expect((await (await heard(chat.mention("ana", "well?", sent))).earlier()).at(-1)).toMatchObject(expected);
  });

  it("is read from a Slack table or forward, but not from a link's preview", async () => {
    const { chat, heard } = await connect(await startSlack());
    const rich = (...elements: object[]) => ({
      type: "rich_text",
      elements: [{ type: "rich_text_section", elements }],
    });
    const rows = [
      [{ type: "raw_text", text: "Who" }, { type: "raw_text", text: "<a|b>" }, null],
      [
        rich({ type: "user", user_id: "U0BEN" }),
        rich({ type: "link", url: "https://a.example", text: "site" }),
        { type: "raw_number", value: 7 },
      ],
    ];
    const table = "| Who | <a\\|b> |  |\n| --- | --- | --- |\n| @Ben | site (https://a.example) | 7 |";
    const textOf = async (fields: object) => (await heard(chat.sayRaw("ana", `<@${chat.botId}> see`, {}, fields))).text;
    const blocks = [rich({ type: "text", text: "see" }), { type: "table", rows }];
    expect(await textOf({ blocks })).toBe(`see\n\n${table}`);
    expect(await textOf({ attachments: [{ blocks }] })).toBe(`see\n\n${table}`);
    const attachments = [{ text: "a preview" }, { is_share: true, author_name: "Ben", text: "1 &lt; 2" }];
    expect(await textOf({ attachments })).toBe("see\n\n[Forwarded message from Ben]\n1 < 2");
    expect(await textOf({ attachments: "unheard of", blocks: [{ type: "table" }] })).toBe("see");
  });
});
