import { MessageFlags, type RequestData } from "discord.js";
import type { CommandReply, FileData, Post } from "../platform.ts";
import { layoutForDiscord } from "./markup.ts";

const MOST_REPLY_PIECES = 4;

export type Content = Pick<Post, "text" | "mention" | "files">;

export function contentOf({ text, mention }: Content): string {
  // On its own line, because a heading, a quote or a fence must start one.
  return mention ? `<@${mention}>\n${text}` : text;
}

/** Every send and edit is built here, so that none can unfurl a link or ping anyone but `mention`. */
export function payload(content: Content, flags = 0, fields: object = {}): RequestData {
  const files = content.files?.map(({ name, bytes }) => ({ name, data: bytes }));
  const body = {
    content: contentOf(content),
    allowed_mentions: { parse: [], users: content.mention ? [content.mention] : [] },
    flags: flags | MessageFlags.SuppressEmbeds,
    attachments: files?.length ? files.map(({ name }, index) => ({ id: String(index), filename: name })) : undefined,
    ...fields,
  };
  return { body, files };
}

/** Discord answers a repeat of the same nonce with the first message, for a few minutes. */
export function sentOnce(nonce: string): object {
  return { nonce, enforce_nonce: true };
}

/** A command's reply as a few messages, or as a file when it would take many. */
export function replyMessages({ text, files = [] }: CommandReply): Content[] {
  const pieces = layoutForDiscord(text);
  if (pieces.length > MOST_REPLY_PIECES) {
    const whole: FileData = { name: "reply.md", bytes: Buffer.from(text) };
    return [{ text: "The reply is long, so it is attached.", files: [whole, ...files] }];
  }
  const [first = files.length ? "" : "Done.", ...rest] = pieces;
  return [{ text: first, files }, ...rest.map((piece) => ({ text: piece }))];
}
