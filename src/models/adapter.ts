import { createHash } from "node:crypto";
import type { Message, ModelReply, Usage } from "../core/messages.ts";
import type { ModelProfile, ModelRequest } from "../core/ports/model.ts";

export type Body = Record<string, unknown>;

/** What came over the wire, with each call's arguments still as the model wrote them. */
export interface Output {
  text: string;
  reasoning: string;
  calls: { id: string; name: string; json: string }[];
  /** Absent when the stream ended before the provider said that it was done. */
  end?: "complete" | "length" | "refused";
  /** Why the reply was refused, in the provider's words. */
  refusal?: string;
  problem?: ModelReply["problem"];
  opaque?: unknown;
  usage?: Usage;
  /** Prompt tokens written to the provider's cache, which cost more. */
  cacheWrites?: number;
  /** How many characters of a reply that did not end were thrown away. They were paid for all the same. */
  discarded?: number;
}

/** Called whenever the model has produced something. `hidden` is a piece of its reasoning, or of a call. */
export type OnToken = (text: string, hidden?: string) => void;

/** One provider's protocol. Queueing, timeouts and retries are the same for all of them, and are in wire/. */
export interface Adapter {
  /** Top-level fields that a request still works without, should the server reject them. Of two that clash, the first goes. */
  optional: string[];
  /** The optional field that carries `request.schema`. */
  schemaField: string;
  /** The server sends nothing while the model writes a call, so silence in mid-reply need not be a fault. */
  buffersCalls?: boolean;
  profile(signal: AbortSignal): Promise<ModelProfile>;
  /** Has a local server load the model, as a call would, without asking it anything. */
  load?(profile: ModelProfile, signal: AbortSignal): Promise<void>;
  body(request: ModelRequest, profile: ModelProfile): Body;
  send(body: Body, signal: AbortSignal, onToken: OnToken): Promise<Output>;
}

export type AssistantMessage = Extract<Message, { role: "assistant" }>;

/** Signatures and encrypted reasoning are valid only for the model that wrote them. */
export function opaqueFor<Data>(name: string, { opaque }: AssistantMessage): Data | undefined {
  return opaque?.model === name ? (opaque.data as Data) : undefined;
}

/** OpenAI and Anthropic take only plain ids and names. One from another provider or a confused model is hashed. */
export function plainName(name: string): string {
  return /^[\w-]{1,64}$/.test(name) ? name : createHash("sha256").update(name).digest("hex").slice(0, 24);
}
