import {
  type APIUser,
  type Client,
  GatewayDispatchEvents,
  type GatewayMessageCreateDispatchData as MessageEvent,
  MessageFlags,
  type GatewayMessageReactionAddDispatchData as ReactionEvent,
  Routes,
} from "discord.js";
import type { CommandReply, Inbox } from "../../platform.ts";
import type { Members } from "../directory.ts";
import { locate, memberOf, ownRole } from "../directory.ts";
import { retrying } from "../errors.ts";
import { asReply, messageId, payload, reactionOf, sendReply, sentOnce } from "../messages.ts";
import { earlierIn, isFromPerson } from "./history.ts";
import { contentOf } from "./message-text.ts";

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

export async function passMessage({ client, inbox, members }: Session, message: MessageEvent): Promise<void> {
  if (!isFromPerson(message)) return;
  if (!message.guild_id && !(await members.mayWriteDirect(message.author.id))) return;
  const toBot = addressesBot(client, message);
  const { place, threadless, channel } = await locate(client, message.channel_id, message.guild_id);
  if (!toBot && !place.thread) return;
  await inbox.message({
    id: messageId(message.channel_id, message.id),
    place: threadless ? place : { ...place, thread: place.thread ?? message.id },
    author: memberOf(message.author, message.member),
    ...contentOf(client, channel?.guild, message),
    toBot,
    earlier: async () => (channel?.isThread() ? earlierIn(channel, message.id, members) : []),
    respond: (reply) => respond(client, message, reply),
  });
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
  const { client } = session;
  const lastInChannel = new Map<string, Promise<void>>();

  function inTurn(channel: string, pass: () => Promise<void>): void {
    const turn = (lastInChannel.get(channel) ?? ready)
      .then(pass)
      .catch(onLost)
      .finally(() => lastInChannel.get(channel) === turn && lastInChannel.delete(channel));
    lastInChannel.set(channel, turn);
  }

  client.ws.on(GatewayDispatchEvents.MessageCreate, (message: MessageEvent) =>
    inTurn(message.channel_id, () => passMessage(session, message)),
  );
  client.ws.on(GatewayDispatchEvents.MessageReactionAdd, (event: ReactionEvent) =>
    inTurn(event.channel_id, () => passReaction(session, event)),
  );
}
