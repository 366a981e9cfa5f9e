import type { APIUser, Guild } from "discord.js";
import {
  type APIGuildMember,
  ChannelType,
  type Client,
  RESTJSONErrorCodes as Code,
  type GuildBasedChannel,
  PermissionFlagsBits,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import type { Place } from "../../core/thread/place.ts";
import type { Settings } from "../../settings/index.ts";
import type { Member } from "../platform.ts";
import { PlatformError } from "../platform.ts";
import { hasCode, retrying } from "./errors.ts";

export interface Location {
  /** It has `thread` only inside one. */
  place: Place;
  /** The channel is the conversation: a DM, or the chat of a voice channel. */
  threadless: boolean;
  /** Absent in a DM. */
  channel?: GuildBasedChannel;
}

function everyoneCanRead(channel: GuildBasedChannel | null): boolean {
  if (!channel || channel.type === ChannelType.PrivateThread) return false;
  if (channel.isThread()) return everyoneCanRead(channel.parent);
  const { ViewChannel } = PermissionFlagsBits;
  const hiddenFromSome = channel.permissionOverwrites.cache.some(({ deny }) => deny.has(ViewChannel, false));
  return !hiddenFromSome && channel.permissionsFor(channel.guild.roles.everyone).has(ViewChannel);
}

export function placeOf(channel: GuildBasedChannel): Place {
  const ids = channel.isThread()
    ? { channel: channel.parentId ?? channel.id, thread: channel.id }
    : { channel: channel.id };
  const where = { platform: "discord", server: channel.guildId, ...ids };
  if (everyoneCanRead(channel)) return { ...where, visibility: "public" };
  // Whoever is in a private channel is a member of its server.
  return {
    ...where,
    visibility: "private",
    readsPublic: true,
    privateThread: channel.type === ChannelType.PrivateThread,
  };
}

export async function locate(client: Client, channelId: string, server: string | undefined): Promise<Location> {
  if (!server)
    return { place: { platform: "discord", server: "", channel: channelId, visibility: "direct" }, threadless: true };
  const channel = await retrying("View Channel", () => client.channels.fetch(channelId));
  if (!channel || channel.isDMBased()) {
    throw new PlatformError(
      "closed",
      "The bot is not a member of this server. Add it with the invite link in its log.",
    );
  }
  return { place: placeOf(channel), threadless: !channel.isThread() && !("threads" in channel), channel };
}

export function linkTo({ server, channel, thread }: Place): string {
  return `https://discord.com/channels/${server || "@me"}/${thread ?? channel}`;
}

/** Who belongs where. Both reject when Discord does not say, so that nobody is let in or turned away on a guess. */
export interface Members {
  find(server: string, user: string): Promise<APIGuildMember | undefined>;
  mayWriteDirect(user: string): Promise<boolean>;
}

/** The SDK's own cache never learns that someone left or lost a role, because that takes a privileged intent. */
export function createMembers(client: Client, access: Settings["DM_ACCESS"]): Members {
  const answers = new LRUCache<string, { member?: APIGuildMember }>({ max: 10_000, ttl: 60_000 });

  async function ask(server: string, user: string): Promise<{ member?: APIGuildMember }> {
    try {
      return { member: (await client.rest.get(Routes.guildMember(server, user))) as APIGuildMember };
    } catch (error) {
      if (hasCode(error, Code.UnknownMember, Code.UnknownUser, Code.UnknownGuild)) return {};
      throw error;
    }
  }

  async function find(server: string, user: string): Promise<APIGuildMember | undefined> {
    const key = `${server}:${user}`;
    const answer = answers.get(key) ?? (await retrying("View Channel", () => ask(server, user)));
    if (!answers.has(key)) answers.set(key, answer);
    return answer.member;
  }

  return {
    find,
    async mayWriteDirect(user) {
      if (access !== "members") return access === "anyone";
      const [likely, others] = client.guilds.cache.partition((guild) => guild.members.cache.has(user));
      for (const server of [...likely.keys(), ...others.keys()]) if (await find(server, user)) return true;
      return false;
    },
  };
}

export type Membership = { nick?: string | null; roles: string[] };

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
