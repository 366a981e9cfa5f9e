import type { Settings } from "../../settings/index.ts";
import { type CheckResult, fail, ok, quiet, warn } from "./check.ts";

export async function checkDiscord(settings: Settings): Promise<CheckResult> {
  const { checkDiscordApp } = await import("../../chat/discord/connection.ts");
  const { name, servers, invite, warning = "" } = await checkDiscordApp(settings);
  if (servers.length === 0)
    return warn(`The token works, but ${name} is in no server yet. Add it to one:\n${invite}\n${warning}`.trim());
  if (warning) return warn(`${name} has a working token. ${warning} To add it to a server:\n${invite}`);
  return ok(`${name} has a working token and the Message Content intent. To add it to a server:\n${invite}`);
}

export async function checkSlackBot(settings: Settings): Promise<CheckResult> {
  const { checkBotToken, clientFor } = await import("../../chat/slack/client.ts");
  const { TO_ADD, takesClicks } = await import("../../chat/slack/interactivity.ts");
  const { teamUrl, botId, warning } = await checkBotToken(settings, quiet);
  const clicks = await takesClicks(clientFor(settings.SLACK_BOT_TOKEN, settings, quiet), botId);
  const warnings = [warning, clicks === false && TO_ADD].filter(Boolean);
  const unsure =
    clicks === undefined ? " Slack did not say whether the app takes clicks: check that Interactivity is on." : "";
  return warnings.length > 0
    ? warn(warnings.join("\n"))
    : ok(`The bot token works in ${teamUrl} and has every scope.${unsure}`);
}

export async function checkSlackEvents(settings: Settings): Promise<CheckResult> {
  if (settings.SLACK_APP_TOKEN) {
    await (await import("../../chat/slack/client.ts")).checkAppToken(settings, quiet);
    return ok("The app-level token works for Socket Mode.");
  }
  return settings.SLACK_SIGNING_SECRET && settings.PORT
    ? ok(`By HTTP on port ${settings.PORT}. Only a request from Slack can test the signing secret.`)
    : fail("Set SLACK_APP_TOKEN for Socket Mode, or both SLACK_SIGNING_SECRET and PORT for HTTP.");
}
