import { type Agent, configOf } from "./agent.ts";
import type { EventOf } from "./events.ts";
import type { Image, Message, Model, ModelRequest } from "./model.ts";
import type { Records } from "./ports.ts";
import type { ThreadState } from "./state.ts";
import type { ModelStep } from "./step.ts";
import { systemPrompt } from "./system-prompt.ts";
import { tokensIn, tokensOf } from "./tokens.ts";
import type { Tool } from "./tool.ts";

const WEEKDAYS = ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"];
/** Beyond this a prompt costs more than it helps, whatever the window. */
const LARGEST_PROMPT = 64_000;
const LARGEST_REPLY_RESERVE = 8000;
const NO_TOOLS = { tools: [], unlisted: [] };

/** The time travels with each message, so that the system prompt never changes. */
export function spoken({ author, text }: Pick<EventOf<"message">, "author" | "text">, at: number): Message {
  const date = new Date(at);
  const time = `${WEEKDAYS[date.getUTCDay()]} ${date.toISOString().slice(0, 16).replace("T", " ")} UTC`;
  return { role: "user", text: `[${author.name}, ${time}]\n${text}` };
}

/** Every message in the model's context, in order. */
export function messagesOf(state: ThreadState): Message[] {
  return [...state.transcript, ...state.waiting].map((turn) => turn.message);
}

const pictured = new WeakMap<Message, Message>();

/** Pictures live in records, so that the journal stays small and a model that cannot see is never sent one. */
async function withPictures(records: Records, { transcript, waiting }: ThreadState): Promise<Message[]> {
  const turns = [...transcript, ...waiting];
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
  room: number;
}

function helpsNow({ group, helps }: Tool, state: ThreadState): boolean {
  return helps?.(state) ?? (!group || state.groups.includes(group));
}

/** The same state and step always give the same request, which is how `inspect` rebuilds one. */
export async function promptFor(agent: Agent, state: ThreadState, step: ModelStep): Promise<Prompt> {
  const config = configOf(agent, state);
  const model = agent.models(state.run?.fallback ?? config.model);
  const { window, small, vision } = await model.profile();
  const { standalone } = step;
  const system = [standalone?.system ?? systemPrompt(small, state.place, agent.modes), config.instructions]
    .filter(Boolean)
    .join("\n\n");
  const helps = (tool: Tool): boolean => step.toolChoice !== "none" && helpsNow(tool, state);
  const { tools, unlisted } = standalone ? NO_TOOLS : agent.tools.offer(config.tools, small ? helps : undefined);
  const seen = state.seq;
  const messages = standalone ? [] : vision ? await withPictures(agent.records, state) : messagesOf(state);
  const history = tokensOf(messages);
  if (step.instruction) messages.push({ role: "user", text: step.instruction });

  const fixed = tokensIn(system) + tokensOf(tools) + tokensIn(step.instruction ?? "");
  const limit = Math.min(window - Math.min(window / 5, LARGEST_REPLY_RESERVE), LARGEST_PROMPT);
  const room = Math.floor(Math.min(limit / state.tokenScale - fixed, state.run?.room ?? limit));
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
  return { model, request, seen, window, estimate: fixed + history, history, room };
}
