// How the bot reaches Discord: the REST client's options, the check of its application, and logging in.
import "./gateway-proxy.ts";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIApplication,
  type APIGatewayBotInfo,
  ApplicationFlags,
  type Client,
  PermissionsBitField,
  REST,
  type RESTOptions,
  type ResponseLike,
  Routes,
} from "discord.js";
import type { Log } from "../../core/ports/store.ts";
import { httpClient } from "../../http/index.ts";
import type { Settings } from "../../settings/index.ts";
import { connectionError, waitOf } from "./errors.ts";
import { sendGatewayThrough } from "./gateway-proxy.ts";

const MESSAGE_CONTENT = ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited;
const TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 120_000;
/** The SDK sits out a shorter rate limit. A longer one goes back to delivery, which can merge what is waiting. */
const LONGEST_WAIT_MS = 2000;

const OPEN_TO_ALL =
  "Anyone can add this bot to their own Discord server and spend your model budget there. Set ALLOWED_SERVERS (`threadwright setup` fills it in), or turn off Public Bot at https://discord.com/developers/applications.";

export function tokenOf({ DISCORD_TOKEN = "" }: Settings): string {
  return DISCORD_TOKEN.replace(/^Bot\s+/i, "");
}

export function restOptions(settings: Settings, log?: Log): Partial<RESTOptions> {
  return {
    api: settings.DISCORD_API_URL.replace(/\/(v\d+\/?)?$/, ""),
    retries: 0,
    // The SDK has one time limit for all requests, so it gets the upload's, and the others get their own.
    timeout: UPLOAD_TIMEOUT_MS,
    makeRequest(url, init) {
      const signal = init.body instanceof FormData ? init.signal : AbortSignal.timeout(TIMEOUT_MS);
      return httpClient(settings).fetch(url, { ...init, signal } as RequestInit) as Promise<ResponseLike>;
    },
    rejectOnRateLimit(limit) {
      if (limit.route !== Routes.gatewayBot()) return waitOf(limit) > LONGEST_WAIT_MS;
      // Nothing works without the gateway, and a restart would only meet the same limit.
      log?.warn(
        {},
        `Discord is rate limiting logins, so the bot waits ${Math.ceil(waitOf(limit) / 1000)} s to connect.`,
      );
      return false;
    },
  };
}

/** For requests that need no login. */
export function restClient(settings: Settings): REST {
  return new REST(restOptions(settings)).setToken(tokenOf(settings));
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
    // Reading the chat of a voice channel needs this.
    "Connect",
  ]);
  return `https://discord.com/oauth2/authorize?client_id=${applicationId}&scope=bot+applications.commands&permissions=${permissions}`;
}

export interface Server {
  id: string;
  name: string;
  /** What the bot's roles allow there, before any channel's own settings. */
  permissions?: string;
}

export async function listServers(rest: REST): Promise<Server[]> {
  const servers: Server[] = [];
  for (let after: string | undefined = "0"; after; ) {
    const query: URLSearchParams = new URLSearchParams({ after, limit: "200" });
    const page = (await rest.get(Routes.userGuilds(), { query })) as Server[];
    servers.push(...page.map(({ id, name, permissions }) => ({ id, name, permissions })));
    after = page[199]?.id;
  }
  return servers;
}

/** What the operator should know about who can use the bot. */
export function accessWarning(allowed: string[], app: APIApplication, servers: Server[]): string | undefined {
  if (allowed.length === 0) return app.bot_public ? OPEN_TO_ALL : undefined;
  if (servers.length === 0 || servers.some(({ id }) => allowed.includes(id))) return undefined;
  const names = servers.slice(0, 5).map(({ id, name }) => `${id} (${name})`);
  return `ALLOWED_SERVERS lists none of the bot's Discord servers, so it answers nobody there. It is in ${names.join(", ")}.`;
}

function historyWarning(servers: Server[]): string | undefined {
  const lacking = servers.filter(
    ({ permissions }) => permissions && !new PermissionsBitField(BigInt(permissions)).has("ReadMessageHistory"),
  );
  if (lacking.length === 0) return undefined;
  return `Its role lacks Read Message History in ${lacking.map(({ name }) => name).join(", ")}, so it can read and search only the channels that grant it.`;
}

/** Checks the token and the intent without a login, so that a running bot is not disturbed. */
export async function checkDiscordApp(
  settings: Settings,
): Promise<{ name: string; servers: Server[]; invite: string; warning?: string }> {
  const rest = restClient(settings);
  try {
    const app = (await rest.get(Routes.currentApplication())) as APIApplication;
    // These are the gateway's words, so that the advice is the same as at start-up.
    if (!(app.flags & MESSAGE_CONTENT)) throw new Error("Used disallowed intents");
    const servers = await listServers(rest);
    const warning = accessWarning(settings.ALLOWED_SERVERS, app, servers) ?? historyWarning(servers);
    return { name: app.name, servers, invite: inviteLink(app.id), warning };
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

/** Discord counts the logins, so the wait holds across crashes and with no data folder. */
export async function logIn(client: Client, settings: Settings, signal: AbortSignal, log: Log): Promise<void> {
  const info = (await client.rest.get(Routes.gatewayBot())) as APIGatewayBotInfo;
  const delayMs = loginDelayMs(info);
  if (delayMs > 0) {
    log.warn(
      {},
      `Only ${info.session_start_limit.remaining} of today's Discord logins are left, so the bot waits ${Math.ceil(delayMs / 1000)} s before it connects. Find out why it keeps restarting.`,
    );
    await sleep(delayMs, undefined, { signal });
  }
  sendGatewayThrough(httpClient(settings));
  await client.login(tokenOf(settings));
}
