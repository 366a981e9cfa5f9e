import { type Client, type Guild, SnowflakeUtil } from "discord.js";
import type { MessageId, Reaction } from "../platform.ts";

export const EMOJI: Record<Reaction, string> = {
  seen: "👀",
  yes: "✅",
  no: "❌",
  up: "👍",
  down: "👎",
  all: "⏩",
  resume: "▶\ufe0f",
};

export function reactionOf(emoji: string): Reaction | undefined {
  // Skin tones and variation selectors follow the sign itself.
  return (Object.keys(EMOJI) as Reaction[]).find((reaction) => emoji.codePointAt(0) === EMOJI[reaction].codePointAt(0));
}

export function messageId(channel: string, message: string): MessageId {
  return `${channel}:${message}`;
}

/** Ids begin with their time, so every message since then has a higher one. */
export function firstIdAt(time: number): string {
  return String((BigInt(Math.floor(time)) - SnowflakeUtil.epoch) << 22n);
}

export function partsOf(id: MessageId): [channel: string, message: string] {
  const [channel = "", message = ""] = id.split(":");
  return [channel, message];
}

/** The role that Discord made for the bot. The mention picker often inserts it in place of the bot. */
export function ownRole(client: Client, guild: Guild | undefined): string | undefined {
  return guild?.roles.botRoleFor(client.user?.id ?? "")?.id;
}
