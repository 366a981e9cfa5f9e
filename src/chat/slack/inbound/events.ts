import type { webApi } from "@slack/bolt";
import { z } from "zod";
import type { Place } from "../../../core/thread/place.ts";
import type { Inbox, Incoming } from "../../platform.ts";
import { withRetries } from "../../platform.ts";
import type { Identity } from "../client.ts";
import type { Directory } from "../directory.ts";
import { attempt } from "../errors.ts";
import { type Message, messageId, messageSchema, reactionNamed, readMessages } from "../messages.ts";
import { preparePrivateReply } from "../outbound.ts";
import { contentOf } from "./message-text.ts";

const SUBTYPES = [undefined, "file_share", "thread_broadcast", "me_message"];
const MAX_EARLIER = 100;

const messageEvent = messageSchema.extend({ channel: z.string(), edited: z.unknown().optional() });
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
  inOrder<Result>(channel: string, job: () => Promise<Result>): Promise<Result>;
}

type Said = Pick<Incoming, "id" | "author" | "text" | "attachments">;
type HumanMessage = Message & { user: string };

function isHuman(message: Message, { botId }: Session): message is HumanMessage {
  const { user, bot_id, subtype } = message;
  return user !== undefined && user !== botId && user !== "USLACKBOT" && !bot_id && SUBTYPES.includes(subtype);
}

async function describe(session: Session, channel: string, message: HumanMessage): Promise<Said> {
  const [author, content] = await Promise.all([session.directory.member(message.user), contentOf(session, message)]);
  return { id: messageId(channel, message.ts), author, ...content };
}

async function readEarlier(session: Session, place: Place, latest: string): Promise<Said[]> {
  if (place.thread === latest) return [];
  const messages = await readMessages(session.client, place, { latest }, withRetries);
  const before = messages.filter(({ ts }) => Number(ts) < Number(latest)).filter((each) => isHuman(each, session));
  const said = before
    .slice(-MAX_EARLIER)
    .map(async (message) =>
      (await serves(session, message.user, place.channel)) ? describe(session, place.channel, message) : [],
    );
  return (await Promise.all(said)).flat();
}

export function isToBot({ botId }: Session, channel: string, { text }: Message): boolean {
  return channel.startsWith("D") || text.includes(`<@${botId}>`) || text.includes(`<@${botId}|`);
}

/** Handles both `message` and `app_mention`. It reads only fields that they share, so a mention looks the same in each. */
export async function onMessage(session: Session, event: unknown): Promise<void> {
  const { data: message } = messageEvent.safeParse(event);
  if (message && !message.edited) await passMessage(session, message.channel, message);
}

export async function passMessage(session: Session, channel: string, message: Message): Promise<void> {
  const toBot = isToBot(session, channel, message);
  if (!isHuman(message, session) || !(toBot || message.thread_ts)) return;
  const { client } = session;
  const { ts, thread_ts, user } = message;

  await session.inOrder(channel, async () => {
    if (!(await serves(session, user, channel))) return;
    const [place, said] = await Promise.all([
      placeOf(session, channel, thread_ts ?? ts),
      describe(session, channel, message),
    ]);
    await session.inbox.message({
      ...said,
      place,
      toBot,
      earlier: () => readEarlier(session, place, ts),
      async respond(reply) {
        // This avoids place.thread, because Slack hides an ephemeral message in a thread that has no replies yet.
        for (const piece of await preparePrivateReply(client, user, reply)) {
          await withRetries(() => attempt(client.chat.postEphemeral({ channel, user, thread_ts, text: piece })));
        }
      },
    });
  });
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
export async function serves(session: Session, user: string, channel: string): Promise<boolean> {
  return (session.takesDirect || !channel.startsWith("D")) && session.directory.isColleague(user, channel, session);
}

export async function placeOf({ team, directory }: Session, channel: string, thread?: string): Promise<Place> {
  return {
    platform: "slack",
    server: team,
    channel,
    ...(thread && { thread }),
    ...(await directory.audience(channel, team)),
  };
}
