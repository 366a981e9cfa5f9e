// Slack's own search is left out on purpose: its terms forbid keeping results, and the journal keeps them.
import PQueue from "p-queue";
import { z } from "zod";
import type { ChatLocation } from "../../../core/thread/place.ts";
import { type ChatHistory, type ChatMessage, type OpenHistory, patiently } from "../../history.ts";
import type { Scan } from "../../platform.ts";
import { identify } from "../client.ts";
import { codeOf, fail } from "../errors.ts";
import { authorOf, isToBot, isWritten, type Session } from "../inbound/events.ts";
import { contentOf } from "../inbound/message-text.ts";
import { linkTo, locate, type Message, messageId, pageSchema, parseLink, readPages } from "../messages.ts";
import { viewpointOf } from "./viewpoint.ts";

/** Slack allows 50 calls of each of these methods a minute. The rest are left for answering mentions. */
const RATE = { intervalCap: 40, interval: 60_000 };
const NEAR_LIMIT = 28;
const PAGE_SIZE = 500;
const NEAR = { messages: 5, seconds: 6 * 3600 };
/** Only a thread's first message tells that it has new replies, so a channel is read from this much earlier. */
const THREAD_AGE_MS = 30 * 86_400_000;
/** A free workspace hides what is older than 90 days. */
const FREE_PLAN_MS = 89 * 86_400_000;

const channelsPage = z.object({ channels: z.array(z.object({ id: z.string(), name: z.string().default("") })) });
const methodFor = ({ thread }: ChatLocation): "replies" | "history" => (thread ? "replies" : "history");
const timeOf = (ts: string): number => Math.floor(Number(ts) * 1000);
const tsOf = (ms: number): string => (Math.max(ms, 0) / 1000).toFixed(6);

export function createHistory(parts: Pick<Session, "client" | "directory" | "takesDirect" | "servers">): OpenHistory {
  const { client } = parts;
  const queues = { history: new PQueue(RATE), replies: new PQueue(RATE) };
  const recent = { history: 0, replies: 0 };
  for (const method of ["history", "replies"] as const) {
    queues[method].on("active", () => {
      recent[method]++;
      setTimeout(() => recent[method]--, RATE.interval).unref();
    });
  }
  let identity: Awaited<ReturnType<typeof identify>> | undefined;

  return (reader, signal): ChatHistory => {
    const call: Scan["call"] = (request) => patiently(request, signal);

    /** A channel's messages come newest first, and a thread's oldest first. A thread that does not exist has none. */
    async function* read({ channel, thread }: ChatLocation, range: object): AsyncGenerator<Message> {
      const method = methodFor({ channel, thread });
      let cursor: string | undefined;
      do {
        const query = { channel, ts: thread, limit: PAGE_SIZE, ...range, cursor };
        const request = (): Promise<Awaited<ReturnType<typeof client.apiCall>> | undefined> =>
          client
            .apiCall(`conversations.${method}`, query)
            .catch((error: unknown) =>
              /^(thread|message)_not_found$/.test(codeOf(error) ?? "") ? undefined : fail(error),
            );
        // The queue never takes its listener off a signal, so each request has its own.
        const page = await call(() =>
          queues[method].add(request, { signal: signal && AbortSignal.any([signal]), throwOnTimeout: true }),
        );
        if (page) yield* pageSchema.parse(page).messages.filter(isWritten);
        cursor = page?.response_metadata?.next_cursor;
      } while (cursor);
    }

    async function readAll(location: ChatLocation, range: object): Promise<Message[]> {
      // Each page of a thread repeats its first message.
      const found = new Map<string, Message>();
      for await (const message of read(location, range)) found.set(message.ts, message);
      return [...found.values()].sort((a, b) => Number(a.ts) - Number(b.ts));
    }

    async function describe(channel: string, message: Message): Promise<ChatMessage> {
      identity ??= await identify(client, []);
      const session = { ...parts, ...identity };
      const { ts, thread_ts: thread = ts, latest_reply, text } = message;
      const [author, content] = await Promise.all([authorOf(session, channel, message), contentOf(session, message)]);
      return {
        ...content,
        id: messageId(channel, ts),
        author,
        location: { channel, thread },
        inThread: thread !== ts,
        at: timeOf(ts),
        link: linkTo(session, { channel, thread: ts }) + (thread === ts ? "" : `?thread_ts=${thread}&cid=${channel}`),
        mentions: [...text.matchAll(/<@(\w+)/g)].map(([, id = ""]) => id),
        toBot: isToBot(session, channel, message),
        edited: message.edited !== undefined,
        repliedAt: latest_reply ? timeOf(latest_reply) : undefined,
      };
    }

    return {
      ...viewpointOf(client, reader, call),

      async channels() {
        const query = { types: "public_channel,private_channel", exclude_archived: true };
        const pages = await readPages(client, "users.conversations", query, call);
        return pages.flatMap((page) => channelsPage.parse(page).channels);
      },

      async *messages(location, { since = 0, before }) {
        const latest = before && locate(before).ts;
        const range = { oldest: since ? tsOf(since) : undefined, latest };
        const messages = location.thread ? (await readAll(location, range)).reverse() : read(location, range);
        for await (const message of messages) {
          const inRange = timeOf(message.ts) >= since && !(Number(message.ts) >= Number(latest));
          if (inRange || message.ts === location.thread) yield describe(location.channel, message);
        }
      },

      async around({ channel, thread }, id) {
        const { ts } = locate(id);
        const [oldest, latest] = [-1, 1].map((sign) => (Number(ts) + sign * NEAR.seconds).toFixed(6));
        const all = await (thread && thread !== ts
          ? readAll({ channel, thread }, {})
          : readAll({ channel }, { oldest, latest }));
        const at = all.findIndex((message) => message.ts === ts);
        const near = at < 0 ? [] : all.slice(Math.max(at - NEAR.messages, 0), at + NEAR.messages + 1);
        return Promise.all(near.map((message) => describe(channel, message)));
      },

      async threads(channel, since) {
        const lately = await readAll({ channel }, { oldest: tsOf((since || Date.now()) - THREAD_AGE_MS) });
        return lately
          .filter(({ latest_reply }) => latest_reply && timeOf(latest_reply) >= since)
          .sort((a, b) => Number(b.latest_reply) - Number(a.latest_reply))
          .map(({ ts }) => ts);
      },

      isNearLimit: (location) => recent[methodFor(location)] >= NEAR_LIMIT,

      mayHide: (id) => timeOf(locate(id).ts) < Date.now() - FREE_PLAN_MS,

      async locate(link) {
        const { channel, ts, thread } = parseLink(link) ?? {};
        return channel ? { location: { channel, thread }, message: ts && messageId(channel, ts) } : undefined;
      },
    };
  };
}
