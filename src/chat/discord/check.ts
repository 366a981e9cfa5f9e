import { type APIApplication, ApplicationFlags, REST, Routes } from "discord.js";
import type { Settings } from "../../settings/index.ts";
import { connectionError } from "./errors.ts";
import { inviteLink } from "./platform.ts";

const MESSAGE_CONTENT = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;

/** Checks the token and the intent without a login, so that a running bot is not disturbed. */
export async function checkDiscordApp(settings: Settings): Promise<{ name: string; servers?: number; invite: string }> {
  const rest = new REST({ api: settings.DISCORD_API_URL.replace(/\/(v\d+\/?)?$/, ""), retries: 0 });
  try {
    const app = (await rest.setToken(settings.DISCORD_TOKEN ?? "").get(Routes.currentApplication())) as APIApplication;
    // In the gateway's words, so that the advice is the same as at start-up.
    if (!(app.flags & MESSAGE_CONTENT)) throw new Error("Used disallowed intents");
    return { name: app.name, servers: app.approximate_guild_count, invite: inviteLink(app.id) };
  } catch (error) {
    throw connectionError(error);
  }
}
