// Where Discord, or its SDK, behaves other than one would expect.
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { restOptions } from "../../../src/chat/discord/connection.ts";
import { parseSettings } from "../../../src/settings/index.ts";
import { startDiscord } from "../../stand-ins/discord.ts";
import { post } from "../../stand-ins/discord-inbox.ts";
import { connect } from "../connect.ts";

describe("Discord", () => {
  it("gets longer for an upload than for any other request", async () => {
    const { chat, platform, asked } = await connect(await startDiscord());
    const { to } = await asked();
    await platform.showWorking(to, true);
    const timeout = AbortSignal.timeout.bind(AbortSignal);
    const hurried = vi.spyOn(AbortSignal, "timeout").mockImplementation((ms) => timeout(ms / 1000));
    onTestFinished(() => hurried.mockRestore());
    chat.inject({ on: "post", kind: "slow", ms: 100, times: 2 });
    await platform.post(to, post("slow", { files: [{ name: "a.txt", bytes: Buffer.from("a") }] }));
    await expect(platform.post(to, post("late"))).rejects.toMatchObject({ kind: "temporary" });
    expect(restOptions(parseSettings(chat.env)).timeout).toBe(120_000);
  });

  it("has a rate limit on either request for the gateway's address logged and sat out", async () => {
    const discord = await startDiscord();
    for (const kind of ["429", "slow", "429"] as const) discord.inject({ on: "any", kind, ms: 20 });
    const { logged, platform } = await connect(discord);
    expect(logged.filter((line) => line.includes("rate limiting logins"))).toHaveLength(2);
    expect(platform.connected?.()).toBe(true);
    const forHours = { route: "/gateway/bot", retryAfter: 7_200_000, timeToReset: 0 };
    const rejects = restOptions(parseSettings(discord.env)).rejectOnRateLimit as (limit: object) => boolean;
    expect([rejects(forHours), rejects({ ...forHours, route: "/channels/:id" })]).toEqual([false, true]);
  });

  it("needs Connect to read a voice channel, which is named, and posting goes on without it", async () => {
    const { chat, platform, heard } = await connect(await startDiscord());
    chat.revoked.add("Connect");
    const sent = chat.mention("ana", "hi", { channel: "voice" });
    const { place } = await heard(sent);
    const scan = { since: Date.now(), call: (request) => request() };
    await expect(platform.missed?.passMessages(scan, place)).rejects.toThrow("Connect, in a voice channel");
    await platform.post({ ...place, title: "" }, post("second try", { triedAt: Date.now() }));
    expect(chat.replies(sent.thread)).toMatchObject([{ text: "second try" }]);
  });
});
