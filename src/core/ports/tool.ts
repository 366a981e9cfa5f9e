import { z } from "zod";
import type { JsonSchema, ToolSpec } from "../messages.ts";
import type { ApprovalRequest, Event, EventOf, Focus, Origin, SourceExtract } from "../thread/events.ts";
import type { ThreadState } from "../thread/state.ts";
import type { SideModel } from "./model.ts";
import { portable } from "./tool-schema.ts";

export interface ToolResult {
  /** What the model reads. */
  text: string;
  /** A file's text, in parts, which the model reads after `text`. The thread stores it only once. */
  body?: string[];
  /** What people see, when that differs. */
  display?: string;
  /** The tool ran but did not succeed, as with a non-zero exit code. */
  failed?: boolean;
  /** What a later step gets, when that is less than `text`: a command's stdout, say. */
  output?: string;
  /** The sentences that the model was shown, by source, so that code can cite for it. */
  extracts?: SourceExtract[];
  origin?: Origin;
  /** The call has done only one part, which `text` holds. It is run again as the next step, and given its `parts`. */
  cursor?: unknown;
  /** Saved in the workspace and posted at once. With `forModel`, a model that can see is shown it too. */
  picture?: { name: string; png: Uint8Array; forModel?: boolean };
  /** Journalled with the result. */
  events?: Event[];
}

export interface ToolContext {
  state: Readonly<ThreadState>;
  /** Fires when the run is stopped. */
  signal: AbortSignal;
  /** Tokens that the result may take. Of a longer one, the model sees a part and can ask for more. */
  maxTokens: number;
  /** The model is a small one, for which a tool should do more by itself. */
  small?: boolean;
  /** Set when code made the call, and will read only what the tool cites. */
  focus?: Focus;
  /** Keeps a text as a source of the thread, and gives its number. One address keeps one number. `rest` has a long text's later parts. */
  cite(
    source: Pick<EventOf<"source">, "address" | "title" | "date" | "snippet" | "message"> & {
      text: string;
      rest?: string[];
    },
  ): Promise<number>;
  /** The parts that this call has already done. */
  parts?: EventOf<"progress">[];
  /** The thread's model. Its cost is journalled with a part, so a turn that asks it must give a `cursor`. */
  model?: SideModel;
}

/** One declaration feeds validation, native calls and the text protocol's prompt. */
export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  /** Another name that it answers to. */
  alias?: string;
  /** A small model is shown a group only once it asks for it. The common tools have none. */
  group?: string;
  /** Whether a small model is shown it at this point of a thread. When set, this decides instead of its group. */
  helps?(state: Readonly<ThreadState>): boolean;
  /** Whether a model, by its full name, is shown it at all. */
  suits?(model: string): boolean;
  /** How to call it to read the thread's own messages. Long side talk is then left to it, and not summarised. */
  rereads?: string;
  /** Keep it short, because it is sent with every request. */
  description: string;
  schema: Schema;
  /** Shown to the model in place of the JSON Schema made from `schema`. */
  parameters?: JsonSchema;
  /** `none`: may run beside other calls. `repeatable`: runs in order, and again after a crash. `once`: never again. */
  effect: "none" | "repeatable" | "once";
  /** Why this call must not be made now, if so. The model is told, and nobody is asked. */
  refusal?(args: z.output<Schema>, state: Readonly<ThreadState>): string | undefined;
  /** What a person must approve before this call runs, if anything. */
  approval?(args: z.output<Schema>, state: Readonly<ThreadState>): ApprovalRequest | undefined;
  /** A thrown error's message becomes the observation. */
  run(args: z.output<Schema>, context: ToolContext): Promise<ToolResult>;
}

/** Infers the arguments' types from the schema. */
export function defineTool<Schema extends z.ZodObject>(tool: Tool<Schema>): Tool<Schema> {
  return tool;
}

export function specOf({ name, description, schema, parameters: given }: Tool): ToolSpec {
  const { $schema: _, ...parameters } = given ?? z.toJSONSchema(schema, { io: "input" });
  return { name, description, parameters: portable(parameters) };
}

/** The most that one step can hand to another. */
export const OUTPUT_CHARS = 50_000;
