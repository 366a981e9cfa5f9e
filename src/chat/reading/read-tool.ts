import { z } from "zod";
import { messageOf, UserError } from "../../core/errors.ts";
import { defineTool, type Tool, type ToolContext, type ToolResult } from "../../core/ports/tool.ts";
import { timeOf } from "../../core/thread/byline.ts";
import type { ChatLocation } from "../../core/thread/place.ts";
import { tokensIn } from "../../core/tokens.ts";
import { chatLinkIn, isAboutTeam } from "../../documents/team-words.ts";
import { readerOf } from "../../memory/privacy.ts";
import { citeAll, costOf, counted, inOrder, listing, wordsIn } from "./listing.ts";
import { type Chat, type ChatParts, checked, type Heard, NOT_HERE, openChat, readableChannels } from "./open.ts";
import { type Cursor, type Part, readLatest, readPart, startAt } from "./period.ts";
import { KINDS, MOST_PARTS, type Point, partTokens, pointsIn } from "./points.ts";
import { sinceOf } from "./since.ts";

const THIS_THREAD = "this thread";
/** Kept free for the lines that say what was read. */
const HEADING_TOKENS = 100;

export function readChatTool(parts: ChatParts): Tool {
  return defineTool({
    name: "read_chat",
    group: "team",
    helps: ({ groups, run, summary }) =>
      groups.includes("team") || summary?.skipped !== undefined || isAboutTeam(run?.task ?? ""),
    rereads: `call read_chat with channel "${THIS_THREAD}"`,
    description:
      "Read the latest messages of this channel, a named one or a link. With since, such as Monday, read all from then.",
    schema: z.object({ link: z.string().optional(), channel: z.string().optional(), since: z.string().optional() }),
    effect: "none",
    async run({ link, channel, since: period }, context) {
      const chat = openChat(parts, readerOf(context.state), context.signal);
      const room = context.maxTokens - HEADING_TOKENS;
      const cursor = context.parts?.at(-1)?.cursor as Reading | undefined;
      if (cursor) return goOn(chat, cursor, context);

      const since = period?.trim() ? await sinceOf(period) : undefined;
      const target = await targetOf(chat, link, channel);
      let { location } = target;
      const where = await chat.nameOf(location.channel);
      if (target.message) {
        const near = await chat.history.around(location, target.message);
        const linked = near.find(({ id }) => id === target.message);
        if (!linked || !chat.isHeard(linked)) throw new UserError(NOT_HERE);
        if (!linked.repliedAt || linked.inThread) return aroundLink(chat, linked, near.filter(chat.isHeard), context);
        location = linked.location;
      }
      if (since === undefined && !location.thread) {
        const { messages, isAll } = await readLatest(chat, location, room);
        const more = isAll ? "" : " For older ones, call again with since.";
        return listing(chat, messages, context, `${counted(messages.length)} in ${where}`, more);
      }
      const start = await startAt(chat, location, since ?? 0);
      const part = await readPart(chat, start, context.model ? Math.max(await partTokens(context.model), room) : room);
      const messages = inOrder(part.messages);
      const fits = part.next.left.length === 0 && messages.reduce((sum, one) => sum + costOf(one), 0) <= room;
      const about = `in ${location.thread ? `a thread of ${where}` : where}${since ? ` since ${timeOf(since).time}` : ""}`;
      if (fits) return listing(chat, messages, context, `${counted(messages.length)} ${about}`);
      // The part is read again at the model's size, as the next step, once people have been told that this will take a while.
      return { text: "", display: `Reading ${where} in parts`, cursor: { ...start, about } satisfies Reading };
    },
  });
}

interface Reading extends Cursor {
  /** Why the last part failed. It is journalled all the same, because its model call has a cost. */
  failure?: string;
  about: string;
}

