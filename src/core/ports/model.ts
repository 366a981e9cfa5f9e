import { UserError } from "../errors.ts";
import type { JsonSchema, Message, ModelReply, ToolSpec } from "../messages.ts";
import type { ThreadId } from "../thread/place.ts";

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
