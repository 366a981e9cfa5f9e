import { ChannelType, type Client, type GuildBasedChannel, PermissionFlagsBits } from "discord.js";
import type { Place } from "../../core/thread/place.ts";
import { PlatformError } from "../platform.ts";
import { retrying } from "./errors.ts";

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
