import { describe, expect, it, onTestFinished } from "vitest";
import { startHttpProxy } from "../stand-ins/proxy.ts";
import { createWorld, PLATFORMS } from "./world.ts";

// This needs a process of its own, because the proxy for Discord's gateway depends on the order in which modules load.
describe.each(PLATFORMS)("behind a proxy on %s", (platform) => {
  it("the bot's socket and its requests go through the proxy", async () => {
    const proxy = await startHttpProxy("bot:secret");
    onTestFinished(proxy.close);
    const { chat, model, start, sees } = await createWorld(platform, { env: proxy.env });
    model.script = () => ({ text: "High tide is at noon." });
    await start();
    await sees(chat.mention("ana", "When is high tide?").thread, "High tide is at noon.");
    const { host } = new URL(String(chat.env.DISCORD_API_URL ?? chat.env.SLACK_API_URL));
    expect(proxy.asked).toEqual(expect.arrayContaining([`CONNECT ${host}`, `POST ${host}`]));
  });
});
