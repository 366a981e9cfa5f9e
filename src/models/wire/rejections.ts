// Models differ in what they accept, and new ones appear all the time, so we learn it from their complaints.

import { LRUCache } from "lru-cache";
import type { Message } from "../../core/messages.ts";
import type { Adapter, Body } from "../adapter.ts";
import type { Failure } from "../failure.ts";

const REJECTION =
  /unsupported|not (be )?(support|permit|allow|compatible|available)|may (only|not) be|unknown|unrecogni|unavailable|no endpoints|deprecated|invalid/i;
const BAD_REASONING = /signature|encrypted.content|cannot be modified|block.* cannot be `thinking`/i;
const BAD_IMAGE = /(\b|_)image(s|_url)?\b|multimodal/i;
const SCHEMA_TOO_LARGE = /compiled grammar|too many (optional )?parameters|schema is too complex/i;
/** Some schemas are built for one question, so only the latest are remembered. */
const REMEMBERED = 200;

/** The optional fields, and the values of them, that one model has rejected. */
export class Rejections {
  readonly #adapter: Adapter;
  readonly #rejected = new LRUCache<string, true>({ max: REMEMBERED });

  constructor(adapter: Adapter) {
    this.#adapter = adapter;
  }

  includes(field: string, value: unknown): boolean {
    if (!this.#adapter.optional.includes(field)) return false;
    return Boolean(this.#rejected.get(field) ?? this.#rejected.get(keyOf(field, value)));
  }

  /** Gives the field of `body` that the server objects to, if there is one. */
  learn(failure: Failure, body: Body): string | undefined {
    const { optional, schemaField } = this.#adapter;
    const sent = optional.filter((field) => field in body);
    const tooLarge = schemaField in body && SCHEMA_TOO_LARGE.test(failure.message);
    const field = tooLarge ? schemaField : fieldNamed(failure, sent);
    if (!field) return undefined;
    // A model that cannot be forced to call a tool can still be told to call none, and another schema may be fine.
    const oneValue =
      tooLarge || field === "tool_choice" || (field === schemaField && /\bschema\b/i.test(failure.message));
    this.#rejected.set(oneValue ? keyOf(field, body[field]) : field, true);
    return field;
  }
}

function keyOf(field: string, value: unknown): string {
  return `${field} ${JSON.stringify(value)}`;
}

function fieldNamed({ message, param }: Failure, fields: string[]): string | undefined {
  // Anthropic has no `param`, and starts its message with the field's path.
  const named = fields.find((field) => field === (param ?? message).split(/[.:[]/)[0]);
  if (named || param) return named;
  const words = REJECTION.test(message) && !BAD_REASONING.test(message) ? message.split(/\W+/) : [];
  // "text" is a field of the Responses API, and also a word in many other complaints.
  return fields.find((field) => field !== "text" && words.includes(field));
}

/**
 * The history without the part that the server objects to, if that part can be spared. A provider rejects its own
 * earlier reasoning once the history before it has changed, and a picture that it cannot read. Either would
 * otherwise fail every later request of the thread.
 */
export function withoutRejected({ message }: Failure, messages: Message[]): Message[] | undefined {
  const without = BAD_REASONING.test(message) ? withoutReasoning : BAD_IMAGE.test(message) ? withoutImages : undefined;
  const changed = without && messages.map(without);
  return changed?.some((one, at) => one !== messages[at]) ? changed : undefined;
}

export function withoutImages(message: Message): Message {
  if (message.role !== "user" || !message.images?.length) return message;
  return { role: "user", text: `${message.text}\n[An image was attached, but you cannot see images.]` };
}

function withoutReasoning(message: Message): Message {
  return message.role === "assistant" && message.opaque ? { ...message, opaque: undefined } : message;
}
