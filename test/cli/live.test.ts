import { describe, expect, it } from "vitest";
import { checkChannel } from "../../src/cli/checks/live.ts";
import { parseSettings } from "../../src/settings/index.ts";
import { createWorld, PLATFORMS } from "../scenarios/world.ts";
import { CALLS_THE_TOOL } from "./platforms.ts";

describe.each(PLATFORMS)("doctor --live on %s", (platform) => {
  it("tries everything in the channel and with the model, and leaves no message", async () => {
    const { chat, model, run } = await createWorld(platform, { env: { SANDBOX: "off" } });
    model.script = ({ results }) => (results.length ? { text: `It is ${results[0]}.` } : CALLS_THE_TOOL);

    const { code, stdout } = await run(["doctor", "--live", chat.channelId("general")]);
    for (const step of ["Post", "React", "Reply in a thread", "Edit", "Upload", "Read back", "Download", "Clean up"])
      expect(stdout).toContain(`${step}: works.`);
    expect(stdout).toMatch(/ok +Live model .*answered from its result/);
    expect([code, chat.channelPosts("general"), chat.connected()]).toEqual([0, [], false]);
  });

  it("names what failed and goes on, and warns of a list that shuts the channel out", async () => {
    const { chat, env } = await createWorld(platform);
    const channel = chat.channelId("general");
    const link = `https://${platform === "slack" ? "example.slack.com/archives" : `discord.com/channels/${chat.server}`}/${channel}`;
    chat.inject({ on: "react", kind: "forbidden", code: "missing_scope" });

    const { level, text } = await checkChannel(link, parseSettings({ ...env, ALLOWED_CHANNELS: "1" }));
    expect(level).toBe("fail");
    expect(text).toMatch(/React: failed\. .*(Add Reactions|missing_scope)/);
    expect(text).toContain("Download: works.\nClean up: works.");
    expect(text).toContain(`Add ${channel} to ALLOWED_CHANNELS`);
  });
});

it("doctor --live says how to name a channel", async () => {
  await expect(checkChannel("#general", parseSettings({}))).rejects.toThrow("copy its link");
  await expect(checkChannel("C0123", parseSettings({}))).rejects.toThrow("SLACK_BOT_TOKEN is not set");
});
