import type { Image, Message } from "../messages.ts";
import type { Model, ModelRequest } from "../ports/model.ts";
import { configOf, type Services } from "../ports/services.ts";
import type { ModelStep } from "../ports/step.ts";
import type { Records } from "../ports/store.ts";
import type { Tool } from "../ports/tool.ts";
import { withFewBylines } from "../thread/byline.ts";
import type { ThreadState, Turn } from "../thread/state.ts";
import { tokensIn, tokensOf } from "../tokens.ts";
import { systemPrompt } from "./system-prompt.ts";

/** Beyond this a prompt costs more than it helps, whatever the window. */
const LARGEST_PROMPT = 64_000;
const LARGEST_REPLY_RESERVE = 8000;
const NO_TOOLS = { tools: [], unlisted: [] };

/** Every message in the model's context, in order. */
export function messagesOf(state: ThreadState): Message[] {
  return [...state.transcript, ...state.waiting].map((turn) => turn.message);
}

const pictured = new WeakMap<Message, Message>();

/** Pictures live in records, so that the journal stays small and a model that cannot see is never sent one. */
async function withPictures(records: Records, turns: Turn[]): Promise<Message[]> {
  for (const { message, image } of turns) {
    const picture = image && !pictured.has(message) && (await records.get<Image>(image));
    if (picture) pictured.set(message, { role: "user", text: message.text, images: [picture] });
  }
  return turns.map(({ message, image }) => (image && pictured.get(message)) || message);
}

/** A message as plain text, its calls included. */
export function textOf(message: Message): string {
  if (message.role === "tool") return `${message.name}: ${message.text}`;
  const calls = message.role === "assistant" ? message.calls : [];
  return [message.text, ...calls.map(({ name, args }) => `${name}(${JSON.stringify(args)})`)]
    .filter(Boolean)
    .join("\n");
}

export interface Prompt {
  model: Model;
  request: ModelRequest;
  /** The last position that the request covers. */
  seen: number;
  window: number;
  /** Estimated tokens: of the whole request, of its history, and the most that the history may take. */
  estimate: number;
  history: number;
  historyLimit: number;
}

function helpsNow({ group, helps }: Tool, state: ThreadState): boolean {
  return helps?.(state) ?? (!group || state.groups.includes(group));
}

/** The same state and step always give the same request, which is how `inspect` rebuilds one. */
export async function promptFor(
  services: Services,
  state: ThreadState,
  step: Omit<ModelStep, "do" | "purpose">,
): Promise<Prompt> {
  const config = configOf(services, state);
  const model = services.models(state.run?.recovery.fallback ?? config.model);
  const { window, small, vision } = await model.profile();
  const { standalone } = step;
  const all = standalone ? [] : [...state.transcript, ...state.waiting];
  const { turns, opening } = small ? withFewBylines(all) : { turns: all };
  const system = [standalone?.system ?? systemPrompt(small, state.place, services.modes), opening, config.instructions]
    .filter(Boolean)
    .join("\n\n");
  const mayCall = step.toolChoice !== "none" || step.keepsPrefix === true;
  const shown = (tool: Tool): boolean =>
    tool.suits?.(model.name) !== false && (!small || (mayCall && helpsNow(tool, state)));
  const { tools, unlisted } = standalone ? NO_TOOLS : services.tools.offer(config.tools, shown);
  const seen = state.seq;
  const messages = vision ? await withPictures(services.records, turns) : turns.map(({ message }) => message);
  const history = tokensOf(messages);
  if (step.instruction) messages.push({ role: "user", text: step.instruction });

  const fixed = tokensIn(system) + tokensOf(tools) + tokensIn(step.instruction ?? "");
  const limit = Math.min(window - Math.min(window / 5, LARGEST_REPLY_RESERVE), LARGEST_PROMPT);
  const historyLimit = Math.floor(
    Math.min(limit / state.tokenScale - fixed, state.run?.recovery.historyLimit ?? limit),
  );
  const { toolChoice, constrained, schema } = step;
  const { temperature } = config;
  const request = {
    thread: state.id,
    system,
    messages,
    tools,
    unlisted,
    toolChoice,
    constrained,
    schema,
    temperature,
    maxTokens: standalone?.maxTokens,
  };
  return { model, request, seen, window, estimate: fixed + history, history, historyLimit };
}
