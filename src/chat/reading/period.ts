// Reads a channel or a thread over a period, one part at a time, from the newest message back.
import type { ChatLocation } from "../../core/thread/place.ts";
import type { MessageId } from "../platform.ts";
import { costOf, inOrder } from "./listing.ts";
import type { Chat, Heard } from "./open.ts";

/** Of the latest messages, a channel's own take at most this share, so that its threads have some room. */
const OWN_SHARE = 0.6;
const MOST_THREADS = 300;

/** Where a reading stands. It holds no text, so it can be journalled. */
export interface Cursor {
  since: number;
  /** What is still to be read. The first has been read back to `before`. */
  left: ChatLocation[];
  before?: MessageId;
  /** How many messages have been read, and the time of the oldest of the first place's. */
  read: number;
  reached?: number;
}

export interface Part {
  messages: Heard[];
  next: Cursor;
}

/** A channel comes with its threads, apart from the one in which the question was asked. */
export async function startAt({ history, place }: Chat, location: ChatLocation, since: number): Promise<Cursor> {
  const threads = location.thread ? [] : await history.threads(location.channel, since);
  const others = threads.filter((thread) => thread !== place.thread).slice(0, MOST_THREADS);
  return { since, left: [location, ...others.map((thread) => ({ channel: location.channel, thread }))], read: 0 };
}

export async function readPart(chat: Chat, cursor: Cursor, tokens: number): Promise<Part> {
  const next = { ...cursor, left: [...cursor.left] };
  const messages: Heard[] = [];
  let room = tokens;
  for (let [location] = next.left; location; [location] = next.left) {
    for await (const message of chat.history.messages(location, { since: next.since, before: next.before })) {
      if (!chat.isHeard(message) || isOwnRequest(chat, message)) continue;
      room -= costOf(message);
      if (room < 0 && messages.length > 0) return { messages, next };
      messages.push(message);
      // A thread repeats the message that it opened on.
      const counted = message.inThread || !location.thread;
      Object.assign(next, {
        before: message.id,
        read: next.read + Number(counted),
        reached: location.thread ? undefined : message.at,
      });
    }
    Object.assign(next, { left: next.left.slice(1), before: undefined, reached: undefined });
  }
  return { messages, next };
}

/** As many of the latest messages as fit, with their threads. `isAll` says that there are no others. */
export async function readLatest(
  chat: Chat,
  location: ChatLocation,
  tokens: number,
): Promise<{ messages: Heard[]; isAll: boolean }> {
  const own = await readPart(
    chat,
    { since: 0, left: [location], read: 0 },
    location.thread ? tokens : tokens * OWN_SHARE,
  );
  const isAll = own.next.left.length === 0;
  if (location.thread) return { messages: inOrder(own.messages), isAll };
  const start = await startAt(chat, location, isAll ? 0 : (own.next.reached ?? 0));
  const room = own.messages.reduce((left, message) => left - costOf(message), tokens);
  const threads = await readPart(chat, { ...start, left: start.left.slice(1) }, room);
  return { messages: inOrder([...own.messages, ...threads.messages]), isAll: isAll && threads.next.left.length === 0 };
}

/** The message that started this very thread is already in the model's context. */
function isOwnRequest({ place }: Chat, { location, toBot, inThread }: Heard): boolean {
  return Boolean(toBot) && !inThread && location.thread === place.thread;
}
