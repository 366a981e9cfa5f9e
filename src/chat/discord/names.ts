import { type APIMessage, type APIUser, type Client, type Guild, SnowflakeUtil } from "discord.js";
import type { Attachment } from "../../core/thread/place.ts";
import type { Member, MessageId, Reaction } from "../platform.ts";

export const EMOJI: Record<Reaction, string> = {
  seen: "👀",
  yes: "✅",
  no: "❌",
  up: "👍",
  down: "👎",
  all: "⏩",
  resume: "▶\ufe0f",
};

type Membership = { nick?: string | null; roles: string[] };
type Mentioned = APIUser & { member?: Membership };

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

export function attachmentsOf({ attachments }: APIMessage): Attachment[] {
  return attachments.map(({ filename, size, content_type = "application/octet-stream", url }) => ({
    name: filename,
    size,
    mediaType: content_type,
    url,
  }));
}

export function memberOf(user: APIUser, membership?: Membership): Member {
  return { id: user.id, name: membership?.nick ?? user.global_name ?? user.username, roles: membership?.roles ?? [] };
}

/** For fetched messages, which do not say what their author is called in the server. Some authors have left it. */
export async function lookUpMember(user: APIUser, guild: Guild): Promise<Member> {
  const member = await guild.members.fetch(user.id).catch(() => undefined);
  const roles = member?.roles.cache.map((role) => role.id).filter((id) => id !== guild.id) ?? [];
  return memberOf(user, { nick: member?.nickname, roles });
}

export async function nameOf(client: Client, id: string, server: string): Promise<string> {
  const guild = client.guilds.cache.get(server);
  const role = guild?.roles.cache.get(id);
  if (role || !/^\d+$/.test(id)) return role?.name ?? id;
  const member = await guild?.members.fetch(id).catch(() => undefined);
  return (member ?? (await client.users.fetch(id).catch(() => undefined)))?.displayName ?? id;
}

/** The role that Discord made for the bot. The mention picker often inserts it in place of the bot. */
export function ownRole(client: Client, guild: Guild | undefined): string | undefined {
  return guild?.roles.botRoleFor(client.user?.id ?? "")?.id;
}

/** Drops the bot's own mention and turns the others into names. */
export function plainText(client: Client, guild: Guild | undefined, text: string, mentioned: Mentioned[] = []): string {
  function label(sign: string, id: string): string | undefined {
    if (sign === "#") return guild?.channels.cache.get(id)?.name;
    if (sign === "@&") return guild?.roles.cache.get(id)?.name;
    const user = mentioned.find((candidate) => candidate.id === id);
    if (user?.member) return memberOf(user, user.member).name;
    const known = guild?.members.cache.get(id) ?? client.users.cache.get(id);
    return known?.displayName ?? (user && memberOf(user).name);
  }
  const own = [client.user?.id, ownRole(client, guild)];
  return text
    .replace(/<(@[!&]?|#)(\d{1,20})>( ?)/g, (typed, sign: string, id: string, space: string) => {
      if (own.includes(id)) return "";
      const name = label(sign, id);
      return name ? `${sign[0]}${name}${space}` : typed;
    })
    .trim();
}