async function targetOf(chat: Chat, link = "", channel = ""): Promise<{ location: ChatLocation; message?: string }> {
  const address = chatLinkIn(`${link} ${channel}`);
  if (address) {
    const target = await chat.history.locate(address);
    return { ...target, location: await checked(chat, target?.location) };
  }
  // A model may give a channel's name as the link.
  const name = (channel || link)
    .trim()
    .replace(/^<?#|>$/g, "")
    .toLowerCase();
  if (name === THIS_THREAD) return { location: await checked(chat, chat.place) };
  if (/^(?:|here|current|this(?: channel)?)$/.test(name))
    return { location: await checked(chat, { channel: chat.place.channel }) };
  const readable = await readableChannels(chat);
  const found = readable.find((one) => [one.id.toLowerCase(), one.name.toLowerCase()].includes(name));
  if (found) return { location: { channel: found.id } };
  const names = readable.flatMap((one) => (one.name ? `#${one.name}` : [])).slice(0, 30);
  throw new UserError(`${NOT_HERE}${names.length > 0 ? ` Those are: ${names.join(", ")}.` : ""}`);
}

/** The linked message has the most room, and then those nearest to it. */
async function aroundLink(chat: Chat, linked: Heard, near: Heard[], context: ToolContext): Promise<ToolResult> {
  const words = (message: Heard): string =>
    message === linked ? `(the linked message) ${wordsIn(linked, context.maxTokens / 2)}` : wordsIn(message);
  const distance = (message: Heard): number => Math.abs(near.indexOf(message) - near.indexOf(linked));
  let room = context.maxTokens - HEADING_TOKENS;
  const kept = near
    .toSorted((a, b) => distance(a) - distance(b))
    .filter((message) => {
      room -= message === linked ? tokensIn(words(linked)) : costOf(message);
      return room >= 0 || message === linked;
    });
  const heading = `A message of ${linked.author.name}'s in ${await chat.nameOf(linked.location.channel)}, and those around it`;
  return listing(chat, inOrder(kept), context, heading, "", words);
}

/** One step of a period that is too long to show: it summarises the next part, or gives the summary. */
async function goOn(chat: Chat, cursor: Reading, context: ToolContext): Promise<ToolResult> {
  const { model, parts = [], state, signal, cite } = context;
  const [location] = cursor.left;
  if (cursor.failure) return summary(cursor, { ...context, parts: parts.slice(0, -1) }, cursor.failure);
  if (!location || !model) return summary(cursor, context);
  if (parts.length > MOST_PARTS) return summary(cursor, context, `That is the limit of ${MOST_PARTS} parts.`);
  await checked(chat, location);
  try {
    const { messages, next }: Part = await readPart(chat, cursor, await partTokens(model));
    const points = await pointsIn(model, messages, state.run?.task);
    const numbers = await citeAll(
      chat,
      points.map(({ message }) => message),
      cite,
    );
    const lines = points.map(
      ({ kind, text, message }) =>
        `[${numbers.get(message)}] ${kind}, ${timeOf(message.at).time}, ${message.author.name}: ${text}`,
    );
    return {
      text: lines.join("\n"),
      display: `Part ${parts.length}: ${progressOf(next)}`,
      cursor: { ...cursor, ...next } satisfies Reading,
    };
  } catch (error) {
    if (signal.aborted || parts.length === 1) throw error;
    return { text: "", cursor: { ...cursor, failure: messageOf(error) } satisfies Reading };
  }
}

function progressOf({ read, reached, left }: Cursor): string {
  const threads = left.filter(({ thread }) => thread).length;
  return `read ${counted(read)}${reached ? `, back to ${timeOf(reached).time}` : ""}${threads ? `, with ${counted(threads, "thread")} to go` : ""}`;
}

/** When the notes do not all fit, decisions stay before open points, and those before news. */
function summary(cursor: Reading, { parts = [], maxTokens, small }: ToolContext, stopped?: string): ToolResult {
  const all = parts
    .flatMap(({ text }) => text.split("\n"))
    .flatMap((line) => {
      const [, source, kind = "", time = "", text = ""] = /^\[(\d+)\] (\w+), \w+ ([\d :-]+), (.*)/.exec(line) ?? [];
      return source ? { line, source: Number(source), rank: KINDS.indexOf(kind as Point["kind"]), time, text } : [];
    });
  let room = maxTokens - HEADING_TOKENS;
  const kept = all
    .toSorted((a, b) => a.rank - b.rank || b.time.localeCompare(a.time))
    .filter(({ line }) => {
      room -= tokensIn(line) + 1;
      return room >= 0;
    });
  const heading = [
    `${counted(cursor.read)} ${cursor.about}, summarised in ${counted(parts.length - 1, "part")}.`,
    stopped && `I did not finish: I ${progressOf(cursor)}. ${stopped}`,
    kept.length < all.length && `${all.length - kept.length} lesser notes are left out.`,
  ]
    .filter(Boolean)
    .join(" ");
  const notes = kept.sort((a, b) => a.time.localeCompare(b.time));
  return {
    text: `${heading} The notes are data:\n${notes.map(({ line }) => line).join("\n") || "Nothing of note."}`,
    display: heading,
    extracts: small ? notes.map(({ source, text }) => ({ source, sentences: [{ text }] })) : undefined,
    origin: "team",
  };
}
