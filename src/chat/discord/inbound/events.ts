import {
  type APIUser,
  type Client,
  GatewayDispatchEvents,
  type GatewayThreadDeleteDispatchData,
  type GatewayMessageCreateDispatchData as MessageEvent,
  MessageFlags,
  type GatewayMessageReactionAddDispatchData as ReactionEvent,
  Routes,
} from "discord.js";
import { createInOrder } from "../../in-order.ts";
import type { CommandReply, Inbox, Incoming } from "../../platform.ts";
import type { Members } from "../directory.ts";
import { locate, memberOf, ownRole } from "../directory.ts";
import { retrying } from "../errors.ts";
import { asReply, messageId, payload, reactionOf, sendReply, sentOnce } from "../messages.ts";
import { earlierIn } from "./earlier.ts";
import { contentOf, isFromBot, isWritten, saidIn } from "./message-text.ts";

/** What handling an event needs. */
export interface Session {
  client: Client;
  inbox: Inbox;
  members: Members;
  /** The ids in ALLOWED_SERVERS. */
  servers: string[];
}

export function addressesBot(client: Client, message: MessageEvent): boolean {
  if (!message.guild_id) return true;
  const role = ownRole(client, client.guilds.cache.get(message.guild_id));
  const addressed = [...message.mentions, message.referenced_message?.author];
  return addressed.some((user) => user?.id === client.user?.id) || message.mention_roles.some((id) => id === role);
}

/** Only a slash command can be answered privately, so this replies in place and notifies nobody. */
async function respond(client: Client, { id, channel_id }: MessageEvent, reply: CommandReply): Promise<void> {
  const replyId = Math.random().toString(36).slice(2);
  await sendReply(reply, "Send Messages, Send Messages in Threads and Attach Files", async (content, index) => {
    const send = (fields: object): Promise<unknown> =>
      client.rest.post(
        Routes.channelMessages(channel_id),
        payload(content, MessageFlags.SuppressNotifications, { ...fields, ...sentOnce(`${replyId}-${index}`) }),
      );
    await asReply(id, send);
  });
}

/** Gives nothing for a message that is no business of the bot's. */
async function incomingOf(
  { client, members }: Session,
  message: MessageEvent,
  isEdit = false,
): Promise<Incoming | undefined> {
  if (!isWritten(message) || message.author.id === client.user?.id) return undefined;
  if (!message.guild_id && !(await members.mayWriteDirect(message.author.id))) return undefined;
  const toBot = !isFromBot(message) && addressesBot(client, message);
  const { place, threadless, channel } = await locate(client, message.channel_id, message.guild_id);
  // A thread may hold any message of the channel, as its first one or as a source.
  if (!toBot && !place.thread && !isEdit) return undefined;
  const { referenced_message: original } = message;
  const quotes = original && isWritten(original) && original.author.id !== client.user?.id;
  return {
    id: messageId(message.channel_id, message.id),
    place: threadless ? place : { ...place, thread: place.thread ?? message.id },
    author: memberOf(message.author, message.member),
    ...contentOf(client, channel?.guild, message),
    toBot,
    quoted: async () => (quotes ? saidIn(client, channel?.guild, members, original) : undefined),
    earlier: async () => (channel?.isThread() ? earlierIn(channel, message.id, members) : []),
    respond: (reply) => respond(client, message, reply),
  };
}

export async function passMessage(session: Session, message: MessageEvent): Promise<void> {
  const incoming = await incomingOf(session, message);
  if (incoming) await session.inbox.message(incoming);
}

/** A preview, a pin or a new thread is an update too. It has no time of editing, or repeats the last without its fraction. */
async function passEdit(session: Session, message: MessageEvent): Promise<void> {
  const version = message.edited_timestamp?.slice(0, 19);
  const incoming = version && (await incomingOf(session, message, true));
  if (incoming) await session.inbox.edited(incoming, version);
}

async function passReaction({ client, inbox, members }: Session, event: ReactionEvent): Promise<void> {
  const reaction = reactionOf(event.emoji.name ?? "");
  if (!reaction || event.user_id === client.user?.id) return;
  const user =
    event.member?.user ??
    ((await retrying("View Channel", () => client.rest.get(Routes.user(event.user_id)))) as APIUser);
  if (user.bot || (!event.guild_id && !(await members.mayWriteDirect(user.id)))) return;
  await inbox.reaction({
    message: messageId(event.channel_id, event.message_id),
    by: memberOf(user, event.member),
    reaction,
  });
}

/** Takes the gateway's raw events, because the SDK drops those about anything that it has not cached since it started. */
export function listen(session: Session, ready: Promise<unknown>, onLost: (error: unknown) => void): void {
  const { client, inbox } = session;
  const { inOrder } = createInOrder();
  const inTurn = (channel: string, pass: () => Promise<void>): void =>
    void inOrder(channel, () => ready.then(pass)).catch(onLost);

  client.ws.on(GatewayDispatchEvents.MessageCreate, (message: MessageEvent) =>
    inTurn(message.channel_id, () => passMessage(session, message)),
  );
  client.ws.on(GatewayDispatchEvents.MessageUpdate, (message: MessageEvent) =>
    inTurn(message.channel_id, () => passEdit(session, message)),
  );
  for (const type of [GatewayDispatchEvents.MessageDelete, GatewayDispatchEvents.MessageDeleteBulk]) {
    client.ws.on(type, ({ channel_id, id, ids = [id] }: { channel_id: string; id: string; ids?: string[] }) => {
      for (const one of ids) inTurn(channel_id, () => inbox.deleted(messageId(channel_id, one)));
    });
  }
  client.ws.on(GatewayDispatchEvents.ThreadDelete, ({ id, parent_id }: GatewayThreadDeleteDispatchData) =>
    inTurn(id, () => inbox.threadDeleted({ platform: "discord", channel: parent_id, thread: id })),
  );
  client.ws.on(GatewayDispatchEvents.MessageReactionAdd, (event: ReactionEvent) =>
    inTurn(event.channel_id, () => passReaction(session, event)),
  );
}
