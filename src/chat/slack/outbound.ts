import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import { type Place, threadIdOf } from "../../core/thread/place.ts";
import type { CommandReply } from "../platform.ts";
import { type FileData, type MessageId, type Platform, PlatformError, type Post } from "../platform.ts";
import { attempt, fail, toPlatformError } from "./errors.ts";
import { layoutForSlack, withInertLinks } from "./markup.ts";
import { EMOJI, locate, type Message, messageId, readMessages } from "./messages.ts";

export const NO_UNFURLS = { unfurl_links: false, unfurl_media: false } as const;
const EDIT_LIMIT = 4000;
/** Covers a clock that differs from Slack's, and tries before the latest. */
const LOOK_BACK_SECONDS = 600;

type Outbound = Pick<Platform, "post" | "edit" | "delete" | "react" | "showWorking">;

export async function upload(
  client: webApi.WebClient,
  files: FileData[],
  channel: string,
  thread?: string,
): Promise<void> {
  const file_uploads = files.map(({ name, bytes }) => ({ filename: name, file: Buffer.from(bytes) }));
  const destination = thread ? { channel_id: channel, thread_ts: thread } : { channel_id: channel };
  await client.filesUploadV2({ ...destination, file_uploads });
}

function withMention(text: string, { mention }: Post): string {
  return mention ? `<@${mention}> ${text}` : text;
}

function tagOf(message: Message): unknown {
  return message.metadata?.event_payload?.tag;
}

/** An upload takes no tag. Files go before their text, so those after the last tagged post are an unfinished one's. */
function filesToSend(files: FileData[], own: Message[]): FileData[] {
  const arrived = own.slice(own.findLastIndex(tagOf) + 1).flatMap((message) => message.files);
  return files.filter(({ name, bytes }) => !arrived.some(({ title, size }) => title === name && size === bytes.length));
}

export function createOutbound(client: webApi.WebClient, botId: () => string | undefined, log: Log): Outbound {
  /** Slack shares an upload a moment after it accepts it, so the thread alone would not always tell. */
  const uploaded = new LRUCache<string, true>({ max: 1000 });
  /** When each thread's status was set. Slack clears it after two minutes, or when the bot replies. */
  const statusSetAt = new LRUCache<string, number>({ max: 10_000 });

  async function ownMessagesSince(place: Place, time: number): Promise<Message[]> {
    const messages = await readMessages(client, place, { oldest: (time / 1000 - LOOK_BACK_SECONDS).toFixed(6) });
    return messages.filter(({ user }) => user === botId());
  }

  async function send(to: Place, post: Post): Promise<MessageId> {
    const own = post.triedAt === undefined ? [] : await ownMessagesSince(to, post.triedAt);
    const earlier = own.find((message) => tagOf(message) === post.tag);
    if (earlier) return messageId(to.channel, earlier.ts);

    const files = filesToSend(post.files ?? [], own);
    const uploadKey = `${threadIdOf(to)}:${post.tag}`;
    if (files.length > 0 && !uploaded.has(uploadKey)) {
      await upload(client, files, to.channel, to.thread);
      uploaded.set(uploadKey, true);
    }
    const { ts } = await client.chat.postMessage({
      channel: to.channel,
      thread_ts: to.thread,
      text: withMention(post.text, post),
      metadata: { event_type: "threadwright_post", event_payload: { tag: post.tag } },
      ...NO_UNFURLS,
    });
    statusSetAt.delete(threadIdOf(to));
    return messageId(to.channel, String(ts));
  }

  return {
    post: (to, post) => send(to, post).catch(fail),
    async edit(id, post) {
      const text = withMention(withInertLinks(post.text), post);
      if (text.length > EDIT_LIMIT) throw new PlatformError("rejected", "The text is too long for an edit on Slack.");
      await attempt(client.chat.update({ ...locate(id), text, parse: "none" }));
    },
    delete: (id) => attempt(client.chat.delete(locate(id))),
    react(id, reaction) {
      const { channel, ts } = locate(id);
      return attempt(client.reactions.add({ channel, timestamp: ts, name: EMOJI[reaction][0] }), "already_reacted");
    },
    async showWorking(to, working) {
      const key = threadIdOf(to);
      const setAt = statusSetAt.get(key);
      const fresh = setAt !== undefined && Date.now() - setAt < 60_000;
      if (!to.thread || (working && fresh)) return;
      statusSetAt.set(key, working ? Date.now() : undefined);
      await client.assistant.threads
        .setStatus({ channel_id: to.channel, thread_ts: to.thread, status: working ? "is working…" : "" })
        .catch((error: unknown) => log.debug({ error: messageOf(error) }, "Slack did not show the status"));
    },
  };
}

/** A command's response_url takes five messages, and one may be needed to say where the files are. */
const MAX_PIECES = 4;

/** The pieces to show one person. An ephemeral message holds no files, so those go to the person's DM first. */
export async function preparePrivateReply(
  client: webApi.WebClient,
  user: string,
  reply: CommandReply,
): Promise<string[]> {
  const pieces = layoutForSlack(reply.text);
  const whole = pieces.length > MAX_PIECES ? [{ name: "reply.md", bytes: Buffer.from(reply.text) }] : [];
  const files = [...whole, ...(reply.files ?? [])];
  if (files.length === 0) return pieces;

  const names = files.map(({ name }) => `\`${name}\``).join(", ");
  let note = `I sent you ${names} in a direct message.`;
  try {
    const { channel } = await client.conversations.open({ users: user });
    await upload(client, files, String(channel?.id));
  } catch (error) {
    note = `I could not send you ${names}. ${toPlatformError(error).message}`;
  }
  return [...pieces.slice(0, MAX_PIECES), ...layoutForSlack(note).slice(0, 1)];
}
