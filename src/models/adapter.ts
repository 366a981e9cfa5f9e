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
  problem?: ModelReply["problem"];
  opaque?: unknown;
  usage?: Usage;
  /** Prompt tokens written to the provider's cache, which cost more. */
  cacheWrites?: number;
}

/** One wire protocol. Queueing, timeouts, retries and the wording of errors are left to wire/. */
export interface Adapter {
  /** Top-level fields that a request still works without, should the server reject them. */
  optional: string[];
  /** The one of those that carries `request.schema`. */
  schemaField: string;
  profile(signal: AbortSignal): Promise<ModelProfile>;
  /** Has a local server load the model, as a call would, without asking it anything. */
  load?(profile: ModelProfile, signal: AbortSignal): Promise<void>;
  body(request: ModelRequest, profile: ModelProfile): Body;
  /** Calls `onToken` whenever the model has produced something: with the text, or with "" for reasoning and calls. */
  send(body: Body, signal: AbortSignal, onToken: (text: string) => void): Promise<Output>;
}

export type AssistantMessage = Extract<Message, { role: "assistant" }>;

/** Signatures and encrypted reasoning are valid only for the model that wrote them. */
export function opaqueFor<Data>(name: string, { opaque }: AssistantMessage): Data | undefined {
  return opaque?.model === name ? (opaque.data as Data) : undefined;
}

/** A call's id or name may come from another provider or a confused model, and OpenAI and Anthropic are strict. */
export function plainName(name: string): string {
  return /^[\w-]{1,64}$/.test(name) ? name : createHash("sha256").update(name).digest("hex").slice(0, 24);
}
