// Who is who, and who can see which place.
import type { APIThreadChannel, APIUser, Guild } from "discord.js";
import {
  type APIGuildMember,
  ChannelType,
  type Client,
  RESTJSONErrorCodes as Code,
  type GuildBasedChannel,
  type NonThreadGuildBasedChannel,
  PermissionFlagsBits,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import type { Place } from "../../core/thread/place.ts";
import type { Settings } from "../../settings/index.ts";
import type { Member } from "../platform.ts";
import { allowsServer, PlatformError } from "../platform.ts";
import { listServers } from "./connection.ts";
import { hasCode, retrying } from "./errors.ts";

export interface Location {
  /** It has `thread` only inside one. */
  place: Place;
  /** The channel is the conversation: a DM, or the chat of a voice channel. */
  threadless: boolean;
  /** Absent in a DM. */
  channel?: GuildBasedChannel;
}

/** What it takes to read a channel's old messages. */
export function toRead(channel: GuildBasedChannel): bigint {
  const { ViewChannel, ReadMessageHistory, Connect } = PermissionFlagsBits;
  return ViewChannel | ReadMessageHistory | (channel.isVoiceBased() ? Connect : 0n);
}

function everyoneCanRead(channel: GuildBasedChannel | null): boolean {
  if (!channel || channel.type === ChannelType.PrivateThread) return false;
  if (channel.isThread()) return everyoneCanRead(channel.parent);
  const needed = toRead(channel);
  const hiddenFromSome = channel.permissionOverwrites.cache.some(({ deny }) => deny.any(needed, false));
  const forAdults = "nsfw" in channel && channel.nsfw;
  return !hiddenFromSome && !forAdults && channel.permissionsFor(channel.guild.roles.everyone).has(needed);
}

/** Whether some set of roles could see the channel's new messages and not its old ones. In doubt, this says yes. */
export function hidesHistory({ guild, permissionOverwrites }: NonThreadGuildBasedChannel): boolean {
  const { ViewChannel: view, ReadMessageHistory: history } = PermissionFlagsBits;
  const overwrites = [...permissionOverwrites.cache.values()];
  const everyoneHas = guild.roles.everyone.permissions.has(history);
  if (everyoneHas && !overwrites.some(({ deny }) => deny.has(history, false))) return false;
  return (
    (!everyoneHas && guild.roles.cache.some(({ permissions }) => permissions.has(view) && !permissions.has(history))) ||
    overwrites.some(
      ({ allow, deny }) =>
        (allow.has(view, false) && !allow.has(history, false)) || (deny.has(history, false) && !deny.has(view, false)),
    )
  );
}

export function placeOf(channel: GuildBasedChannel): Place {
  const ids = channel.isThread()
    ? { channel: channel.parentId ?? channel.id, thread: channel.id }
    : { channel: channel.id };
  const where = { platform: "discord", server: channel.guildId, ...ids };
  if (everyoneCanRead(channel)) return { ...where, visibility: "public" };
  return { ...where, visibility: "private", privateThread: channel.type === ChannelType.PrivateThread };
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

/** Says who belongs where. Both methods reject when Discord does not say, so that nobody is let in or turned away on a guess. */
export interface Members {
  find(server: string, user: string): Promise<APIGuildMember | undefined>;
  mayWriteDirect(user: string): Promise<boolean>;
}

/** The SDK's own cache never learns that someone left or lost a role, because that takes a privileged intent. */
export function createMembers(client: Client, { DM_ACCESS, ALLOWED_SERVERS }: Settings): Members {
  const answers = new LRUCache<string, { member?: APIGuildMember }, [server: string, user: string]>({
    max: 10_000,
    ttl: 60_000,
    fetchMethod: (_key, _old, { context }) => retrying("View Channel", () => ask(...context)),
  });

  async function ask(server: string, user: string): Promise<{ member?: APIGuildMember }> {
    try {
      return { member: (await client.rest.get(Routes.guildMember(server, user))) as APIGuildMember };
    } catch (error) {
      if (hasCode(error, Code.UnknownMember, Code.UnknownUser, Code.UnknownGuild)) return {};
      throw error;
    }
  }

  async function find(server: string, user: string): Promise<APIGuildMember | undefined> {
    return (await answers.fetch(`${server}:${user}`, { context: [server, user] }))?.member;
  }

  return {
    find,
    async mayWriteDirect(user) {
      if (DM_ACCESS !== "members") return DM_ACCESS === "anyone";
      const { cache } = client.guilds;
      const all = client.readyAt ? [...cache.values()] : await retrying("View Channel", () => listServers(client.rest));
      const allowed = all.map(({ id }) => id).filter((id) => allowsServer(ALLOWED_SERVERS, id));
      const seenIn = (id: string): number => Number(cache.get(id)?.members.cache.has(user) ?? false);
      for (const server of allowed.sort((a, b) => seenIn(b) - seenIn(a))) if (await find(server, user)) return true;
      return false;
    },
  };
}

export type Membership = { nick?: string | null; roles: string[] };

export function memberOf(user: APIUser, membership?: Membership): Member {
  return { id: user.id, name: membership?.nick ?? user.global_name ?? user.username, roles: membership?.roles ?? [] };
}

/** The person, if they can still read the place and write to the bot there. */
export async function memberIn(
  client: Client,
  members: Members,
  place: Place,
  id: string,
): Promise<Member | undefined> {
  try {
    if (!place.server) return (await members.mayWriteDirect(id)) ? { id, name: id, roles: [] } : undefined;
    // Only the gateway keeps the SDK's caches current.
    const force = !client.readyAt;
    const guild = await client.guilds.fetch({ guild: place.server, force });
    const channel = await client.channels.fetch(place.channel, { force });
    const member = await guild.members.fetch({ user: id, force: true });
    if (!channel || channel.isDMBased() || !channel.permissionsFor(member).has("ViewChannel")) return undefined;
    if (place.thread && (await isLocked(client, place.thread))) return undefined;
    if (place.thread && place.privateThread) await client.rest.get(Routes.threadMembers(place.thread, id));
    return { id, name: member.displayName, roles: [...member.roles.cache.keys()].filter((role) => role !== guild.id) };
  } catch (error) {
    const gone = [Code.UnknownGuild, Code.UnknownChannel, Code.UnknownMember, Code.UnknownUser, Code.MissingAccess];
    if (hasCode(error, ...gone)) return undefined;
    throw error;
  }
}

export async function isLocked(client: Client, thread: string): Promise<boolean> {
  const { thread_metadata } = (await client.rest.get(Routes.channel(thread))) as APIThreadChannel;
  return thread_metadata?.locked === true;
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
