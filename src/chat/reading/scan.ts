// Finds the messages that may bear on a topic: by the platform's search, or else by reading back through each channel.
import { dayOf } from "../../core/thread/byline.ts";
import type { ChatLocation } from "../../core/thread/place.ts";
import type { ChatMessage } from "../history.ts";
import { isFailure } from "../platform.ts";
import { counted } from "./listing.ts";
import { type Chat, readableChannels } from "./open.ts";

/** These keep one search well within a minute's rate limit. */
const MOST = { channels: 12, here: 3000, elsewhere: 500, threads: 15, wordsAlone: 3 };

export interface Candidates {
  messages: ChatMessage[];
  /** How far the search went, as a sentence. */
  reach: string;
}

/** With `inPassing`, it leaves out what a rate limit would make it wait for. */
export async function candidatesFor(
  chat: Chat,
  words: string[],
  matches: (message: ChatMessage) => boolean,
  inPassing: boolean,
): Promise<Candidates> {
  const found = await searched(chat, words);
  return found
    ? { messages: found, reach: "Searched the channels that can be read from here" }
    : scanned(chat, matches, inPassing);
}

/** A message seldom has every word of a question, so the longest words are also tried alone. */
async function searched({ history, mayRead }: Chat, words: string[]): Promise<ChatMessage[] | undefined> {
  const longest = words.toSorted((a, b) => b.length - a.length).slice(0, MOST.wordsAlone);
  const found: ChatMessage[] = [];
  for (const query of words.length > 1 ? [words, ...longest.map((word) => [word])] : [words]) {
    const more = await history.search?.(query, mayRead);
    if (!more) return undefined;
    found.push(...more);
  }
  return found;
}

async function scanned(
  chat: Chat,
  matches: (message: ChatMessage) => boolean,
  inPassing: boolean,
): Promise<Candidates> {
  const readable = await readableChannels(chat);
  const messages: ChatMessage[] = [];
  const cuts: string[] = [];
  const problems = new Set<string>();

  /** Gives the last message read if there are more. */
  async function read(location: ChatLocation, most: number): Promise<ChatMessage | undefined> {
    if (inPassing && chat.history.isNearLimit?.(location)) {
      problems.add(" Some were left out, so as not to wait for a rate limit.");
      return undefined;
    }
    let count = 0;
    try {
      for await (const message of chat.history.messages(location, {})) {
        if (message.inThread || !location.thread) messages.push(message);
        if (++count === most) return message;
      }
    } catch (error) {
      if (!isFailure(error, "closed", "temporary")) throw error;
      problems.add(` Some could not be read. ${error.message}`);
    }
    return undefined;
  }

  const channels = readable.slice(0, MOST.channels);
  for (const { id } of channels) {
    const last = await read({ channel: id }, id === chat.place.channel ? MOST.here : MOST.elsewhere);
    if (last) cuts.push(`${await chat.nameOf(id)} back to ${dayOf(last.at)}`);
  }
  const threads = messages
    .filter(({ repliedAt, location }) => repliedAt && location.thread !== chat.place.thread)
    .sort((a, b) => Number(matches(b)) - Number(matches(a)) || (b.repliedAt ?? 0) - (a.repliedAt ?? 0));
  for (const { location } of threads.slice(0, MOST.threads)) await read(location, MOST.elsewhere);

  const skipped = [
    readable.length > channels.length && counted(readable.length - channels.length, "more channel"),
    threads.length > MOST.threads && counted(threads.length - MOST.threads, "older thread"),
  ].filter(Boolean);
  const reach = [
    `Searched ${counted(messages.length)} in ${counted(channels.length, "channel")}`,
    cuts.length > 0 ? ` (${cuts.join(", ")})` : "",
    skipped.length > 0 ? `, but not ${skipped.join(" or ")}` : "",
    problems.size > 0 ? `.${[...problems].join("").replace(/\.$/, "")}` : "",
  ];
  return { messages, reach: reach.join("") };
}
