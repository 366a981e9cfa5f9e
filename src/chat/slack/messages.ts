// What a Slack message is made of, and how to read a place's messages.

import type { webApi } from "@slack/bolt";
import { z } from "zod";
import type { ChatLocation, MessageId, Reaction, Scan } from "../platform.ts";
import type { Identity } from "./client.ts";
import { fail } from "./errors.ts";

const text = z.string().nullish();
export const fileSchema = z.object({
  id: text,
  file_access: text,
  name: text,
  title: text,
  mimetype: text,
  mode: text,
  filetype: text,
  url_private: text,
  url_private_download: text,
  vtt: text,
  size: z.number().nullish(),
});
/** Slack adds new kinds of block, so each is checked only by the code that reads it. */
const blocks = z.array(z.unknown()).catch([]);
const attachmentSchema = z.object({
  is_share: z.boolean().nullish(),
  is_msg_unfurl: z.boolean().nullish(),
  from_url: text,
  original_url: text,
  author_name: text,
  pretext: text,
  title: text,
  text,
  fields: z.array(z.object({ title: text, value: text })).catch([]),
  footer: text,
  fallback: text,
  blocks,
  files: z.array(fileSchema).catch([]),
});

export const messageSchema = z.object({
  ts: z.string(),
  thread_ts: z.string().optional(),
  latest_reply: z.string().optional(),
  subtype: z.string().optional(),
  user: z.string().optional(),
  bot_id: z.string().nullish(),
  username: text,
  bot_profile: z.object({ name: text }).nullish(),
  edited: z.object({ ts: text }).optional(),
  text: z.string().default(""),
  files: z.array(fileSchema).default([]),
  blocks,
  attachments: z.array(attachmentSchema).catch([]),
  metadata: z.object({ event_payload: z.object({ tag: z.unknown().optional() }).optional() }).optional(),
});
export const pageSchema = z.object({ messages: z.array(messageSchema) });

export type Message = z.output<typeof messageSchema>;

/** Rejects with a PlatformError. */
export async function readPages(
  client: webApi.WebClient,
  method: string,
  query: object,
  call: Scan["call"] = (request) => request(),
): Promise<unknown[]> {
  const pages: unknown[] = [];
  let cursor: string | undefined;
  do {
    const page = await call(() => client.apiCall(method, { ...query, limit: 999, cursor }).catch(fail));
    pages.push(page);
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
  return pages;
}

/** The messages of a place between two timestamps, oldest first. Slack adds a thread's first one whatever the range. */
export async function readMessages(
  client: webApi.WebClient,
  { channel, thread }: ChatLocation,
  range: { oldest?: string; latest?: string },
  call?: Scan["call"],
): Promise<Message[]> {
  const method = thread ? "conversations.replies" : "conversations.history";
  const pages = await readPages(client, method, { channel, ts: thread, include_all_metadata: true, ...range }, call);
  const messages = new Map(pages.flatMap((page) => pageSchema.parse(page).messages).map((each) => [each.ts, each]));
  return [...messages.values()].sort((a, b) => Number(a.ts) - Number(b.ts));
}

export function messageId(channel: string, ts: string): MessageId {
  return `${channel}:${ts}`;
}

export function locate(id: MessageId): { channel: string; ts: string } {
  const [channel = "", ts = ""] = id.split(":");
  return { channel, ts };
}

/** Slack has several names for some emoji. The bot reacts with the first. */
export const EMOJI: Record<Reaction, [string, ...string[]]> = {
  seen: ["eyes"],
  yes: ["white_check_mark"],
  no: ["x"],
  up: ["+1", "thumbsup", "thumbsup_all"],
  down: ["-1", "thumbsdown"],
  all: ["fast_forward"],
  resume: ["arrow_forward"],
};

export function reactionNamed(emoji: string): Reaction | undefined {
  const [name = ""] = emoji.split("::skin-tone");
  return (Object.keys(EMOJI) as Reaction[]).find((reaction) => EMOJI[reaction].includes(name));
}

export function linkTo({ teamUrl }: Identity, { channel, thread }: ChatLocation): string {
  return `${teamUrl}archives/${channel}${thread ? `/p${thread.replace(".", "")}` : ""}`;
}

const PERMALINK = /^https:\/\/[\w.-]+\.slack\.com\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?\/?(?:\?(\S*))?$/;

/** A link to a reply names its thread in the query. */
export function parseLink(link: string): { channel: string; ts?: string; thread?: string } | undefined {
  const [, channel, seconds, micros, query = ""] = PERMALINK.exec(link) ?? [];
  const thread = /^\d+\.\d{6}$/.exec(new URLSearchParams(query).get("thread_ts") ?? "")?.[0];
  return channel ? { channel, ts: seconds && `${seconds}.${micros}`, thread } : undefined;
}
