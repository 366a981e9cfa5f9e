import { type AnyThreadChannel, type APIMessage, RESTJSONErrorCodes as Code, Routes } from "discord.js";
import type { Said } from "../../platform.ts";
import type { Members } from "../directory.ts";
import { hasCode, retrying, TO_READ } from "../errors.ts";
import { isWritten, saidIn } from "./message-text.ts";

const MOST_MESSAGES = 100;
const PAGE_SIZE = 100;
const MOST_PAGES = 5;

function isFromAnother({ client }: AnyThreadChannel, message: APIMessage): boolean {
  return isWritten(message) && message.author.id !== client.user.id;
}

/** The first message shares the thread's id. It is inside a forum post, and otherwise in the channel, if there is one. */
async function firstMessage(thread: AnyThreadChannel): Promise<APIMessage[]> {
  const holder = thread.parent?.isThreadOnly() ? thread.id : (thread.parentId ?? thread.id);
  try {
    return [(await thread.client.rest.get(Routes.channelMessage(holder, thread.id))) as APIMessage];
  } catch (error) {
    if (hasCode(error, Code.UnknownMessage)) return [];
    throw error;
  }
}

/** Gives others' messages, newest first. It reads further when the bot's own fill a page. */
async function laterMessages(thread: AnyThreadChannel, before: string): Promise<APIMessage[]> {
  const found: APIMessage[] = [];
  let oldest: string | undefined = before;
  for (let pages = 0; oldest && pages < MOST_PAGES && found.length < MOST_MESSAGES; pages++) {
    const query: URLSearchParams = new URLSearchParams({ before: oldest, limit: String(PAGE_SIZE) });
    const page = (await retrying(TO_READ, () =>
      thread.client.rest.get(Routes.channelMessages(thread.id), { query }),
    )) as APIMessage[];
    found.push(...page.filter((message) => message.id !== thread.id && isFromAnother(thread, message)));
    oldest = page[PAGE_SIZE - 1]?.id;
  }
  return found;
}

export async function earlierIn(thread: AnyThreadChannel, before: string, members: Members): Promise<Said[]> {
  if (before === thread.id) return [];
  const [first, later] = await Promise.all([
    retrying(TO_READ, () => firstMessage(thread)),
    laterMessages(thread, before),
  ]);
  const messages = [...first, ...later.slice(0, MOST_MESSAGES - first.length).reverse()];
  const others = messages.filter((message) => isFromAnother(thread, message));
  return Promise.all(others.map((message) => saidIn(thread.client, thread.guild, members, message)));
}
