import { onTestFinished } from "vitest";
import { startServer, TOKEN } from "../stand-ins/discord-server.ts";
import type { Reply } from "../stand-ins/model.ts";
import { startSlack } from "../stand-ins/slack.ts";

export const CALLS_THE_TOOL: Reply = { calls: [["get_weather", { city: "Lima" }]] };

/** Both platforms' stand-ins, with the application that Discord describes to its own bot. */
export async function startPlatforms() {
  const [discord, slack] = await Promise.all([startServer({}), startSlack()]);
  onTestFinished(() => {
    discord.close();
    slack.close();
  });
  const application = Object.assign(discord.api.application, { id: "4242" });
  const { SLACK_API_URL = "", ...slackTokens } = slack.env as Record<string, string>;
  return {
    discord,
    slack,
    application,
    addresses: { DISCORD_API_URL: `${discord.url}/api`, SLACK_API_URL },
    tokens: { DISCORD_TOKEN: TOKEN, ...slackTokens } as Record<string, string>,
  };
}
