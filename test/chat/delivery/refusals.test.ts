import { describe, expect, it } from "vitest";
import { z } from "zod";
import { defineTool } from "../../../src/core/ports/tool.ts";
import { asked, gate, never, play, reportResult } from "../../scenarios/script.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import type { Reply } from "../../stand-ins/model.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { startBot } from "../bot.ts";
import { PLATFORMS } from "../connect.ts";

const WRITES: Reply = { calls: [["write_file", { path: "notes.txt", content: "the notes" }]] };
const launch = defineTool({
  name: "launch",
  description: "Runs a command.",
  schema: z.object({ command: z.string() }),
  effect: "once",
  approval: ({ command }) => ({ command, language: "sh", sandboxed: true, network: "none" }),
  run: async () => ({ text: "launched" }),
});

describe("on Discord without Attach Files", () => {
  it("an answer comes with its files' names and the permission, and the thread goes on", async () => {
    const { chat, model, sees } = await startBot(await startDiscord(), { provider: "custom" });
    chat.revoked.add("AttachFiles");
    play(model, { write: [WRITES, "Written."], next: ["Still here."] });
    const { thread } = chat.mention("ana", "write");
    expect((await sees(thread, "Written.")).text).toMatch(/not attached: `notes.txt`.*Attach Files/);
    chat.mention("ana", "/files notes.txt", { thread });
    expect((await sees(thread, "I could not send notes.txt")).text).toContain("Attach Files");
    await sees(chat.mention("ana", "next", { thread }).thread, "Still here.");
  });

  it("a long command is shown whole for approval, and one too long to show is denied", async () => {
    const { chat, model, sees, transcript } = await startBot(await startDiscord(), { tools: [launch] });
    chat.revoked.add("AttachFiles");
    const scene = (words: number) => [
      { calls: [["launch", { command: `${"go ".repeat(words)}finis` }]] } as Reply,
      reportResult,
    ];
    play(model, { long: scene(900), endless: scene(3500) });
    const { thread } = chat.mention("ana", "long");
    const request = await sees(thread, "may approve");
    await eventually("the buttons", () => chat.reactionsOn(request).length);
    chat.react("ana", request, "yes");
    await sees(thread, "Result: launched");
    expect(transcript(thread)).toMatch(/finis.*Approved by Ana/s);
    expect((await sees(chat.mention("ana", "endless").thread, "Result:")).text).toContain("could not show the request");
  });
});

describe("on Discord", () => {
  it.each([
    ["CreatePublicThreads", "Create Public Threads"],
    ["SendMessagesInThreads", "Send Messages in Threads"],
  ] as const)(
    "without %s the asker is told once in the channel, and answered when it is back",
    async (permission, name) => {
      const { chat, sees, services, idOf, logged } = await startBot(await startDiscord());
      chat.revoked.add(permission);
      const { thread } = chat.mention("ana", "hello");
      const refusals = () => logged.filter((line) => line.includes(name)).length;
      const wake = () => services().journal.notify({ type: "appended", thread: idOf(thread), inbound: false });
      await eventually("several tries", () => wake() ?? refusals() > 2);
      expect(chat.channelPosts("general")).toMatchObject([
        { text: expect.stringContaining(name), pings: [chat.idOf("ana")] },
      ]);
      chat.revoked.clear();
      wake();
      await sees(thread, "Heard:");
    },
  );

  it("the asker is told before the model has answered, and by DM where the channel is closed too", async () => {
    const { chat, model } = await startBot(await startDiscord());
    chat.revoked.add("CreatePublicThreads").add("SendMessages");
    model.script = never;
    chat.mention("ana", "hello");
    expect((await eventually("a DM", () => chat.directPosts("ana")[0])).text).toContain("Create Public Threads");
  });

  it("an edit that is refused comes as a new post with the text attached, and failing that as a notice", async () => {
    const held = gate();
    const run = () => held.opened.then(() => ({ text: "a blocked word" }));
    const peek = defineTool({ name: "peek", description: "Peeks.", schema: z.object({}), effect: "none", run });
    const { chat, model, sees } = await startBot(await startDiscord(), { tools: [peek] });
    chat.blocked.push("blocked word");
    play(model, { go: [{ calls: [["peek", {}]] }, "Done."], again: ["Another blocked word."] });
    const { thread } = chat.mention("ana", "go");
    await sees(thread, "peek");
    held.open();
    expect(String((await sees(thread, "so it is attached")).files[0]?.bytes)).toContain("a blocked word");
    await sees(thread, "Done.");
    chat.revoked.add("AttachFiles");
    await sees(chat.mention("ana", "again", { thread }).thread, "as text and as a file");
  });
});

describe.each(PLATFORMS)("on %s", (_, start) => {
  it("an upload that keeps failing gives way to the text, which names the file", async () => {
    const { chat, model, sees } = await startBot(await start(), { provider: "custom" });
    chat.inject({ on: "upload", kind: "reset", times: 99 });
    play(model, { write: [WRITES, "Written."] });
    const { thread } = chat.mention("ana", "write");
    await sees(thread, "not attached: `notes.txt`");
    expect(chat.replies(thread).filter(({ text }) => text.includes("Written."))).toHaveLength(1);
  });

  it("a run stops when its thread is deleted, and nothing stays in the channel", async () => {
    const { chat, model, sees, events } = await startBot(await start(), { provider: "custom" });
    const held = gate();
    play(model, { later: [() => held.opened.then(() => WRITES), never] });
    const { thread } = chat.mention("ana", "hello");
    await sees(thread, "Heard:");
    chat.say("ana", "later", { thread });
    await asked(model, "later");
    chat.shut(thread, "deleted");
    held.open();
    await eventually("the stop", async () =>
      (await events(thread)).some((e) => e.type === "finished" && e.outcome === "stopped"),
    );
    expect([chat.channelPosts("general"), chat.directPosts("ana")]).toEqual([[], []]);
  });
});

describe("on Slack", () => {
  it("an answer does not wait for a draft's rate limit", async () => {
    const { chat, model, sees, services, idOf, events } = await startBot(await startSlack());
    const held = gate();
    model.script = () => held.opened.then(() => ({ text: "The answer." }));
    const { thread } = chat.mention("ana", "hello");
    await asked(model, "hello");
    const after = (await events(thread)).length;
    const draft = (text: string) => services().journal.notify({ type: "draft", thread: idOf(thread), after, text });
    draft("one");
    await sees(thread, "one");
    chat.inject({ on: "edit", kind: "429", ms: 600_000 });
    draft("two");
    await eventually("the edit", () => chat.calls.some(({ method }) => method === "chat.update"));
    held.open();
    await sees(thread, "The answer.");
  });
});
