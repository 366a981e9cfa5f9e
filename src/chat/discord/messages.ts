// What a Discord message is made of: its id, its reactions, and the payload that sends it.
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  ButtonStyle,
  type Client,
  RESTJSONErrorCodes as Code,
  ComponentType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
  type RequestData,
  Routes,
  SnowflakeUtil,
} from "discord.js";
import { escapeMarkdown } from "../../markdown/text.ts";
import type { Button, CommandReply, FileData, MessageId, Post, Reaction } from "../platform.ts";
import { hasCode, retrying } from "./errors.ts";
import { layoutForDiscord } from "./markup.ts";

const MOST_REPLY_PIECES = 4;

export type Content = Pick<Post, "text" | "mention" | "files" | "buttons">;

export function fullText({ text, mention }: Content): string {
  // A heading, a quote, a list or a fence must start a line.
  return mention ? `<@${mention}>${/^[#>`\d-]/.test(text) ? "\n" : " "}${text}` : text;
}

/** Every send and edit is built here, so that none can unfurl a link or ping anyone but `mention`. */
export function payload(content: Content, flags = 0, fields: object = {}): RequestData {
  const files = content.files?.map(({ name, bytes }) => ({ name, data: bytes }));
  const body = {
    content: fullText(content),
    allowed_mentions: { parse: [], users: content.mention ? [content.mention] : [] },
    flags: flags | MessageFlags.SuppressEmbeds,
    attachments: files?.length ? files.map(({ name }, index) => ({ id: String(index), filename: name })) : undefined,
    components: content.buttons && (content.buttons.length > 0 ? [rowOf(content.buttons)] : []),
  } satisfies RESTPostAPIChannelMessageJSONBody;
  return { body: { ...body, ...fields }, files };
}

/** A button holds only its choice. What it refers to is looked up by its message, and each click is authorised. */
function rowOf(buttons: Button[]): APIActionRowComponent<APIButtonComponent> {
  const styles = { primary: ButtonStyle.Success, danger: ButtonStyle.Danger } as const;
  return {
    type: ComponentType.ActionRow,
    components: buttons.map(({ choice, label, style }) => ({
      type: ComponentType.Button,
      custom_id: choice,
      label,
      style: style ? styles[style] : ButtonStyle.Secondary,
    })),
  };
}

/** Discord answers a repeat of the same nonce with the first message, for a few minutes. */
export function sentOnce(nonce: string): object {
  return { nonce, enforce_nonce: true };
}

export async function openDirect({ rest }: Client, person: string): Promise<string> {
  return ((await rest.post(Routes.userChannels(), { body: { recipient_id: person } })) as { id: string }).id;
}

/** Sends as a reply to the message, or plainly where the bot may not read the history that a reply needs. */
export function asReply(message_id: string, send: (fields: object) => Promise<unknown>): Promise<unknown> {
  return send({ message_reference: { message_id, fail_if_not_exists: false } }).catch((error: unknown) => {
    if (hasCode(error, Code.CannotReplyWithoutPermissionToReadMessageHistory)) return send({});
    throw error;
  });
}

/** Sends a command's reply. A part that Discord refuses gives way to the reason, so the caller is never left waiting. */
export async function sendReply(
  reply: CommandReply,
  needs: string,
  send: (content: Content, index: number) => Promise<unknown>,
): Promise<void> {
  for (const [index, content] of replyMessages(reply).entries()) {
    await retrying(needs, () => send(content, index)).catch((error: Error) => {
      const what = content.files?.map(({ name }) => name).join(", ") || "the reply";
      const [text = ""] = layoutForDiscord(escapeMarkdown(`I could not send ${what}. ${error.message}`));
      return retrying(needs, () => send({ text }, index));
    });
  }
}

/** A command's reply as a few messages, or as a file when it would take many. */
function replyMessages({ text, files = [] }: CommandReply): Content[] {
  const pieces = layoutForDiscord(text);
  if (pieces.length > MOST_REPLY_PIECES) {
    const whole: FileData = { name: "reply.md", bytes: Buffer.from(text) };
    return [{ text: "The reply is long, so it is attached.", files: [whole, ...files] }];
  }
  const [first = files.length ? "" : "Done.", ...rest] = pieces;
  return [{ text: first, files }, ...rest.map((piece) => ({ text: piece }))];
}

export const EMOJI: Record<Reaction, string> = {
  seen: "👀",
  yes: "✅",
  no: "❌",
  up: "👍",
  down: "👎",
  all: "⏩",
  resume: "▶\ufe0f",
};

export function reactionOf(emoji: string): Reaction | undefined {
  // Skin tones and variation selectors follow the sign itself.
  return (Object.keys(EMOJI) as Reaction[]).find((reaction) => emoji.codePointAt(0) === EMOJI[reaction].codePointAt(0));
}

export function messageId(channel: string, message: string): MessageId {
  return `${channel}:${message}`;
}

/** Ids begin with their time, so every message since then has a higher one. */
export function firstIdAt(time: number): string {
  return String((BigInt(Math.floor(time)) - SnowflakeUtil.epoch) << 22n);
}

export function partsOf(id: MessageId): [channel: string, message: string] {
  const [channel = "", message = ""] = id.split(":");
  return [channel, message];
}
