import type { z } from "zod";
import type { Tool } from "../core/ports/tool.ts";

/** A tool of your own. */
export interface CustomTool<Schema extends z.ZodObject = z.ZodObject> {
  /** Letters, digits, `_` and `-`. */
  name: string;
  description: string;
  schema: Schema;
  /** A person must approve each call, and is shown its arguments. */
  needsApproval?: boolean;
  /** It changes nothing, so it may run beside other calls, and again after a crash. Otherwise it never runs twice. */
  readOnly?: boolean;
  /** The model reads what it returns, as JSON unless it is a string, or the message of what it throws. */
  run(args: z.output<Schema>, context: { thread: string; signal: AbortSignal }): unknown;
}

/** Checks a tool's declaration, and infers its arguments' types from the schema. */
export function defineTool<Schema extends z.ZodObject>(tool: CustomTool<Schema>): CustomTool<Schema> {
  if (!/^[a-z][\w-]{0,63}$/i.test(tool.name))
    throw new Error(`"${tool.name}" cannot name a tool. Use up to 64 letters, digits, _ and -.`);
  if (tool.schema?.type !== "object") throw new Error(`The schema of ${tool.name} must be a z.object({ … }).`);
  return tool;
}

export function toolFrom(custom: CustomTool): Tool {
  const { name, description, schema, needsApproval, readOnly } = defineTool(custom);
  return {
    name,
    description,
    schema,
    effect: readOnly ? "none" : "once",
    approval: needsApproval
      ? (args) => ({ command: JSON.stringify(args, undefined, 2), language: "json", sandboxed: false, network: "open" })
      : undefined,
    async run(args, { state, signal }) {
      const result = await custom.run(args, { thread: state.id, signal });
      return { text: typeof result === "string" ? result : (JSON.stringify(result) ?? "Done.") };
    },
  };
}
