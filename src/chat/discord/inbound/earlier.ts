import { type AnyThreadChannel, type APIMessage, RESTJSONErrorCodes as Code, MessageType, Routes } from "discord.js";
import type { Incoming, Member } from "../../platform.ts";
import { type Members, memberOf } from "../directory.ts";
import { hasCode, retrying, TO_READ } from "../errors.ts";
import { messageId } from "../messages.ts";
import { contentOf } from "./message-text.ts";

const MOST_MESSAGES = 100;
const PAGE_SIZE = 100;
const MOST_PAGES = 5;

export function isFromPerson({ author, webhook_id, type }: APIMessage): boolean {
  return !author.bot && !author.system && !webhook_id && (type === MessageType.Default || type === MessageType.Reply);
}

/** The first message shares the thread's id. It is inside a forum post, and otherwise in the channel, if there is one. */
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

/** Gives people's messages, newest first. It reads further when bots' messages fill a page. */
async function laterMessages(thread: AnyThreadChannel, before: string): Promise<APIMessage[]> {
  const found: APIMessage[] = [];
  let oldest: string | undefined = before;
  for (let pages = 0; oldest && pages < MOST_PAGES && found.length < MOST_MESSAGES; pages++) {
    const query: URLSearchParams = new URLSearchParams({ before: oldest, limit: String(PAGE_SIZE) });
    const page = (await retrying(TO_READ, () =>
      thread.client.rest.get(Routes.channelMessages(thread.id), { query }),
    )) as APIMessage[];
    found.push(...page.filter((message) => message.id !== thread.id && isFromPerson(message)));
    oldest = page[PAGE_SIZE - 1]?.id;
  }
  return found;
}

export async function earlierIn(
  thread: AnyThreadChannel,
  before: string,
  members: Members,
): ReturnType<Incoming["earlier"]> {
  if (before === thread.id) return [];
  const [first, later] = await Promise.all([
    retrying(TO_READ, () => firstMessage(thread)),
    laterMessages(thread, before),
  ]);
  const messages = [...first, ...later.slice(0, MOST_MESSAGES - first.length).reverse()];
  const authors = new Map<string, Promise<Member>>();
  return Promise.all(
    messages.map(async (message) => {
      const { id, channel_id, author: user } = message;
      // A fetched message does not give its author's nickname or roles.
      const author =
        authors.get(user.id) ?? members.find(thread.guildId, user.id).then((found) => memberOf(user, found));
      authors.set(user.id, author);
      return {
        id: messageId(channel_id, id),
        author: await author,
        ...contentOf(thread.client, thread.guild, message),
      };
    }),
  );
}
