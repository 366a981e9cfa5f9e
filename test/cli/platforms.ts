import { onTestFinished } from "vitest";
import { startServer, TOKEN } from "../stand-ins/discord-server.ts";
import type { Reply } from "../stand-ins/model.ts";
import { startSlack } from "../stand-ins/slack.ts";

const MESSAGE_CONTENT = 1 << 19;
export const CALLS_THE_TOOL: Reply = { calls: [["get_weather", { city: "Lima" }]] };

/** Both platforms' stand-ins, with the application that Discord describes to its own bot. */
export async function startPlatforms() {
  const [discord, slack] = await Promise.all([startServer({}), startSlack()]);
  onTestFinished(() => {
    discord.close();
    slack.close();
  });
  const application = { id: "4242", name: "Wright", flags: MESSAGE_CONTENT, approximate_guild_count: 1 };
  discord.api.routes.push(["GET /applications/@me", "any", () => [200, application]]);
  const { SLACK_API_URL = "", ...slackTokens } = slack.env as Record<string, string>;
  return {
    discord,
    slack,
    application,
    addresses: { DISCORD_API_URL: `${discord.url}/api`, SLACK_API_URL },
    tokens: { DISCORD_TOKEN: TOKEN, ...slackTokens } as Record<string, string>,
  };
}
