import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIMessage,
  type APIThreadChannel,
  ChannelType,
  type Client,
  RESTJSONErrorCodes as Code,
  type RouteLike,
  Routes,
  SnowflakeUtil,
} from "discord.js";
import { z } from "zod";
import type { ChatLocation } from "../../../core/thread/place.ts";
import { type ChatHistory, type ChatMessage, type OpenHistory, patiently, remembered } from "../../history.ts";
import { isFailure, PlatformError, ThreadGoneError } from "../../platform.ts";
import { type Members, placeOf } from "../directory.ts";
import { hasCode, once, TO_READ } from "../errors.ts";
import { isWritten, saidIn } from "../inbound/message-text.ts";
import { partsOf } from "../messages.ts";
import { type Call, viewpointOf } from "./viewpoint.ts";

const PAGE_SIZE = 100;
const AROUND = 11;
const SEARCH = { pageSize: 25, pages: 4, waitMs: 3000 };
const LINK = /^https:\/\/(?:\w+\.)?discord(?:app)?\.com\/channels\/(\d+|@me)\/(\d+)(?:\/(\d+))?/;

const searchPage = z.union([
  z.object({ messages: z.array(z.array(z.custom<APIMessage>())), total_results: z.number() }),
  // The server has yet to be indexed.
  z.object({ retry_after: z.number().default(0) }),
]);

const timeOf = (id: string): number => SnowflakeUtil.timestampFrom(id);

