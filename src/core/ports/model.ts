import { UserError } from "../errors.ts";
import type { JsonSchema, Message, ModelReply, ToolSpec, Usage } from "../messages.ts";
import type { ThreadId } from "../thread/place.ts";

/** Turns need not alternate, but each call is followed at once by its result. Treat a request as read-only. */
export interface ModelRequest {
  /** Threads take turns when calls have to wait. */
  thread: ThreadId;
  system: string;
  messages: Message[];
  /** The tools on offer. */
  tools: ToolSpec[];
  /** Enabled tools and aliases that the model is not shown, but may call all the same. */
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
  /** The model runs locally, where each tool and instruction makes it slower and less accurate. */
  small: boolean;
}

export interface Model {
  /** `provider/name`. */
  readonly name: string;
  /** The first success is remembered, so this is cheap to call. Rejects with a ModelError. */
  profile(): Promise<ModelProfile>;
  /**
   * `onText` gets each new piece of text that people may see. Without it nobody sees a reply that breaks off, so
   * that one is retried too. Rejects with a ModelError, or the signal's reason.
   */
  complete(request: ModelRequest, signal: AbortSignal, onText?: (piece: string) => void): Promise<ModelReply>;
  /** The body that `complete` sends for this request. */
  wire(request: ModelRequest): Promise<unknown>;
}

/** The message is for the thread: plain words, the cause and the fix, and no secret. */
export class ModelError extends UserError {
  /**
   * - `temporary`: the same request may work later.
   * - `permanent`: no request will work until the key, the account or a setting is put right.
   * - `rejected`: the server turned this request down, for a reason that we do not know.
   * - `refused`: a content filter stopped it.
   * - `overflow`: the prompt is too long.
   */
  readonly kind: "temporary" | "permanent" | "rejected" | "refused" | "overflow";
  readonly retryAfterMs: number | undefined;

  constructor(kind: ModelError["kind"], message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

/** A thread's model, for questions that see none of its history. */
export interface SideModel extends Pick<Model, "profile"> {
  /** Rejects with a UserError when a budget is spent. */
  ask(text: string, request: Pick<ModelRequest, "system" | "schema" | "maxTokens">): Promise<ModelReply>;
  /** The sum of the calls so far, if there were any. */
  readonly usage?: Usage;
}
