import { personOf } from "../src/chat/intake/access.ts";
import type { Command } from "../src/chat/intake/command.ts";
import type { ChatServices } from "../src/chat/intake/services.ts";
import { UserError } from "../src/core/errors.ts";
import { configOf } from "../src/core/ports/services.ts";
import type { ThreadConfig } from "../src/core/thread/events.ts";
import type { ThreadState } from "../src/core/thread/state.ts";
import { codeSpan, escapeMarkdown } from "../src/markdown/text.ts";
import { RESEARCH_STYLES } from "../src/modes/research/index.ts";
import { fullModelName } from "../src/settings/model-names.ts";

const LONGEST_INSTRUCTIONS = 2000;
const USAGE =
  "Change one with `/config model NAME`, `tools NAMES`, `instructions TEXT`, `steps replies|card|off` or `research auto|guided|free`. The value `default` undoes it.";

export const config: Command = {
  name: "config",
  description: "Show or set this thread's model, tools, instructions, step display and research style",
  argument: { name: "setting", description: "Such as: steps card", required: false },
  thread: "latest",
  run({ services, state, caller, argument }) {
    if (!argument) return { text: `${describe(services, state)}\n\n${USAGE}` };
    const [, word = "", value = ""] = /^([a-z_]*)[\s=:]*([\s\S]*)$/i.exec(argument) ?? [];
    const name = word.toLowerCase().replace(/^(?:research_)?style$/, "research");
    if (!isSetting(name) || !value) throw new UserError(USAGE);

    const { [name]: _, ...others } = state.config;
    const next = value === "default" ? others : { ...others, [name]: READERS[name](value, services, state) };
    const text = `⚙️ ${caller.name} set ${name} to: ${value}`;
    return {
      text: "Changed.",
      events: [
        { type: "configured", config: next, by: personOf(caller) },
        { type: "notice", text },
      ],
    };
  },
};

const READERS = {
  model(value: string, services: ChatServices, state: ThreadState): string {
    const allowed = modelsFor(services, state);
    if (allowed.includes(fullModelName(value))) return fullModelName(value);
    throw new UserError(
      `Choose one of ${allowed.map(codeSpan).join(", ")}. The operator lists others in ALLOWED_MODELS.`,
    );
  },
  tools(value: string, services: ChatServices, state: ThreadState): string[] {
    const tools = services.tools.list(services.defaults(state.place).tools);
    const names = value === "none" ? [] : value.split(/[\s,]+/).filter(Boolean);
    const unknown = names.find((name) => !tools.some((tool) => tool.name === name || tool.group === name));
    if (unknown)
      throw new UserError(
        `There is no tool ${codeSpan(unknown)} here. Choose from ${tools.map(({ name }) => codeSpan(name)).join(", ")}, or \`none\`.`,
      );
    // Groups are spelled out, so that one cannot bring in a tool that the operator left out.
    return tools
      .filter(({ name, group }) => names.some((one) => one === name || one === group))
      .map(({ name }) => name);
  },
  instructions(value: string): string {
    if (value.length <= LONGEST_INSTRUCTIONS) return value;
    throw new UserError(`Instructions may have ${LONGEST_INSTRUCTIONS} characters, and these have ${value.length}.`);
  },
  steps(value: string): ThreadConfig["steps"] {
    if (value === "replies" || value === "card" || value === "off") return value;
    throw new UserError("Steps can be `replies`, `card` or `off`.");
  },
  research(value: string): ThreadConfig["research"] {
    const style = RESEARCH_STYLES.find((one) => one === value.toLowerCase());
    if (style) return style;
    throw new UserError("Research can be `auto`, `guided` or `free`.");
  },
};

function isSetting(name: string): name is keyof typeof READERS {
  return Object.hasOwn(READERS, name);
}

function modelsFor({ defaults, allowedModels }: ChatServices, { place }: ThreadState): string[] {
  return [...new Set([defaults(place).model, ...allowedModels])];
}

function describe(services: ChatServices, state: ThreadState): string {
  const { model, tools, instructions, steps, research } = configOf(services, state);
  return [
    `**model:** ${codeSpan(model)} (allowed: ${modelsFor(services, state).map(codeSpan).join(", ")})`,
    `**tools:** ${services.tools
      .list(tools)
      .map(({ name }) => codeSpan(name))
      .join(", ")}`,
    `**instructions:** ${instructions ? escapeMarkdown(instructions) : "none"}`,
    `**steps:** ${steps}`,
    `**research:** ${research}`,
  ].join("\n");
}
