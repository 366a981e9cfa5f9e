import type { webApi } from "@slack/bolt";
import { messageOf, UserError } from "../../core/errors.ts";
import { codeOf, toPlatformError } from "./errors.ts";
import type { Identity } from "./session.ts";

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
