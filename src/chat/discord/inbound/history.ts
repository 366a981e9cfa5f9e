import { type AnyThreadChannel, type APIMessage, RESTJSONErrorCodes as Code, MessageType, Routes } from "discord.js";
import type { Incoming, Member } from "../../platform.ts";
import { lookUpMember } from "../directory.ts";
import { hasCode, retrying } from "../errors.ts";
import { messageId } from "../ids.ts";
import { attachmentsOf, plainText } from "./message-text.ts";

const MOST_MESSAGES = 100;
const PAGE_SIZE = 100;
const MOST_PAGES = 5;
const NEEDS = "View Channel and Read Message History";

export function isFromPerson({ author, webhook_id, type }: APIMessage): boolean {
  return !author.bot && !author.system && !webhook_id && (type === MessageType.Default || type === MessageType.Reply);
}

/** It shares the thread's id: inside a forum post, and otherwise in the channel. Some threads have none. */
async function firstMessage(thread: AnyThreadChannel): Promise<APIMessage[]> {
  const holder = thread.parent?.isThreadOnly() ? thread.id : (thread.parentId ?? thread.id);
  try {
    const message = (await thread.client.rest.get(Routes.channelMessage(holder, thread.id))) as APIMessage;
    return [message].filter(isFromPerson);
  } catch (error) {
    if (hasCode(error, Code.UnknownMessage)) return [];
    throw error;
  }
}

/** Newest first. It reads on where bots' messages fill a page. */
async function laterMessages(thread: AnyThreadChannel, before: string): Promise<APIMessage[]> {
  const found: APIMessage[] = [];
  let oldest: string | undefined = before;
  for (let pages = 0; oldest && pages < MOST_PAGES && found.length < MOST_MESSAGES; pages++) {
    const query: URLSearchParams = new URLSearchParams({ before: oldest, limit: String(PAGE_SIZE) });
    const page = (await retrying(NEEDS, () =>
      thread.client.rest.get(Routes.channelMessages(thread.id), { query }),
    )) as APIMessage[];
    found.push(...page.filter((message) => message.id !== thread.id && isFromPerson(message)));
    oldest = page[PAGE_SIZE - 1]?.id;
  }
  return found;
}

export async function earlierIn(thread: AnyThreadChannel, before: string): ReturnType<Incoming["earlier"]> {
  if (before === thread.id) return [];
  const [first, later] = await Promise.all([
    retrying(NEEDS, () => firstMessage(thread)),
    laterMessages(thread, before),
  ]);
  const messages = [...first, ...later.slice(0, MOST_MESSAGES - first.length).reverse()];
  const authors = new Map<string, Promise<Member>>();
  return Promise.all(
    messages.map(async (message) => {
      const { id, channel_id, author: user, content, mentions } = message;
      const lookup = authors.get(user.id) ?? lookUpMember(user, thread.guild);
      authors.set(user.id, lookup);
      const author = await lookup;
      const text = plainText(thread.client, thread.guild, content, mentions);
      return { id: messageId(channel_id, id), author, text, attachments: attachmentsOf(message) };
    }),
  );
}
