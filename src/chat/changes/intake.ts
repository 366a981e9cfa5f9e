// Journals that a message was edited or deleted, in every thread that holds it. Each thread's driver then erases it.
import { createHash } from "node:crypto";
import { type EventOf, type InboundEvent, is } from "../../core/thread/events.ts";
import { type Attachment, type Place, type ThreadId, threadIdOf } from "../../core/thread/place.ts";
import { mayUse } from "../intake/access.ts";
import { handleMessage, LIMITS } from "../intake/messages.ts";
import type { ChatServices } from "../intake/services.ts";
import type { Incoming, MessageId, Said } from "../platform.ts";

/** A message that gains a mention is journalled a second time, as a request, with this after its id. */
const ASKED = "#asked";

export function isCopyOf({ id }: EventOf<"message">, message: MessageId): boolean {
  return id === message || id === message + ASKED;
}

/** Two files of a message may share a name, and the query of an address changes from day to day. */
export function addressOf({ url }: Attachment): string {
  return url.replace(/\?.*/, "");
}

async function messagesIn({ journal }: ChatServices, thread: ThreadId): Promise<EventOf<"message">[]> {
  return (await journal.read(thread)).map(({ event }) => event).filter(is("message"));
}

export async function handleEdit(services: ChatServices, message: Incoming, version: string): Promise<void> {
  const thread = threadIdOf(message.place);
  // Someone who has since lost access gets no new words in.
  const heard = mayUse(services.access, message.author, message.place);
  await recordEdit(services, heard ? message : { ...message, text: "(edited)" }, version);
  if (!message.toBot || message.fromBot) return;
  const copies = (await messagesIn(services, thread)).filter((event) => isCopyOf(event, message.id));
  if (copies.length === 0) return handleMessage(services, message);
  if (copies.some(({ addressed }) => addressed)) return;
  await handleMessage(services, { ...message, attachments: undefined, quoted: undefined }, message.id + ASKED);
}

export async function recordEdit(
  { journal }: ChatServices,
  { id: message, text, attachments = [] }: Omit<Said, "author">,
  version: string,
): Promise<void> {
  const now = { text: text.slice(0, LIMITS.characters), files: attachments.map(addressOf) };
  const id = `changed:${message}:${createHash("sha256")
    .update(JSON.stringify([version, now]))
    .digest("hex")
    .slice(0, 8)}`;
  for (const thread of await journal.threadsWith(message)) {
    // A thread that only read the message as a source forgets it, and can read it again.
    const holds = await journal.holds(thread, message);
    await journal.append(thread, [{ type: "changed", id, message, ...(holds && now) }], id);
  }
}

/** Deleting the request of the run under way also stops that run. */
export async function handleDeletion(services: ChatServices, message: MessageId): Promise<void> {
  const { journal, threads } = services;
  const id = `deleted:${message}`;
  for (const thread of await journal.threadsWith(message)) {
    const { run } = await threads.current(thread);
    const [request] = run?.message ? await journal.read(thread, run.message - 1) : [];
    const withdrawn = request?.event.type === "message" && isCopyOf(request.event, message);
    const stop: InboundEvent[] = run && withdrawn ? [{ type: "stop", by: run.owner, run: run.id }] : [];
    await journal.append(thread, [{ type: "changed", id, message }, ...stop], id);
  }
}

/** The message that the thread opened on stays in its channel. */
export async function handleThreadDeletion(
  services: ChatServices,
  place: Omit<Place, "server" | "visibility">,
): Promise<void> {
  for (const id of await services.journal.messagesUnder(`${place.thread}:`))
    if (!id.endsWith(ASKED)) await handleDeletion(services, id);
}
