import type { MessageId, Reaction } from "../platform.ts";

export function messageId(channel: string, ts: string): MessageId {
  return `${channel}:${ts}`;
}

export function locate(id: MessageId): { channel: string; ts: string } {
  const [channel = "", ts = ""] = id.split(":");
  return { channel, ts };
}

/** The bot uses the first name of each. */
export const EMOJI: Record<Reaction, [string, ...string[]]> = {
  seen: ["eyes"],
  yes: ["white_check_mark"],
  no: ["x"],
  up: ["+1", "thumbsup", "thumbsup_all"],
  down: ["-1", "thumbsdown"],
  all: ["fast_forward"],
  resume: ["arrow_forward"],
};

export function reactionNamed(emoji: string): Reaction | undefined {
  const [name = ""] = emoji.split("::skin-tone");
  return (Object.keys(EMOJI) as Reaction[]).find((reaction) => EMOJI[reaction].includes(name));
}
