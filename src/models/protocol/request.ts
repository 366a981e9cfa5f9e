import { type Call, type Message, objectSchema, type ToolSpec } from "../../core/messages.ts";
import type { ModelRequest } from "../../core/ports/model.ts";
import { bareArgument, propertiesOf, signature } from "./signature.ts";

const FINISH: ToolSpec = {
  name: "finish",
  description: "Give the final answer.",
  parameters: {
    type: "object",
    properties: { answer: { type: "string" } },
    required: ["answer"],
    additionalProperties: false,
  },
};

/** The request for a model with no native tools. Each request extends the one before, so the prefix cache hits. */
export function asText(request: ModelRequest): ModelRequest {
  const plain = withoutTools(request);
  if (request.tools.length === 0 || request.schema) return plain;
  return {
    ...plain,
    system: [request.system, instructions(request.tools)].filter(Boolean).join("\n\n"),
    stop: [...new Set([...(request.stop ?? []), "Observation:"])],
  };
}

/** Asks for the next move as JSON, in which decoding itself can rule out a wrong name or a missing argument. */
export function asConstrained(request: ModelRequest): ModelRequest {
  const { tools, toolChoice } = request;
  const mustCall = toolChoice === "required" && tools.length > 0;
  const choices = [...(toolChoice === "none" ? [] : tools), ...(mustCall ? [] : [FINISH])];
  const schema = objectSchema({
    action: {
      anyOf: choices.map(({ name, description, parameters }) => ({
        description,
        ...objectSchema({ name: { type: "string", enum: [name] }, arguments: parameters }),
      })),
    },
  });
  const plain = withoutTools(request);
  const text = `Reply with your next action, as JSON of this schema:\n${JSON.stringify(schema)}`;
  return { ...plain, messages: [...plain.messages, { role: "user", text }], schema };
}

function instructions(tools: ToolSpec[]): string {
  return [
    "Tools:",
    ...tools.map(describe),
    "",
    "Reply in this form, with one action:",
    "Thought: what to do next",
    "Action: name[input]",
    "Then stop. The result comes back as an Observation. To answer, write:",
    "Action: finish[answer]",
  ].join("\n");
}

function describe(tool: ToolSpec): string {
  const notes = [...propertiesOf(tool.parameters)]
    .filter(([, property]) => property.description)
    .map(([name, property]) => ` (${name}: ${property.description})`);
  return `- ${signature(tool)}: ${tool.description}${notes.join("")}`;
}

function withoutTools(request: ModelRequest): ModelRequest {
  const { toolChoice: _choice, unlisted = [], constrained: _constrained, ...rest } = request;
  return { ...rest, tools: [], messages: historyAsText(request.messages, [...request.tools, ...unlisted]) };
}

/** Parallel calls become one turn each, so that the history shows the form that the model is asked for. */
function historyAsText(messages: Message[], tools: ToolSpec[]): Message[] {
  let thought = "";
  let calls: Call[] = [];
  return messages.flatMap((message): Message[] => {
    if (message.role === "user") return [message];
    if (message.role === "assistant") {
      calls = message.calls;
      thought = message.text && `Thought: ${message.text}\n`;
      return calls.length > 0 ? [] : [{ role: "assistant", text: message.text, calls: [] }];
    }
    const observation: Message = { role: "user", text: `Observation: ${message.text}` };
    const call = calls.find(({ id }) => id === message.callId);
    if (!call) return [observation];
    const text = `${thought}Action: ${call.name}[${inputOf(call, tools)}]`;
    thought = "";
    return [{ role: "assistant", text, calls: [] }, observation];
  });
}

function inputOf({ name, args }: Call, tools: ToolSpec[]): string {
  const [key, ...others] = Object.keys(args);
  if (key === undefined) return "";
  const tool = tools.find((candidate) => candidate.name === name);
  const value = args[key];
  const bare = others.length === 0 && typeof value === "string" && (!tool || bareArgument(tool) === key);
  return bare && !/^[{"']/.test(value) ? value : JSON.stringify(args);
}
