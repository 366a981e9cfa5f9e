import type { RateLimitData } from "discord.js";
import { RESTJSONErrorCodes as Code, DiscordAPIError, RateLimitError } from "discord.js";
import { UserError } from "../../core/errors.ts";
import { reasonOf } from "../../http/index.ts";
import { PlatformError, ThreadGoneError, withRetries } from "../platform.ts";

const PORTAL = "https://discord.com/developers/applications";
const WRONG_TOKEN = `Discord does not accept DISCORD_TOKEN. At ${PORTAL}, open your application, choose Bot, then Reset Token, and put the new token in .env.`;
const MISSING_INTENT = `Discord needs the Message Content intent. At ${PORTAL}, open your application, choose Bot, turn on Message Content Intent and save.`;

export const TO_READ = "View Channel and Read Message History (and Connect, in a voice channel)";

export function hasCode(error: unknown, ...codes: Code[]): boolean {
  return error instanceof DiscordAPIError && codes.includes(Number(error.code));
}

export function waitOf({ retryAfter, timeToReset }: RateLimitData): number {
  return Math.max(retryAfter, timeToReset);
}

/** The SDK gives the gateway's refusals no code, only these words. */
export function connectionError(error: unknown): UserError {
  if (error instanceof RateLimitError)
    return new UserError(`Discord is rate limiting the bot. Try again in ${Math.ceil(waitOf(error) / 1000)} s.`);
  const reason = reasonOf(error);
  if (/disallowed intents/i.test(reason)) return new UserError(MISSING_INTENT);
  if (/invalid token|authentication failed|401: Unauthorized/i.test(reason)) return new UserError(WRONG_TOKEN);
  return new UserError(`Could not connect to Discord (${reason}). Check the network and DISCORD_API_URL.`);
}

/** `needs` names the permissions that the call takes, because Discord does not say which one is missing. */
export function platformError(error: unknown, needs: string): PlatformError {
  if (error instanceof PlatformError) return error;
  if (error instanceof RateLimitError) {
    return new PlatformError("temporary", "Discord is rate limiting the bot.", waitOf(error));
  }
  if (!(error instanceof DiscordAPIError))
    return new PlatformError("temporary", `Discord did not answer (${reasonOf(error)}).`);
  // This counts as temporary, so that what is waiting to be sent is still there once the token is replaced.
  if (error.status === 401) return new PlatformError("temporary", WRONG_TOKEN);
  if (hasCode(error, Code.MissingPermissions, Code.MissingAccess)) {
    return new PlatformError("closed", `The bot lacks a permission in this Discord channel. Give its role ${needs}.`);
  }
  const message = `Discord refused: ${error.message}`;
  if (hasCode(error, Code.UnknownMessage)) return new PlatformError("missing", message);
  if (hasCode(error, Code.UnknownChannel)) return new ThreadGoneError();
  const closed = hasCode(error, Code.ThreadLocked, Code.CannotSendMessagesToThisUser);
  return new PlatformError(closed ? "closed" : "rejected", message);
}

export async function once<Result>(needs: string, call: () => Promise<Result>): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    throw platformError(error, needs);
  }
}

export function retrying<Result>(needs: string, call: () => Promise<Result>): Promise<Result> {
  return withRetries(() => once(needs, call));
}
