// Where Slack behaves other than one would expect.
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { toPlatformError } from "../../../src/chat/slack/errors.ts";
import type { Attachment } from "../../../src/core/thread/place.ts";
import { post } from "../../stand-ins/discord-inbox.ts";
import { eventually } from "../../stand-ins/loopback.ts";
import { startSlack } from "../../stand-ins/slack.ts";
import { startBot } from "../bot.ts";
import { connect } from "../connect.ts";

const { signal } = new AbortController();
const files = [{ name: "a.txt", bytes: Buffer.from("the text") }];

describe("Slack", () => {
  it("gets the token again after a redirect to its second file host, and another host does not", async () => {
    const { platform } = await connect(await startSlack());
    const hops = [
      "https://files.slack.com/files-pri/a",
      "https://files-origin.slack.com/files-pri/a",
      "https://cdn.example/a",
    ];
    const tokens: (string | null)[] = [];
    const fetch = vi.spyOn(globalThis, "fetch").mockImplementation(async (url, init) => {
      tokens.push(new Headers(init?.headers).get("authorization"));
      const location = hops[hops.indexOf(String(url)) + 1];
      return location ? Response.redirect(location) : new Response("the text");
    });
    onTestFinished(() => fetch.mockRestore());
    const file = { name: "a", size: 8, mediaType: "text/plain", url: hops[0] } as Attachment;
    expect(String(await platform.download?.(file, signal))).toBe("the text");
    expect(tokens).toEqual(["Bearer xoxb-stand-in", "Bearer xoxb-stand-in", null]);
  });

  it("is asked about a file of which a Slack Connect event gives only the id", async () => {
    const { chat, platform, heard } = await connect(await startSlack());
    chat.traits[chat.channelId("general")] = { is_ext_shared: true };
    const file = (await heard(chat.mention("ana", "", { files }))).attachments?.[0] as Attachment;
    expect([file.name, String(await platform.download?.(file, signal))]).toEqual(["a.txt", "the text"]);
  });

  it("has one budget of edits for all threads, which only drafts wait for", async () => {
    const { chat, platform, asked } = await connect(await startSlack());
    const ids = [];
    for (let n = 0; n < 5; n++) ids.push(await platform.post((await asked()).to, post(`${n}`)));
    const draft = post("more", { view: { kind: "draft", text: "more" } });
    const results = await Promise.allSettled(ids.map((id) => platform.edit(id, draft)));
    expect(results.filter(({ status }) => status === "fulfilled")).toHaveLength(3);
    await Promise.all(ids.map((id) => platform.edit(id, post("a step"))));
    expect(chat.calls.filter(({ method }) => method === "chat.update")).toHaveLength(8);
  });

  it("takes every piece of a Japanese text as an edit, though it counts bytes", async () => {
    const { chat, platform, asked } = await connect(await startSlack());
    const { to, thread } = await asked();
    const id = await platform.post(to, post("short"));
    for (const piece of platform.layout("潮".repeat(3000))) await platform.edit(id, post(piece));
    expect(chat.replies(thread)[0]?.versions.slice(1).join("")).toHaveLength(3000);
    await expect(platform.edit(id, post("潮".repeat(1400)))).rejects.toMatchObject({ kind: "rejected" });
  });

  it("keeps no stray post or file in the channel after a thread's first message is deleted", async () => {
    const { chat, platform, asked } = await connect(await startSlack());
    const { to, thread } = await asked();
    chat.shut(thread, "deleted");
    for (const each of [post("file", { files }), post("one"), post("two")])
      await expect(platform.post(to, each)).rejects.toThrow("deleted");
    expect(chat.channelPosts("general")).toEqual([]);
    expect(chat.calls.filter(({ method }) => method === "chat.postMessage")).toHaveLength(1);
  });

  it.each(["team_added_to_org", "org_login_required"])("is only waited for when it says %s", async (code) => {
    const { chat, platform, inbox, asked } = await connect(await startSlack());
    const { to } = await asked();
    chat.inject({ on: "post", kind: "forbidden", code });
    expect(await platform.post(to, post("a")).catch(toPlatformError)).toMatchObject({ kind: "temporary" });
    chat.inject({ on: "any", kind: "forbidden", code });
    await expect(platform.start(inbox)).rejects.toThrow("Nothing is wrong with SLACK_BOT_TOKEN");
  });

  it("shows files before their text, though it shares an upload late", async () => {
    const { chat, platform, asked } = await connect(await startSlack({ shareMs: 150 }));
    const { to, thread } = await asked();
    await platform.post(to, post("after", { files }));
    expect(chat.replies(thread)).toMatchObject([{ files }, { text: "after" }]);
  });

  it("does not let the bot into a DM between people, so a command there is pointed elsewhere", async () => {
    const { chat } = await startBot(await startSlack());
    const reply = await chat.commandRaw("ana", "ask why?", { thread: { id: "", channel: "D0ANAANDBEN" } });
    expect(reply()).toMatch(/^I cannot post in a direct message between people.*ask in a channel/);
  });

  it.each(["warning", "refresh_requested"])("has its socket replaced with no gap after a %s", async (reason) => {
    const { chat, platform, heard } = await connect(await startSlack());
    const opened = () => chat.calls.filter(({ method }) => method === "apps.connections.open").length;
    const gaps = platform.missed?.gaps() ?? 0;
    chat.inject({ on: "any", kind: "500" });
    chat.disconnect(reason);
    await eventually("a failed try", () => opened() > 1);
    await heard(chat.mention("ana", "on the old socket"));
    await eventually("the new socket", () => chat.socketsOpened() === 2);
    await heard(chat.mention("ana", "on the new socket"));
    expect([platform.missed?.gaps(), platform.connected?.()]).toEqual([gaps, true]);
    chat.disconnect();
    await eventually("a gap after a real loss", () => platform.missed?.gaps() === gaps + 1);
  });
});
