import { describe, expect, it } from "vitest";
import { isSlackFile } from "../../src/chat/slack/files.ts";
import type { Attachment } from "../../src/core/thread/place.ts";
import { post } from "../stand-ins/discord-inbox.ts";
import { eventually } from "../stand-ins/loopback.ts";
import { startSlack } from "../stand-ins/slack.ts";
import { connect, PLATFORMS } from "./connect.ts";

const bytes = Buffer.from(Array.from({ length: 512 }, (_, n) => n % 256));
const picture = { name: "café.png", bytes, mediaType: "image/png" };
const { signal } = new AbortController();

describe.each(PLATFORMS)("%s", (_, start) => {
  it("passes on a file without text, now and among earlier messages, and downloads it", async () => {
    const { chat, platform, heard } = await connect(await start());
    const { thread } = chat.say("ben", "", { files: [picture] });
    const message = await heard(chat.say("ana", "", { thread, files: [picture] }));
    const expected = { text: "", attachments: [{ name: "café.png", size: 512, mediaType: "image/png" }] };
    expect([message, ...(await message.earlier())]).toMatchObject([expected, expected]);
    expect(await platform.download?.(message.attachments?.[0] as Attachment, signal)).toEqual(bytes);
  });

  it("stops a download at 25 MB whatever was declared, and tells a passing failure from a lasting one", async () => {
    const { chat, platform, heard } = await connect(await start());
    const files = [{ name: "big.bin", bytes: Buffer.alloc(25 * 2 ** 20 + 1) }];
    const file = { ...(await heard(chat.mention("ana", "", { files }))).attachments?.[0], size: 1 } as Attachment;
    await expect(platform.download?.(file, signal)).rejects.toThrow("limit of 25 MB");
    for (const kind of ["429", "500", "reset"] as const) {
      chat.inject({ on: "download", kind });
      await expect(platform.download?.(file, signal)).rejects.toMatchObject({ kind: "temporary" });
    }
    await expect(platform.download?.({ ...file, url: `${file.url}9` }, signal)).rejects.toThrow("Attach it again");
    chat.inject({ on: "download", kind: "hang" });
    await expect(platform.download?.(file, AbortSignal.timeout(20))).rejects.toMatchObject({ name: "TimeoutError" });
  });

  it("uploads as many binary files as its limit says, unchanged", async () => {
    const { chat, platform, asked } = await connect(await start());
    const { to, thread } = await asked();
    const files = Array.from({ length: platform.fileLimits?.count ?? 0 }, (_, n) => ({ name: `${n}.png`, bytes }));
    await platform.post(to, post("here", { files }));
    expect(files).toHaveLength(10);
    expect(chat.replies(thread).flatMap((reply) => reply.files)).toEqual(files);
  });

  it("adds and reads ⏩ and ▶️", async () => {
    const { chat, platform, asked, reactions } = await connect(await start());
    const { to, thread } = await asked();
    const id = await platform.post(to, post("May I?"));
    const [request = { id }] = chat.replies(thread);
    for (const reaction of ["all", "resume"] as const) {
      await platform.react(id, reaction);
      chat.react("ana", request, reaction);
    }
    await eventually("two reactions", () => reactions.length === 2);
    expect(reactions.map(({ reaction }) => reaction)).toEqual(["all", "resume"]);
    expect(chat.reactionsOn(request)).toEqual(["all", "resume"]);
  });
});

describe("Slack's files", () => {
  it("names the scope when a sign-in page comes in place of a file, even an HTML one", async () => {
    const { chat, platform, heard } = await connect(await startSlack());
    const files = [{ name: "a.html", bytes: Buffer.from("<p>"), mediaType: "text/html" }];
    const file = (await heard(chat.mention("ana", "", { files }))).attachments?.[0] as Attachment;
    expect(String(await platform.download?.(file, signal))).toBe("<p>");
    chat.scopes.delete("files:read");
    await expect(platform.download?.(file, signal)).rejects.toThrow("files:read");
  });

  it("keeps the token for Slack's own file host", () => {
    const trusted = (url: string) => isSlackFile(url, "https://slack.com/api/");
    const others = [
      "",
      "http://files.slack.com/a",
      "https://files.slack.com.example.org/a",
      "https://files.slack.com@example.org/",
    ];
    expect(["https://files.slack.com/a", ...others].filter(trusted)).toEqual(["https://files.slack.com/a"]);
  });
});
