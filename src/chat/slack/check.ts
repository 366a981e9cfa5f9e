import { webApi } from "@slack/bolt";
import type { Log } from "../../core/ports/store.ts";
import type { Settings } from "../../settings/index.ts";
import { sdkLogger } from "./connection.ts";
import { GROUP_SCOPE, identify, REQUIRED_SCOPES, startError } from "./credentials.ts";
import { isGroupId } from "./directory.ts";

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
