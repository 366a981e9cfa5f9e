import { z } from "zod";
import { allowsServer, type ChatLocation, DENIALS_FIRST, type MissedEvents } from "../../platform.ts";
import { fail } from "../errors.ts";
import { locate, type Message, reactionNamed, readMessages, readPages } from "../messages.ts";
import type { Session } from "./events.ts";
import { isToBot, onReaction, passMessage } from "./events.ts";

/** Only a thread's first message tells that it has new replies, so a channel is read from this much earlier. */
const THREAD_AGE_SECONDS = 30 * 86_400;

const channelsPage = z.object({ channels: z.array(z.object({ id: z.string() })) });

export function createMissedEvents(session: () => Session, gaps: MissedEvents["gaps"]): MissedEvents {
  return {
    gaps,
    // Slack allows about 50 reads a minute.
    pauseMs: 1500,
    async places({ since, call }, known) {
      if (!allowsServer(session().servers, session().team)) return [];
      const query = { types: "public_channel,private_channel,mpim,im", exclude_archived: true };
      const pages = await readPages(session().client, "users.conversations", query, call);
      const ids = pages.flatMap((page) => channelsPage.parse(page).channels.map(({ id }) => id));
      const used = new Set(known.map(({ channel }) => channel));
      return [
        ...ids.sort((a, b) => Number(used.has(b)) - Number(used.has(a))).map((channel) => ({ channel })),
        ...known.filter(({ thread }) => Number(thread) <= since / 1000 - THREAD_AGE_SECONDS),
      ];
    },
    async passMessages({ since, call }, { channel, thread }) {
      const isNew = (ts?: string): boolean => Number(ts) >= since / 1000;
      const isFirst = ({ ts, thread_ts = ts }: Message): boolean => thread_ts === ts;
      const oldest = (since / 1000 - (thread ? 1 : THREAD_AGE_SECONDS)).toFixed(6);
      const threads: ChatLocation[] = [];
      for (const message of await readMessages(session().client, { channel, thread }, { oldest }, call)) {
        // A thread repeats its first message, and a channel repeats replies that were also sent to it.
        if (isFirst(message) === Boolean(thread)) continue;
        if (isNew(message.ts)) await passMessage(session(), channel, { ...message, thread_ts: thread });
        // A reply that came a moment ago was dropped, because the bot had not yet joined.
        const justJoined = isNew(message.ts) && isToBot(session(), channel, message);
        if (!thread && (justJoined || isNew(message.latest_reply))) threads.push({ channel, thread: message.ts });
      }
      return threads;
    },
    async passReactions({ call }, _location, id) {
      const item = locate(id);
      const query = { channel: item.channel, timestamp: item.ts, full: true };
      const { message } = await call(() => session().client.reactions.get(query).catch(fail));
      for (const reaction of DENIALS_FIRST) {
        for (const { name = "", users = [] } of message?.reactions ?? []) {
          if (reactionNamed(name) !== reaction) continue;
          for (const user of users) await onReaction(session(), { user, reaction: name, item }, true);
        }
      }
    },
  };
}
