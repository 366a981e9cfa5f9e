import {
  type APIMessage,
  type APIUser,
  type GuildBasedChannel,
  type RouteLike,
  Routes,
  SnowflakeUtil,
} from "discord.js";
import {
  allowsServer,
  type ChatLocation,
  DENIALS_FIRST,
  type MissedEvents,
  PlatformError,
  type Scan,
} from "../../platform.ts";
import { memberOf } from "../directory.ts";
import { once, TO_READ } from "../errors.ts";
import { firstIdAt, openDirect, partsOf, reactionOf } from "../messages.ts";
import { addressesBot, passMessage, type Session } from "./events.ts";
import { isFromBot, isWritten } from "./message-text.ts";

const PAGE_SIZE = 100;
const WEEK_MS = 7 * 86_400_000;

export function createMissedEvents(
  session: () => Session,
  gaps: MissedEvents["gaps"],
  takesDirect: boolean,
): MissedEvents {
  function get<Value>({ call }: Scan, route: RouteLike, query?: URLSearchParams): Promise<Value> {
    const request = (): Promise<unknown> => session().client.rest.get(route, { query });
    return call(() => once(TO_READ, request)) as Promise<Value>;
  }

  /** Pages through messages or users, in order of their ids. */
  async function* after<Item extends { id: string }>(scan: Scan, route: RouteLike, id: string): AsyncGenerator<Item> {
    for (let last: string | undefined = id; last; ) {
      const page: Item[] = await get(scan, route, new URLSearchParams({ after: last, limit: String(PAGE_SIZE) }));
      yield* page.sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
      last = page[PAGE_SIZE - 1]?.id;
    }
  }

  /** Gives nothing for a DM. */
  async function serverOf({ call }: Scan, { channel }: ChatLocation): Promise<string | undefined> {
    const { channels } = session().client;
    const found =
      channels.cache.get(channel) ?? (await call(() => once("View Channel", () => channels.fetch(channel))));
    if (!found) throw new PlatformError("closed", "The bot is no longer in that server.");
    return found.isDMBased() ? undefined : found.guildId;
  }

  function directChannelOf({ call }: Scan, person: string): Promise<string> {
    return call(() => once(TO_READ, () => openDirect(session().client, person)));
  }

  function hasNews(channel: GuildBasedChannel, since: number): boolean {
    const last = channel.isTextBased() && channel.viewable && channel.lastMessageId;
    return Boolean(last && SnowflakeUtil.timestampFrom(last) >= since);
  }

  return {
    gaps,
    pauseMs: 100,
    async places({ since }, known) {
      const { guilds, channels } = session().client;
      const allowed = guilds.cache.filter(({ id }) => allowsServer(session().servers, id));
      const changed = [...allowed.values()].flatMap((guild) => [
        ...guild.channels.cache.filter((each) => hasNews(each, since)).values(),
      ]);
      // Discord lists neither a bot's DMs nor archived threads, so only those in the journal can be read.
      const inServer = ({ channel }: ChatLocation): boolean => channels.cache.get(channel)?.isDMBased() === false;
      const isArchived = (id: string): boolean =>
        !channels.cache.has(id) && SnowflakeUtil.timestampFrom(id) > since - WEEK_MS;
      return [
        ...changed.flatMap((each) => (each.isThread() ? [] : { channel: each.id })),
        ...changed.flatMap((each) => (each.isThread() ? { channel: each.parentId ?? each.id, thread: each.id } : [])),
        ...known.filter((location) => !location.thread && !inServer(location)),
        ...known.filter((location) => location.thread && inServer(location) && isArchived(location.thread)),
      ];
    },
    directChannelOf: takesDirect ? directChannelOf : undefined,
    async passMessages(scan, location) {
      const { client, members } = session();
      const guild_id = await serverOf(scan, location);
      const route = Routes.channelMessages(location.thread ?? location.channel);
      const opened: ChatLocation[] = [];
      for await (const fetched of after<APIMessage>(scan, route, firstIdAt(scan.since))) {
        const message = { ...fetched, guild_id };
        if (!isWritten(message) || !(location.thread || addressesBot(client, message))) continue;
        if (isFromBot(message)) {
          await passMessage(session(), message);
          continue;
        }
        // A fetched message does not say which roles its author holds.
        const member = guild_id ? await members.find(guild_id, message.author.id) : undefined;
        if (member || !guild_id) await passMessage(session(), { ...message, member });
        if (!location.thread && client.channels.cache.has(message.id)) opened.push({ ...location, thread: message.id });
      }
      return opened;
    },
    async passReactions(scan, location, message) {
      const { inbox, members } = session();
      const server = await serverOf(scan, location);
      const { reactions = [] } = await get<APIMessage>(scan, Routes.channelMessage(...partsOf(message)));
      const byOthers = reactions.filter(({ count, me }) => count > Number(me)).map(({ emoji }) => emoji.name ?? "");
      for (const reaction of DENIALS_FIRST) {
        for (const emoji of byOthers.filter((each) => reactionOf(each) === reaction)) {
          const route = Routes.channelMessageReaction(...partsOf(message), encodeURIComponent(emoji));
          for await (const user of after<APIUser>(scan, route, "0")) {
            if (user.bot) continue;
            const member = server ? await members.find(server, user.id) : undefined;
            const belongs = server ? member : await members.mayWriteDirect(user.id);
            if (belongs) await inbox.reaction({ message, by: memberOf(user, member), reaction, replayed: true });
          }
        }
      }
    },
  };
}
