import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { isSummary } from "../../scenarios/in-process.ts";
import { asked, echo, never, play } from "../../scenarios/script.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startBot } from "../bot.ts";
import { PLATFORMS } from "../connect.ts";

const OFFER = "the narwhal offer is 91,500";
const lease = { name: "lease.txt", bytes: Buffer.from("The narwhal depot's lease ends on 30 June 2029.") };

/** The files of the data folder that hold this text, the database and its log among them. */
const filesWith = (folder: string, text: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" }).filter(
    (path) => statSync(join(folder, path)).isFile() && readFileSync(join(folder, path)).includes(text),
  );

describe.each(PLATFORMS)("edits and deletions on %s", (_, startChat) => {
  async function start(options = {}) {
    const bot = await startBot(await startChat(), options);
    bot.model.script = () => ({ text: "Fine." });
    let asks = 0;
    /** Asks again in the thread, and gives the prompt. */
    async function prompt(thread) {
      bot.chat.mention("ana", `again ${++asks}`, { thread });
      const { all } = await asked(bot.model, `again ${asks}`);
      await eventually("the run to end", async () => (await bot.events(thread)).at(-1)?.type === "finished");
      return all;
    }
    const erased = (thread) =>
      eventually("the erasure", async () => (await bot.events(thread)).some(({ type }) => type === "erased"));
    const { thread } = bot.chat.mention("ana", "hello");
    await bot.sees(thread, "Fine.");
    return { ...bot, thread, prompt, erased };
  }

  it("erases a message and its file from the prompt, other threads, the library and the disk", async () => {
    const { chat, model, thread, prompt, erased, observe, folder, transcript } = await start({ provider: "custom" });
    const sent = chat.say("ben", OFFER, { thread, files: [lease] });
    model.script = ({ results }) =>
      results.length
        ? { text: `Ben wrote: ${OFFER}\nIt says: ${lease.bytes}` }
        : { calls: [["read_file", { path: "lease.txt" }]] };
    expect(await prompt(thread)).toMatch(/91,500.*30 June 2029/s);
    const fromLibrary = await observe("ana", ["search_library", { query: "depot lease" }]);
    const fromChat = await observe("ana", ["read_chat", { link: chat.permalink(sent) }]);
    expect([fromLibrary.result, fromChat.result]).toEqual([
      expect.stringContaining("2029"),
      expect.stringContaining(OFFER),
    ]);
    const shown = transcript(thread);

    chat.remove(sent);
    for (const each of [thread, fromLibrary.thread, fromChat.thread]) await erased(each);
    await eventually("the traces to go", () => filesWith(folder, "arwhal").length === 0);
    expect(transcript(thread)).toBe(shown);
    model.script = () => ({ text: "Fine." });
    for (const each of [thread, fromLibrary.thread, fromChat.thread])
      expect(await prompt(each)).toMatch(/^(?!.*(?:91,500|30 June 2029)).*\(deleted\)/s);
    expect((await observe("ana", ["search_library", { query: "depot lease" }])).result).toContain("Nothing");
  });

  it("erases all that was read of a deleted file, and nothing of its twin or of a search for its name", async () => {
    const { chat, model, thread, prompt, erased, events, services } = await start({ provider: "custom" });
    const long = {
      name: "report.txt",
      bytes: Buffer.from(Array.from({ length: 900 }, (_, n) => `Line ${n} is on the narwhal.`).join("\n")),
    };
    chat.say("ben", "the annual report is about a walrus");
    const sent = chat.say("ben", "", { thread, files: [long, { ...lease, bytes: Buffer.from("The seal stays.") }] });
    chat.say("ben", "", { thread, files: [{ name: "copy.txt", bytes: Buffer.from("The seal stays.") }] });
    model.script = ({ results }) => {
      const id = /with id "(\S+)"/.exec(results[0] ?? "")?.[1];
      const call = [
        ["read_file", { path: "report.txt" }],
        ["read_more", { id, from: 3000 }],
        ["search_chat", { query: "annual report" }],
      ][results.length];
      return call ? { calls: [call] } : { text: "Fine." };
    };
    await prompt(thread);
    chat.remove(sent);
    await erased(thread);
    const journal = await events(thread);
    expect(JSON.stringify(journal)).toMatch(/^(?!.*narwhal).*walrus/s);
    expect(await services().records.get(journal.find(({ address }) => address === "copy.txt").key)).toBe(
      "The seal stays.",
    );
  });

  it("writes a summary again without the deleted message, and keeps the rest", async () => {
    const { chat, model, thread, prompt, erased } = await start({ env: { MODEL_CONTEXT: "2048" } });
    model.script = (turn) => ({
      text: isSummary(turn) ? [...new Set(turn.latest.match(/91,500|walrus/g))].join(" and ") || "Talk." : "Fine.",
    });
    const sent = chat.say("ben", OFFER, { thread });
    chat.say("ben", "the walrus stays", { thread });
    for (let n = 0; n < 12; n++) chat.say("ben", "more talk of this and that. ".repeat(16), { thread });
    await prompt(thread);
    expect(await prompt(thread)).toMatch(/Summary of the conversation.*91,500 and walrus/s);
    chat.remove(sent);
    await erased(thread);
    const before = model.turns.length;
    await prompt(thread);
    expect(model.turns.at(-1).all).toMatch(/Summary of the conversation.*walrus/s);
    expect(model.turns.slice(before).filter(({ all }) => all.includes("91,500"))).toEqual([]);
  });

  it("gives the model an edit's new words in the old ones' place, and answers a mention that an edit adds, once", async () => {
    const { chat, model, thread, prompt, erased, sees } = await start();
    const sent = chat.say("ben", OFFER, { thread });
    chat.say("ben", "that is all", { thread });
    chat.edit(sent, "the offer is 88,000");
    await erased(thread);
    expect(await prompt(thread)).toMatch(/^(?!.*91,500).*88,000.*that is all/s);

    model.script = echo;
    const tag = chat.tag("bot");
    const [inThread, inChannel] = [chat.say("ben", "is it fair", { thread }), chat.say("ben", "is it late")];
    chat.edit(inThread, `${tag} is it fair`);
    chat.edit(inChannel, `${tag} is it late`);
    await sees(thread, "Heard: is it fair");
    await sees(inChannel.thread, "Heard: is it late");
    chat.edit(inThread, `${tag} is it fair now`);
    expect(await prompt(thread)).toContain("is it fair now");
    expect(chat.replies(thread).filter(({ text }) => text.includes("Heard: is it fair"))).toHaveLength(1);
  });

  it("stops a run whose question is deleted, and still answers the next person", async () => {
    const { chat, model, thread, sees, events } = await start();
    play(model, { [OFFER]: [never] });
    const question = chat.mention("ana", OFFER, { thread });
    await asked(model, OFFER);
    chat.mention("ben", "and mine", { thread });
    chat.remove(question);
    await sees(thread, "Stopped by Ana");
    await sees(thread, "Heard: and mine");
    expect(JSON.stringify(await events(thread))).not.toContain("narwhal");
  });

  it("never runs a command that was approved for a message's old words", async () => {
    const ran: string[] = [];
    const approval = ({ line }) => ({ command: line, language: "sh", sandboxed: true, network: "none" });
    const tool = {
      name: "run",
      description: "Run.",
      schema: z.object({ line: z.string() }),
      effect: "once",
      approval,
      run: async ({ line }) => ({ text: `${ran.push(line)}` }),
    };
    const { chat, model, thread, sees } = await start({ tools: [tool] });
    model.script = ({ results }) =>
      results.length ? { text: "Gave up." } : { calls: [["run", { line: "tidy the old folder" }]] };
    const question = chat.mention("ana", "tidy the old folder", { thread });
    const request = await sees(thread, "may approve");
    chat.edit(question, "wipe the whole disk");
    await sees(thread, "Cancelled");
    chat.react("ana", request, "yes");
    await sees(thread, "Gave up.");
    expect(ran).toEqual([]);
  });

  it("finds out what was edited and deleted while it was down, before it uses a thread or its files", async () => {
    const { chat, thread, prompt, restart, observe } = await start({ provider: "custom" });
    const other = chat.mention("ana", "hello");
    await prompt(other.thread);
    const sent = [
      chat.say("ben", OFFER, { thread }),
      chat.say("ben", "we meet on Monday", { thread }),
      chat.say("ben", "", { thread: other.thread, files: [lease] }),
    ];
    await prompt(thread);
    await prompt(other.thread);
    await restart(() => {
      chat.remove(sent[0]);
      chat.edit(sent[1], "we meet on Friday");
      chat.remove(sent[2]);
    });
    expect(await prompt(thread)).toMatch(/^(?!.*(?:91,500|on Monday)).*on Friday/s);
    expect((await observe("ana", ["search_library", { query: "depot lease" }])).result).toContain("Nothing");
  });
});

