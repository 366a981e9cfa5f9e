import { type APIMessage, type Client, RESTJSONErrorCodes as Code, MessageFlags, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import PQueue from "p-queue";
import type { Place } from "../../core/thread/place.ts";
import type { Destination, MessageId, Platform, Post } from "../platform.ts";
import { type Alert, isFailure } from "../platform.ts";
import { isLocked, linkTo } from "./directory.ts";
import { hasCode, once } from "./errors.ts";
import { layoutForDiscord } from "./markup.ts";
import {
  asReply,
  type Content,
  EMOJI,
  firstIdAt,
  fullText,
  messageId,
  openDirect,
  partsOf,
  payload,
  sentOnce,
} from "./messages.ts";
import { threadOpener } from "./threads.ts";

type Outbound = Pick<Platform, "post" | "edit" | "delete" | "react" | "showWorking" | "alert">;

function neededToWrite({ thread }: Destination, post?: Post): string {
  const send = thread ? "Send Messages in Threads" : "Send Messages";
  return `View Channel, Read Message History${post?.files?.length ? ", Attach Files" : ""} and ${send}`;
}

export function createOutbound(client: Client): Outbound {
  const { rest } = client;
  const pace = createPace();
  const channelFor = threadOpener(client, pace);
  /** Tags by message id, so that another post with the same words is not taken for a lost one. */
  const tags = new LRUCache<string, string>({ max: 10_000 });

  /** Fetched messages carry no nonce, so an earlier try is recognised by its time and its words. */
  async function findEarlierTry(channel: string, post: Post): Promise<APIMessage | undefined> {
    if (post.triedAt === undefined) return undefined;
    const query = new URLSearchParams({ after: firstIdAt(post.triedAt), limit: "100" });
    const since = (await rest.get(Routes.channelMessages(channel), { query }).catch((error: unknown) => {
      // Where the bot may write but not read, the nonce is the only guard against a double.
      if (hasCode(error, Code.MissingAccess, Code.MissingPermissions)) return [];
      throw error;
    })) as APIMessage[];
    const words = fullText(post).trim();
    return since.findLast(
      ({ id, author, content }) =>
        author.id === client.user?.id && content.trim() === words && (tags.get(id) ?? post.tag) === post.tag,
    );
  }

  async function send(to: Destination, post: Post): Promise<MessageId> {
    const channel = await channelFor(to);
    await pace.turn(post.silent ? "routine" : "awaited");
    const request = payload(post, post.silent ? MessageFlags.SuppressNotifications : 0, sentOnce(post.tag));
    const message =
      (await findEarlierTry(channel, post)) ??
      ((await rest.post(Routes.channelMessages(channel), request)) as APIMessage);
    tags.set(message.id, post.tag);
    const id = messageId(channel, message.id);
    // The nonce can bring back an earlier try whose text has since grown.
    if (post.triedAt !== undefined && message.content.trim() !== fullText(post).trim()) await edit(id, post);
    return id;
  }

  /** A post reopens an archived thread by itself. Other changes have to ask. */
  function change(
    id: MessageId,
    needs: string,
    call: (channel: string, message: string) => Promise<unknown>,
    kind: "reaction" | "routine" = "routine",
  ): Promise<void> {
    const [channel, message] = partsOf(id);
    return once(needs, async () => {
      await pace.turn(kind);
      await call(channel, message).catch(async (error: unknown) => {
        if (!hasCode(error, Code.InvalidActionOnArchivedThread)) throw error;
        await rest.patch(Routes.channel(channel), { body: { archived: false } });
        await call(channel, message);
      });
    });
  }

  function edit(id: MessageId, { text, mention, buttons = [] }: Post): Promise<void> {
    return change(id, "View Channel", (...at) =>
      rest.patch(Routes.channelMessage(...at), payload({ text, mention, buttons })),
    );
  }

  /** Replies beside the thread, where those who can mend the cause see it too. Otherwise it sends a DM. */
  async function alert(to: Place, { person, request, markdown }: Alert): Promise<void> {
    const [text = ""] = layoutForDiscord(markdown);
    const send = (channel: string, content: Content, fields: object = {}): Promise<unknown> =>
      rest.post(Routes.channelMessages(channel), payload(content, 0, { ...fields, ...sentOnce(request.slice(-25)) }));
    const { channel, thread, privateThread } = to;
    if (thread && !privateThread && !(await isLocked(client, thread).catch(() => false))) {
      const reply = (): Promise<unknown> =>
        asReply(thread, (fields) => send(channel, { text, mention: person }, fields));
      try {
        return void (await once("Send Messages", reply));
      } catch (error) {
        if (isFailure(error, "temporary")) throw error;
      }
    }
    await once("Send Messages", async () => send(await openDirect(client, person), { text: `${linkTo(to)}\n${text}` }));
  }

  return {
    alert,
    post: (to, post) => once(neededToWrite(to, post), () => send(to, post)),
    edit,
    delete: (id) => change(id, "View Channel", (...at) => rest.delete(Routes.channelMessage(...at))),
    react: (id, reaction) =>
      change(
        id,
        "Add Reactions and Read Message History",
        (...at) => rest.put(Routes.channelMessageOwnReaction(...at, encodeURIComponent(EMOJI[reaction]))),
        "reaction",
      ),
    async showWorking(to, working) {
      // Typing cannot be turned off. It ends with the next post, or after ten seconds.
      if (!working || pace.behind()) return;
      await once(neededToWrite(to), async () => {
        const channel = await channelFor(to);
        await pace.turn("routine");
        await rest.post(Routes.channelTyping(channel));
      });
    },
  };
}

/** This is just under Discord's 50 calls a second. The SDK keeps to that too, but lets no call overtake another. */
const RATE = { interval: 45, intervalCap: 2 };
const PRIORITY = { reaction: 2, awaited: 1, routine: 0 };

export interface Pace {
  /** Resolves when a call of this kind may go. */
  turn(kind: keyof typeof PRIORITY): Promise<void>;
  /** More than a second's calls are waiting. */
  behind(): boolean;
}

/** On a busy bot, 👀 goes ahead of answers, and answers ahead of steps. */
function createPace(): Pace {
  const queue = new PQueue(RATE);
  return {
    turn: (kind) => queue.add(() => {}, { priority: PRIORITY[kind] }),
    behind: () => queue.size * RATE.interval > 1000 * RATE.intervalCap,
  };
}
