import { webApi } from "@slack/bolt";
import { messageOf } from "../../core/errors.ts";
import { PlatformError, ThreadGoneError } from "../platform.ts";

const TEMPORARY = [
  "internal_error",
  "fatal_error",
  "service_unavailable",
  "request_timeout",
  "ratelimited",
  "rate_limited",
  // These two last only while a workspace moves into an Enterprise organisation.
  "team_added_to_org",
  "org_login_required",
];
/** A message that can no longer be edited is as good as gone. */
const MISSING = ["message_not_found", "cant_update_message", "edit_window_closed"];
const CLOSED =
  /^(not_in_channel|channel_not_found|is_archived|restricted_action\w*|thread_locked|cannot_reply_to_message|\w*access_denied|no_permission|missing_scope|invalid_auth|not_authed|token_\w+|account_inactive)$/;

/** Slack's own code for a call that it refused. The SDK puts a whole body there when that is not JSON. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof webApi.WebAPIPlatformError && /^\w+$/.test(error.data.error) ? error.data.error : undefined;
}

export function toPlatformError(error: unknown): PlatformError {
  if (error instanceof PlatformError) return error;
  if (error instanceof webApi.WebAPIRateLimitedError) {
    return new PlatformError("temporary", "Slack is limiting the bot's rate.", error.retryAfter * 1000);
  }
  if (error instanceof webApi.WebAPIHTTPError && error.statusCode === 413) {
    return new PlatformError("rejected", "Slack refused the upload as too large.");
  }
  const code = codeOf(error);
  if (!code || TEMPORARY.includes(code)) return new PlatformError("temporary", `Slack failed: ${messageOf(error)}`);
  if (code === "thread_not_found") return new ThreadGoneError();
  if (MISSING.includes(code)) return new PlatformError("missing", `Slack cannot change that message (${code}).`);
  if (!CLOSED.test(code)) return new PlatformError("rejected", `Slack refused the request (${code}).`);
  const notInvited = code === "not_in_channel" || code === "channel_not_found";
  const fix = notInvited ? "Add it to the channel with /invite." : "Check its token and the channel's settings.";
  return new PlatformError("closed", `Slack does not let the bot in here (${code}). ${fix}`);
}

/** Rejects with a PlatformError, unless Slack's code is the harmless one. */
export async function attempt(call: Promise<unknown>, harmless?: string): Promise<void> {
  try {
    await call;
  } catch (error) {
    if (!harmless || codeOf(error) !== harmless) fail(error);
  }
}

export function fail(error: unknown): never {
  throw toPlatformError(error);
}
