import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIApplication,
  type APIGatewayBotInfo,
  ApplicationFlags,
  type Client,
  PermissionsBitField,
  REST,
  Routes,
} from "discord.js";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import { connectionError } from "./errors.ts";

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

/** Discord resets the token when a day's logins run out. Once half are used, the rest are spread until they return. */
export function loginDelayMs({ shards, session_start_limit: limit }: APIGatewayBotInfo): number {
  if (limit.remaining > limit.total / 2) return 0;
  const forReconnecting = limit.total / 10;
  const starts = (limit.remaining - forReconnecting) / shards;
  return Math.ceil(limit.reset_after / Math.max(starts, 1));
}

/** Discord does the counting, so this holds across crashes and with no data folder. */
export async function waitForLogin(client: Client, token: string, signal: AbortSignal, log: Log): Promise<void> {
  const info = (await client.rest.setToken(token).get(Routes.gatewayBot())) as APIGatewayBotInfo;
  const delayMs = loginDelayMs(info);
  if (delayMs === 0) return;
  log.warn(
    {},
    `Only ${info.session_start_limit.remaining} of today's Discord logins are left, so the bot waits ${Math.ceil(delayMs / 1000)} s before it connects. Find out why it keeps restarting.`,
  );
  await sleep(delayMs, undefined, { signal });
}

export function inviteLink(applicationId: string): string {
  const permissions = PermissionsBitField.resolve([
    "ViewChannel",
    "SendMessages",
    "SendMessagesInThreads",
    "CreatePublicThreads",
    "AddReactions",
    "ReadMessageHistory",
    "AttachFiles",
  ]);
  return `https://discord.com/oauth2/authorize?client_id=${applicationId}&scope=bot+applications.commands&permissions=${permissions}`;
}
