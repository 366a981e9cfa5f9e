import { UserError } from "../errors.ts";
import type { ThreadId } from "../thread/place.ts";

export interface Call {
  id: string;
  name: string;
  args: Record<string, unknown>;
}

export interface Image {
  mediaType: string;
  base64: string;
}

/** JSON that one provider needs back with an assistant turn (reasoning, signatures). Other providers ignore it. */
export interface Opaque {
  /** `provider/name` of the model that wrote it. */
  model: string;
  data: unknown;
}

export type Message =
  | { role: "user"; text: string; images?: Image[] }
  | { role: "assistant"; text: string; calls: Call[]; opaque?: Opaque }
  | { role: "tool"; callId: string; name: string; text: string };

export type JsonSchema = Record<string, unknown>;

export interface ToolSpec {
  name: string;
  description: string;
  parameters: JsonSchema;
}

/** Turns need not alternate, but each call is followed at once by its result. Treat a request as read-only. */
export interface ModelRequest {
  /** Who is asking, for fair queueing. */
  thread: ThreadId;
  system: string;
  messages: Message[];
  /** The tools on offer. */
  tools: ToolSpec[];
  /** Enabled tools and aliases that are not on offer. A call to one of them is still a call. */
  unlisted?: ToolSpec[];
  /** `none` keeps the tools in the prompt, for the prefix cache, but the reply has no calls. */
  toolChoice?: "required" | "none";
  /** The reply's text is to be JSON of this shape, by constrained decoding where the provider has it. */
  schema?: JsonSchema;
  /** Ask for the next call or the answer under a JSON schema, because free-form replies were unreadable. */
  constrained?: boolean;
  stop?: string[];
  maxTokens?: number;
  temperature?: number;
}

export interface Usage {
  /** The whole prompt, cached tokens included. */
  input: number;
  output: number;
  cached?: number;
  /** In US dollars. Absent when the price is unknown. */
  cost?: number;
}

export interface ModelReply {
  /** The answer, or the thought beside the calls. Never reasoning, labels or call syntax. */
  text: string;
  reasoning?: string;
  /** An id may be empty or repeated; the driver makes them unique. */
  calls: Call[];
  /** Set when the reply cannot be used. It then has no calls. */
  problem?: {
    /** What to tell the model, specific to its mistake. */
    correction: string;
    /** The server kept the model's output to itself, so a correction would not help. */
    swallowed?: boolean;
  };
  /** What the model wrote, when that differs from `text`. */
  raw?: string;
  /** The reply reached the output limit. */
  cutOff?: boolean;
  opaque?: Opaque;
  usage: Usage;
}

export interface ModelProfile {
  /** The context window in force, in tokens. */
  window: number;
  nativeTools: boolean;
  vision: boolean;
  /** A local model pays dearly for every tool it is shown. */
  small: boolean;
}

export interface Model {
  /** `provider/name`. */
  readonly name: string;
  /** Cheap after its first success. Rejects with a ModelError. */
  profile(): Promise<ModelProfile>;
  /** `onText` gets each new piece of text that people may see. Rejects with a ModelError, or the signal's reason. */
  complete(request: ModelRequest, signal: AbortSignal, onText: (piece: string) => void): Promise<ModelReply>;
  /** The body that `complete` sends for this request. */
  wire(request: ModelRequest): Promise<unknown>;
}

/** The message is for the thread: plain words, the cause and the fix, and no secret. */
export class ModelError extends UserError {
  readonly kind: "temporary" | "permanent" | "overflow";
  readonly retryAfterMs: number | undefined;

  constructor(kind: ModelError["kind"], message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}
