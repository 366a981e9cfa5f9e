// A platform does not replay the edits and deletions that it sent while the bot was away.
import { LRUCache } from "lru-cache";
import { is } from "../../core/thread/events.ts";
import { threadIdOf } from "../../core/thread/place.ts";
import type { Reader } from "../../memory/privacy.ts";
import type { ChatHistory, ChatMessage } from "../history.ts";
import type { ChatServices } from "../intake/services.ts";
import type { MessageId } from "../platform.ts";
import { addressOf, handleDeletion, recordEdit } from "./intake.ts";

const MOST_MESSAGES = 500;
const PATIENCE_MS = 10_000;

/** Compares a thread with the platform's, once after each gap in the events. It never rejects. */
export function createRecheck(servicesOf: () => ChatServices): (reader: Reader) => Promise<MessageId[]> {
  const checked = new LRUCache<string, Promise<MessageId[]>>({ max: 5000 });
  return async (reader) => {
    const services = servicesOf();
    const platform = services.platforms.find(({ name }) => name === reader.place.platform);
    const history = platform?.history?.(reader, AbortSignal.timeout(PATIENCE_MS));
    if (!history) return [];
    const thread = threadIdOf(reader.place);
    const key = `${thread} ${platform?.missed?.gaps()}`;
    const check =
      checked.get(key) ??
      compare(services, reader, history).catch((err: unknown) => {
        checked.delete(key);
        services.log.warn({ thread, err }, "could not look for missed edits and deletions");
        return [];
      });
    checked.set(key, check);
    return check;
  };
}

async function compare(services: ChatServices, { place }: Reader, history: ChatHistory): Promise<MessageId[]> {
  // The journal is read first, so that a message which arrives meanwhile is not taken to be missing.
  const entries = await services.journal.read(threadIdOf(place));
  const present = new Map<MessageId, ChatMessage>();
  for await (const message of history.messages(place, {}))
    if (present.set(message.id, message).size === MOST_MESSAGES) break;
  const messages = entries.map(({ event }) => event).filter(is("message"));
  // Of a longer thread, only the part that was read can be judged.
  const first =
    present.size < MOST_MESSAGES
      ? 0
      : messages.findIndex(({ id, outsider }) => outsider !== "quoted" && present.has(id));
  const deleted: MessageId[] = [];
  for (const event of first < 0 ? [] : messages.slice(first)) {
    // A quoted message may be outside the thread, and a request that a command made has no message.
    if (event.outsider === "quoted" || !/^\w+:[\d.]+$/.test(event.id)) continue;
    const now = present.get(event.id);
    if (!now && !history.mayHide?.(event.id)) deleted.push(event.id);
    const lostFile = event.attachments?.some((old) => !now?.attachments?.map(addressOf).includes(addressOf(old)));
    if (now && (lostFile || (now.edited && services.redact(now.text) !== event.text)))
      await recordEdit(services, now, `${entries.length}`);
  }
  for (const id of deleted) await handleDeletion(services, id);
  return deleted;
}
