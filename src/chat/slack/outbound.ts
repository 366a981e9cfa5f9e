import type { webApi } from "@slack/bolt";
import { LRUCache } from "lru-cache";
import { messageOf } from "../../core/errors.ts";
import type { Log } from "../../core/ports/store.ts";
import { type Place, threadIdOf } from "../../core/thread/place.ts";
import type { CommandReply } from "../platform.ts";
import {
  type FileData,
  isFailure,
  type MessageId,
  type Platform,
  PlatformError,
  type Post,
  ThreadGoneError,
} from "../platform.ts";
import { layoutOf } from "./blocks.ts";
import type { Identity } from "./client.ts";
import { attempt, fail, toPlatformError } from "./errors.ts";
import { upload } from "./files.ts";
import { layoutForSlack, withInertLinks } from "./markup.ts";
import { EMOJI, linkTo, locate, type Message, messageId, readMessages } from "./messages.ts";

export const NO_UNFURLS = { unfurl_links: false, unfurl_media: false } as const;
const EDIT_BYTES = 4000;
/** Slack allows a workspace about 50 edits a minute. Drafts stop at 30, which leaves room for steps and approvals. */
const DRAFT_BUDGET = { edits: 3, ms: 6000 };
/** The search for a lost post starts this much earlier, because Slack's clock may differ from ours. */
const LOOK_BACK_SECONDS = 600;

type Outbound = Pick<Platform, "post" | "edit" | "delete" | "react" | "showWorking" | "alert">;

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

export function createOutbound(
  client: webApi.WebClient,
  identity: () => Identity,
  showsButtons: (person?: string) => Promise<boolean>,
  log: Log,
): Outbound {
  /** Slack shares an upload a moment after it accepts it, so the thread alone would not always tell. */
  const uploaded = new LRUCache<string, true>({ max: 1000 });
  /** When each thread's status was set. Slack clears it after two minutes, or when the bot replies. */
  const statusSetAt = new LRUCache<string, number>({ max: 10_000 });
  /** For each deleted thread, the post that landed in its channel instead. */
  const strays = new LRUCache<string, string>({ max: 1000 });
  /** When the latest edits were made, in any thread. */
  let editTimes: number[] = [];

  async function layoutFor(text: string, { buttons, table, mention }: Post): Promise<ReturnType<typeof layoutOf>> {
    return layoutOf(text, { table, buttons: buttons && (await showsButtons(mention)) ? buttons : [] });
  }

  function spendEdit({ view }: Post): void {
    editTimes = editTimes.filter((time) => Date.now() - time < DRAFT_BUDGET.ms);
    if (view.kind === "draft" && editTimes.length >= DRAFT_BUDGET.edits)
      throw new PlatformError("temporary", "The workspace's edits are spent for now.");
    editTimes.push(Date.now());
  }

  async function failIfDeleted(to: Place): Promise<void> {
    const ts = strays.get(threadIdOf(to));
    if (!ts) return;
    await attempt(client.chat.delete({ channel: to.channel, ts }), "message_not_found");
    throw new ThreadGoneError();
  }

  async function ownMessagesSince(place: Place, time: number): Promise<Message[]> {
    const messages = await readMessages(client, place, { oldest: (time / 1000 - LOOK_BACK_SECONDS).toFixed(6) });
    return messages.filter(({ user }) => user === identity().botId);
  }

  async function send(to: Place, post: Post): Promise<MessageId> {
    await failIfDeleted(to);
    const own = post.triedAt === undefined ? [] : await ownMessagesSince(to, post.triedAt);
    const earlier = own.find((message) => tagOf(message) === post.tag);
    if (earlier) return messageId(to.channel, earlier.ts);

    const files = filesToSend(post.files ?? [], own);
    const uploadKey = `${threadIdOf(to)}:${post.tag}`;
    if (files.length > 0 && !uploaded.has(uploadKey)) {
      // An upload does not report where it landed, so this makes sure first that the thread still exists.
      if (to.thread) await client.conversations.replies({ channel: to.channel, ts: to.thread, limit: 1 });
      await upload(client, files, to.channel, to.thread);
      uploaded.set(uploadKey, true);
    }
    const text = withMention(post.text, post);
    const layout = await layoutFor(text, post);
    const { ts, message } = await client.chat.postMessage({
      channel: to.channel,
      thread_ts: to.thread,
      text,
      ...(layout.blocks.length + layout.attachments.length > 0 && layout),
      metadata: { event_type: "threadwright_post", event_payload: { tag: post.tag } },
      ...NO_UNFURLS,
    });
    // Slack puts a reply to a deleted message in the channel, and reports success.
    if (to.thread && message && !message.thread_ts) strays.set(threadIdOf(to), ts);
    await failIfDeleted(to);
    statusSetAt.delete(threadIdOf(to));
    return messageId(to.channel, String(ts));
  }

  return {
    post: (to, post) => send(to, post).catch(fail),
    async edit(id, post) {
      const text = withMention(withInertLinks(post.text), post);
      if (Buffer.byteLength(text) > EDIT_BYTES)
        throw new PlatformError("rejected", "The text is too long for an edit on Slack.");
      spendEdit(post);
      await attempt(client.chat.update({ ...locate(id), text, ...(await layoutFor(text, post)), parse: "none" }));
    },
    async alert(to, { person, markdown }) {
      const text = `${linkTo(identity(), to)}\n${layoutForSlack(markdown)[0]}`;
      try {
        const { channel } = await client.conversations.open({ users: person }).catch(fail);
        await attempt(client.chat.postMessage({ channel: String(channel?.id), text, ...NO_UNFURLS }));
      } catch (error) {
        if (isFailure(error, "temporary")) throw error;
        await attempt(client.chat.postEphemeral({ channel: to.channel, user: person, text }));
      }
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
