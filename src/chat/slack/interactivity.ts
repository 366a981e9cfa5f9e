// Slack has no way to ask whether an app takes clicks. The manifest turns that on together with the Home tab, which can be tried.
import type { webApi } from "@slack/bolt";
import { homeOf } from "./blocks.ts";
import { codeOf, toPlatformError } from "./errors.ts";

export const TO_ADD =
  "The Slack app was made from an older manifest, so it has reactions and typed commands, but no buttons, message shortcuts or Home tab. At https://api.slack.com/apps, open App Manifest, add `interactivity`, `shortcuts`, `home_tab_enabled` and the event `app_home_opened` from slack-manifest.json, and restart the bot.";

/** Gives nothing when Slack's answer does not tell, and throws on a passing failure. The page is replaced when its person next opens it. */
export async function takesClicks(client: webApi.WebClient, user: string): Promise<boolean | undefined> {
  try {
    await client.views.publish({ user_id: user, view: homeOf("Mention me in a channel, or send me a message.") });
    return true;
  } catch (error) {
    if (toPlatformError(error).kind === "temporary") throw error;
    return codeOf(error) === "not_enabled" ? false : undefined;
  }
}