it("erases a Discord thread's messages with the thread, and those of a bulk deletion", async () => {
  const { chat, sees, events } = await startBot(await startDiscord());
  const { thread } = chat.mention("ana", "hello");
  await sees(thread, "Heard");
  const [first] = [chat.say("ben", "narwhal one", { thread }), chat.say("ben", "walrus two", { thread })];
  const stored = async () => JSON.stringify(await events(thread));
  await eventually("both messages", async () => (await stored()).includes("walrus"));
  chat.emit("MESSAGE_DELETE_BULK", { ids: [first.id], channel_id: thread.id, guild_id: chat.server });
  await expect.poll(stored).toMatch(/^(?!.*narwhal).*walrus/s);
  chat.shut(thread, "deleted");
  await expect.poll(stored).toMatch(/^(?!.*walrus).*hello/s);
});

it("erases a Discord thread that was only read, and one that was deleted while the bot was down", async () => {
  const { chat, sees, events, observe, restart } = await startBot(await startDiscord(), { provider: "custom" });
  const theirs = chat.say("ben", OFFER, chat.say("ben", "a question"));
  const reader = await observe("ana", ["read_chat", { link: chat.permalink(theirs) }]);
  expect(reader.result).toContain(OFFER);
  chat.shut(theirs.thread, "deleted");
  await expect.poll(async () => JSON.stringify(await events(reader.thread))).not.toContain("narwhal");

  chat.mention("ana", "keep this", { thread: reader.thread, files: [lease] });
  await eventually("the file", async () => (await events(reader.thread)).some(({ type }) => type === "attached"));
  await sees(reader.thread, "Observed.");
  await restart(() => chat.shut(reader.thread, "deleted"));
  expect((await observe("ana", ["search_library", { query: "depot lease" }])).result).toContain("Nothing");
});
