import type { webApi } from "@slack/bolt";
import { z } from "zod";
import type { Place } from "../../core/place.ts";

const text = z.string().nullish();
const fileSchema = z.object({ name: text, title: text, mimetype: text, url_private: text, size: z.number().nullish() });

export const messageSchema = z.object({
  ts: z.string(),
  thread_ts: z.string().optional(),
  subtype: z.string().optional(),
  user: z.string().optional(),
  bot_id: z.string().nullish(),
  text: z.string().default(""),
  files: z.array(fileSchema).default([]),
  metadata: z.object({ event_payload: z.object({ tag: z.unknown().optional() }).optional() }).optional(),
});

export type Message = z.output<typeof messageSchema>;

/** The messages of a place between two timestamps, oldest first. Slack adds a thread's first one whatever the range. */
export async function readMessages(
  client: webApi.WebClient,
  { channel, thread }: Place,
  range: { oldest?: string; latest?: string },
): Promise<Message[]> {
  const method = thread ? "conversations.replies" : "conversations.history";
  const messages = new Map<string, Message>();
  for await (const page of client.paginate(method, { channel, ts: thread, include_all_metadata: true, ...range })) {
    for (const message of z.object({ messages: z.array(messageSchema) }).parse(page).messages) {
      messages.set(message.ts, message);
    }
  }
  return [...messages.values()].sort((a, b) => Number(a.ts) - Number(b.ts));
}
