import { z } from "zod";
import type { Call, ToolSpec } from "./model.ts";
import type { ReadyCall } from "./step.ts";
import { specOf, type Tool } from "./tool.ts";

/** The enabled tools. */
export class Toolbox {
  readonly specs: ToolSpec[];
  readonly #byName: Map<string, Tool>;

  constructor(tools: Tool[]) {
    this.specs = tools.map(specOf);
    this.#byName = new Map(tools.map((tool) => [tool.name, tool]));
  }

  /** The call ready to run, or what to tell the model is wrong with it. */
  check(call: Call): ReadyCall | string {
    const tool = this.#byName.get(call.name);
    if (!tool) return `there is no such tool. The tools are ${[...this.#byName.keys()].join(", ")}.`;
    const parsed = tool.schema.safeParse(call.args);
    if (parsed.success) return { call, tool, args: parsed.data };
    return `wrong arguments.\n${z.prettifyError(parsed.error)}`;
  }
}
