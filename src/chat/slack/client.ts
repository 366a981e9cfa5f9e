// The Web API client, and the checks of its tokens.

import { type Logger, LogLevel, webApi } from "@slack/bolt";
import { messageOf, UserError } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import { httpClient } from "../../http/index.ts";
import type { Settings } from "../../settings/index.ts";
import { allowsServer } from "../platform.ts";
import { isGroupId } from "./directory.ts";
import { codeOf, toPlatformError } from "./errors.ts";

const TIMEOUT_MS = 15_000;
const UPLOAD_TIMEOUT_MS = 120_000;

export interface Identity {
  /** The bot's user id, as in mentions. */
  botId: string;
  /** The id that stands in the `bot_id` of its messages. */
  appBotId: string;
  team: string;
  /** Such as https://example.slack.com/ */
  teamUrl: string;
  /** On Enterprise Grid, the organisation that holds the workspace. */
  enterprise?: string;
}

export const REQUIRED_SCOPES = [
  ...["app_mentions:read", "chat:write", "commands", "reactions:read", "reactions:write", "users:read"],
  ...["channels", "groups", "im", "mpim"].flatMap((kind) => [`${kind}:history`, `${kind}:read`]),
  ...["files:read", "files:write", "im:write"],
];
/** Needed only when a setting names a user group. */
export const GROUP_SCOPE = "usergroups:read";

const FIXES = {
  SLACK_BOT_TOKEN:
    "Set it to the Bot User OAuth Token (xoxb-…) under OAuth & Permissions at https://api.slack.com/apps.",
  SLACK_APP_TOKEN:
    "Turn Socket Mode on, and set it to an app-level token (xapp-…) with the scope connections:write, made under Basic Information at https://api.slack.com/apps.",
};

export function startError(token: keyof typeof FIXES, error: unknown): UserError {
  const code = codeOf(error);
  if (code && toPlatformError(error).kind !== "temporary") {
    return new UserError(`Slack refused ${token} (${code}). ${FIXES[token]}`);
  }
  if (code)
    return new UserError(`Slack is unavailable for now (${code}). Nothing is wrong with ${token}: start again later.`);
  const cause = messageOf(error ?? "the connection closed");
  return new UserError(`Could not reach Slack (${cause}). Check the network and SLACK_API_URL, then start again.`);
}

export async function identify(client: webApi.WebClient, scopes: string[]): Promise<Identity> {
  if (!client.token) throw new UserError(`SLACK_BOT_TOKEN is not set. ${FIXES.SLACK_BOT_TOKEN}`);
  const { user_id, bot_id, team_id, enterprise_id, url, response_metadata } = await client.auth
    .test()
    .catch((error: unknown) => {
      throw startError("SLACK_BOT_TOKEN", error);
    });
  if (!bot_id || !user_id || !team_id) throw new UserError(`SLACK_BOT_TOKEN is not a bot's. ${FIXES.SLACK_BOT_TOKEN}`);

  const granted = response_metadata?.scopes ?? scopes;
  const missing = scopes.filter((scope) => !granted.includes(scope));
  if (missing.length > 0) {
    throw new UserError(
      `The Slack app lacks these bot scopes: ${missing.join(", ")}. Add them under OAuth & Permissions at https://api.slack.com/apps, then reinstall the app.`,
    );
  }
  return {
    botId: user_id,
    appBotId: bot_id,
    team: team_id,
    enterprise: enterprise_id,
    teamUrl: url ?? "https://app.slack.com/",
  };
}

/** The SDK's debug lines hold whole messages, and its errors reach us as rejections too. */
export function sdkLogger(log: Log): Logger {
  const ignore = (): void => {};
  const note = (...parts: unknown[]): void => log.debug({}, `Slack SDK: ${parts.join(" ")}`);
  return {
    debug: ignore,
    info: note,
    warn: note,
    error: note,
    setLevel: ignore,
    setName: ignore,
    getLevel: () => LogLevel.INFO,
  };
}

export function clientOptions(settings: Settings, log: Log): webApi.WebClientOptions {
  return {
    slackApiUrl: settings.SLACK_API_URL,
    logger: sdkLogger(log),
    // The SDK's retries could double a post, and its wait after a 429 would hold up every other call.
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    // Unlike the `timeout` option, this also covers a command's response_url.
    fetch: (url, init) =>
      httpClient(settings).fetch(url, {
        ...init,
        signal: AbortSignal.timeout(init?.body instanceof FormData ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS),
      }),
  };
}

export function clientFor(token: string | undefined, settings: Settings, log: Log): webApi.WebClient {
  return new webApi.WebClient(token, clientOptions(settings, log));
}

/** The user groups that the settings name. */
export function groupsIn({ APPROVERS, ALLOWED_USERS }: Settings): string[] {
  return [...new Set([...APPROVERS, ...ALLOWED_USERS])].filter(isGroupId);
}

/** Checks the bot token and its scopes. `warning` says when the settings shut its workspace out. */
export async function checkBotToken(settings: Settings, log: Log): Promise<Identity & { warning?: string }> {
  const scopes = groupsIn(settings).length > 0 ? [...REQUIRED_SCOPES, GROUP_SCOPE] : REQUIRED_SCOPES;
  const identity = await identify(clientFor(settings.SLACK_BOT_TOKEN, settings, log), scopes);
  if (allowsServer(settings.ALLOWED_SERVERS, identity.team)) return identity;
  const warning = `ALLOWED_SERVERS does not list this Slack workspace, so the bot answers nobody there. Add ${identity.team} to it.`;
  return { ...identity, warning };
}

/** Asks for a socket but does not open it, since it would take events from a running bot. */
export async function checkAppToken(settings: Settings, log: Log): Promise<void> {
  try {
    await clientFor(settings.SLACK_APP_TOKEN, settings, log).apps.connections.open();
  } catch (error) {
    throw startError("SLACK_APP_TOKEN", error);
  }
}
