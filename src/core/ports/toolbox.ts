import { z } from "zod";
import { type Call, requiredOf, type ToolSpec } from "../messages.ts";
import type { ReadyCall } from "./step.ts";
import { defineTool, specOf, type Tool } from "./tool.ts";

const MORE_TOOLS = "more_tools";
/** These bring back the tools and text that were left out of a prompt, so they cannot be turned off. */
const ALWAYS_ON = [MORE_TOOLS, "read_more"];

/** Names of tools or groups. Absent means all. */
export type Enabled = string[] | undefined;

export class Toolbox {
  readonly #specs: Map<Tool, ToolSpec>;

  /** A later tool takes the place of an earlier one of the same name. */
  constructor(given: Tool[]) {
    const tools = [...new Map(given.map((tool) => [tool.name, tool])).values()];
    const all = tools.some((tool) => tool.group) ? [...tools, moreTools(tools)] : tools;
    this.#specs = new Map(all.map((tool) => [tool, specOf(tool)]));
  }

  list(enabled?: Enabled): Tool[] {
    const names = enabled && [...enabled, ...ALWAYS_ON];
    return [...this.#specs.keys()].filter(
      ({ name, group }) => names?.some((one) => one === name || one === group) ?? true,
    );
  }

  /** Splits the enabled tools into those that the model is shown and the rest, which it may call all the same. */
  offer(enabled: Enabled, helps: (tool: Tool) => boolean = () => true): { tools: ToolSpec[]; unlisted: ToolSpec[] } {
    const all = this.list(enabled);
    const hidden = all.filter((tool) => !helps(tool));
    const shown = all.filter((tool) => helps(tool) && (tool.name !== MORE_TOOLS || hidden.some(({ group }) => group)));
    const aliases = all.flatMap((tool) => (tool.alias ? [{ ...this.spec(tool), name: tool.alias }] : []));
    return {
      tools: shown.map((tool) => this.spec(tool)),
      unlisted: [...hidden.map((tool) => this.spec(tool)), ...aliases],
    };
  }

  spec(tool: Tool): ToolSpec {
    return this.#specs.get(tool) ?? specOf(tool);
  }

  /** The call ready to run, or what to tell the model is wrong with it. */
  check(call: Call, enabled: Enabled): ReadyCall | string {
    const all = this.list(enabled);
    const tool = all.find(({ name, alias }) => name === call.name || alias === call.name);
    if (!tool) return `there is no such tool. The tools are ${all.map(({ name }) => name).join(", ")}.`;
    const parsed = tool.schema.safeParse(call.args);
    if (parsed.success) return { call, tool, args: parsed.data };
    return `wrong arguments. Call it as ${signatureOf(this.spec(tool))}.\n${z.prettifyError(parsed.error)}`;
  }
}

export function signatureOf({ name, parameters }: ToolSpec): string {
  const required = requiredOf(parameters);
  const names = Object.keys(parameters.properties ?? {}).map((key) => (required.includes(key) ? key : `${key}?`));
  return `${name}(${names.join(", ")})`;
}

function moreTools(tools: Tool[]): Tool {
  const groups = [...new Set(tools.flatMap((tool) => tool.group ?? []))];
  return defineTool({
    name: MORE_TOOLS,
    description: "Get tools to run code, use files, keep notes, draw, read the team's chat or do things later.",
    schema: z.object({ group: z.enum(groups) }),
    effect: "none",
    async run({ group }) {
      const names = tools.filter((tool) => tool.group === group).map(({ name }) => name);
      return { text: `You can now call ${names.join(", ")}.`, events: [{ type: "offered", group }] };
    },
  });
}
