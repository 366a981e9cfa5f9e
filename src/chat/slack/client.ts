import { type Logger, LogLevel, webApi } from "@slack/bolt";
import { messageOf, UserError } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import { isGroupId } from "./directory.ts";
import { codeOf, toPlatformError } from "./errors.ts";
import type { Identity } from "./inbound/events.ts";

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
  const cause = messageOf(error ?? "the connection closed");
  return new UserError(`Could not reach Slack (${cause}). Check the network and SLACK_API_URL, then start again.`);
}

/** Checks the bot token and its scopes. */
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
  return { botId: user_id, team: team_id, enterprise: enterprise_id, teamUrl: url ?? "https://app.slack.com/" };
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

function clientFor(token: string | undefined, { SLACK_API_URL: slackApiUrl }: Settings, log: Log): webApi.WebClient {
  const once = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true, timeout: 15_000 };
  return new webApi.WebClient(token, { slackApiUrl, logger: sdkLogger(log), ...once });
}

/** Checks the bot token and its scopes, and gives the workspace's address. */
export async function checkBotToken(settings: Settings, log: Log): Promise<string> {
  const namesGroup = [...settings.APPROVERS, ...settings.ALLOWED_USERS].some(isGroupId);
  const scopes = namesGroup ? [...REQUIRED_SCOPES, GROUP_SCOPE] : REQUIRED_SCOPES;
  return (await identify(clientFor(settings.SLACK_BOT_TOKEN, settings, log), scopes)).teamUrl;
}

/** Asks for a socket but does not open it, since it would take events from a running bot. */
export async function checkAppToken(settings: Settings, log: Log): Promise<void> {
  try {
    await clientFor(settings.SLACK_APP_TOKEN, settings, log).apps.connections.open();
  } catch (error) {
    throw startError("SLACK_APP_TOKEN", error);
  }
}
