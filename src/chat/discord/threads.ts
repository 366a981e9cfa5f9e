import { type Client, RESTJSONErrorCodes as Code, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import { type Destination, PlatformError, ThreadGoneError } from "../platform.ts";
import { hasCode, platformError } from "./errors.ts";
import type { Pace } from "./outbound.ts";

const LONGEST_NAME = 100;
const PLAIN_NAME = "Question";

export function threadName(title: string): string {
  const line = title
    .slice(0, 10 * LONGEST_NAME)
    .replace(/[\s\p{Cc}\p{Cs}\p{Bidi_Control}]+/gu, " ")
    .replaceAll("@", "＠")
    .trim();
  if (line.length <= LONGEST_NAME) return line || PLAIN_NAME;
  const cut = new Intl.Segmenter().segment(line).containing(LONGEST_NAME - 1)?.index;
  return `${line.slice(0, cut).trimEnd()}…`;
}

/** Returns a function that gives the id of the channel to write in, creating the thread if need be. */
export function threadOpener(client: Client, pace: Pace): (to: Destination) => Promise<string> {
  const opened = new LRUCache<string, Promise<void>>({ max: 10_000 });

  async function create(channel: string, thread: string, name: string): Promise<void> {
    await pace.turn("awaited");
    try {
      await client.rest.post(Routes.threads(channel, thread), { body: { name, auto_archive_duration: 1440 } });
    } catch (error) {
      if (hasCode(error, Code.ThreadAlreadyCreatedForMessage)) return;
      if (hasCode(error, Code.TitleWasBlockedByAutomaticModeration) && name !== PLAIN_NAME) {
        return create(channel, thread, PLAIN_NAME);
      }
      // The reply may have been lost, or this is an archived thread, which the gateway does not list.
      if (await client.channels.fetch(thread).catch(() => null)) return;
      if (hasCode(error, Code.UnknownMessage, Code.UnknownChannel)) throw new ThreadGoneError();
      const failure = platformError(error, "View Channel, Read Message History and Create Public Threads");
      if (failure.kind === "temporary") throw failure;
      throw new PlatformError("closed", `Could not open a thread. ${failure.message}`);
    }
  }

  return async ({ channel, thread, title }) => {
    if (!thread || client.channels.cache.has(thread)) return thread ?? channel;
    const opening = opened.get(thread) ?? create(channel, thread, threadName(title));
    opened.set(thread, opening);
    await opening.catch((error: unknown) => {
      opened.delete(thread);
      throw error;
    });
    return thread;
  };
}
