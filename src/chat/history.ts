// What a platform offers for reading its chat. Nothing here checks who may see what: `reading/open.ts` does.
import { setTimeout as sleep } from "node:timers/promises";
import type { Attachment, ChatLocation } from "../core/thread/place.ts";
import type { Reader, Viewpoint } from "../memory/privacy.ts";
import { isFailure, type Member, type MessageId } from "./platform.ts";

const LONGEST_WAIT_MS = 90_000;
const TRIES = 4;

export interface ChatMessage {
  id: MessageId;
  /** Outside a thread, `thread` is the one that would open on it. */
  location: ChatLocation & { thread: string };
  /** It is in a thread, and is not the message that the thread opened on. */
  inThread: boolean;
  /** There is none for the bot's own messages, and for those of another organisation's people. */
  author?: Member;
  at: number;
  text: string;
  attachments?: Attachment[];
  link: string;
  /** The ids of the people whom it mentions or replies to. */
  mentions: string[];
  fromBot?: boolean;
  toBot?: boolean;
  edited?: boolean;
  /** When its thread was last written in, if it has one. */
  repliedAt?: number;
}

export interface Range {
  since?: number;
  /** Only what is older than this message. */
  before?: MessageId;
}

/** One use of a server's chat for one reader. It asks the platform afresh, and rejects with a PlatformError. */
export interface ChatHistory extends Viewpoint {
  /** The channels that the bot can read. */
  channels(): Promise<{ id: string; name: string }[]>;
  /** A channel's own messages, or a thread's, newest first. A thread's first message comes last, whatever the range. */
  messages(location: ChatLocation, range: Range): AsyncIterable<ChatMessage>;
  /** A message and a few on each side of it, oldest first. */
  around(location: ChatLocation, message: MessageId): Promise<ChatMessage[]>;
  /** The threads of a channel that have been written in since then, the latest first. Private ones are left out. */
  threads(channel: string, since: number): Promise<string[]>;
  /** Where a link leads, if that is into this server. `location` has a thread only if the link is to one or into one. */
  locate(link: string): Promise<{ location: ChatLocation; message?: MessageId } | undefined>;
  /** Whether this message could be missing from `messages` although it was not deleted. */
  mayHide?(message: MessageId): boolean;
  /** Whether so much has been read of late that reading this might have to wait. */
  isNearLimit?(location: ChatLocation): boolean;
  /** The platform's own search for messages with all of these words. Gives nothing when it is not available. */
  search?(words: string[], wanted: (location: ChatLocation) => Promise<boolean>): Promise<ChatMessage[] | undefined>;
}

export type OpenHistory = (reader: Reader, signal?: AbortSignal) => ChatHistory;

/** Reading may take many requests, so it sits out a rate limit that would be too long for a reply. */
export async function patiently<Result>(call: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
  for (let tries = 1; ; tries++) {
    signal?.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      if (!isFailure(error, "temporary") || tries === TRIES || (error.retryAfterMs ?? 0) > LONGEST_WAIT_MS) throw error;
      await sleep(error.retryAfterMs ?? 100 * 4 ** (tries - 1), undefined, { signal });
    }
  }
}

/** Each key is worked out once, and a failure is kept too. */
export function remembered<Value>(find: (key: string) => Promise<Value>): (key?: string) => Promise<Value> {
  const answers = new Map<string, Promise<Value>>();
  return (key = "") => {
    const answer = answers.get(key) ?? find(key);
    answers.set(key, answer);
    return answer;
  };
}
