import type { webApi } from "@slack/bolt";
import { z } from "zod";
import type { Place } from "../../../core/thread/place.ts";
import type { InOrder } from "../../in-order.ts";
import type { Inbox, Incoming, Member, Said } from "../../platform.ts";
import { withRetries } from "../../platform.ts";
import type { Identity } from "../client.ts";
import type { Directory } from "../directory.ts";
import { attempt } from "../errors.ts";
import { type Message, messageId, messageSchema, reactionNamed, readMessages } from "../messages.ts";
import { preparePrivateReply } from "../outbound.ts";
import { contentOf, isFromBot } from "./message-text.ts";

const SUBTYPES = [undefined, "file_share", "thread_broadcast", "me_message", "bot_message"];
const MAX_EARLIER = 100;

const messageEvent = messageSchema.extend({ channel: z.string() });
const changeEvent = z.object({
  subtype: z.enum(["message_changed", "message_deleted"]),
  channel: z.string(),
  deleted_ts: z.string().optional(),
  message: messageSchema.optional(),
  previous_message: messageSchema.optional().catch(undefined),
});
const reactionEvent = z.object({
  user: z.string(),
  reaction: z.string(),
  item: z.object({ channel: z.string(), ts: z.string() }),
});

/** What handling an event needs. */
export interface Session extends Identity {
  client: webApi.WebClient;
  directory: Directory;
  inbox: Inbox;
  takesDirect: boolean;
  /** The ids in ALLOWED_SERVERS. */
  servers: string[];
  /** Runs a channel's jobs one at a time, so that a slow look-up cannot reorder its events. */
  inOrder: InOrder;
}

/** Whether somebody wrote it. The others are Slack's own, such as "joined the channel". */
export function isWritten({ subtype, user, bot_id }: Message): boolean {
  return SUBTYPES.includes(subtype) && Boolean(user ?? bot_id);
}

/** Gives nothing for the bot's own messages, and for people whom it does not work for. */
export async function authorOf(
  session: Omit<Session, "inbox" | "inOrder">,
  channel: string,
  message: Message,
): Promise<Member | undefined> {
  const { user, bot_id, username, bot_profile } = message;
  if (user === session.botId || (bot_id && bot_id === session.appBotId)) return undefined;
  if (user && !isFromBot(message))
    return (await serves(session, user, channel)) ? session.directory.member(user) : undefined;
  const name = username ?? bot_profile?.name ?? (user ? await session.directory.nameOf(user) : "an app");
  return { id: user ?? bot_id ?? "", name, roles: [] };
}

async function describe(session: Session, channel: string, message: Message): Promise<Said | undefined> {
  const author = isWritten(message) ? await authorOf(session, channel, message) : undefined;
  return author && { id: messageId(channel, message.ts), author, ...(await contentOf(session, message)) };
}

export async function readEarlier(session: Session, place: Place, latest?: string): Promise<Said[]> {
  if (place.thread === latest) return [];
  const messages = await readMessages(session.client, place, { latest }, withRetries);
  const before = messages.filter(({ ts, user }) => !(Number(ts) >= Number(latest)) && user !== session.botId);
  const said = await Promise.all(
    before.slice(-MAX_EARLIER).map((message) => describe(session, place.channel, message)),
  );
  return said.flatMap((one) => one ?? []);
}

export function isToBot({ botId }: Identity, channel: string, message: Message): boolean {
  const { text } = message;
  if (isFromBot(message)) return false;
  return channel.startsWith("D") || text.includes(`<@${botId}>`) || text.includes(`<@${botId}|`);
}

/** Handles both `message` and `app_mention`. It reads only fields that they share, so a mention looks the same in each. */
export async function onMessage(session: Session, event: unknown): Promise<void> {
  const { data: change } = changeEvent.safeParse(event);
  if (change) return session.inOrder(change.channel, () => passChange(session, change));
  const { data: message } = messageEvent.safeParse(event);
  if (message && !message.edited) await passMessage(session, message.channel, message);
}

export async function passMessage(session: Session, channel: string, message: Message): Promise<void> {
  if (!isToBot(session, channel, message) && !message.thread_ts) return;
  await session.inOrder(channel, async () => {
    const incoming = await incomingOf(session, channel, message);
    if (incoming) await session.inbox.message(incoming);
  });
}

async function passChange(
  session: Session,
  { channel, deleted_ts, message, previous_message: old }: z.output<typeof changeEvent>,
): Promise<void> {
  // A thread's first message leaves a tombstone when it is deleted.
  const deleted = message?.subtype === "tombstone" ? message.ts : deleted_ts;
  if (deleted) return session.inbox.deleted(messageId(channel, deleted));
  // A preview or a new reply is a change too. Deleting a file is one that Slack does not call an edit.
  const versionOf = (one?: Message): string =>
    `${one?.edited?.ts ?? ""}${one?.files.filter(({ mode }) => mode === "tombstone").length || ""}`;
  const incoming = message && versionOf(message) !== versionOf(old) && (await incomingOf(session, channel, message));
  if (incoming) await session.inbox.edited(incoming, versionOf(message));
}

async function incomingOf(session: Session, channel: string, message: Message): Promise<Incoming | undefined> {
  const { client } = session;
  const { ts, thread_ts } = message;
  const said = await describe(session, channel, message);
  if (!said) return undefined;
  const place = await placeOf(session, channel, thread_ts ?? ts);
  const user = said.author.id;
  return {
    ...said,
    place,
    toBot: isToBot(session, channel, message),
    earlier: () => readEarlier(session, place, ts),
    async respond(reply) {
      // This avoids place.thread, because Slack hides an ephemeral message in a thread that has no replies yet.
      for (const piece of await preparePrivateReply(client, user, reply)) {
        await withRetries(() => attempt(client.chat.postEphemeral({ channel, user, thread_ts, text: piece })));
      }
    },
  };
}

export async function onReaction(session: Session, event: unknown, replayed?: boolean): Promise<void> {
  const { data } = reactionEvent.safeParse(event);
  const reaction = data && reactionNamed(data.reaction);
  if (!reaction || data.user === session.botId) return;
  const { user, item } = data;
  await session.inOrder(item.channel, async () => {
    if ((await session.directory.isBot(user)) || !(await serves(session, user, item.channel))) return;
    const by = await session.directory.member(user);
    await session.inbox.reaction({ message: messageId(item.channel, item.ts), by, reaction, replayed });
  });
}

/** Whether the bot works for this person here. It rejects when Slack does not say which organisation the person is from. */
export async function serves(
  session: Omit<Session, "inbox" | "inOrder">,
  user: string,
  channel: string,
): Promise<boolean> {
  return (session.takesDirect || !channel.startsWith("D")) && session.directory.isColleague(user, channel, session);
}

export async function placeOf({ team, directory }: Session, channel: string, thread?: string): Promise<Place> {
  return {
    platform: "slack",
    server: team,
    channel,
    ...(thread && { thread }),
    visibility: await directory.visibilityOf(channel),
  };
}