export function createHistory(client: Client, members: Members): OpenHistory {
  return (reader, signal): ChatHistory => {
    const { server } = reader.place;
    const call: Call = (request) => patiently(() => once(TO_READ, request), signal);
    const get = <Value>(route: RouteLike, query: Record<string, string> = {}): Promise<Value> =>
      call(() => client.rest.get(route, { query: new URLSearchParams(query) })) as Promise<Value>;
    const { botId, guild, readable, ...viewpoint } = viewpointOf(client, reader, call);

    /** Gives nothing for a channel that is gone, closed to the bot, or in another server. */
    const channelOf = remembered(async (id) => {
      await guild();
      const found = await call(() =>
        client.channels.fetch(id).catch((error: unknown) => {
          if (!hasCode(error, Code.UnknownChannel, Code.MissingAccess)) throw error;
        }),
      );
      return found && !found.isDMBased() && found.guildId === server ? found : undefined;
    });

    async function locationOf(id: string): Promise<ChatLocation | undefined> {
      if (!server) return { channel: id };
      const found = await channelOf(id);
      if (!found) return undefined;
      const { channel, thread, privateThread } = placeOf(found);
      return { channel, thread, privateThread };
    }

    async function describe(location: ChatLocation, message: APIMessage): Promise<ChatMessage> {
      const { id, channel_id, mentions, referenced_message, thread, edited_timestamp } = message;
      const [said, bot] = await Promise.all([saidIn(client, await guild(), members, message), botId()]);
      const addressed = [...mentions, referenced_message?.author].flatMap((user) => user?.id ?? []);
      const lastReply = (thread as APIThreadChannel | undefined)?.last_message_id;
      return {
        ...said,
        author: said.author.id === bot ? undefined : said.author,
        location: { ...location, thread: location.thread ?? id },
        inThread: location.thread !== undefined && location.thread !== id,
        at: timeOf(id),
        link: `https://discord.com/channels/${server || "@me"}/${channel_id}/${id}`,
        mentions: addressed,
        toBot: addressed.includes(bot),
        edited: Boolean(edited_timestamp),
        repliedAt: lastReply ? timeOf(lastReply) : undefined,
      };
    }

    /** Without the permission, Discord gives an empty list rather than an error. */
    async function checkAccess({ channel }: ChatLocation): Promise<void> {
      if (server && !(await readable()).some(({ id }) => id === channel))
        throw new PlatformError("closed", `The bot may not read that channel. Give its role ${TO_READ}.`);
    }

    async function search(content: string, offset: number, waited = false): Promise<z.output<typeof searchPage>> {
      const query = { content, offset: String(offset), limit: String(SEARCH.pageSize), sort_by: "relevance" };
      const page = searchPage.parse(await get(`/guilds/${server}/messages/search`, query));
      if ("messages" in page || waited || page.retry_after * 1000 > SEARCH.waitMs) return page;
      await sleep(page.retry_after * 1000, undefined, { signal });
      return search(content, offset, true);
    }

    return {
      ...viewpoint,
      channels: async () => (await readable()).map(({ id, name }) => ({ id, name })),

      async *messages(location, { since = 0, before: last }) {
        await checkAccess(location);
        const { channel, thread } = location;
        // A forum has only threads.
        if (server && !thread && !(await channelOf(channel))?.isTextBased()) return;
        const route = Routes.channelMessages(location.thread ?? location.channel);
        for (let before = last && partsOf(last)[1], more = true; more; ) {
          const page = await get<APIMessage[]>(route, { limit: String(PAGE_SIZE), ...(before && { before }) }).catch(
            unlessGone,
          );
          const wanted = page.filter(({ id }) => timeOf(id) >= since);
          for (const message of wanted)
            if (isWritten(message) && message.id !== location.thread) yield describe(location, message);
          [before, more] = [wanted.at(-1)?.id, wanted.length === PAGE_SIZE];
        }
        if (!thread) return;
        const holder = (await channelOf(channel))?.isThreadOnly() ? thread : channel;
        const first = await get<APIMessage>(Routes.channelMessage(holder, thread)).then((one) => [one], unlessGone);
        for (const message of first.filter(isWritten)) yield describe(location, message);
      },

      async around(location, message) {
        await checkAccess(location);
        const [channel, around] = partsOf(message);
        const page = await get<APIMessage[]>(Routes.channelMessages(channel), { around, limit: String(AROUND) });
        const where = channel === location.channel ? { channel } : location;
        return Promise.all(
          page
            .filter(isWritten)
            .reverse()
            .map((one) => describe(where, one)),
        );
      },

      async threads(channel, since) {
        const holder = server ? await channelOf(channel) : undefined;
        if (!holder || !("threads" in holder)) return [];
        await checkAccess({ channel });
        const lists = await Promise.all([
          get<{ threads: APIThreadChannel[] }>(Routes.guildActiveThreads(server)),
          get<{ threads: APIThreadChannel[] }>(Routes.channelThreads(channel, "public"), { limit: String(PAGE_SIZE) }),
        ]);
        const lastIn = ({ last_message_id, id }: APIThreadChannel): number => timeOf(last_message_id ?? id);
        return lists
          .flatMap(({ threads }) => threads)
          .filter((one) => one.parent_id === channel && one.type !== ChannelType.PrivateThread && lastIn(one) >= since)
          .sort((a, b) => lastIn(b) - lastIn(a))
          .map(({ id }) => id);
      },

      async locate(link) {
        const [, linked, channel = "", message] = LINK.exec(link) ?? [];
        const location = linked === (server || "@me") ? await locationOf(channel) : undefined;
        return location && { location, message: message && `${channel}:${message}` };
      },

      async search(words, wanted) {
        const found: ChatMessage[] = [];
        // Discord searches all that the bot can read, so what may not be shown is paged past.
        for (let pages = 0; server && pages < SEARCH.pages && found.length < SEARCH.pageSize; pages++) {
          const page = await search(words.join(" "), pages * SEARCH.pageSize).catch((error: unknown) => {
            if (!isFailure(error, "closed", "rejected")) throw error;
          });
          if (!page || !("messages" in page)) return undefined;
          for (const message of page.messages.flat().filter(isWritten)) {
            const location = await locationOf(message.channel_id);
            if (location && (await wanted(location))) found.push(await describe(location, message));
          }
          if (page.total_results <= (pages + 1) * SEARCH.pageSize) break;
        }
        return server ? found : undefined;
      },
    };
  };
}

/** A thread that was deleted, or has yet to open, has no messages. */
function unlessGone(error: unknown): APIMessage[] {
  if (error instanceof ThreadGoneError || isFailure(error, "missing")) return [];
  throw error;
}
