// Who can read what on Discord, as of now.
import {
  type APIUser,
  type Client,
  RESTJSONErrorCodes as Code,
  type Guild,
  type GuildBasedChannel,
  type GuildMember,
  PermissionFlagsBits,
  Routes,
} from "discord.js";
import type { Reader, Viewpoint } from "../../../memory/privacy.ts";
import { remembered } from "../../history.ts";
import { hidesHistory, placeOf, toRead } from "../directory.ts";
import { hasCode } from "../errors.ts";

export type Call = <Result>(request: () => Promise<Result>) => Promise<Result>;

export interface DiscordViewpoint extends Viewpoint {
  botId(): Promise<string>;
  /** There is none in a DM. */
  guild(): Promise<Guild | undefined>;
  /** The channels that the bot itself can read. */
  readable(): Promise<GuildBasedChannel[]>;
}

/** The SDK's caches are passed over, since a worker has no gateway to keep them current. */
export function viewpointOf(client: Client, { place, asker }: Reader, call: Call): DiscordViewpoint {
  const botId = remembered(
    async () => client.user?.id ?? ((await call(() => client.rest.get(Routes.user()))) as APIUser).id,
  );
  const guild = remembered(async () =>
    place.server ? call(() => client.guilds.fetch({ guild: place.server, force: true })) : undefined,
  );
  const channels = remembered(async () => {
    const server = await guild();
    return server && call(() => server.channels.fetch());
  });
  const member = remembered(async (user) => {
    const server = await guild();
    return call(async () => server?.members.fetch({ user, force: true }).catch(unlessUnknown));
  });
  const reads = (who: GuildMember | undefined, channel: GuildBasedChannel, needed = toRead(channel)): boolean =>
    who !== undefined && channel.permissionsFor(who).has(needed);

  return {
    botId,
    guild,
    async readable() {
      const [all, bot] = await Promise.all([channels(), botId().then(member)]);
      return [...(all?.values() ?? [])].flatMap((channel) =>
        channel && (channel.isTextBased() || channel.isThreadOnly()) && reads(bot, channel) ? channel : [],
      );
    },
    async look({ channel: id, thread }) {
      if (!place.server) return id === place.channel ? place : undefined;
      const [all, person] = await Promise.all([channels(), member(asker)]);
      const channel = all?.get(id);
      // To be in a thread, it is enough to see its channel.
      if (!channel || !reads(person, channel, thread ? PermissionFlagsBits.ViewChannel : undefined)) return undefined;
      return { ...placeOf(channel), name: channel.name, hidesHistory: hidesHistory(channel) };
    },
    // Whoever is in a channel of a server is a member of it, and a public channel is open to every member.
    readsPublic: async () => place.server !== "",
  };
}

function unlessUnknown(error: unknown): undefined {
  if (!hasCode(error, Code.UnknownMember, Code.UnknownUser)) throw error;
}
